"""Extraction of located text from a part and from the parts that it refers to."""

import posixpath
from collections.abc import Iterator

from lxml import etree

from onoma.core.document import Location
from onoma.formats.documents.attachments import read_attachment
from onoma.formats.documents.ooxml.package import OfficePackage, XmlElement, get_local_name
from onoma.formats.documents.ooxml.paragraphs import (
    get_text,
    iterate_paragraphs,
    remove_deleted_text,
)
from onoma.formats.documents.segments import Segment

_PART_LABELS = {
    "header": "header",
    "footer": "footer",
    "footnotes": "footnote",
    "endnotes": "endnote",
    "drawing": "text box",
    "diagramData": "diagram",
    "chart": "chart",
    "chartEx": "chart",
    "notesSlide": "notes",
    "comments": "comment",
    "threadedComment": "comment",
}
"""The `part` of a location for each kind of relationship, in reading order."""
_ATTACHMENT_KINDS = ("package", "aFChunk")


def extract_paragraphs(root: XmlElement, location: Location) -> list[Segment]:
    """Return a segment for each paragraph, as it reads with all tracked changes accepted."""
    # A fallback repeats its sibling for older programs.
    etree.strip_elements(root, "{*}Fallback")
    remove_deleted_text(root)
    for field in list(root.iter("{*}fld")):
        if field.get("type") == "slidenum":
            field.clear()
    text_box_location = {**location, "part": "text box"}
    boxed = {item for box in root.iter("{*}txbxContent") for item in iterate_paragraphs(box)}
    return [
        (get_text(paragraph), text_box_location if paragraph in boxed else location)
        for paragraph in iterate_paragraphs(root)
    ]


def _extract_comments(root: XmlElement, location: Location) -> Iterator[Segment]:
    """Yield the comments of a sheet or a slide that are not stored as paragraphs."""
    for element in root.iter("{*}text"):
        comment = element.getparent()
        cell = {"cell": comment.get("ref")} if comment.get("ref") else {}
        text = get_text(element) if len(element) else element.text or ""
        # Excel repeats each threaded comment as a note, for older programs.
        if not text.startswith("[Threaded comment]"):
            container = {key: value for key, value in location.items() if key != "part"}
            yield text, {**container, **cell, "part": "comment"}


def _extract_chart_labels(root: XmlElement, location: Location) -> Iterator[Segment]:
    caches = root.iter("{*}strCache", "{*}multiLvlStrCache", "{*}strLit", "{*}strDim")
    points = (point for cache in caches for point in cache.iter("{*}pt"))
    for text in dict.fromkeys("".join(point.itertext()).strip() for point in points):
        yield text, location


def extract_related_parts(
    package: OfficePackage, part_name: str, location: Location, visited: set[str]
) -> list[Segment]:
    """Return the text of the headers, notes, comments, charts and embedded files of a part.

    Args:
        package: The file.
        part_name: A document, slide, sheet or drawing.
        location: The location of that part.
        visited: The names of the parts that have been read, which is updated.
    """
    relationships = package.read_relationships(part_name).values()
    kinds = [*_PART_LABELS, *_ATTACHMENT_KINDS, "oleObject"]
    relevant = [item for item in relationships if item.kind in kinds and not item.is_external]
    segments: list[Segment] = []
    for relationship in sorted(relevant, key=lambda item: kinds.index(item.kind)):
        kind, target = relationship.kind, relationship.target
        if target in visited:
            continue
        visited.add(target)
        if kind == "oleObject":
            package.source.add_notice(0, "skipped an embedded object, which onoma cannot read")
        elif kind in _ATTACHMENT_KINDS:
            name, data = posixpath.basename(target), package.read_part(target)
            attached = read_attachment(package.source, name, data)
            segments += ((text, {**location, **inner}) for text, inner in attached)
        else:
            root = package.parse_part(target)
            part_location = {**location, "part": _PART_LABELS[kind]}
            segments += extract_paragraphs(root, part_location)
            segments += _extract_comments(root, part_location)
            if get_local_name(root.tag) == "chartSpace":
                segments += _extract_chart_labels(root, part_location)
            elif kind == "drawing":
                segments += extract_related_parts(package, target, location, visited)
    return segments


def is_only_images(package: OfficePackage, part_name: str, segments: list[Segment]) -> bool:
    """Return whether a part has an image and `segments`, its text, is blank."""
    has_text = any(text.strip() for text, _ in segments)
    return not has_text and bool(package.find_targets(part_name, "image"))
