"""CSV and TSV, with a text or a token in each row."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, dropwhile, islice
from typing import Any

from onoma.core.csv_dialect import NumberedRow, detect_delimiter, read_rows
from onoma.core.document import Doc, Origin
from onoma.core.errors import InputError, OutputError
from onoma.core.files import PathLike, open_text_output
from onoma.formats.base import (
    InputFile,
    OutputFile,
    TableFormat,
    attach_table_format,
    get_suffix,
    get_table_format,
)
from onoma.formats.corpus.header import (
    check_header,
    check_span_columns,
    find_text_column,
    has_token_rows,
    select_header,
)
from onoma.formats.corpus.jsonl import encode_json, parse_json
from onoma.formats.corpus.merging import merge_records
from onoma.formats.corpus.records import parse_record
from onoma.formats.corpus.span_records import SPAN_FIELDS
from onoma.formats.corpus.table_rows import (
    TOKEN_HEADER,
    build_document_row,
    build_token_rows,
    collect_column_names,
)
from onoma.formats.corpus.token_rows import read_token_rows, split_header
from onoma.formats.registry import FORMATS_BY_SUFFIX
from onoma.formats.unsupported import check_output_suffix

_ARRAY_COLUMNS = (*SPAN_FIELDS, "tokens", "ner_tags")
_FORMULA = re.compile(r"'*(?![-+][\d.,]+%?\Z)(?:[\t\r]|\s*[-+=@]\s*\S)")
"""A cell that a spreadsheet would evaluate. A leading apostrophe keeps it as text."""


class VerbatimCell(str):
    """A cell that is copied from a CSV input, and so is written without escaping formulas."""

    __slots__ = ()


def _unescape_formula(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def read_csv(source: InputFile) -> Iterator[Doc]:
    """Read a table of texts or of tokens, detecting its delimiter and header."""
    delimiter = detect_delimiter(source.head)
    rows = read_rows(source.iterate_lines(), source.name, delimiter)
    yield from read_table(rows, source, TableFormat(delimiter[0], source.has_bom()))


def read_head(rows: Iterator[NumberedRow]) -> list[NumberedRow]:
    """Consume and return the rows from which a table's structure is detected."""
    return list(islice(dropwhile(lambda row: not row[1], rows), 200))


def read_table(
    rows: Iterator[NumberedRow], source: InputFile, table_format: TableFormat
) -> Iterator[Doc]:
    """Read the rows of a CSV file or of a sheet, which hold a text or a token each.

    Raises:
        InputError: The table has no text column, is ambiguous, or has a malformed row.
    """
    head = read_head(rows)
    if has_token_rows(head, source):
        rows = chain(head, rows)
        if split_header(head)[1] == TOKEN_HEADER:  # onoma wrote it, and escaped its formulas.
            rows = ((line, [*map(_unescape_formula, cells)]) for line, cells in rows)
        yield from read_token_rows(rows, source)
    elif head:
        yield from merge_records(_read_text_rows(head, rows, table_format, source), source)


def _read_text_rows(
    head: list[NumberedRow],
    remaining_rows: Iterable[NumberedRow],
    table_format: TableFormat,
    source: InputFile,
) -> Iterator[Doc]:
    header_index = select_header(head, source)
    header_row, body = head[header_index], head[header_index + 1 :]
    header = [cell.strip() for cell in header_row[1]]
    if "entities" in header:  # onoma wrote it, and escaped its formulas.
        header = [*map(_unescape_formula, header)]
    check_span_columns(header, body, source)
    field = find_text_column(header, source)
    if duplicates := [name for name, count in Counter(header).items() if name and count > 1]:
        raise source.make_error(
            header_row[0], f"two columns are called {min(duplicates)!r}. Rename one."
        )
    text_index = header.index(field) if field in header else None
    if text_index is not None:
        check_header(header_row, body, text_index, source)
    for line, cells in chain(body, remaining_rows):
        if any(cell.strip() for cell in cells[len(header) :]):
            message = f"it has {len(cells)} cells, and the header {len(header)}. Quote each text."
            raise source.make_error(line, message)
        if cells:
            record = _build_record(header, cells, source, line)
            origin = attach_table_format(Origin(source.name, line, field, text_index), table_format)
            yield from parse_record(record, source, origin)


def _decode_array_cell(cell: str, source: InputFile, line: int) -> Any:
    """Decode a cell that holds a JSON array. A label in brackets, such as [x], stays a string."""
    if re.match(r'\s*\[\s*[\[{"\]\d]', cell):
        try:
            return parse_json(cell, line, source)
        except InputError:
            if not source.text_only:
                raise
    return cell


def _build_record(
    header: list[str], cells: list[str], source: InputFile, line: int
) -> dict[str, Any]:
    cells = [*cells, *[""] * (len(header) - len(cells))]
    if "entities" in header:
        cells = [*map(_unescape_formula, cells)]
    record: dict[str, Any] = {
        name or f"column {number}": cell
        for number, (name, cell) in enumerate(zip(header, cells, strict=False), 1)
        if name or cell
    }
    array_names = {}
    for name in record:
        if name.lower() in _ARRAY_COLUMNS and (
            name == "entities" or not source.text_only or "text" not in record
        ):
            record[name] = _decode_array_cell(record[name], source, line)
            if isinstance(record[name], list):
                array_names[name.lower()] = name
    for lowercase_name, name in array_names.items():
        record[lowercase_name] = record.pop(name)
    return record


def _format_cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, VerbatimCell):
        return value
    cell = encode_json(value) if isinstance(value, list | dict) else str(value)
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _write_delimited(
    rows: Iterable[dict[str, Any]], path: PathLike, table_format: TableFormat
) -> None:
    names, rows = collect_column_names(rows, 10_000)
    delimiter = "\t" if get_suffix(path) == ".tsv" else table_format.delimiter
    with open_text_output(path) as stream:
        if table_format.has_bom:
            stream.write("\ufeff")
        writer = csv.writer(stream, delimiter=delimiter)
        if names:
            writer.writerow(map(_format_cell, names))
        writer.writerows([_format_cell(row.get(name)) for name in names] for row in rows)


def write_table(rows: Iterable[dict[str, Any]], path: PathLike) -> None:
    """Write rows as CSV with a header, or as TSV if `path` ends in .tsv.

    Args:
        rows: The value of each column by name. Lists and dictionaries are written as JSON.
        path: The output file.

    Raises:
        OutputError: `path` has the suffix of another format, or cannot be written.
    """
    if FORMATS_BY_SUFFIX.get(get_suffix(path), "csv") != "csv":
        raise OutputError(f"{path}: this table is written as CSV. Use a .csv or .tsv name.")
    check_output_suffix(path, None)
    _write_delimited(rows, path, TableFormat())


def write_csv(docs: Iterable[Doc], target: OutputFile) -> None:
    """Write one document in each row, with the delimiter and BOM of the first one's table."""
    docs = iter(docs)
    head = list(islice(docs, 1))
    table_format = get_table_format(head[0]) if head else TableFormat()
    input_suffix = get_suffix(head[0].origin.file) if head and head[0].origin else ""
    if (input_suffix, get_suffix(target.path)) == (".tsv", ".csv"):
        table_format = replace(table_format, delimiter=",")
    rows = (build_document_row(doc, target) for doc in chain(head, docs))
    _write_delimited(rows, target.path, table_format)


def write_csv_tokens(docs: Iterable[Doc], target: OutputFile) -> None:
    """Write one token in each row, with its document number, sentence number and tag."""
    _write_delimited(build_token_rows(docs, target), target.path, TableFormat())
