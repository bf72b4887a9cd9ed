"""Parsing and decoding of MIME messages and of mailboxes."""

import codecs
import re
from collections.abc import Iterable, Iterator
from email.errors import InvalidBase64LengthDefect, MessageError, MissingHeaderBodySeparatorDefect
from email.header import decode_header
from email.message import Message
from email.parser import BytesParser
from email.policy import Compat32
from email.utils import collapse_rfc2231_value
from mimetypes import guess_extension
from typing import Any

from onoma.core.archive import MAX_EXPANDED_BYTES
from onoma.formats.base import InputFile

ADDRESS_HEADERS = ("From", "Sender", "Reply-To", "To", "Cc", "Bcc")
SIGNATURE_TYPES = frozenset(f"application/{name}-signature" for name in ("pgp", "pkcs7", "x-pkcs7"))
MAX_MULTIPART_DEPTH = 50
_ENCRYPTED_TYPES = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_TRANSFER_ENCODINGS = ("", "7bit", "8bit", "binary", "base64", "quoted-printable", "x-uuencode")
_ENVELOPE_LINE = re.compile(rb"From \S+ .*\d:\d\d")
_ESCAPED_FROM_LINE = re.compile(rb">+From ")
_MAILBOX = re.compile(r'(?:"(?:[^"\\]|\\.)*+"?|=\?[^?\s]++\?.\?[^?]*+\?=|[^,;])++')
_ANGLE_ADDRESS = re.compile(r"<([^<>]*+)>\s*+$")
_BARE_ADDRESS = re.compile(r"(?<![^\s:<\"(])([^\s:<>\"(@]++@[^\s<>\"()]++)")
_ENCODING_HEADER = re.compile(rb"(?i)content-transfer-encoding|=\?[\w-]+\?[bq]\?")
_FOLDING = re.compile(r"\r?\n(?=[ \t])")
_SOFT_LINE_BREAK = re.compile(r" (?<!^-- )\n(?:>* ?)(?=[^>\s])", re.MULTILINE)


class _RawHeaderPolicy(Compat32):
    """Returns headers unparsed, which is faster than `email.policy.default` and never raises."""

    def header_fetch_parse(self, name: str, value: str) -> Any:
        """Unfold a header, and decode any raw 8-bit characters."""
        if not value.isascii():
            value = decode_bytes(value.encode("utf-8", "surrogateescape"), None)
        return _FOLDING.sub("", value).strip()


_PARSER = BytesParser(policy=_RawHeaderPolicy())


def decode_bytes(data: bytes, charset: str | None) -> str:
    """Decode text as mail clients do: in its `charset`, or else in UTF-8 or Windows-1252."""
    for encoding in (charset or "utf-8", "utf-8"):
        try:
            text = data.decode(encoding)
            text.encode()  # UTF-7 and escapes can give unpaired surrogates.
            return text
        except ValueError, LookupError:
            continue
    return data.decode("cp1252", "replace")


def decode_header_value(value: str) -> str:
    """Decode the encoded words of a header."""
    if "=?" not in value:
        return value
    try:
        words = decode_header(value)
    except MessageError:
        return value
    return "".join(
        word if isinstance(word, str) else decode_bytes(word, charset or "raw-unicode-escape")
        for word, charset in words
    )


def parse_addresses(message: Message, header: str) -> list[tuple[str, str]]:
    """Return the display name and the address of each mailbox in a header."""
    # `email.utils.getaddresses` drops words from the irregular lists that Outlook writes.
    mailboxes = []
    for item in _MAILBOX.findall(", ".join(message.get_all(header, []))):
        item = decode_header_value(item)
        address = ""
        if match := _ANGLE_ADDRESS.search(item) or _BARE_ADDRESS.search(item):
            address, item = match[1], item[: match.start()] + item[match.end() :]
        name = item.replace("\\", "").strip(" \t\"'()")
        if name or address:
            mailboxes.append((name, address))
    return mailboxes


def parse_message(data: bytes, source: InputFile) -> Message:
    """Parse a message.

    Raises:
        UnreadableDocumentError: `data` has no headers, or is encrypted or nested too deep.
    """
    if data.startswith((codecs.BOM_LE, codecs.BOM_BE)):
        data = data.decode("utf-16", "replace").encode()
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    try:
        message = _PARSER.parsebytes(data.removeprefix(codecs.BOM_UTF8).lstrip())
    except RecursionError:
        message = None
    if message is None or _measure_depth(message) > MAX_MULTIPART_DEPTH:
        raise source.make_unreadable_error(
            f"the parts of the message nest more than {MAX_MULTIPART_DEPTH} deep. "
            "Save the inner ones as files."
        )
    if not message.keys():
        raise source.make_unreadable_error(
            "this is not an e-mail message, as it has no headers. Use `format=text` to read it."
        )
    if message.get_content_type() in _ENCRYPTED_TYPES:
        raise source.make_unreadable_error("the message is encrypted. Save a decrypted copy.")
    return message


def _measure_depth(message: Message) -> int:
    depth, parts = 0, [message]
    while parts := [child for part in parts for child in get_subparts(part)]:
        depth += 1
    return depth


def get_subparts(part: Message) -> list[Message]:
    """Return the parts of a multipart, or the message that a `message/rfc822` part holds."""
    subparts: Any = part.get_payload() if part.is_multipart() else []
    return subparts


def get_file_name(part: Message) -> str | None:
    """Return the name of an attachment, or None if `part` is a text of the message's body."""
    value = part.get_param("filename", header="content-disposition") or part.get_param("name")
    if value:
        return decode_header_value(collapse_rfc2231_value(value)).strip()
    media_type = part.get_content_type()
    if media_type in ("text/plain", "text/html"):
        return None
    return f"unnamed{guess_extension(media_type) or ''}"


def decode_payload(part: Message) -> bytes | None:
    """Return the content of a part, or None if it is encrypted or cannot be decoded."""
    if part.get("Content-Transfer-Encoding", "").lower() not in _TRANSFER_ENCODINGS:
        return None
    data = part.get_payload(decode=True)
    defects = set(map(type, part.defects))
    if not isinstance(data, bytes) or InvalidBase64LengthDefect in defects:
        return None
    # After a malformed line, the remaining headers and the encoded content become the body.
    if MissingHeaderBodySeparatorDefect in defects and _ENCODING_HEADER.search(data):
        return None
    return None if b"-----BEGIN PGP MESSAGE-----" in data[:4096] else data


def decode_body(part: Message, data: bytes) -> str:
    """Decode the content of a text part, and join the lines that `format=flowed` has wrapped."""
    text = decode_bytes(data, part.get_content_charset()).replace("\r\n", "\n")
    if str(part.get_param("format")).lower() == "flowed":
        text = _SOFT_LINE_BREAK.sub("" if part.get_param("delsp") == "yes" else " ", text)
    return text


def split_mailbox(source: InputFile) -> Iterator[tuple[int, bytes]]:
    """Yield the first line number and the content of each message, holding one at a time.

    Raises:
        UnreadableDocumentError: The file is not in mbox format, or a message is too large.
    """
    with source.open_binary() as stream:
        lines: Iterable[bytes] = stream
        if b"\n" not in stream.read(65536):  # Classic Mac OS ended lines with a carriage return.
            lines = source.read_bytes().replace(b"\r", b"\n").splitlines(keepends=True)
        stream.seek(0)
        for line_number, data in _group_lines(lines, source):
            if source.parent is None:
                source.reset_expanded_bytes()
            yield line_number, data


def _group_lines(lines: Iterable[bytes], source: InputFile) -> Iterator[tuple[int, bytes]]:
    message, first_line_number = bytearray(), 0
    for line_number, line in enumerate(lines, 1):
        if not first_line_number:
            line = line.removeprefix(codecs.BOM_UTF8)
        if line.startswith(b"From ") and (not first_line_number or _ENVELOPE_LINE.match(line)):
            if first_line_number:
                yield first_line_number, bytes(message)
            message, first_line_number = bytearray(), line_number
        elif first_line_number:
            message += line[1:] if line[:1] == b">" and _ESCAPED_FROM_LINE.match(line) else line
            if len(message) > MAX_EXPANDED_BYTES:
                source.count_expanded_bytes(len(message))
        elif line.strip():
            raise source.make_unreadable_error(
                'this is not a mailbox, as it does not start with "From ". '
                "Use `format=eml` for a single message."
            )
    if first_line_number:
        yield first_line_number, bytes(message)
