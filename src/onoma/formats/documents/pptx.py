"""Reading of PowerPoint presentations."""

from collections.abc import Iterator

from onoma.core.document import Doc
from onoma.formats.base import InputFile
from onoma.formats.documents.ooxml.package import OfficePackage, open_package
from onoma.formats.documents.ooxml.paragraphs import remove_element
from onoma.formats.documents.ooxml.parts import (
    extract_paragraphs,
    extract_related_parts,
    is_only_images,
)
from onoma.formats.documents.segments import Segment, build_document


def read_pptx(source: InputFile) -> Iterator[Doc]:
    """Read all slides, including hidden ones, with their notes and comments as one document."""
    segments: list[Segment] = []
    visited: set[str] = set()
    with open_package(source) as package:
        root = package.parse_main_part("presentation")
        slides = package.list_children(root, "{*}sldIdLst/{*}sldId")
        for slide_number, name in enumerate(dict.fromkeys(item.target for _, item in slides), 1):
            location = {"slide": slide_number}
            slide_segments = extract_paragraphs(package.parse_part(name), location)
            if is_only_images(package, name, slide_segments):
                source.add_unread_part(location, "it has images and no text. Run OCR on them.")
            segments += slide_segments
            segments += extract_related_parts(package, name, location, visited)
            segments += _extract_layout_text(package, name, slide_number, visited)
    yield build_document(segments, source)


def _extract_layout_text(
    package: OfficePackage, slide_name: str, slide_number: int, visited: set[str]
) -> Iterator[Segment]:
    """Yield the fixed text of a slide's layout and master, unless an earlier slide has them."""
    for layout_name in set(package.find_targets(slide_name, "slideLayout")) - visited:
        for name in (layout_name, *package.find_targets(layout_name, "slideMaster")):
            if name in visited:
                continue
            visited.add(name)
            root = package.parse_part(name)
            for shape in list(root.iter("{*}sp")):
                if shape.find(".//{*}ph") is not None:  # A placeholder holds only a prompt.
                    remove_element(shape)
            yield from extract_paragraphs(root, {"slide": slide_number, "part": "master"})
