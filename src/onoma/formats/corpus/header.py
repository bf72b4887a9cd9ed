"""Detection of a table's structure: its header, its text column, and what each row holds."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

from onoma.core.csv_dialect import NumberedRow, detect_delimiter, read_rows
from onoma.core.errors import OnomaError
from onoma.formats.base import InputFile, get_suffix
from onoma.formats.corpus.column_detection import (
    detect_tag_columns,
    find_column,
    has_typed_tags,
    is_prose,
    is_token_header,
    parse_bracket_tag,
    transpose_rows,
)
from onoma.formats.corpus.records import find_text_field
from onoma.formats.corpus.token_alignment import normalize_tag
from onoma.formats.corpus.token_rows import filter_token_rows, split_header
from onoma.formats.registry import KNOWN_SUFFIXES

_TEXT_COLUMN_ALIASES = (
    "content",
    "body",
    "message",
    "sentence",
    "comment",
    "review",
    "description",
)
_MAX_MULTIWORD_FRACTION = 0.05
"""A text column with more cells of several words than this is not a column of tokens."""
_MAX_HEADER_INDEX = 20
_START_COLUMN = re.compile(r"(?:[a-z]+[ _-]?)?(?:start|begin)(?:[ _-]?[a-z]+)?")
_END_COLUMN = re.compile(r"(?:[a-z]+[ _-]?)?(?:end|stop)(?:[ _-]?[a-z]+)?")
_LABEL_COLUMN = re.compile(r"(?:[a-z]+[ _-]?)?(?:label|type|tag|entity|category|class)")


def find_headers(rows: Sequence[NumberedRow], source: InputFile) -> list[int]:
    """Return the indices of the rows that name a text column and have only titles above them.

    Args:
        rows: The first rows of the table, including blank rows.
        source: Its `text_column`, if set, is the only accepted column name.
    """
    names = {"text", "tokens", *_TEXT_COLUMN_ALIASES}
    if source.text_column:
        names = {source.text_column.strip().lower()}
    nonblank = [index for index, (_, cells) in enumerate(rows) if cells][:_MAX_HEADER_INDEX]
    return [
        index
        for index in nonblank
        if any(cell.strip().lower() in names for cell in rows[index][1])
        and _is_preamble(rows[:index], rows[index][1])
    ]


def _get_width(cells: Sequence[str]) -> int:
    """Return the number of cells up to the last nonempty one."""
    return max((count for count, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _is_preamble(rows: Sequence[NumberedRow], header: Sequence[str]) -> bool:
    """Return whether `rows` are too narrow to belong to the table that `header` starts."""
    widths = [_get_width(cells) for _, cells in rows if cells]
    if not widths:
        return True
    is_separated, header_width = not rows[-1][1], _get_width(header)
    if header_width == 1:
        return is_separated and widths == [1]
    if max(widths) < header_width and (is_separated or max(widths) == 1):
        return True
    # Unpadded or `key: value` lines, which a blank row separates from the header.
    return is_separated and all(
        _get_width(cells) <= 1 or cells[0].rstrip().endswith(":") for _, cells in rows
    )


def select_header(rows: Sequence[NumberedRow], source: InputFile) -> int:
    """Return the index of the header in `rows`, and report each title line above it.

    Raises:
        InputError: More than one row can be the header.
    """
    indices = find_headers(rows, source)
    if len(indices) > 1 and _get_width(rows[indices[1]][1]) > _get_width(rows[indices[0]][1]):
        raise source.make_error(
            rows[indices[0]][0],
            f"this line and line {rows[indices[1]][0]} can both be the header. Name the text "
            "column with `text_column`, or delete the lines above the header.",
        )
    index = indices[0] if indices else next(i for i, (_, cells) in enumerate(rows) if cells)
    for line, cells in rows[:index]:
        if cells:
            source.add_notice(line, "skipped a line above the header")
    return index


def check_header(
    header: NumberedRow, rows: Sequence[NumberedRow], text_index: int, source: InputFile
) -> None:
    """Refuse a first row that is data, in which one cell happens to be a text column's name."""
    line, names = header
    columns = transpose_rows([cells for _, cells in rows if cells])
    if source.text_column or text_index >= len(columns) or is_prose(columns[text_index]):
        return
    has_numeric_name = any(re.fullmatch(r"\d[\d./: -]*", name.strip()) for name in names)
    for name, column in zip(names, columns, strict=False):
        is_sentence = len(name.split()) > 2 or name.rstrip().endswith((".", "!"))
        if (is_sentence or (has_numeric_name and " " in name.strip())) and is_prose(column):
            raise source.make_error(
                line,
                f"this row looks like data, not a header: it has the cell {name[:40]!r}. Add a "
                f"header row, or confirm this one with `text_column={names[text_index].strip()}`.",
            )


def check_span_columns(
    names: Sequence[str], rows: Sequence[NumberedRow], source: InputFile
) -> None:
    """Refuse a table with one span in each row, whose labels would otherwise be dropped."""
    lowercase = [name.strip().lower() for name in names]
    start, end, label = (
        next((index for index, name in enumerate(lowercase) if pattern.fullmatch(name)), None)
        for pattern in (_START_COLUMN, _END_COLUMN, _LABEL_COLUMN)
    )
    if source.text_only or "entities" in lowercase or start is None or end is None or label is None:
        return
    has_text_column = bool(find_headers([(0, list(names))], source))

    def is_span(cells: list[str]) -> bool:
        if not all(re.fullmatch(r"\s*\d{1,9}(?:\.0)?\s*", cells[i]) for i in (start, end)):
            return False
        limit = max(map(len, cells)) if has_text_column else float("inf")
        return float(cells[start]) < float(cells[end]) <= limit

    spans = [cells for _, cells in rows if len(cells) > max(start, end) and cells[start].strip()]
    if spans and all(map(is_span, spans)):
        raise source.make_error(
            0,
            f"the columns {names[start]!r}, {names[end]!r} and {names[label]!r} give one span in "
            'each row, which onoma cannot read. Write JSONL with "text" and "entities", or rename '
            "these columns if they are not spans.",
        )


def find_text_column(header: Sequence[str], source: InputFile) -> str:
    """Return the name of the column that holds the texts.

    Raises:
        InputError: No column has the name `source.text_column`, `text`, or a unique alias of it.
    """
    names = [name for name in header if name]
    if field := find_text_field(names, source):
        return field
    aliases = [name for name in names if name.lower() in _TEXT_COLUMN_ALIASES]
    if not source.text_column and (len(aliases) == 1 or "tokens" in names):
        return aliases[0] if aliases else "text"
    raise source.make_error(
        0,
        f"no column is called {source.text_column or 'text'!r} (the first row has: "
        f"{', '.join(name[:30] for name in names[:20])}). Name the one with the texts with "
        "`text_column`, or add a header row.",
    )


def has_token_rows(head: Sequence[NumberedRow], source: InputFile) -> bool:
    """Return whether a table has one token in each row, as opposed to one text.

    Raises:
        InputError: Both readings fit `head`, the first rows, and no option selects one.
    """
    if source.text_column:
        return False
    _, header, body = split_header(list(head), source.column)
    if header and (source.column is not None or (source.format or "").endswith("-tokens")):
        return True
    header, body = _prefer_text_header(head, header, body, source)
    columns = transpose_rows(filter_token_rows(body))
    text_indices = [i for i, name in enumerate(header) if name.strip().lower() == "text"]
    tag_columns = [
        columns[i]
        for i, parser in detect_tag_columns(columns).items()
        if parser is not parse_bracket_tag and i not in text_indices
    ]
    if not tag_columns:
        return False
    if header:
        return _has_token_columns(header, body, columns, tag_columns, source)
    starts_with_column_name = all(
        tags[0].islower() and tags[0] not in tags[1:] and len(tags[0]) > 1 for tags in tag_columns
    )
    is_typed = any(map(has_typed_tags, tag_columns))
    return not any(map(is_prose, columns)) and (is_typed or not starts_with_column_name)


def _prefer_text_header(
    head: Sequence[NumberedRow], header: list[str], body: list[NumberedRow], source: InputFile
) -> tuple[list[str], list[NumberedRow]]:
    """Return `header` and `body`, or those of an earlier header that names a text column."""
    indices = find_headers(head, source)
    # Below a header with a text column, cells such as "word" and "tag" are data.
    if not indices or (header and indices[0] >= len(head) - len(body) - 1):
        return header, body
    names, rows = head[indices[0]][1], list(head[indices[0] + 1 :])
    tag_indices = detect_tag_columns(transpose_rows(filter_token_rows(rows)))
    # A first row with a tag in a tag column holds a token such as "text", and is no header.
    has_tag = any(normalize_tag(name) for i, name in enumerate(names) if i in tag_indices)
    return (names, rows) if header or not has_tag else (header, body)


def _has_token_columns(
    header: list[str],
    body: list[NumberedRow],
    columns: list[Sequence[str]],
    tag_columns: list[Sequence[str]],
    source: InputFile,
) -> bool:
    """Decide `has_token_rows` for a table that has a header and columns of tags."""
    # Unlike `columns`, these include full rows that a token reader would take for comments.
    full_columns = transpose_rows([cells for _, cells in body if len(cells) >= len(columns)])
    by_name = dict(zip((name.strip().lower() for name in header), full_columns, strict=False))
    text_names = [name for name in ("text", *_TEXT_COLUMN_ALIASES) if name in by_name]
    if not is_token_header(header):
        if not text_names or not any(map(has_typed_tags, tag_columns)):
            return False
        if is_prose(by_name[text_names[0]], _MAX_MULTIWORD_FRACTION):
            return False
    elif "text" not in by_name:
        texts = [by_name[name] for name in text_names if name != "sentence"]
        return not any(map(is_prose, [*texts, *columns[find_column(header, "token") :][:1]]))
    elif is_prose(by_name["text"], _MAX_MULTIWORD_FRACTION):
        return False
    elif _has_sequence_structure(header, body, tag_columns):
        return True
    raise source.make_error(
        0,
        "each row can be a text, or a token with its tag. Name the column of texts with "
        "`text_column`, or the column of tags with `column`.",
    )


def _has_sequence_structure(
    header: Sequence[str], body: Sequence[NumberedRow], tag_columns: Sequence[Sequence[str]]
) -> bool:
    """Return whether the rows form sentences, or an entity continues from one row to the next."""
    nonblank_pairs = list(pairwise(bool(cells) for _, cells in body))
    has_sentence_breaks = (False, True) in nonblank_pairs[1:] and (True, True) in nonblank_pairs
    return (
        find_column(header, "sentence") is not None
        or (has_sentence_breaks and any(map(has_typed_tags, tag_columns)))
        or any(
            first[:2] in ("B-", "I-")
            and second[:2] in ("I-", "E-", "L-", "M-")
            and first[2:] == second[2:]
            for column in tag_columns
            for first, second in pairwise(column)
        )
    )


def is_delimited_table(source: InputFile) -> bool:
    """Return whether a file whose name does not end in .csv is a table with a header."""
    delimiter = detect_delimiter(source.head)
    rows: list[NumberedRow] = []
    with suppress(OnomaError):  # `head` may end inside a quoted cell.
        rows.extend(read_rows(source.head, source.name, delimiter))
    indices = find_headers(rows, source)
    is_tsv = get_suffix(source.path) == ".tsv"
    sample = [cells for _, cells in rows[indices[0] if indices else 0 :] if cells][:4]
    is_regular = len(sample) > 1 and len(set(map(len, sample))) == 1 and len(sample[0]) > 1
    if not is_regular and not (is_tsv and indices):
        return False
    if has_token_rows(rows, source):
        return delimiter[0] != "\t" and is_token_header(sample[0])
    if not indices or KNOWN_SUFFIXES.get(get_suffix(source.path)) == "conll":
        return False
    return is_tsv or "text" in (cell.strip().lower() for cell in sample[0])
