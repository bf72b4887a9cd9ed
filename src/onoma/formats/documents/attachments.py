"""Reading of files that are held in memory: attachments and uploads."""

from collections.abc import Iterable, Iterator

from onoma.core.errors import InputError, MissingExtraError
from onoma.formats.base import InputFile, get_suffix
from onoma.formats.documents.segments import Segment, split_segments
from onoma.formats.registry import DOCUMENT_FORMATS, FORMAT_SPECS, INPUT_FORMATS_BY_SUFFIX, READERS

_FORMATS_BY_MEDIA_TYPE = {
    media_type: name
    for name, spec in FORMAT_SPECS.items()
    for media_type in spec.media_types.split()
}
_WORKBOOK_FORMATS = ("xlsx", "xls")


def detect_attachment_format(name: str, media_type: str = "") -> str | None:
    """Return the format of an attachment by suffix or MIME type, or None if it is unsupported."""
    format = INPUT_FORMATS_BY_SUFFIX.get(get_suffix(name)) or _FORMATS_BY_MEDIA_TYPE.get(media_type)
    is_supported = format in DOCUMENT_FORMATS or (format and FORMAT_SPECS[format].redactor)
    return format if is_supported and not name.lower().endswith(".gz") else None


def extract_segments(source: InputFile, format: str) -> Iterator[Segment]:
    """Yield all the text of a file, including every column of a table.

    Args:
        source: The file.
        format: A result of `detect_attachment_format`.

    Raises:
        InputError: The file cannot be read.
        MissingExtraError: The format needs an extra that is not installed.
    """
    source.format = format if format in DOCUMENT_FORMATS else "text"
    source.reads_all_cells = format in _WORKBOOK_FORMATS
    for doc in READERS.load(source.format)(source):
        yield from split_segments(doc)


def read_attachment(
    parent: InputFile, name: str, data: bytes, media_type: str = "", encoding: str = "utf-8"
) -> list[Segment]:
    """Return the segments of an attachment, or record in `parent` that it cannot be read.

    Args:
        parent: The file that holds the attachment.
        name: The attachment's file name, which becomes `attachment` in each location.
        data: Its content.
        media_type: Its MIME type, which is used if the suffix of `name` is unknown.
        encoding: Its encoding, if it is text.
    """
    format = detect_attachment_format(name, media_type)
    if format is None:
        parent.add_unread_part({"attachment": name}, "onoma cannot read this type of file.")
        return []
    try:
        segments = list(extract_segments(parent.create_attachment(name, data, encoding), format))
    except InputError as error:
        parent.unread_messages.append(str(error))
        return []
    except MissingExtraError as error:
        parent.add_unread_part({"attachment": name}, str(error))
        return []
    return locate_in_attachment(segments, name)


def locate_in_attachment(segments: Iterable[Segment], name: str) -> list[Segment]:
    """Put the attachment `name` first in each location. Nested names are joined by slashes."""
    located_segments: list[Segment] = []
    for text, location in segments:
        path = f"{name}/{location['attachment']}" if "attachment" in location else name
        located_segments.append((text, {"attachment": path, **location} | {"attachment": path}))
    return located_segments
