"""The allow-list of parts, and the writing of a new package that holds only those."""

import posixpath
import re
import zipfile
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import IO

from lxml import etree

from onoma.formats.documents.ooxml.package import (
    OfficePackage,
    Relationship,
    XmlElement,
    get_relationships_name,
)
from onoma.privacy.documents.ooxml.markup import clean_markup, is_office_name
from onoma.privacy.documents.ooxml.references import remove_dangling_references
from onoma.privacy.documents.plan import report_removal

_KEPT_KINDS = re.compile(
    r"officeDocument|styles|theme(?:Override)?"
    r"|settings|fontTable|numbering|header|footer|footnotes|endnotes"
    r"|slide(?:Layout|Master)?|notes(?:Slide|Master)|handoutMaster|presProps|viewProps|tableStyles"
    r"|worksheet|chartsheet|table|drawing"
    r"|chart(?:Ex|Style|ColorStyle|UserShapes)?|diagram(?:Data|Layout|QuickStyle|Colors|Drawing)"
)
"""The kinds of relationship whose targets are redacted. Every other part is omitted."""
_UNINSPECTABLE_KINDS = {
    "image|hdphoto": "an image",
    "audio|video|media": "a recording",
    "oleObject|package|aFChunk": "an embedded file",
    "vbaProject": "the macros",
    "control|ctrlProp": "a control",
    "font": "an embedded font",
}
_HIDDEN_KINDS = {
    "hyperlink": "the targets of external links",
    "comments|threadedComment": "the comments",
    r"(?:core|extended|custom)-?[Pp]roperties|thumbnail": "the document properties",
    "customXml|tags|customProperty": "the custom data",
    "pivotTable|pivotCacheDefinition": "the pivot tables, except for their cells",
    "externalLink|connections|queryTable|attachedTemplate": "the links to other files",
    "glossaryDocument": "the building blocks",
}
_UNREPORTED_KINDS = re.compile(
    r"sharedStrings|calcChain|sheetMetadata|printerSettings|webSettings|stylesWithEffects|people"
    r"|person|authors|comment(?:Authors|sExtended|sIds|sExtensible)|vmlDrawing|revisionInfo"
)
"""Caches, settings and accessories of other parts, whose omission loses no content."""
_STANDARD_PART_NAME = re.compile(
    r"(?:word|ppt|xl)/(?:(?:theme|slides|slideLayouts|slideMasters|notesSlides|notesMasters"
    r"|handoutMasters|worksheets|chartsheets|tables|drawings|charts|diagrams)/)?"
    rf"(?:{_KEPT_KINDS.pattern}|document|presentation|workbook|sheet|data|layout|quickStyle|colors"
    r"|style)\d{0,6}\.xml"
)
_CONTENT_TYPE = re.compile(r"application/(?:vnd\.(?:openxmlformats|ms)-[\w.-]+\+)?xml")
_CONTENT_TYPES_NAME = "[Content_Types].xml"
_PACKAGE_NAMESPACE = "http://schemas.openxmlformats.org/package/2006"


@dataclass
class Part:
    """An XML part that goes into the output.

    Attributes:
        kind: The kind of relationship that leads to it, such as "header".
        output_name: Its name in the output. Only a standard name is preserved.
        content_type: Its MIME type.
        root: Its root element, which the redactor modifies.
        relationships: Its references to other such parts, by id.
    """

    kind: str
    output_name: str
    content_type: str
    root: XmlElement
    relationships: dict[str, Relationship]


def load_parts(
    package: OfficePackage, parse_worksheet: Callable[[str], XmlElement] | None = None
) -> dict[str, Part]:
    """Parse the allowed parts, remove their hidden markup, and report the other parts.

    Args:
        package: The file.
        parse_worksheet: Returns the root of the worksheet with the given part name.

    Returns:
        The parts by lowercase name, starting with the main part.

    Raises:
        UnreadableDocumentError: An allowed part is missing or malformed.
    """
    content_types = {
        element.get("PartName", "").lower().lstrip("/") or f".{element.get('Extension')}": (
            element.get("ContentType", "")
        )
        for element in package.parse_part(_CONTENT_TYPES_NAME)
    }
    omitted = [
        item for item in package.read_relationships("").values() if item.kind != "officeDocument"
    ]
    parts: dict[str, Part] = {}
    queue = deque([("officeDocument", package.main_part)])
    while queue:
        kind, name = queue.popleft()
        if name.lower() in parts:
            continue
        is_streamed = parse_worksheet is not None and kind == "worksheet"
        root = (parse_worksheet if parse_worksheet and is_streamed else package.parse_part)(name)
        content_type = content_types.get(name.lower()) or content_types.get(".xml", "")
        if not (is_office_name(root.tag) and _CONTENT_TYPE.fullmatch(content_type)):
            raise package.make_damage_error(f"the part {name} is not a valid {kind}")
        kept = {}
        for relationship_id, item in package.read_relationships(name).items():
            if _KEPT_KINDS.fullmatch(item.kind) and not item.is_external:
                kept[relationship_id] = item
                queue.append((item.kind, item.target))
            else:
                omitted.append(item)
        clean_markup(root)
        remove_dangling_references(root, kept.keys())
        is_standard = _STANDARD_PART_NAME.fullmatch(name)
        output_name = name if is_standard else f"parts/{kind}{len(parts)}.xml"
        parts[name.lower()] = Part(kind, output_name, content_type, root, kept)
    _report_omitted_parts(package, omitted)
    return parts


def _report_omitted_parts(package: OfficePackage, relationships: list[Relationship]) -> None:
    def describe_kind(kind: str, descriptions: Mapping[str, str]) -> str | None:
        return next((text for key, text in descriptions.items() if re.fullmatch(key, kind)), None)

    hidden_descriptions = set()
    kind_counts = Counter(item.kind for item in dict.fromkeys(relationships))
    for kind, count in kind_counts.items():
        if description := describe_kind(kind, _HIDDEN_KINDS):
            hidden_descriptions.add(description)
        elif not _UNREPORTED_KINDS.fullmatch(kind):
            description = describe_kind(kind, _UNINSPECTABLE_KINDS) or "a part of an unknown type"
            for _ in range(count):
                report_removal(package.source, description)
    for description in sorted(hidden_descriptions):
        package.source.add_notice(0, f"removed {description}")


def serialize_xml(root: XmlElement) -> bytes:
    """Return the content of a part, in UTF-8."""
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True)


def _build_index(root_name: str, namespace: str, items: list[tuple[str, dict[str, str]]]) -> bytes:
    """Serialize a list of content types or of relationships."""
    uri = f"{_PACKAGE_NAMESPACE}/{namespace}"
    root = etree.Element(f"{{{uri}}}{root_name}", nsmap={None: uri})
    for name, attributes in items:
        etree.SubElement(root, f"{{{uri}}}{name}", attributes)
    return serialize_xml(root)


def _build_relationships(
    part_name: str, relationships: Mapping[str, Relationship], parts: Mapping[str, Part]
) -> bytes:
    directory = "/" + posixpath.dirname(part_name)
    items = []
    for relationship_id, item in relationships.items():
        target = posixpath.relpath("/" + parts[item.target.lower()].output_name, directory)
        items.append(("Relationship", {"Id": relationship_id, "Type": item.type, "Target": target}))
    return _build_index("Relationships", "relationships", items)


def write_parts(
    parts: Mapping[str, Part], stream: IO[bytes], contents: Mapping[str, Iterable[bytes]] = {}
) -> None:
    """Write a package. No ZIP metadata, such as a time or a comment, comes from the input.

    Args:
        parts: A result of `load_parts`.
        stream: The output.
        contents: The chunks to write instead of the `root` of some parts, by their key in `parts`.
    """
    main_name, main_part = next(iter(parts.items()))
    is_strict = "purl.oclc.org" in main_part.root.tag
    base_uri = "purl.oclc.org/ooxml" if is_strict else "schemas.openxmlformats.org"
    main_type = f"http://{base_uri}/officeDocument{'' if is_strict else '/2006'}/relationships"
    package_relationships = {"rId1": Relationship(f"{main_type}/officeDocument", main_name, False)}
    relationships_type = "application/vnd.openxmlformats-package.relationships+xml"
    types = [
        ("Default", {"Extension": "rels", "ContentType": relationships_type}),
        ("Default", {"Extension": "xml", "ContentType": "application/xml"}),
    ] + [
        ("Override", {"PartName": f"/{part.output_name}", "ContentType": part.content_type})
        for part in parts.values()
    ]
    with zipfile.ZipFile(stream, "w") as archive:

        def write_member(name: str, chunks: Iterable[bytes]) -> None:
            member = zipfile.ZipInfo(name)
            member.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(member, "w") as member_stream:
                member_stream.writelines(chunks)

        write_member(_CONTENT_TYPES_NAME, [_build_index("Types", "content-types", types)])
        write_member("_rels/.rels", [_build_relationships("", package_relationships, parts)])
        for name, part in parts.items():
            write_member(part.output_name, contents.get(name) or [serialize_xml(part.root)])
            if part.relationships:
                content = _build_relationships(part.output_name, part.relationships, parts)
                write_member(get_relationships_name(part.output_name), [content])
