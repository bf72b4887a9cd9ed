"""The names that a table gives to its cells: column headers, or the labels of a form."""

from collections.abc import Iterator, Sequence

from onoma.taggers.pii.cues import classify_field_name

_MAX_FORM_ROWS = 200
_MAX_LABEL_LENGTH = 40

CellName = tuple[int, int, str]
"""The row index and the column index of a cell, and its name."""


def _is_label(text: str) -> bool:
    return len(text) <= _MAX_LABEL_LENGTH and (
        text.rstrip().endswith(":") or bool(classify_field_name(text))
    )


def find_form_labels(rows: Sequence[Sequence[str]]) -> list[CellName]:
    """Name each value by the label to its left, if the table is a form such as `Phone | 555`."""
    if len(rows) > _MAX_FORM_ROWS:
        return []
    filled_rows = [
        (row_index, [index for index, text in enumerate(row) if text.strip()])
        for row_index, row in enumerate(rows)
    ]
    pair_rows = [(index, columns) for index, columns in filled_rows if len(columns) in (2, 4)]
    # A label in the first row alone may be a column header.
    if not any(_is_label(rows[index][columns[0]]) for index, columns in pair_rows[1:]):
        return []
    return [
        (row_index, value_column, rows[row_index][label_column].strip(": "))
        for row_index, columns in pair_rows
        for label_column, value_column in zip(columns[::2], columns[1::2], strict=True)
        if _is_label(rows[row_index][label_column])
    ]


def assign_field_names(rows: Sequence[Sequence[str]]) -> Iterator[CellName]:
    """Name the cells of a document's table by their labels, or else by their column headers."""
    if labels := find_form_labels(rows):
        yield from labels
        return
    widths = list(map(len, rows))
    header_index = widths.index(max(widths)) if widths else 0
    for row_index in range(header_index + 1, len(rows)):
        if widths[row_index] == widths[header_index]:
            for column_index, name in enumerate(rows[header_index]):
                if 0 < len(name.strip()) <= _MAX_LABEL_LENGTH:
                    yield row_index, column_index, name.strip()
