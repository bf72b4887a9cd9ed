"""Redaction of Word documents in place."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from lxml import etree

from onoma.formats.base import InputFile
from onoma.formats.documents.ooxml.package import (
    XmlElement,
    get_local_name,
    match_any_namespace,
    open_package,
)
from onoma.formats.documents.ooxml.paragraphs import remove_element
from onoma.privacy.documents.ooxml.document import prepare_parts
from onoma.privacy.documents.ooxml.editor import MarkupEditor
from onoma.privacy.documents.ooxml.parts import load_parts
from onoma.privacy.documents.plan import FileWriter, RedactionPlan

_GENERATED_BOOKMARK = r"_(?:Toc|Ref|Hlk)\d{1,10}|_GoBack|_top|Bookmark\d{1,6}"
_SAFE_FIELD_CODE = re.compile(
    r"\s*(?i:PAGE|NUMPAGES|SECTION(?:PAGES)?|TOC|PAGEREF|NOTEREF|REF|SEQ|STYLEREF|DATE|TIME"
    r"|FORM(?:TEXT|CHECKBOX|DROPDOWN)|HYPERLINK(?=\s+\\l))\b"
    rf'(?:[\s",;:./-]|\\[a-z*@#]|{_GENERATED_BOOKMARK}|\d{{1,3}}(?!\d)'
    r"|(?i:(?:MERGE|CHAR)FORMAT|Arabic|Roman|Alphabetic|Figure|Table|Equation|Heading|AM/PM)\b"
    r"|(?:d{1,4}|M{1,4}|y{2,4}|[Hh]{1,2}|mm|ss)\b)*+"
)
"""A field that Word computes from the document itself, with no free text in its code."""
_STYLE_REFERENCE_TAGS = match_any_namespace(
    "pStyle rStyle tblStyle basedOn next link numStyleLink styleLink clickAndTypeStyle "
    "defaultTableStyle"
)


def _qualify_attribute(element: XmlElement, local_name: str) -> str:
    """Return the name of a Word attribute, which is in the namespace of its element."""
    return f"{element.tag.rpartition('}')[0]}}}{local_name}"


def prepare_docx(source: InputFile, plan: RedactionPlan) -> FileWriter:
    """Plan the redaction of a document, with its tracked changes accepted."""
    with open_package(source) as package:
        root = package.parse_main_part("document")
        if next(root.iter("{*}ins", "{*}del", "{*}moveTo"), None) is not None:
            source.add_notice(0, "accepted the tracked changes")
        del root
        parts = load_parts(package)
    editor = MarkupEditor(plan)
    roots = [part.root for part in parts.values()]
    bookmark_names = _rename_bookmarks(roots)
    if sum(_flatten_fields(root, bookmark_names, editor) for root in roots):
        source.add_notice(0, "replaced links and other fields by their displayed text")
    _add_styles(roots, editor)
    return prepare_parts(parts, editor)


def _rename_bookmarks(roots: list[XmlElement]) -> dict[str, str]:
    """Number the bookmarks that users named, and return the new names by lowercase old name."""
    new_names: dict[str, str] = {}
    for root in roots:
        for element in root.iter("{*}bookmarkStart", "{*}hyperlink"):
            is_link = get_local_name(element.tag) == "hyperlink"
            key = _qualify_attribute(element, "anchor" if is_link else "name")
            name = element.get(key)
            if name and not (name[0] == "_" and re.fullmatch(_GENERATED_BOOKMARK, name)):
                element.set(key, new_names.setdefault(name.lower(), f"Bookmark{len(new_names)}"))
    return new_names


@dataclass
class _ComplexField:
    """The elements that delimit a field, and those that hold the pieces of its code."""

    delimiters: list[XmlElement] = field(default_factory=list)
    code_elements: list[XmlElement] = field(default_factory=list)


def _collect_fields(root: XmlElement) -> list[_ComplexField]:
    fields: list[_ComplexField] = []
    open_fields: list[_ComplexField] = []
    for element in root.iter("{*}fldChar", "{*}instrText"):
        kind = element.get(_qualify_attribute(element, "fldCharType"))
        if kind == "begin" or not open_fields:
            fields.append(_ComplexField())
            open_fields.append(fields[-1])
        (open_fields[-1].delimiters if kind else open_fields[-1].code_elements).append(element)
        if kind == "end":
            open_fields.pop()
    return fields


def _clean_field_code(code: str, bookmark_names: Mapping[str, str]) -> str | None:
    """Return the code with its bookmark renamed, or None if it may hold anything to hide."""
    code = re.sub(
        r'(?:(?<=REF )|(?<=\\l "))[^\s"]+',
        lambda match: bookmark_names.get(match[0].lower(), match[0]),
        code,
    )
    return code if _SAFE_FIELD_CODE.fullmatch(code) else None


def _flatten_fields(
    root: XmlElement, bookmark_names: Mapping[str, str], editor: MarkupEditor
) -> int:
    """Replace each field that is not known to be safe by its result, and return their number."""
    flattened_count = 0
    for item in _collect_fields(root):
        code = "".join(element.text or "" for element in item.code_elements)
        if (clean_code := _clean_field_code(code, bookmark_names)) is None:
            flattened_count += 1
            for element in item.delimiters + item.code_elements:
                remove_element(element)
            continue
        for index, element in enumerate(item.code_elements):
            element.text = "" if index else clean_code
            editor.claim_value(element)
    for element in root.iter("{*}fldSimple"):
        key = _qualify_attribute(element, "instr")
        if (clean_code := _clean_field_code(element.get(key, ""), bookmark_names)) is None:
            flattened_count += 1
            element.tag = "unwrapped"
        else:
            element.set(key, clean_code)
            editor.claim_value(element, key)
    etree.strip_tags(root, "unwrapped")
    return flattened_count


def _add_styles(roots: list[XmlElement], editor: MarkupEditor) -> None:
    """Schedule the renaming of each style whose name has something to hide, and of its id."""
    new_ids: dict[str, str] = {}

    def rename_style(style: XmlElement, name: XmlElement, get_name: Callable[[], str]) -> None:
        name_key, id_key = _qualify_attribute(name, "val"), _qualify_attribute(style, "styleId")
        if get_name() != name.get(name_key, ""):
            new_id = new_ids.setdefault(style.get(id_key, ""), f"RedactedStyle{len(new_ids) + 1}")
            name.set(name_key, new_id)
            style.set(id_key, new_id)

    def update_reference(element: XmlElement, key: str) -> None:
        if element.get(key) in new_ids:
            element.set(key, new_ids[element.get(key)])

    for root in roots:
        for name in root.iterfind("{*}style/{*}name"):
            style, key = name.getparent(), _qualify_attribute(name, "val")
            editor.claim_value(name, key)
            editor.claim_value(style, _qualify_attribute(style, "styleId"))
            editor.add_edit(partial(rename_style, style, name, editor.add_name(name.get(key, ""))))
    for root in roots:
        for element in root.iter(_STYLE_REFERENCE_TAGS):
            key = _qualify_attribute(element, "val")
            editor.claim_value(element, key)
            editor.add_edit(partial(update_reference, element, key))
