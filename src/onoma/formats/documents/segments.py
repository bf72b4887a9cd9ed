"""Assembly of a document's text from located segments."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from onoma.core.document import Doc, Layout, Location
from onoma.core.files import MAX_DOCUMENT_CHARACTERS, make_size_limit_error
from onoma.formats.base import InputFile

Segment = tuple[str, Location]
"""A text and its location in a file."""
SEGMENT_SEPARATOR = "\n\n"
"""A blank line, which ends a sentence, so that no entity spans two segments."""
CONTINUATION = "\ufdd3"
"""Ends a segment whose sentence continues in the next one, as on the next page."""


def build_document(segments: Iterable[Segment], source: InputFile, line: int = 0) -> Doc:
    """Join segments into a document whose entities will get their segment's location.

    Args:
        segments: The segments in reading order. Blank ones are skipped.
        source: The file that they come from.
        line: For a file of several documents, the number of this one's first line or row.

    Raises:
        InputError: The text reaches `MAX_DOCUMENT_CHARACTERS`.
    """
    texts: list[str] = []
    starts: list[int] = []
    locations: list[Location] = []
    offset = 0
    for text, location in segments:
        if not text or text.isspace():
            continue
        if not locations or location != locations[-1]:
            starts.append(offset)
            locations.append(location)
        separator = SEGMENT_SEPARATOR
        if text.endswith(CONTINUATION):
            text, separator = text[:-1], " "
        texts += (text, separator)
        offset += len(text) + len(separator)
        if offset >= MAX_DOCUMENT_CHARACTERS:
            raise make_size_limit_error(source.name)
    layout = Layout(starts, locations) if any(locations) else None
    return Doc("".join(texts[:-1]), origin=source.get_origin(line), layout=layout)


def split_segments(doc: Doc) -> Iterator[Segment]:
    """Yield the segments of a document that `build_document` or any other reader returned."""
    starts, locations = doc.layout or Layout([0], [{}])
    bounds = pairwise([*starts, len(doc.text)])
    for (start, end), location in zip(bounds, locations, strict=True):
        text = doc.text[start:end]
        is_continued = end < len(doc.text) and text.endswith(" ")
        yield (
            text[:-1] + CONTINUATION if is_continued else text.removesuffix(SEGMENT_SEPARATOR),
            location,
        )
