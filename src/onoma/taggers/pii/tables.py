"""The recognizer of cells in tables that are pasted into a text."""

import re
from collections.abc import Iterator

from onoma.core.document import Entity, Span
from onoma.taggers.pii.cues import classify_field_name
from onoma.taggers.pii.fields import PLACEHOLDERS
from onoma.taggers.pii.lexicon import Lexicon

_DELIMITER = re.compile(r"[,;|\t]")
_MAX_HEADER_CHARACTERS = 1000
_MAX_COLUMN_NAME_CHARACTERS = 40
_DATA_CELL = re.compile(r"@|\d{3}|^\d+$")
_KEY_VALUE_ROW = re.compile(r"\|?([^|\t]{1,60}+)[|\t] *+([^|\t]{1,200}?) {0,80}+\|?\r?$")


def find_table_cells(text: str, lexicon: Lexicon) -> Iterator[Entity]:
    """Find the cells of a pasted CSV, TSV or Markdown table whose column name implies a label."""
    if "\n" not in text:
        return
    delimiter = previous_line = ""
    labels: list[str | None] = []
    line_start = 0
    for line in text.split("\n"):
        cells = _split_cells(line, delimiter) if labels and delimiter in line else []
        if not cells or len(cells) != len(labels):
            delimiter, labels = _parse_header(line, previous_line)
            labeled_cells = [] if labels else _parse_key_value_row(line)
        else:
            labeled_cells = [*zip(cells, labels, strict=True)]
        for (start, end), label in labeled_cells:
            value = line[start:end]
            if (
                label == "PER"
                and lexicon.is_common_phrase(value)
                and lexicon.has_non_name_word(value)
            ):
                continue  # A column called `name` may list products.
            if label and value.lower() not in PLACEHOLDERS and any(map(str.isalnum, value)):
                yield Entity(line_start + start, line_start + end, label)
        line_start += len(line) + 1
        previous_line = line


def _parse_key_value_row(line: str) -> list[tuple[Span, str | None]]:
    """Return the value and its label for a row such as `| Surname | Roth |`."""
    match = _KEY_VALUE_ROW.match(line) if "|" in line or "\t" in line else None
    return [(match.span(2), classify_field_name(match[1]))] if match else []


def _parse_header(line: str, previous_line: str) -> tuple[str, list[str | None]]:
    """Return a header's delimiter and column labels. There are none for any other line."""
    match = _DELIMITER.search(line, 0, _MAX_COLUMN_NAME_CHARACTERS)
    if not match or len(line) > _MAX_HEADER_CHARACTERS or ":" in line or ". " in line:
        return "", []
    is_first_row = line.count(match[0]) != previous_line.count(match[0])
    if not is_first_row or line.rstrip().endswith((",", ".")):
        return "", []
    names = [line[start:end] for start, end in _split_cells(line, match[0])]
    if not all(name.count(" ") <= 3 and not _DATA_CELL.search(name) for name in names):
        return "", []
    labels = [*map(classify_field_name, names)]
    min_count = 2 if match[0] + " " in line and match[0] in ",;" else 1  # It may be prose.
    is_header = sum(map(bool, labels)) >= min_count
    return (match[0], labels) if is_header else ("", [])


def _split_cells(line: str, delimiter: str) -> list[Span]:
    """Return the span of each cell, without padding or quotes."""
    escaped = re.escape(delimiter)
    cells = []
    for match in re.finditer(rf'(?:^|(?<={escaped})) *+(?:"([^"]*+)"|([^{escaped}]*+))', line):
        start = match.start(match.lastindex or 0)
        cells.append((start, start + len(match[match.lastindex or 0].rstrip())))
    return cells
