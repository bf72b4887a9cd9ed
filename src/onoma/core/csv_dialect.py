"""Delimiter detection and row parsing for CSV files as spreadsheets export them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from onoma.core.errors import InputError
from onoma.core.files import MAX_DOCUMENT_CHARACTERS

NumberedRow = tuple[int, list[str]]
"""A line number, from 1, and the cells of that row. A blank row has no cells."""
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")++"')


def detect_delimiter(head: Sequence[str]) -> str:
    """Return the delimiter that splits the most lines of `head` into equal numbers of cells.

    The result is a tab, comma, semicolon or bar, and a comma by default. It ends with a space if
    a space follows every delimiter in the first line that has one.
    """
    csv.field_size_limit(MAX_DOCUMENT_CHARACTERS)

    def score_delimiter(delimiter: str) -> float:
        try:
            rows = [row for row in csv.reader(head, delimiter=delimiter) if any(row)]
        except csv.Error:
            return 0
        width_counts = Counter(map(len, rows))
        width = max(width_counts, key=lambda count: (width_counts[count], count), default=0)
        has_header = any(len(row) == width for row in rows[:1])
        fraction = width_counts[width] / len(rows) if width > 1 else 0
        return fraction + 0.01 * has_header if fraction > 0.5 else 0

    best = max("\t,;|", key=score_delimiter)
    best = best if score_delimiter(best) else ","
    first_line = next((line for line in head if best in line), "")
    return f"{best} " if first_line.count(f"{best} ") == first_line.count(best) > 0 else best


def read_rows(lines: Iterable[str], display_name: str, delimiter: str) -> Iterator[NumberedRow]:
    """Parse lines as CSV.

    Args:
        lines: The lines of the file, with their line endings.
        display_name: Name of the file in error messages.
        delimiter: A result of `detect_delimiter`.

    Yields:
        The number of each row's first line, and its cells.

    Raises:
        InputError: A quoted cell is malformed.
    """
    has_space = len(delimiter) > 1
    line_number = 1
    reader = csv.reader(lines, delimiter=delimiter[0], skipinitialspace=has_space, strict=True)
    try:
        for cells in reader:
            # Excel reads a first line such as "sep=;" as a declaration of the delimiter.
            is_declaration = (
                line_number == 1 and delimiter.join(cells).lower() == f"sep={delimiter}"
            )
            yield line_number, cells if any(map(str.strip, cells)) and not is_declaration else []
            line_number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{display_name}, line {line_number}: a quoted cell is malformed ({error}). "
            'Put quotes around the entire cell, and write a quote inside it as "".'
        ) from None


def unquote_cell(cell: str) -> str:
    """Remove CSV quoting from a cell of a line that was split without parsing quotes."""
    return (
        cell[1:-1].replace('""', '"') if cell[:1] == '"' and _QUOTED_CELL.fullmatch(cell) else cell
    )
