"""Reading of a knowledge base from JSON Lines, a JSON array, a CSV file or a workbook."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice, tee
from typing import Any, NamedTuple

from onoma.core.csv_dialect import NumberedRow, detect_delimiter, read_rows
from onoma.core.errors import InputError, emit_notice
from onoma.core.files import PathLike, get_display_name, read_lines
from onoma.core.workbook import format_cell_value, is_workbook, read_visible_sheets
from onoma.linking.priors import infer_decimal_mark, is_ambiguous, parse_prior

_FIELD_SYNONYMS = {"alias": "aliases", "type": "label", "kb_id": "id"}
_MISSING_COLUMNS = 'it lacks the column "id" or "name". Add a header row that has both.'
_Record = tuple[dict[str, str], str]
"""A row's cells by field, and its file and line."""


class KnowledgeBaseEntry(NamedTuple):
    """One entity of a knowledge base."""

    id: str
    name: str
    aliases: Mapping[str, float] = {}
    """The number of times that each alias referred to this entry, or 0 if unknown."""
    label: str = ""
    description: str = ""
    prior: float = 0
    links: tuple[str, ...] = ()
    """The ids of related entries."""
    location: str = ""
    """The file and line, for error messages."""


class _NumericCell(str):
    """A value that a workbook stores as a number, so that its point is a decimal mark."""

    __slots__ = ()


def _normalize_field_name(name: object) -> str:
    lowercase_name = str(name).strip().lower()
    return _FIELD_SYNONYMS.get(lowercase_name, lowercase_name)


def _parse_list(value: Any) -> list[str]:
    if isinstance(value, str) and value.lstrip()[:1] == "[":
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    items = value if isinstance(value, list) else re.split("[|;]", str(value or ""))
    return [*filter(None, (str(item).strip() for item in items if item is not None))]


def _get_prior_text(record: Mapping[str, Any]) -> str:
    prior = record.get("prior") or ""
    if isinstance(prior, _NumericCell) and is_ambiguous(prior):
        return f"{prior}0"
    return unicodedata.normalize("NFKC", str(prior)).strip()


def _parse_entry(
    record: Mapping[str, Any], location: str, decimal_mark: str | None
) -> KnowledgeBaseEntry:
    entry_id, name, label, description = (
        "" if (value := record.get(key)) is None else str(value).strip()
        for key in ("id", "name", "label", "description")
    )
    if not (entry_id and name):
        raise InputError(
            f"{location}: it has no {'name' if entry_id else 'id'}. "
            "Give each entry an id and a name."
        )
    prior = parse_prior(_get_prior_text(record), location, decimal_mark)
    aliases, links = _parse_list(record.get("aliases")), _parse_list(record.get("links"))
    label = unicodedata.normalize("NFKC", label).removesuffix(".")
    # pandas writes the id 2 as 2.0 in a column with empty cells. Unknown ids are ignored.
    links += [link[:-2] for link in links if link.endswith(".0") and link[:-2].isdecimal()]
    return KnowledgeBaseEntry(
        entry_id, name, dict.fromkeys(aliases, 0), label, description, prior, (*links,), location
    )


def _read_json_entries(
    lines: Iterator[str], display_name: str, is_array: bool
) -> Iterator[KnowledgeBaseEntry]:
    location = display_name
    try:
        for position, item in enumerate(json.loads("".join(lines)) if is_array else lines, 1):
            location = f"{display_name}, {'entry' if is_array else 'line'} {position}"
            if is_array or item.strip():
                record: Any = item if is_array else json.loads(item)
                record = {_normalize_field_name(key): value for key, value in record.items()}
                yield _parse_entry(
                    record, location, None if "," in _get_prior_text(record) else "."
                )
    except (json.JSONDecodeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"{location}: it is not a JSON object ({error}). Put one entry on each line."
        ) from None


def read_entries(path: PathLike, encoding: str = "utf-8") -> Iterator[KnowledgeBaseEntry]:
    """Yield the entries of a knowledge-base file, whose format is detected from its content.

    Raises:
        InputError: The file is malformed, or an entry has no ID, no name or an invalid prior.
    """
    if is_workbook(path):
        yield from _read_workbook_entries(path)
        return
    lines = read_lines(path, encoding)
    display_name = get_display_name(path)
    head = list(islice(lines, 200))
    first_character = "".join(head).lstrip()[:1]
    if first_character in ("{", "[") or (
        first_character in ("#", "/", "`") and any(line[:2] == '{"' for line in head)
    ):
        yield from _read_json_entries(chain(head, lines), display_name, first_character == "[")
        return
    delimiter = detect_delimiter(head)
    rows = (row for row in read_rows(chain(head, lines), display_name, delimiter) if row[1])
    if not (header := _read_header(rows)):
        raise InputError(f"{display_name}: {_MISSING_COLUMNS}")
    # Spreadsheets write semicolons in the locales where a point separates thousands.
    default_mark = None if delimiter[0] == ";" else "."
    yield from _parse_records(_read_records(rows, header, display_name), default_mark)


def _read_header(rows: Iterator[NumberedRow]) -> list[str] | None:
    """Consume `rows` up to the one that has "id" and "name", and return its field names."""
    headers = ([*map(_normalize_field_name, cells)] for _, cells in islice(rows, 20))
    return next((cells for cells in headers if {"id", "name"} <= {*cells}), None)


def _read_workbook_entries(path: PathLike) -> Iterator[KnowledgeBaseEntry]:
    skipped_names = []
    has_table = False
    for sheet in read_visible_sheets(path):
        display_name = f"{path}, sheet {sheet.name}"
        all_rows = sheet.iterate_rows(lambda value: _NumericCell(format_cell_value(value)))
        rows = (row for row in all_rows if row[1])
        if header := _read_header(rows):
            has_table = True
            yield from _parse_records(_read_records(rows, header, display_name), None)
        else:
            skipped_names.append(display_name)
    if not has_table:
        raise InputError(f"{path}: {_MISSING_COLUMNS}")
    for display_name in skipped_names:
        emit_notice(f'{display_name}: skipped, because it lacks the column "id" or "name".')


def _read_records(
    rows: Iterator[NumberedRow], header: list[str], display_name: str
) -> Iterator[_Record]:
    for line_number, cells in rows:
        if any(map(str.strip, cells[len(header) :])):
            raise InputError(
                f"{display_name}, line {line_number}: it has more cells than the header. "
                "Put a cell that has the separator in quotes."
            )
        yield dict(zip(header, cells, strict=False)), f"{display_name}, line {line_number}"


def _parse_records(
    records: Iterator[_Record], default_mark: str | None
) -> Iterator[KnowledgeBaseEntry]:
    """Parse a table's records. Its other priors decide the decimal mark of an ambiguous one."""
    decimal_mark, has_searched = None, False
    while item := next(records, None):
        record, location = item
        text = _get_prior_text(record)
        decimal_mark = decimal_mark or infer_decimal_mark(text)
        if not (decimal_mark or has_searched) and is_ambiguous(text):
            records, lookahead = tee(records)
            marks = (infer_decimal_mark(_get_prior_text(later)) for later, _ in lookahead)
            decimal_mark, has_searched = next(filter(None, marks), None), True
            del lookahead, marks  # Otherwise `tee` buffers all remaining records.
        fallback_mark = None if "," in text else default_mark
        yield _parse_entry(record, location, decimal_mark or fallback_mark)
