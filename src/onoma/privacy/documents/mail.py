"""In-place redaction of e-mail, by building a new message from the inspected parts of the old."""

import hmac
import io
import re
import secrets
from collections.abc import Callable
from email.generator import BytesGenerator
from email.headerregistry import Address
from email.message import EmailMessage, Message
from email.policy import SMTP, default
from typing import IO

from onoma.formats.base import InputFile, UnreadableDocumentError, emit_unread_notice
from onoma.formats.documents import mime
from onoma.formats.documents.attachments import detect_attachment_format
from onoma.formats.registry import FORMAT_SPECS
from onoma.privacy.documents.html_page import prepare_markup
from onoma.privacy.documents.plain_text import remove_encoded_data
from onoma.privacy.documents.plan import FileWriter, PlannedText, RedactionPlan, report_removal

_IDENTIFIER_HEADERS = ("Message-ID", "In-Reply-To", "References")
_STRUCTURE_HEADER = re.compile(r"(?i)content-|mime-version")
_KEPT_HEADERS = frozenset(
    map(str.lower, (*mime.ADDRESS_HEADERS, *_IDENTIFIER_HEADERS, "Subject", "Date"))
)
_PLACEHOLDER_DOMAIN = "redacted.invalid"
_ADDRESS = re.compile(r"([\w.+'-]+)@([A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*)", re.ASCII)
_IDENTIFIER_KEY = secrets.token_bytes(16)
"""Message IDs contain user and host names. Hashing them with one key keeps threads together."""
_ENVELOPE_LINE = b"From redacted Thu Jan  1 00:00:00 1970\n"
_MAX_LINE_BYTES = 900

_PartBuilder = Callable[[], EmailMessage]


def prepare_message(source: InputFile, plan: RedactionPlan) -> FileWriter:
    """Prepare an `.eml` file. Of its headers, only addresses, subject, date and IDs remain."""
    data = source.read_bytes()
    build_message = _plan_message(mime.parse_message(data, source), source, plan)
    policy = SMTP if b"\r\n" in data[:2000] else default

    def write_message(stream: IO[bytes]) -> None:
        BytesGenerator(stream, policy=policy).flatten(build_message())

    return write_message


def prepare_mailbox(source: InputFile, plan: RedactionPlan) -> FileWriter:
    """Prepare an mbox file. Its messages are redacted while writing, each with its own plan."""
    next(mime.split_mailbox(source), None)

    def write_mailbox(stream: IO[bytes]) -> None:
        for number, (_, data) in enumerate(mime.split_mailbox(source), 1):
            message_plan = RedactionPlan(plan.redactor)
            try:
                message = mime.parse_message(data, source)
                build_message = _plan_message(message, source, message_plan)
            except UnreadableDocumentError as error:
                emit_unread_notice(f"{error} Message {number} is left out.")
                continue
            message_plan.find_replacements()
            plan.known_names.words |= message_plan.known_names.words
            output = io.BytesIO()
            BytesGenerator(output, mangle_from_=False, policy=default).flatten(build_message())
            escaped = re.sub(rb"(?m)^(?=>*From )", b">", output.getvalue())
            stream.write(_ENVELOPE_LINE + escaped.rstrip(b"\n") + b"\n\n")

    return write_mailbox


def _plan_message(message: Message, source: InputFile, plan: RedactionPlan) -> _PartBuilder:
    mailboxes = {
        header: [
            (plan.add_text(name, "display_name"), plan.add_text(address, "email"))
            for name, address in mime.parse_addresses(message, header)
        ]
        for header in mime.ADDRESS_HEADERS
    }
    subject = plan.add_text(mime.decode_header_value(message.get("Subject", "")))
    date = plan.add_text(message.get("Date", ""))
    if any(
        name.lower() not in _KEPT_HEADERS and not _STRUCTURE_HEADER.match(name) for name in message
    ):
        source.add_notice(0, "removed a message's routing, signature and extension headers")
    build_content = _plan_part(message, source, plan)

    def build_message() -> EmailMessage:
        result = build_content() if build_content else _build_text("", "plain")
        content_headers = result.items()
        for name, _ in content_headers:
            del result[name]
        for header, items in mailboxes.items():
            if items:
                result[header] = [_build_address(name, address) for name, address in items]
        if subject.text:
            result["Subject"] = _format_header_text(subject.redact_text())
        if date.text and not date.replacements:  # A stand-in is not a valid date.
            result["Date"] = _format_header_text(date.text)
        for header in _IDENTIFIER_HEADERS:
            if identifiers := re.findall(r"<[^<>]*>", message.get(header, "")):
                result[header] = " ".join(map(_hash_identifier, identifiers))
        result["MIME-Version"] = "1.0"
        for name, value in content_headers:
            if name != "MIME-Version":
                result[name] = value
        return result

    return build_message


def _format_header_text(text: str) -> str:
    """Return `text` on one line, and such that it is not decoded a second time."""
    return " ".join(text.split()).replace("=?", "= ?")


def _hash_identifier(identifier: str) -> str:
    digest = hmac.digest(_IDENTIFIER_KEY, identifier.encode(), "sha256")
    return f"<{digest[:12].hex()}@{_PLACEHOLDER_DOMAIN}>"


def _build_address(name: PlannedText, address: PlannedText) -> Address:
    """Return a valid mailbox. A stand-in such as `[EMAIL]` becomes the quoted local part."""
    display_name = _format_header_text(name.redact_text())
    text = _format_header_text(address.redact_text())
    if match := _ADDRESS.fullmatch(text):
        return Address(display_name, match[1], match[2])
    local_part = text if text and text.isascii() else "redacted"
    return Address(display_name, local_part, _PLACEHOLDER_DOMAIN)


def _plan_part(part: Message, source: InputFile, plan: RedactionPlan) -> _PartBuilder | None:
    """Plan a part and its descendants, or report it and return None if it has to be removed."""
    media_type, subparts = part.get_content_type(), mime.get_subparts(part)
    if media_type.startswith("multipart/") and subparts:
        builders = [_plan_part(subpart, source, plan) for subpart in subparts]
        subtype = "alternative" if media_type == "multipart/alternative" else "mixed"
        return lambda: _build_multipart([build() for build in builders if build], subtype)
    name = mime.get_file_name(part)
    if media_type == "message/rfc822" and subparts:
        build_message = _plan_message(subparts[0], source, plan)
        return _plan_attached_message(build_message, plan.add_file_name(name or "unnamed.eml"))
    data = mime.decode_payload(part)
    if data is None or media_type.startswith("multipart/"):
        report_removal(source, "an encrypted, damaged or unknown part of a message")
        return None
    if name is not None:
        return _plan_attachment(part, name, data, source, plan)
    text = mime.decode_body(part, data)
    if media_type == "text/html":
        render_markup = prepare_markup(text, source, plan)
        return lambda: _build_text(render_markup(), "html")
    planned = plan.add_text(remove_encoded_data(text, source))
    return lambda: _build_text(planned.redact_text(), "plain")


def _plan_attached_message(
    build_message: _PartBuilder, get_name: Callable[[], str]
) -> _PartBuilder:
    def build_part() -> EmailMessage:
        result = EmailMessage()
        result.set_content(build_message(), filename=_format_header_text(get_name()))
        return result

    return build_part


def _plan_attachment(
    part: Message, name: str, data: bytes, source: InputFile, plan: RedactionPlan
) -> _PartBuilder | None:
    media_type, charset = part.get_content_type(), part.get_content_charset()
    encoding = "utf-8" if charset in (None, "us-ascii") else str(charset)
    render_attachment = plan.add_attachment(source, name, data, media_type, encoding)
    if render_attachment is None:
        return None
    get_name = plan.add_file_name(name)
    spec = FORMAT_SPECS[detect_attachment_format(name, media_type) or "text"]
    maintype, _, subtype = spec.media_types.split()[0].partition("/")
    if maintype == "message":  # That type may not be base64.
        maintype, subtype = "application", "octet-stream"

    def build_part() -> EmailMessage:
        result = EmailMessage()
        result.set_content(
            render_attachment(),
            maintype,
            subtype,
            filename=_format_header_text(get_name()),
            params={"charset": "utf-8"} if maintype == "text" else None,
        )
        return result

    return build_part


def _build_text(text: str, subtype: str) -> EmailMessage:
    result = EmailMessage()
    has_long_line = any(len(line) > _MAX_LINE_BYTES for line in text.encode().splitlines())
    result.set_content(text, subtype, cte="quoted-printable" if has_long_line else "8bit")
    return result


def _build_multipart(parts: list[EmailMessage], subtype: str) -> EmailMessage:
    result = EmailMessage()
    result["Content-Type"] = f"multipart/{subtype}"
    for part in parts or [_build_text("", "plain")]:
        result.attach(part)
    return result
