"""Reading of gazetteers: files of names and labels, typed by hand or exported by a spreadsheet."""

import re
from collections import Counter
from itertools import chain, islice
from pathlib import Path

from onoma.core.csv_dialect import NumberedRow, detect_delimiter, read_rows, unquote_cell
from onoma.core.errors import InputError, emit_notice
from onoma.core.files import PathLike, get_display_name, read_lines
from onoma.core.workbook import is_workbook, read_visible_sheets

_NAME_HEADER = re.compile(
    r"(?i)(?:entity[ _]?)?(?:name|text|term|phrase|pattern|word|mention|alias)s?|entity"
)
_LABEL_HEADER = re.compile(r"(?i)(?:entity[ _]?)?(?:label|type|tag|category|class)s?")
_SPACE_SEPARATED_ROW = re.compile(r"(.*\S) +([A-Z][A-Z_.-]+)")
_SAMPLE_SIZE = 200


def _read_nonblank_rows(path: PathLike, encoding: str) -> list[NumberedRow]:
    lines = read_lines(path, encoding)
    head = list(islice(lines, _SAMPLE_SIZE))
    nonblank_lines = [line.strip() for line in head if line.strip()]
    delimiter = detect_delimiter(head)
    lines = chain(head, lines)
    rows: list[NumberedRow]
    if 2 * sum("\t" in line for line in nonblank_lines) >= len(nonblank_lines):
        # A name may start with a quote, so these lines are not parsed as CSV.
        rows = [
            (line_number, [*map(unquote_cell, line.strip("\r\n").split("\t"))])
            for line_number, line in enumerate(lines, 1)
        ]
    elif 2 * sum(delimiter[0] in line for line in nonblank_lines) > len(nonblank_lines):
        rows = list(read_rows(lines, get_display_name(path), delimiter))
    elif all(map(_SPACE_SEPARATED_ROW.fullmatch, nonblank_lines[1:] or nonblank_lines)):
        rows = [
            (line_number, line.strip().rsplit(" ", 1)) for line_number, line in enumerate(lines, 1)
        ]
    else:
        rows = [
            (line_number, [unquote_cell(line.strip())]) for line_number, line in enumerate(lines, 1)
        ]
    return [row for row in rows if any(map(str.strip, row[1]))]


def _find_header_column(cells: list[str], header_pattern: re.Pattern[str]) -> int | None:
    return next((i for i, cell in enumerate(cells) if header_pattern.fullmatch(cell.strip())), None)


def _find_header(rows: list[NumberedRow]) -> tuple[int, int, int] | None:
    """Return the layout, as `_detect_layout` does, if a row names both columns."""
    for i, (_, cells) in enumerate(rows[:20]):
        name_column, label_column = (
            _find_header_column(cells, _NAME_HEADER),
            _find_header_column(cells, _LABEL_HEADER),
        )
        if name_column is not None and label_column is not None:
            return i + 1, name_column, label_column
    return None


def _detect_layout(rows: list[NumberedRow], display_name: str) -> tuple[int, int, int | None]:
    """Return the number of rows above the data, and the indices of the name and label columns."""
    if layout := _find_header(rows):
        return layout
    nonblank_columns = [
        [i for i, cell in enumerate(cells) if cell.strip()] for _, cells in rows[:_SAMPLE_SIZE]
    ]
    data_columns = Counter(map(tuple, reversed(nonblank_columns))).most_common(1)[0][0]
    if len(data_columns) == 1:
        return int(_find_header_column(rows[0][1], _NAME_HEADER) is not None), data_columns[0], None
    if len(data_columns) > 2:
        raise InputError(
            f"{display_name}: it has {len(data_columns)} columns. "
            'Add a header row that names two of them "name" and "label".'
        )
    title_row_count = next(i for i, columns in enumerate(nonblank_columns) if len(columns) > 1)
    data_rows = [
        cells
        for (_, cells), columns in zip(rows, nonblank_columns, strict=False)
        if tuple(columns) == data_columns
    ]

    left_cells, right_cells = (
        [row[column].strip() for row in data_rows] for column in data_columns
    )
    # The label column has fewer distinct values, and is often in uppercase.
    uppercase_bias = all(map(str.isupper, left_cells)) - all(map(str.isupper, right_cells))
    if uppercase_bias >= 0 and (2 - uppercase_bias) * len(set(left_cells)) < len(set(right_cells)):
        return title_row_count, data_columns[1], data_columns[0]
    return title_row_count, data_columns[0], data_columns[1]


def _read_sheets(path: PathLike) -> dict[str, list[NumberedRow]]:
    """Return the rows of each sheet that is a list, by its name in messages."""
    tables = {
        f"{path}, sheet {sheet.name}": [row for row in sheet.iterate_rows() if row[1]]
        for sheet in read_visible_sheets(path)
    }
    tables = {name: rows for name, rows in tables.items() if rows}
    if len(tables) <= 1:
        return tables
    skipped_names = [name for name, rows in tables.items() if not _find_header(rows)]
    if len(skipped_names) == len(tables):
        raise InputError(
            f"{path}: it has {len(tables)} sheets. "
            'Add a header row with "name" and "label" to each sheet that is to be read.'
        )
    for name in skipped_names:
        emit_notice(f'{name}: skipped, because it has no header with "name" and "label".')
        del tables[name]
    return tables


def _parse_rows(
    rows: list[NumberedRow], display_name: str, default_label: str
) -> tuple[list[str], list[str]]:
    """Return the names and labels of a table's nonblank rows."""
    skipped_row_count, name_column, label_column = _detect_layout(rows, display_name)
    if title_lines := [
        line_number
        for line_number, cells in rows[:skipped_row_count]
        if _find_header_column(cells, _NAME_HEADER) is None
    ]:
        emit_notice(f"{display_name}, line {title_lines[0]}: skipped a title above the names.")
    rows = rows[skipped_row_count:]
    if label_column is None:
        emit_notice(
            f"{display_name}: it has no column of labels, "
            f"so its names get the label {default_label}."
        )
        return [cells[name_column].strip() for _, cells in rows], [default_label] * len(rows)
    column_count = (
        Counter(len(cells) for _, cells in rows[:_SAMPLE_SIZE]).most_common(1)[0][0] if rows else 0
    )
    for row_line, cells in rows:
        if len(cells) <= max(name_column, label_column) or not (
            cells[name_column].strip() and cells[label_column].strip()
        ):
            cause = "it lacks a name or a label. Add both, in the same columns as the other lines"
        elif len(cells) > column_count and any(map(str.strip, cells[column_count:])):
            cause = "it has more cells than the other lines. Put a name with a comma in quotes"
        else:
            continue
        raise InputError(f"{display_name}, line {row_line}: {cause}.")
    names = [cells[name_column].strip() for _, cells in rows]
    return names, [cells[label_column].strip() for _, cells in rows]


def read_gazetteer(path: PathLike, encoding: str = "utf-8") -> tuple[list[str], list[str]]:
    """Read a gazetteer from a text file, or from the visible sheets of a workbook.

    Returns:
        The names, and the label of each. Labels that differ only in case get their most frequent
        spelling. Without a label column, the label is the uppercase stem of the file name.

    Raises:
        InputError: The file is empty, has ambiguous columns, or has a malformed row.
    """
    if is_workbook(path):
        tables = _read_sheets(path)
    else:
        tables = {get_display_name(path): _read_nonblank_rows(path, encoding)}
    if not any(tables.values()):
        raise InputError(
            f"{get_display_name(path)}: it has no name. Put a name and a label on each line."
        )
    default_label = Path(path).name.partition(".")[0].upper()
    names: list[str] = []
    labels: list[str] = []
    for display_name, rows in tables.items():
        table_names, table_labels = _parse_rows(rows, display_name, default_label)
        names += table_names
        labels += table_labels
    canonical_by_lowercase: dict[str, str] = {}
    canonical_labels = {
        label: canonical_by_lowercase.setdefault(label.lower(), label)
        for label, _ in Counter(labels).most_common()
    }
    return names, [canonical_labels[label] for label in labels]
