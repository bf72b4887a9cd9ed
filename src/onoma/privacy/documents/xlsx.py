"""Redaction of Excel workbooks in place."""

import io
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import IO

from lxml import etree

from onoma.core.workbook import load_sheets
from onoma.formats.base import InputFile
from onoma.formats.documents.ooxml.package import (
    OfficePackage,
    XmlElement,
    match_any_namespace,
    open_package,
)
from onoma.formats.documents.ooxml.paragraphs import SHEET_HEADER_TAGS, split_sheet_header
from onoma.privacy.documents.ooxml.editor import MarkupEditor
from onoma.privacy.documents.ooxml.formulas import FormulaRedactor
from onoma.privacy.documents.ooxml.number_masks import read_number_masks
from onoma.privacy.documents.ooxml.parts import Part, load_parts, write_parts
from onoma.privacy.documents.ooxml.worksheet import (
    RichString,
    WorksheetRedactor,
    encode_cell_text,
    parse_cell_reference,
    parse_rich_string,
)
from onoma.privacy.documents.plan import FileWriter, RedactionPlan

_FORMULA_TAGS = match_any_namespace(
    "f nf formula formula1 formula2 definedName calculatedColumnFormula totalsRowFormula"
)
_CHART_CACHE_TAGS = match_any_namespace("strCache numCache multiLvlStrCache")
_MAX_SHEET_NAME_LENGTH = 31
_SHEET_NAME_CHARACTERS = str.maketrans("[]:\\/?*'", "()      ")


def prepare_xlsx(source: InputFile, plan: RedactionPlan) -> FileWriter:
    """Plan the redaction of every sheet, including hidden ones, as a table."""
    editor, formulas = MarkupEditor(plan), FormulaRedactor(plan)
    source.data = source.read_bytes()
    with open_package(source) as package:
        sheets = _load_worksheets(package, formulas)
        masks = read_number_masks(package)

        def scan_worksheet(name: str) -> XmlElement:
            if name.lower() not in sheets:
                raise package.make_damage_error(f"the workbook does not list the sheet {name}")
            return sheets[name.lower()].scan_part(package, name, masks)

        parts = load_parts(package, scan_worksheet)
        rich_strings = _read_rich_strings(package)
    for sheet in sheets.values():
        sheet.add_cells(plan)
    workbook = parts[package.main_part.lower()].root
    _add_sheet_names(workbook, editor, formulas)
    _add_defined_names(workbook.iter("{*}definedName"), editor, formulas)
    for name, sheet in sheets.items():
        for relationship in parts[name].relationships.values():
            if relationship.kind == "table":
                _add_table(parts[relationship.target.lower()].root, sheet, editor, formulas)
    for part in parts.values():
        _add_part(part, editor, formulas)

    def write_xlsx(stream: IO[bytes]) -> None:
        editor.apply_edits()
        with open_package(InputFile(source.name, data=source.data)) as package:
            contents = {
                name: sheet.write_part(package, name, parts[name].root, rich_strings)
                for name, sheet in sheets.items()
            }
            write_parts(parts, stream, contents)
        for message in sorted({message for sheet in sheets.values() for message in sheet.notices}):
            source.add_notice(0, message)

    return write_xlsx


def _load_worksheets(
    package: OfficePackage, formulas: FormulaRedactor
) -> dict[str, WorksheetRedactor]:
    """Return a redactor with the values of each worksheet, by lowercase part name."""
    source = package.source
    children = package.list_children(package.parse_main_part("workbook"), "{*}sheets/{*}sheet")
    if any(item.kind not in ("worksheet", "chartsheet") for _, item in children):
        raise source.make_unreadable_error(
            "the workbook has a macro or dialog sheet, which cannot be inspected. Delete it."
        )
    values = {
        sheet.name: ([cells for _, cells in sheet.iterate_rows()], sheet.first_column)
        for sheet in load_sheets(io.BytesIO(source.read_bytes()), source.make_unreadable_error)
    }
    return {
        item.target.lower(): WorksheetRedactor(*values.get(element.get("name"), ([], 0)), formulas)
        for element, item in children
        if item.kind == "worksheet"
    }


def _read_rich_strings(package: OfficePackage) -> dict[str, RichString]:
    rich_strings = {}
    for name in package.find_targets(package.main_part, "sharedStrings")[:1]:
        for index, element in enumerate(package.stream_elements(name, "si")):
            if runs := parse_rich_string(element):
                rich_strings[str(index)] = runs
            element.clear()
    return rich_strings


def _make_distinct(name: str, used_names: set[str], max_length: int = 255) -> str:
    """Return `name`, numbered if it is in the lowercase `used_names`, and add it to them."""
    candidate = name[:max_length]
    number = len(used_names)
    while candidate.lower() in used_names:
        number += 1
        candidate = f"{name[: max_length - len(str(number)) - 1]}_{number}"
    used_names.add(candidate.lower())
    return candidate


def _add_sheet_names(workbook: XmlElement, editor: MarkupEditor, formulas: FormulaRedactor) -> None:
    elements = workbook.findall("{*}sheets/{*}sheet")
    used_names = {element.get("name", "").lower() for element in elements}

    def rename_sheet(name: str, get_name: Callable[[], str]) -> str:
        new_name = None
        if get_name() != name:
            valid_name = get_name().translate(_SHEET_NAME_CHARACTERS).strip()
            new_name = _make_distinct(valid_name, used_names, _MAX_SHEET_NAME_LENGTH)
        formulas.sheet_names[name.lower()] = new_name
        return new_name or name

    for element in elements:
        name = element.get("name", "")
        editor.add_value(element, "name", partial(rename_sheet, name, editor.add_name(name)))


def _add_defined_names(
    elements: Iterable[XmlElement], editor: MarkupEditor, formulas: FormulaRedactor
) -> None:
    """Schedule the renaming of the named ranges or tables whose names have something to hide."""

    def rename_range(name: str, get_name: Callable[[], str]) -> str:
        new_name = f"Redacted_{len(formulas.defined_names) + 1}" if get_name() != name else None
        return formulas.defined_names.setdefault(name.lower(), new_name) or name

    for element in elements:
        for key in ("name", "displayName"):
            if name := element.get(key):
                is_built_in = name.startswith(("_xlnm.", "_xlchart.", "_xlfn."))
                get_name = partial(str, name) if is_built_in else editor.add_name(name)
                editor.add_value(element, key, partial(rename_range, name, get_name))


def _add_table(
    table: XmlElement, sheet: WorksheetRedactor, editor: MarkupEditor, formulas: FormulaRedactor
) -> None:
    """Schedule the renaming of a table's columns, which must be distinct and match their cells."""
    _add_defined_names([table], editor, formulas)
    corner = parse_cell_reference(table.get("ref", "").partition(":")[0])
    if table.get("headerRowCount") == "0":
        corner = None
    used_names: set[str] = set()

    def rename_column(offset: int, name: str, get_name: Callable[[], str] | None) -> str:
        if get_name:
            new_name = _make_distinct(get_name(), used_names)
        elif corner:
            index = (corner[0], corner[1] + offset)
            text = sheet.redact_cell(index)
            new_name = _make_distinct(text or f"Column{offset + 1}", used_names)
            if new_name != text:
                sheet.overrides[index] = new_name
        old_name = re.sub(r"_x([\dA-Fa-f]{4})_", lambda match: chr(int(match[1], 16)), name)
        is_renamed = new_name != old_name
        if is_renamed or old_name.lower() not in formulas.column_names:
            formulas.column_names[old_name.lower()] = new_name if is_renamed else None
        return encode_cell_text(new_name).replace("\n", "_x000a_") if is_renamed else name

    for offset, column in enumerate(table.iter("{*}tableColumn")):
        name = column.get("name", "")
        get_name = None if corner else editor.add_name(name)
        editor.add_value(column, "name", partial(rename_column, offset, name, get_name))


def _add_part(part: Part, editor: MarkupEditor, formulas: FormulaRedactor) -> None:
    """Add all strings outside the cells. Names must have been added before."""

    def add_formula(element: XmlElement, key: str | None, formula: str) -> None:
        formulas.add_formula(formula)
        editor.add_value(element, key, lambda: formulas.redact_formula(formula) or "#REF!")

    root = part.root
    # A spreadsheet program fills a chart's caches again, from the redacted cells.
    etree.strip_elements(root, *_CHART_CACHE_TAGS)
    for element in root.iter(_FORMULA_TAGS):
        if element.text and element.text.strip():
            add_formula(element, None, element.text)
    for tag, key in (("{*}hyperlink", "location"), ("{*}cfvo", "val")):
        for element in root.iterfind(f".//{tag}[@{key}]"):
            add_formula(element, key, element.get(key))
    for element in root.iterfind(".//{*}hyperlink[@display]"):
        del element.attrib["display"]
    for element in root.iterfind("{*}calcPr"):
        element.set("fullCalcOnLoad", "1")
    for element in root.iter(SHEET_HEADER_TAGS):
        _add_page_header(element, editor)
    editor.add_paragraphs(root)
    editor.add_remaining_values(root)


def _add_page_header(element: XmlElement, editor: MarkupEditor) -> None:
    sections = [
        (codes, editor.plan.add_runs(texts))
        for codes, texts in split_sheet_header(element.text or "")
    ]

    def build_header() -> str:
        return "".join(
            code + text.replace("&", "&&")
            for codes, planned in sections
            for code, text in zip(codes, planned.redact_runs(), strict=True)
        )

    editor.add_value(element, None, build_header)
