"""Redaction of a worksheet's cells, which are streamed because a tree of them would be large.

Every cell is written anew from the value that was inspected, so no other content can pass through.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from xml.sax.saxutils import escape

from lxml import etree

from onoma.formats.documents.ooxml.package import OfficePackage, XmlElement, get_local_name
from onoma.formats.documents.ooxml.paragraphs import collect_runs, remove_element
from onoma.privacy.documents.ooxml.field_names import find_form_labels
from onoma.privacy.documents.ooxml.formulas import FormulaRedactor
from onoma.privacy.documents.ooxml.parts import serialize_xml
from onoma.privacy.documents.plan import PlannedText, RedactionPlan
from onoma.privacy.replacements import Replacement, apply_replacements

RichString = list[tuple[str, str]]
"""The markup of each run's font, and the run's text."""
CellIndex = tuple[int, int]
"""A row and a column, from 0."""

_ROW_ATTRIBUTES = frozenset(
    {"s", "customFormat", "ht", "hidden", "customHeight", "outlineLevel", "collapsed"}
    | {"thickTop", "thickBot"}
)
_FORMULA_ATTRIBUTES = frozenset({"t", "ref", "si", "ca", "dt2D", "dtr", "r1", "r2"})
_FONT_PROPERTIES = frozenset(
    {"rFont", "charset", "family", "b", "i", "strike", "outline", "shadow", "color", "sz", "u"}
    | {"vertAlign", "scheme"}
)
_KEYWORD = re.compile(r"[\d.]+|true|false|shared|array|normal|dataTable|[A-Z\d$:]+")
_NON_TEXT_VALUE = re.compile(r"[-+\d.:TZeE]+|#[A-Z/0_]+[!?]?")
_REFERENCE = re.compile(r"([A-Z]{1,3})(\d{1,7})")
_TEXT_FUNCTION = re.compile(
    r"&|(?:LEFT|RIGHT|MID|UPPER|LOWER|PROPER|SUBSTITUTE|REPLACE|CONCAT|TEXT|REGEX|CHAR)\w*\("
)
_UNENCODABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[\dA-Fa-f]{4}_)")
_PLACEHOLDER = "cells"


@cache
def _parse_column_name(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(letters[::-1])) - 1


def parse_cell_reference(reference: str) -> CellIndex | None:
    """Return the index of a cell such as "B7", or None if `reference` is malformed."""
    match = _REFERENCE.fullmatch(reference)
    return (int(match[2]) - 1, _parse_column_name(match[1])) if match else None


def encode_cell_text(text: str) -> str:
    """Write the characters that XML cannot hold as Excel does, such as `_x000B_`."""
    return _UNENCODABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _format_attributes(element: XmlElement, allowed_keys: frozenset[str]) -> str:
    return "".join(
        f' {key}="{value}"'
        for key, value in element.items()
        if key in allowed_keys and _KEYWORD.fullmatch(value)
    )


def parse_rich_string(container: XmlElement) -> RichString | None:
    """Return the runs of a shared or an inline string, or None if it is plain text."""
    if container.find("{*}r") is None:
        return None
    etree.strip_elements(container, "{*}rPh")
    runs = []
    for element, text in zip(*collect_runs(container), strict=True):
        font = "".join(
            etree.tostring(etree.Element(name, _filter_font_attributes(item)), encoding="unicode")
            for item in element.getparent().iterfind("{*}rPr/*")
            if (name := get_local_name(item.tag)) in _FONT_PROPERTIES
        )
        runs.append((f"<rPr>{font}</rPr>" if font else "", text))
    return runs


def _filter_font_attributes(element: XmlElement) -> dict[str, str]:
    keys = ("val", "rgb", "theme", "tint", "indexed", "auto")
    return {key: value for key, value in element.items() if key in keys}


def _stream_rows(package: OfficePackage, name: str) -> Iterator[XmlElement]:
    """Yield each row and free it afterward. The last element is the root, without the rows."""
    for element in package.stream_elements(name, "row worksheet"):
        parent = element.getparent()
        is_row = parent is not None and get_local_name(parent.tag) == "sheetData"
        if is_row or parent is None:
            yield element
        if is_row:
            element.clear()
            remove_element(element)


def _iterate_cells(row: XmlElement, row_index: int) -> Iterator[tuple[XmlElement, CellIndex]]:
    """Yield each cell with its index. A cell without a reference follows the previous one."""
    index = (row_index, -1)
    for cell in row.iterchildren("{*}c"):
        index = parse_cell_reference(cell.get("r", "")) or (row_index, index[1] + 1)
        yield cell, index


def _get_row_index(row: XmlElement, previous_index: int) -> int:
    number = row.get("r", "")
    return int(number) - 1 if number.isdecimal() and len(number) < 8 else previous_index + 1


class WorksheetRedactor:
    """Plans and writes the cells of one worksheet.

    Args:
        rows: The values of the sheet's rows, from its first row.
        first_column: The index of the column at which `rows` start.
        formulas: The workbook's formula redactor.

    Attributes:
        overrides: Texts to write instead of the redacted values of some cells.
        notices: What `write_part` changed besides the values.
    """

    def __init__(self, rows: list[list[str]], first_column: int, formulas: FormulaRedactor) -> None:
        self.overrides: dict[CellIndex, str] = {}
        self.notices: set[str] = set()
        self._rows = rows
        self._first_column = first_column
        self._formulas = formulas
        self._form_values: dict[CellIndex, PlannedText] = {}
        self._flattened_groups: set[str | None] = set()
        self._volatile_groups: set[str | None] = set()

    def scan_part(
        self, package: OfficePackage, name: str, masks: Mapping[str, Callable[[str], str]]
    ) -> XmlElement:
        """Add the formulas to the plan, and return the sheet's root without its rows.

        Args:
            package: The workbook.
            name: The name of the sheet's part.
            masks: For some cell styles, a function that gives a number as it is displayed.
        """
        row_index = -1
        for element in _stream_rows(package, name):
            if element.getparent() is None:
                return element
            for formula in element.iter("{*}f"):
                self._formulas.add_formula(formula.text or "")
            row_index = _get_row_index(element, row_index)
            for cell, index in _iterate_cells(element, row_index) if masks else ():
                mask, text = masks.get(cell.get("s")), self.get_text(index)
                if mask and text.isdecimal() and cell.get("t", "n") == "n":
                    self._rows[index[0]][index[1] - self._first_column] = mask(text)
        raise package.make_damage_error(f"the part {name} is not a worksheet")

    def add_cells(self, plan: RedactionPlan) -> None:
        """Add the values to `plan`, as a table and, if the sheet is a form, by their labels."""
        self._table = plan.add_table(self._rows)
        kept_names = {name.lower() for name in plan.redactor.keep}
        for row, column, label in find_form_labels(self._rows):
            if label.lower() not in kept_names:
                planned = plan.add_text(self._rows[row][column], label)
                self._form_values[row, column + self._first_column] = planned

    def get_text(self, index: CellIndex) -> str:
        """Return the value of a cell, which is empty outside the table."""
        row, column = index[0], index[1] - self._first_column
        is_inside = 0 <= row < len(self._rows) and 0 <= column < len(self._rows[row])
        return self._rows[row][column] if is_inside else ""

    def _get_replacements(self, index: CellIndex) -> list[Replacement]:
        """Return the replacements in a cell that is not empty."""
        if (planned := self._form_values.get(index)) and planned.replacements:
            return planned.replacements
        return self._table.replacements[index[0]][index[1] - self._first_column]

    def redact_cell(self, index: CellIndex) -> str:
        """Return the value of a cell with its stand-ins."""
        text = self.get_text(index)
        return text and apply_replacements(text, self._get_replacements(index))

    def write_part(
        self,
        package: OfficePackage,
        name: str,
        root: XmlElement,
        rich_strings: Mapping[str, RichString],
    ) -> Iterator[bytes]:
        """Yield the chunks of the redacted part.

        Args:
            package: The workbook.
            name: The name of the sheet's part.
            root: The redacted result of `scan_part`.
            rich_strings: The shared strings that have formatted runs, by index.
        """
        sheet_data = root.find("{*}sheetData")
        if sheet_data is None:
            yield serialize_xml(root)
            return
        namespace = etree.QName(sheet_data).namespace
        declaration = f' xmlns="{escape(namespace)}"' if sheet_data.prefix else ""
        sheet_data.clear()
        sheet_data.append(etree.Comment(_PLACEHOLDER))
        head, _, tail = serialize_xml(root).partition(f"<!--{_PLACEHOLDER}-->".encode())
        yield head
        row_index = -1
        for row in _stream_rows(package, name):
            if row.getparent() is not None:
                row_index = _get_row_index(row, row_index)
                attributes = declaration + _format_attributes(row, _ROW_ATTRIBUTES)
                cells = "".join(
                    self._format_cell(cell, index, rich_strings)
                    for cell, index in _iterate_cells(row, row_index)
                )
                yield f'<row r="{row_index + 1}"{attributes}>{cells}</row>'.encode()
        yield tail

    def _format_cell(
        self, cell: XmlElement, index: CellIndex, rich_strings: Mapping[str, RichString]
    ) -> str:
        children = {get_local_name(child.tag): child for child in cell}
        start_tag = "<c" + _format_attributes(cell, frozenset({"r", "s"}))
        cell_type, text = cell.get("t", "n"), self.get_text(index)
        stored_value = (children["v"].text or "") if "v" in children else ""
        if index in self.overrides:
            replacements = [Replacement(0, len(text), self.overrides[index], "")]
        else:
            replacements = self._get_replacements(index) if text and cell_type != "e" else []
        formula, is_stale = "", False
        if "f" in children:
            formula, is_stale = self._format_formula(children["f"], bool(replacements))
        if cell_type in ("n", "b", "e", "d") and not replacements:
            has_value = (text or cell_type == "e") and _NON_TEXT_VALUE.fullmatch(stored_value)
            type_attribute = "" if cell_type == "n" else f' t="{cell_type}"'
            value = f"<v>{stored_value}</v>" if has_value else ""
            return f"{start_tag}{type_attribute}>{formula}{value}</c>"
        if formula:
            value = f"<v>{escape(encode_cell_text(text))}</v>"
            if is_stale and text:
                self.notices.add("removed the saved results of text formulas, to be recalculated")
                value = ""
            return f'{start_tag} t="str">{formula}{value}</c>'
        if not (text or replacements):
            return f"{start_tag}/>"
        runs = rich_strings.get(stored_value) if cell_type == "s" else None
        if "is" in children:
            runs = parse_rich_string(children["is"])
        return f'{start_tag} t="inlineStr"><is>{_format_string(text, replacements, runs)}</is></c>'

    def _format_formula(self, element: XmlElement, is_redacted: bool) -> tuple[str, bool]:
        """Return a formula's markup, or "" to drop it, and whether to drop its cached text.

        Text that is computed from other cells may hold a fragment of a hidden name, so it is left
        to be recalculated. The first cell of a group of shared formulas holds the formula.
        """
        group = element.get("si") if element.get("t") == "shared" else None
        formula = None
        if not is_redacted and group not in self._flattened_groups:
            formula = self._formulas.redact_formula(element.text or "")
        if formula is None:
            self.notices.add("replaced formulas that had links or results to hide by their values")
            if group is not None and element.text:
                self._flattened_groups.add(group)
            return "", False
        is_stale = group in self._volatile_groups or bool(_TEXT_FUNCTION.search(formula))
        if is_stale and group is not None:
            self._volatile_groups.add(group)
        attributes = _format_attributes(element, _FORMULA_ATTRIBUTES)
        return f"<f{attributes}>{escape(formula)}</f>", is_stale


def _format_string(text: str, replacements: list[Replacement], runs: RichString | None) -> str:
    def format_text(content: str) -> str:
        return f'<t xml:space="preserve">{escape(encode_cell_text(content))}</t>'

    if runs and text:
        planned = PlannedText([content for _, content in runs], None)
        planned.replacements = replacements
        if planned.text == text:
            return "".join(
                f"<r>{font}{format_text(content)}</r>"
                for (font, _), content in zip(runs, planned.redact_runs(), strict=True)
                if content
            )
    return format_text(apply_replacements(text, replacements))
