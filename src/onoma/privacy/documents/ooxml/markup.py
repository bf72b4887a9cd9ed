"""Removal of the markup that records history, people or opaque data, and is not displayed."""

import re
from functools import lru_cache

from lxml import etree

from onoma.formats.documents.ooxml.package import XmlElement, get_local_name, match_any_namespace
from onoma.formats.documents.ooxml.paragraphs import remove_deleted_text, remove_element

_OFFICE_NAMESPACE = re.compile(
    r"\{(?:http://(?:schemas\.openxmlformats\.org|purl\.oclc\.org/ooxml"
    r"|schemas\.microsoft\.com/office|www\.w3\.org/XML/1998)/|urn:schemas-microsoft-com:)"
)
_REMOVED_TAGS = match_any_namespace(
    # Tracked changes, comments and editing permissions.
    "rPrChange pPrChange sectPrChange tblPrChange tblPrExChange tblGridChange trPrChange "
    "tcPrChange numberingChange cellIns cellMerge delText delInstrText conflictDel "
    "moveFromRangeStart moveFromRangeEnd moveToRangeStart moveToRangeEnd customXmlInsRangeStart "
    "customXmlInsRangeEnd customXmlDelRangeStart customXmlDelRangeEnd customXmlMoveFromRangeStart "
    "customXmlMoveFromRangeEnd customXmlMoveToRangeStart customXmlMoveToRangeEnd "
    "commentRangeStart commentRangeEnd commentReference permStart permEnd rsids "
    # Word's variables, data sources and binary data.
    "docVars mailMerge attachedSchema schemaLibrary smartTagType smartTagPr customXmlPr "
    "dataBinding placeholder tag docPartObjPr fldData binData entryMacro exitMacro aliases "
    "saveThroughXslt captions signatureline ink docId divId "
    # PowerPoint's publishing settings.
    "htmlPubPr smartTags "
    # Excel's user names, paths, filter values and alternative inputs.
    "fileSharing absPath revisionPtr customWorkbookViews customSheetViews protectedRanges "
    "scenarios dataConsolidate webPublishItems webPublishObjects filterColumn sortState "
    "xmlColumnPr pivotSource pivotSelection functionGroups"
)
_UNWRAPPED_TAGS = match_any_namespace("ins moveTo conflictIns smartTag customXml")
_KEPT_EXTENSIONS = frozenset(
    {"conditionalFormattings", "id", "dataValidations", "sparklineGroups", "dataModelExt"}
)
"""The features in an `extLst` that affect appearance. The others may hold arbitrary data."""
_REMOVED_ATTRIBUTES = frozenset(
    {"gfxdata", "equationxml", "href", "althref", "src", "macro", "textlink", "fullDate"}
    | {"author", "initials", "codeName", "docLocation", "tgtFrame", "comment", "description"}
    | {"customMenu", "help", "statusBar", "tableType", "connectionId", "queryTableFieldId"}
    | {"uniqueName"}
)
_NAVIGATION_ACTION = re.compile(
    r"(?:ppaction://(?:hlinkshowjump\?jump=[a-z]+|hlinksldjump|noaction|media"
    r"|customshow\?id=\d+(?:&return=true)?))?"
)
"""The other actions of a slide's links name a macro, a program or a file."""
_THEME_TAGS = match_any_namespace("theme clrScheme fontScheme fmtScheme custClr")


@lru_cache(4096)
def is_office_name(qualified_name: str) -> bool:
    """Return whether a tag or an attribute is in a namespace of Office Open XML or of Office."""
    return _OFFICE_NAMESPACE.match(qualified_name) is not None


def clean_markup(root: XmlElement) -> None:
    """Accept all tracked changes, and remove the hidden and the unknown markup below `root`."""
    remove_deleted_text(root)
    etree.strip_elements(root, "{*}rPh", *_REMOVED_TAGS)
    etree.strip_tags(root, *_UNWRAPPED_TAGS)
    for extension in list(root.iterfind(".//{*}extLst/*")):
        if not len(extension) or get_local_name(extension[0].tag) not in _KEPT_EXTENSIONS:
            remove_element(extension)
    for element in list(root.iter()):
        if not is_office_name(element.tag):
            remove_element(element)
            continue
        element.tail = None
        for key in element.attrib:
            is_foreign = key[0] == "{" and not is_office_name(key)
            if is_foreign or get_local_name(key) in _REMOVED_ATTRIBUTES:
                del element.attrib[key]
    for link in list(root.iterfind(".//*[@action]")):
        if not _NAVIGATION_ACTION.fullmatch(link.get("action")):
            remove_element(link)
    _remove_empty_containers(root)
    for element in root.iter("{*}docPr", "{*}cNvPr"):
        element.set("name", f"Shape {element.get('id', '')}")
    for element in root.iter(_THEME_TAGS):
        element.set("name", "Theme")


def _remove_empty_containers(root: XmlElement) -> None:
    for element in list(root.iter("{*}extLst", "{*}AlternateContent")):
        is_alternative = get_local_name(element.tag) == "AlternateContent"
        if not any(map(len, element)) if is_alternative else not len(element):
            remove_element(element)
