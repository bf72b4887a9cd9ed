"""Inspection of every string that remains in the kept parts, and its replacement."""

import re
from collections.abc import Callable, Iterable
from functools import partial

from onoma.formats.documents.ooxml.package import XmlElement, get_local_name
from onoma.formats.documents.ooxml.paragraphs import (
    collect_runs,
    get_text,
    iterate_paragraphs,
    remove_element,
)
from onoma.privacy.documents.ooxml.field_names import assign_field_names
from onoma.privacy.documents.plan import PlannedText, RedactionPlan
from onoma.privacy.labels import AMOUNT_LABELS

_TEXT_ATTRIBUTES = frozenset(
    {"descr", "title", "alt", "tooltip", "string", "text", "display", "displayText", "lastValue"}
    | {"prompt", "promptTitle", "error", "errorTitle", "phldrT", "totalsRowLabel", "styleName"}
)
_TEXT_ATTRIBUTES_BY_ELEMENT = {
    "val": {"alias", "tblCaption", "tblDescription", "default", "helpText", "statusText"}
    | {"listEntry", "lvlText", "name", "title", "desc"},
    "value": {"listItem"},
    "name": {"cSld", "custShow", "cellStyle", "tableStyle", "tableStyleInfo"},
    "id": {"shape", "rect", "roundrect", "oval", "line", "group"},
}
"""Together with `_TEXT_ATTRIBUTES`, the attributes that the schemas leave to the user."""
_SYNTAX_ATTRIBUTES = frozenset(
    {"typeface", "ascii", "hAnsi", "cs", "eastAsia", "font", "char", "Ignorable", "Requires"}
    | {"style", "path", "eqn", "fmla", "sqref", "wrapcoords", "connectlocs", "textboxrect"}
    | {"axis", "ptType", "hideLastTrans", "prLst", "tmFilter", "uri", "uniqueId", "loTypeId"}
    | {"qsTypeId", "csTypeId", "hashValue", "saltValue", "hash", "points", "action"}
)
_FONT_ELEMENTS = frozenset({"font", "altName", "rFont", "mathFont", "noLineBreaksAfter"})
_SYNTAX_ELEMENTS = frozenset(
    {"align", "posOffset", "colOff", "rowOff", "sqref", "attrName", "tableStyleId", "id"}
)
_NOT_A_KEYWORD = re.compile(r"[^\W\d_][,.]? +[^\W\d_]|\w@\w|://|[^\W\d_a-zA-Z]|.{100}")
"""Matches what cannot be an enumeration value, a number, an id or a cell reference."""
_SCHEMA_URI = re.compile(r"http://schemas\.(?:openxmlformats\.org|microsoft\.com)/[\w/]+")
_MAY_IDENTIFY = re.compile(r"[^\W\d_].|.[^\W\d_]|[^\W\d_a-zA-Z]|(?:\d\D{0,2}){7}")
_QUANTITY = re.compile(r"-?(?:\d{1,8}|\d*\.\d+|[\d.]+[eE][-+]?\d+)")
_WORD_BOUNDARY = re.compile(r"_|(?<=[a-z])(?=[A-Z])")
_FORMAT_LITERAL = re.compile(r'"([^"]*)"|\\(.)')
_DEFAULT_NAME = re.compile(
    r"(?i)(?:[\W_]|x0000|[st]?\d{1,5}(?!\d)|accent|and|annotation|bad|balloon|blank|body|book|box"
    r"|bullet|calculation|caption|cell|char|chart|check|colorful|column|comma|comparison|content"
    r"|continue|currency|dark|default|emphasis|endnote|explanatory|followed|font|footer|footnote"
    r"|good|grid|header|heading|hyperlink|index|input|intense|light|linked|list|macro|medium"
    r"|neutral|normal|note|number|office|only|output|page|paragraph|percent|picture|pivot|plain"
    r"|quote|reference|section|shading|shape|sheet|slide|spacing|strong|style|subtitle|subtle"
    r"|comment|custom|frame|layout|mention|placeholder|revision|subject|unresolved"
    r"|table|text|title|toc|total|two|vertical|warning|with|no|s(?!\w))*+"
)
"""A name that Office generates. Without context, a tagger would take some for entities."""
_DEFAULT_PROMPT = re.compile(
    r"Click to edit (?:the )?(?:Master )?(?:(?:sub)?title|text|outline|notes)"
    r"(?: text)? (?:styles?|format)|(?:Second|Third|Fourth|Fifth|Sixth|Seventh) Outline Level"
    r"|<(?:date/time|footer|header|number|#)>|Footer"
)
_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


def has_identifier(planned: PlannedText) -> bool:
    """Return whether a string has something to hide other than an amount or a date."""
    return any(item.label not in AMOUNT_LABELS for item in planned.replacements)


def set_runs(elements: Iterable[XmlElement], planned: PlannedText) -> None:
    """Store the redacted runs in the elements that `collect_runs` returned."""
    for element, original, text in zip(elements, planned.runs, planned.redact_runs(), strict=True):
        if text == original:
            continue
        if get_local_name(element.tag) != "t":
            remove_element(element)
            continue
        element.text = text
        if "drawingml" not in element.tag:  # There, whitespace is always preserved.
            element.set(_XML_SPACE, "preserve")


class MarkupEditor:
    """Adds the strings of a package to a plan, and stores their replacements after detection.

    Attributes:
        plan: The plan.
    """

    def __init__(self, plan: RedactionPlan) -> None:
        self.plan = plan
        self._edits: list[Callable[[], object]] = []
        self._claimed: set[tuple[XmlElement, str | None]] = set()
        self._names: dict[str, Callable[[], str]] = {}

    def add_edit(self, edit: Callable[[], object]) -> None:
        """Schedule a function to be called by `apply_edits`, after those that were added before."""
        self._edits.append(edit)

    def apply_edits(self) -> None:
        """Modify the elements. Call this after the plan has its replacements."""
        for edit in self._edits:
            edit()
        self._edits.clear()

    def claim_value(self, element: XmlElement, key: str | None = None) -> None:
        """Exclude the attribute `key`, or else the element's text, from `add_remaining_values`."""
        self._claimed.add((element, key))

    def add_value(self, element: XmlElement, key: str | None, get_value: Callable[[], str]) -> None:
        """Claim an attribute or an element's text, and schedule its replacement."""
        self.claim_value(element, key)
        if key is None:
            self.add_edit(lambda: setattr(element, "text", get_value()))
        else:
            self.add_edit(lambda: element.set(key, get_value()))

    def add_name(self, name: str) -> Callable[[], str]:
        """Add a short string that may be written as `Mira_Holt` or `MiraHolt`.

        Returns:
            A function that gives the redacted string.
        """
        if name not in self._names:
            if _DEFAULT_NAME.fullmatch(name) or not _MAY_IDENTIFY.search(name):
                self._names[name] = lambda: name
            else:
                has_words = " " in name or "@" in name
                planned = self.plan.add_text(name if has_words else _WORD_BOUNDARY.sub(" ", name))
                self._names[name] = lambda: planned.redact_text() if planned.replacements else name
        return self._names[name]

    def add_paragraphs(self, root: XmlElement) -> None:
        """Add each paragraph as one string. One in a table gets the name of its column or label."""
        field_names = {}
        for table in root.iter("{*}tbl"):
            rows = [
                [list(cell.iterfind("{*}p")) or list(cell.iterfind("*/{*}p")) for cell in cells]
                for cells in (row.iterfind("{*}tc") for row in table.iterfind("{*}tr"))
            ]
            texts = [[" ".join(map(get_text, cell)) for cell in row] for row in rows]
            for row_index, column_index, name in assign_field_names(texts):
                field_names.update(dict.fromkeys(rows[row_index][column_index], name))
        for paragraph in iterate_paragraphs(root):
            elements, run_texts = collect_runs(paragraph)
            self._claimed.update((element, None) for element in elements)
            text = "".join(run_texts).strip()
            if text and not _DEFAULT_PROMPT.fullmatch(text):
                planned = self.plan.add_runs(run_texts, field_names.get(paragraph))
                self.add_edit(partial(set_runs, elements, planned))

    def add_remaining_values(self, root: XmlElement) -> None:
        """Add every unclaimed text and attribute, unless it is a keyword or a quantity."""
        for element in root.iter():
            name = get_local_name(element.tag)
            text = element.text
            if text and not text.isspace() and (element, None) not in self._claimed:
                self._add_element_text(element, name, text)
            for key, value in element.items():
                key_name = get_local_name(key)
                if key_name == "formatCode":
                    self._add_number_format(element, key, value)
                elif _is_text(element, name, key_name, value) and (
                    (element, key) not in self._claimed
                ):
                    self.add_value(element, key, self.add_name(value))

    def _add_element_text(self, element: XmlElement, name: str, text: str) -> None:
        if name == "formatCode":
            self._add_number_format(element, None, text)
        elif name in _SYNTAX_ELEMENTS or _QUANTITY.fullmatch(text):
            return
        elif text.isdecimal():  # A chart's value must remain a number.
            planned = self.plan.add_text(text)
            self.add_value(element, None, lambda: "0" if has_identifier(planned) else text)
        elif _MAY_IDENTIFY.search(text):
            self.add_value(element, None, self.plan.add_text(text).redact_text)

    def _add_number_format(self, element: XmlElement, key: str | None, code: str) -> None:
        literal = "".join(map("".join, _FORMAT_LITERAL.findall(code)))
        if sum(map(str.isalpha, literal)) > 1:
            planned = self.plan.add_text(literal)
            self.add_value(element, key, lambda: "General" if has_identifier(planned) else code)


def _is_text(element: XmlElement, element_name: str, key_name: str, value: str) -> bool:
    """Return whether the value of an attribute has to be inspected."""
    if key_name in _TEXT_ATTRIBUTES:
        return True
    is_font = element_name in _FONT_ELEMENTS or (
        element_name == "name" and get_local_name(element.getparent().tag) == "font"
    )
    if is_font or key_name in _SYNTAX_ATTRIBUTES or element_name == "lsdException":
        return False
    if element_name in _TEXT_ATTRIBUTES_BY_ELEMENT.get(key_name, ()):
        return True
    return bool(_NOT_A_KEYWORD.search(value)) and not _SCHEMA_URI.fullmatch(value)
