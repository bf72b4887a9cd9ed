"""Reading of Word documents."""

from collections.abc import Iterator

from onoma.core.document import Doc
from onoma.formats.base import InputFile
from onoma.formats.documents.ooxml.package import open_package
from onoma.formats.documents.ooxml.parts import (
    extract_paragraphs,
    extract_related_parts,
    is_only_images,
)
from onoma.formats.documents.segments import build_document


def read_docx(source: InputFile) -> Iterator[Doc]:
    """Read the body, and then headers, footers, notes, charts and comments, as one document."""
    with open_package(source) as package:
        segments = extract_paragraphs(package.parse_main_part("document"), {})
        if is_only_images(package, package.main_part, segments):
            source.add_unread_part({}, "the body has images and no text. Run OCR on them.")
        segments += extract_related_parts(package, package.main_part, {}, set())
    yield build_document(segments, source)
