"""E-mail: a message, with its attachments, is one document."""

import re
from collections.abc import Iterator
from email.message import Message

from onoma.core.document import Doc
from onoma.formats.base import InputFile, UnreadableDocumentError
from onoma.formats.documents import mime
from onoma.formats.documents.attachments import locate_in_attachment, read_attachment
from onoma.formats.documents.segments import Segment, build_document

_WORD = re.compile(r"\w+")


def read_message(source: InputFile) -> Iterator[Doc]:
    """Read an `.eml` file."""
    message = mime.parse_message(source.read_bytes(), source)
    yield build_document(_extract_message(message, source), source)


def read_mailbox(source: InputFile) -> Iterator[Doc]:
    """Read an mbox file lazily. A message that cannot be read is reported and skipped."""
    file_name = source.name
    for number, (line_number, data) in enumerate(mime.split_mailbox(source), 1):
        source.name = f"{file_name}, message {number}"
        try:
            segments = list(_extract_message(mime.parse_message(data, source), source))
        except UnreadableDocumentError as error:
            source.unread_messages.append(str(error))
            continue
        finally:
            source.name = file_name
        located = ((text, {"message": number, **location}) for text, location in segments)
        yield build_document(located, source, line_number)


def _extract_message(message: Message, source: InputFile) -> Iterator[Segment]:
    present_headers = {name.lower() for name in message}
    for header in mime.ADDRESS_HEADERS:
        if header.lower() in present_headers:
            mailboxes = [
                f"{name} <{address}>" if name and address else name or address
                for name, address in mime.parse_addresses(message, header)
            ]
            yield f"{header}: {', '.join(mailboxes)}", {"part": header.lower()}
    for header in ("Date", "Subject"):
        for value in message.get_all(header, []):
            yield f"{header}: {mime.decode_header_value(value)}", {"part": header.lower()}
    yield from _extract_part(message, source)


def _extract_part(part: Message, source: InputFile) -> list[Segment]:
    media_type = part.get_content_type()
    subparts = mime.get_subparts(part)
    if media_type == "multipart/alternative" and subparts:
        return _merge_alternatives([_extract_part(subpart, source) for subpart in subparts])
    if media_type.startswith("multipart/") and subparts:
        return [segment for subpart in subparts for segment in _extract_part(subpart, source)]
    if media_type in mime.SIGNATURE_TYPES:
        return []
    name = mime.get_file_name(part)
    if subparts:
        segments = [item for subpart in subparts for item in _extract_message(subpart, source)]
        return locate_in_attachment(segments, name or "")
    data = mime.decode_payload(part)
    if data is None or media_type.startswith("multipart/"):
        source.add_unread_part(
            {"attachment": name} if name and data is None else {"part": "body"},
            "it is encrypted or damaged. Save the message again from a mail client.",
        )
        return []
    if name is None:
        return _extract_body(mime.decode_body(part, data), media_type, source)
    is_inline = "Content-ID" in part and part.get_content_disposition() != "attachment"
    if is_inline and media_type.startswith("image/"):
        source.add_notice(0, "skipped an image in the body of a message")
        return []
    return read_attachment(source, name, data, media_type, part.get_content_charset() or "utf-8")


def _extract_body(text: str, media_type: str, source: InputFile) -> list[Segment]:
    if media_type == "text/plain":
        return [(text.strip(), {"part": "body"})]
    from onoma.formats.documents.html_page import extract_html_segments

    return [(text, {"part": "body"}) for text, _ in extract_html_segments(text, source)]


def _merge_alternatives(alternatives: list[list[Segment]]) -> list[Segment]:
    """Return the first version of a body, and those paragraphs of the others that add a word."""
    merged = alternatives[0]
    for segments in alternatives[1:]:
        known_words = {word for text, _ in merged for word in _WORD.findall(text)}
        merged += [
            (paragraph, location)
            for text, location in segments
            for paragraph in text.split("\n\n")
            if not known_words.issuperset(_WORD.findall(paragraph))
        ]
    return merged
