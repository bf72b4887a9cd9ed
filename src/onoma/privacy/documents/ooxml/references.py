"""Removal of the markup that refers to an omitted part, so that the file stays valid."""

from collections.abc import Collection

from lxml import etree

from onoma.formats.documents.ooxml.package import (
    XmlElement,
    get_local_name,
    is_relationship_attribute,
)
from onoma.formats.documents.ooxml.paragraphs import remove_element

_OWNER_NAMES = frozenset(
    {"pic", "object", "bg", "buBlip", "numPicBullet", "embeddedFont", "sndAc", "ext"}
    | {"oleObjects", "controls", "pivotCaches", "externalReferences", "customProperties"}
    | {"custDataLst", "background"}
)
"""Elements that are invalid or meaningless without the reference somewhere below them."""
_BOUNDARY_NAMES = frozenset({"p", "txbxContent", "spPr", "tcPr"})
_FRAME_NAMES = frozenset({"drawing", "graphicFrame"})
_OPTIONAL_REFERENCE_NAMES = frozenset({"pageSetup", "fill", "stroke"})


def remove_dangling_references(root: XmlElement, relationship_ids: Collection[str]) -> None:
    """Remove each picture, object or link whose relationship is not in `relationship_ids`."""
    for element in list(root.iterdescendants()):
        keys = [
            key
            for key, value in element.items()
            if is_relationship_attribute(key) and value and value not in relationship_ids
        ]
        name = get_local_name(element.tag)
        # SmartArt refers to its drawing through a relationship of the document, not of its own.
        if not keys or name == "dataModelExt":
            continue
        if name in _OPTIONAL_REFERENCE_NAMES or (name == "hyperlink" and len(element)):
            for key in keys:
                del element.attrib[key]
            if name == "hyperlink":
                element.attrib.clear()
                element.tag = "unwrapped"
        else:
            remove_element(_find_owner(element))
    etree.strip_tags(root, "unwrapped")
    for container in list(root.iter("{*}hyperlinks", "{*}embeddedFontLst")):
        if not len(container):
            remove_element(container)
    _remove_dangling_shape_references(root)


def _find_owner(reference: XmlElement) -> XmlElement:
    """Return the element to remove together with `reference`."""
    name = get_local_name(reference.tag)
    if name.startswith("hlink") or name == "externalData":
        return reference
    owner = reference
    for ancestor in reference.iterancestors():
        ancestor_name = get_local_name(ancestor.tag)
        if ancestor_name in _BOUNDARY_NAMES:
            break
        if ancestor_name in _OWNER_NAMES or (name == "imagedata" and ancestor_name == "shape"):
            owner = ancestor
            break
        if ancestor_name == "blipFill" or ancestor_name == "graphicData":
            owner = ancestor
    return _find_frame(owner)


def _find_frame(owner: XmlElement) -> XmlElement:
    """Return the outermost element that exists only to position `owner`."""
    parent = owner.getparent()
    if parent is not None and get_local_name(parent.tag) in ("graphicData", "oleObj"):
        owner = parent
    if get_local_name(owner.tag) in ("graphicData", "oleObj"):
        frames = (
            item for item in owner.iterancestors() if get_local_name(item.tag) in _FRAME_NAMES
        )
        owner = next(frames, owner)
    parent = owner.getparent()
    is_anchored = parent is not None and get_local_name(parent.tag).endswith("Anchor")
    return parent if is_anchored else owner


def _remove_dangling_shape_references(root: XmlElement) -> None:
    """Remove animations of, and connections to, missing shapes, and bullets without a picture."""
    shape_ids = {element.get("id") for element in root.iter("{*}cNvPr")}
    for timing in list(root.iter("{*}timing")):
        if any(item.get("spid") not in shape_ids for item in timing.iterfind(".//*[@spid]")):
            remove_element(timing)
    for connection in list(root.iter("{*}stCxn", "{*}endCxn")):
        if connection.get("id") not in shape_ids:
            remove_element(connection)
    etree.strip_elements(root, "{*}lvlPicBulletId")
