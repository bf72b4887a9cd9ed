"""Reading of workbooks: as tables, like CSV, or cell by cell."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from onoma.core.archive import COMPOUND_FILE_SIGNATURE, get_expanded_size, open_zip
from onoma.core.document import Doc, Layout, Origin
from onoma.core.errors import InputError
from onoma.core.workbook import Sheet, format_column_name, load_sheets
from onoma.formats.base import InputFile, TableFormat
from onoma.formats.corpus.delimited import read_head, read_table
from onoma.formats.corpus.header import find_headers, has_token_rows
from onoma.formats.documents.ooxml.package import OfficePackage, open_package
from onoma.formats.documents.ooxml.paragraphs import split_sheet_header
from onoma.formats.documents.ooxml.parts import extract_related_parts
from onoma.formats.documents.segments import Segment, build_document

_CHUNK_BYTES = 1 << 20
_PAGE_HEADER = re.compile(rb"<(?:\w+:)?(?:odd|even|first)(Header|Footer)\b[^<>]*+>([^<]+)")
_PAGE_NUMBER_LABEL = re.compile(r"\W*+(?:Page)?\W*+(?:of)?\W*+")


def read_xlsx(source: InputFile) -> Iterator[Doc]:
    """Read a workbook.

    A sheet with a column of texts or of tokens is read as a CSV file is. The other sheets and all
    comments, text boxes and page headers form one further document, unless `text_column` selects
    a column or the tables are read for their annotations.
    """
    annotations = _read_sheet_annotations(source)
    other_sheets: list[Sheet] = []
    text_field = None
    with source.open_binary() as stream:
        for sheet in load_sheets(stream, source.make_unreadable_error):
            docs = None if source.reads_all_cells else _open_table(sheet, source)
            if docs is None:
                other_sheets.append(sheet)
                continue
            text_field = text_field or "text"
            for doc in docs:
                text_field = doc.origin.field if doc.origin else text_field
                yield doc
    if text_field is None and source.text_column and other_sheets:
        yield from _read_table(other_sheets[0], source)  # Raises the error that lists its columns.
    elif text_field and (source.text_column or not source.text_only):
        for sheet in other_sheets:
            source.add_notice(0, f"skipped the sheet {sheet.name!r}, which has no text column")
    else:
        doc = build_document(chain(*map(_extract_cells, other_sheets), annotations), source)
        doc.origin = Origin(source.name, field=text_field or "text")
        if doc.text or text_field is None:
            yield doc


def _open_table(sheet: Sheet, source: InputFile) -> Iterator[Doc] | None:
    """Return the documents of a sheet, or None if it is not a table of texts or of tokens."""
    head = read_head(sheet.iterate_rows())
    if source.text_only and not source.text_column:
        # Reading all cells loses nothing, so it also serves a table whose layout is ambiguous.
        with suppress(InputError):
            docs = _read_table(sheet, source)
            first_docs = list(islice(docs, 1))
            return chain(first_docs, docs) if first_docs else None
        return None
    is_table = source.column or find_headers(head, source) or has_token_rows(head, source)
    return _read_table(sheet, source) if is_table else None


def _read_table(sheet: Sheet, source: InputFile) -> Iterator[Doc]:
    column_name = None
    try:
        # The byte order mark makes Excel read a CSV file that is written from it as UTF-8.
        for doc in read_table(sheet.iterate_rows(), source, TableFormat(has_bom=True)):
            location = {"sheet": sheet.name}
            if doc.origin and doc.origin.position is not None:
                column_name = column_name or format_column_name(
                    sheet.first_column + doc.origin.position
                )
                location["cell"] = f"{column_name}{doc.origin.line}"
            doc.layout = Layout((0,), (location,))
            yield doc
    except InputError as error:
        message = str(error).removeprefix(source.name)
        raise InputError(f"{source.name}, sheet {sheet.name}{message}") from None


def _extract_cells(sheet: Sheet) -> Iterator[Segment]:
    column_names: list[str] = []
    for row_number, cells in sheet.iterate_rows():
        if cells and not column_names:
            column_names = [format_column_name(sheet.first_column + i) for i in range(len(cells))]
        for column_name, text in zip(column_names, cells, strict=False):
            if text:
                yield text, {"sheet": sheet.name, "cell": f"{column_name}{row_number}"}


def _read_sheet_annotations(source: InputFile) -> list[Segment]:
    """Return the comments, text boxes, charts and page headers, if the workbook is XML."""
    with source.open_binary() as stream:
        if stream.read(4) == COMPOUND_FILE_SIGNATURE:
            return []
        with open_zip(stream, source.make_unreadable_error) as archive:
            if {"mimetype", "xl/workbook.bin"} & set(archive.namelist()):
                source.count_expanded_bytes(get_expanded_size(archive))
                return []
    segments: list[Segment] = []
    visited: set[str] = set()
    with open_package(source) as package:
        root = package.parse_main_part("workbook")
        for element, relationship in package.list_children(root, "{*}sheets/{*}sheet"):
            name = element.get("name", "")
            if relationship.target in visited:
                raise package.make_damage_error("two sheets have the same part")
            visited.add(relationship.target)
            segments += _extract_page_headers(package, relationship.target, name)
            segments += extract_related_parts(
                package, relationship.target, {"sheet": name}, visited
            )
    return segments


def _extract_page_headers(package: OfficePackage, part: str, sheet_name: str) -> Iterator[Segment]:
    """Search a sheet's bytes for headers and footers, which is far faster than parsing its cells.

    Reading to the end also verifies the part's declared size and checksum.
    """
    markup = tail = b""
    with package.open_part(part) as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            if b"headerFooter" in chunk or b"headerFooter" in tail[-20:] + chunk[:20]:
                markup = tail + chunk
            tail = chunk
    for kind, content in _PAGE_HEADER.findall(markup):
        for _, texts in split_sheet_header(html.unescape(content.decode(errors="replace"))):
            if not _PAGE_NUMBER_LABEL.fullmatch(text := "".join(texts)):
                yield text, {"sheet": sheet_name, "part": kind.decode().lower()}
