"""Detection of the token and tag columns in token rows, and of the tags' notation."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from operator import itemgetter

from onoma.core.errors import InputError, make_unknown_name_error
from onoma.core.tag_schemes import OUTSIDE_TAG, TAG_PREFIXES, decode_tags
from onoma.formats.base import InputFile
from onoma.formats.corpus.token_alignment import normalize_tag

TagParser = Callable[[str], str | None]
"""Converts a cell to a normalized tag, or to None if the cell holds no tag."""
UNTYPED_LABEL = "ENTITY"
"""The label of entities whose tags are prefixes without a type, such as B and I."""
_COLUMN_NAME_PATTERNS = {
    "token": re.compile(r"(?:word|token|form|text)s?(?:[_ ]text)?"),
    "tag": re.compile(r"(?!s$)(?:(?:ner|ne|bio|iob2?|entity)[_ -]?)?(?:tag|label)?s?|entities"),
    "sentence": re.compile(r"sent(?:ence)?[_ -]?(?:#|id|idx|no\.?|nr|num(?:ber)?|index)?"),
    "document": re.compile(r"doc(?:ument)?[_ -]?(?:#|id|idx|no\.?|nr|num(?:ber)?|index)?"),
}
_BRACKET_TAG = re.compile(r"_|-|(?:\([^()]+\)?|[^()]+\))+")
_NON_NUMERIC_CHARACTER = re.compile(r"[^\d.-]")
_MIN_TAG_FRACTION = 0.6
_MAX_TOKEN_LENGTH = 40


class AmbiguousTagColumnsError(InputError):
    """Two columns label the same spans, as gold and predicted tags do.

    Attributes:
        columns: The numbers of the two columns, counting from 1.
    """

    columns: tuple[int, int]


@dataclass(frozen=True)
class ColumnLayout:
    """The role of each column in token rows. Indices count from 0.

    Attributes:
        column_count: The number of columns in a regular row.
        token_index: The column of the tokens.
        tag_indices: The columns of the tags. Several are layers of nested entities.
        parse_tag: The parser for the tags' notation.
        sentence_index: The column of sentence ids, if there is one.
        document_index: The column of document ids, if there is one.
    """

    column_count: int
    token_index: int
    tag_indices: list[int]
    parse_tag: TagParser
    sentence_index: int | None
    document_index: int | None


def find_column(header: Sequence[str], role: str) -> int | None:
    """Return the index of the first column named for `role`: token, tag, sentence or document."""
    pattern = _COLUMN_NAME_PATTERNS[role]
    names = (cell.strip().lower() for cell in header)
    return next((i for i, name in enumerate(names) if name and pattern.fullmatch(name)), None)


def is_token_header(cells: Sequence[str]) -> bool:
    """Return whether `cells` name both a token column and a tag column."""
    return find_column(cells, "token") is not None and find_column(cells, "tag") is not None


def is_prose(column: Sequence[str], min_fraction: float = 0.5) -> bool:
    """Return whether over `min_fraction` of the nonempty cells hold more than one token."""
    cells = [cell for cell in map(str.strip, column) if cell]
    count = sum(len(cell) > _MAX_TOKEN_LENGTH or len(cell.split()) > 1 for cell in cells)
    return count > min_fraction * len(cells)


def has_typed_tags(column: Iterable[str]) -> bool:
    """Return whether any cell is a tag with a prefix and a type, such as B-PER."""
    return any(normalize_tag(cell) not in (None, OUTSIDE_TAG) for cell in set(column))


def parse_untyped_tag(cell: str) -> str | None:
    """Parse a tag that may be a prefix without a type, such as B."""
    prefix = cell.strip().upper()
    if len(prefix) == 1 and prefix in TAG_PREFIXES:
        return f"{prefix}-{UNTYPED_LABEL}"
    return normalize_tag(cell)


def _parse_unprefixed_tag(cell: str) -> str | None:
    return normalize_tag(cell) or (f"I-{cell.strip()}" if cell.strip() else None)


def _parse_unhyphenated_tag(cell: str) -> str | None:
    return normalize_tag(cell) or normalize_tag(f"{cell.strip()[:1]}-{cell.strip()[1:]}")


def parse_single_token_tag(cell: str) -> str | None:
    """Parse a label, such as a part of speech, that makes each token a span of its own."""
    return f"S-{cell.strip()}" if cell.strip() else None


def parse_bracket_tag(cell: str) -> str | None:
    """Return `cell` if it is in bracket notation, such as `(person-1` or `person-1)`."""
    return cell if _BRACKET_TAG.fullmatch(cell) else None


def _detect_tag_parser(column: Sequence[str]) -> TagParser | None:
    """Return the parser for the column's tag notation, or None if it holds no tags."""
    counts = Counter(map(str.strip, column))
    labels = {cell: count for cell, count in counts.items() if cell.upper() != OUTSIDE_TAG}
    labeled_count = sum(labels.values())
    outside_count = len(column) - labeled_count
    prefixed_count = sum(count for label, count in labels.items() if normalize_tag(label))
    is_mostly_tags = outside_count + prefixed_count > _MIN_TAG_FRACTION * len(column)
    if is_mostly_tags and 2 * prefixed_count >= labeled_count:
        return normalize_tag
    prefixes = {label.upper() for label in labels}
    if outside_count and prefixes <= set(TAG_PREFIXES) and prefixes & {"B", "I"}:
        return parse_untyped_tag
    is_often_outside = outside_count > 0.3 * len(column)
    if is_often_outside and all(re.fullmatch(r"[\w.:/ -]*", label) for label in labels):
        type_counts = Counter(label[1:] for label in labels)
        if all(label[:1] in "BIES" for label in labels) and max(type_counts.values()) > 1:
            return _parse_unhyphenated_tag
        return _parse_unprefixed_tag
    if all(map(parse_bracket_tag, counts)) and any(cell.endswith(")") for cell in counts):
        return parse_bracket_tag
    return None


def transpose_rows(rows: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    """Return the columns that two thirds of the rows have, ignoring shorter rows."""
    widths = sorted(map(len, rows))
    width = widths[len(widths) // 3] if widths else 0
    full_rows = [row for row in rows if len(row) >= width]
    return [[*map(itemgetter(i), full_rows)] for i in range(width)]


def detect_tag_columns(columns: Sequence[Sequence[str]]) -> dict[int, TagParser]:
    """Map the index of each tag column to its parser. One column is always left for tokens."""
    parsers = {
        i: parser for i, column in enumerate(columns) if (parser := _detect_tag_parser(column))
    }
    if len(parsers) == len(columns):
        parsers.pop(0, None)
    prefixed: dict[int, TagParser] = {
        i: parser for i, parser in parsers.items() if parser is normalize_tag
    }
    if any(has_typed_tags(columns[i]) and "B-NP" not in columns[i] for i in prefixed):
        return prefixed
    # Columns of only O or of chunks must not hide entity tags in another notation.
    return {
        i: parser for i, parser in parsers.items() if parser is not parse_bracket_tag
    } or parsers


def detect_layout(
    rows: Sequence[Sequence[str]], header: Sequence[str], source: InputFile
) -> ColumnLayout:
    """Detect the column layout from a sample of token rows and their header, which may be empty.

    Raises:
        InputError: No column holds tags, or `source.column` does not exist.
        AmbiguousTagColumnsError: Two columns label the same spans.
    """
    columns = transpose_rows(rows)
    parsers = detect_tag_columns(columns)
    if source.column is not None:
        tag_indices = [_resolve_column_option(source, header, len(columns))]
    elif len(parsers) == 1:
        tag_indices = [*parsers]
    elif parsers:
        tag_columns = {i: list(map(cache(parser), columns[i])) for i, parser in parsers.items()}
        tag_indices = _select_entity_layers(tag_columns, source)
    elif source.text_only:
        tag_indices = []
    else:
        raise source.make_error(
            0,
            "no column holds tags such as O, B-PER or I-PER. Each row needs a token and its tag. "
            "For tags of another kind, such as parts of speech, name their column with `column`.",
        )
    sentence_index = find_column(header, "sentence")
    document_index = find_column(header, "document")
    token_index = find_column(header, "token")
    if token_index is None:
        assigned = (*parsers, *tag_indices, sentence_index, document_index)
        unassigned = [i for i in range(len(columns)) if i not in assigned]
        token_index = _detect_token_column(columns, unassigned or [0])
    tag_parsers = (parsers.get(i, parse_single_token_tag) for i in tag_indices)
    parse_tag = next((p for p in tag_parsers if p is not normalize_tag), normalize_tag)
    return ColumnLayout(
        len(columns), token_index, tag_indices, parse_tag, sentence_index, document_index
    )


def _resolve_column_option(source: InputFile, header: Sequence[str], column_count: int) -> int:
    """Return the index of `source.column`, which is a name or a number counting from 1."""
    column = str(source.column).strip()
    if not column.isdecimal():
        names = [cell.strip().lower() for cell in header]
        if column.lower() in names[:column_count]:
            return names.index(column.lower())
        choices = [*header, *map(str, range(1, column_count + 1))]
        raise source.make_error(0, make_unknown_name_error("column", column, choices))
    if not 1 <= int(column) <= column_count:
        raise source.make_error(
            0, f"it has no column {column}. Choose `column` from 1 to {column_count}."
        )
    return int(column) - 1


def _detect_token_column(columns: Sequence[Sequence[str]], candidates: list[int]) -> int:
    """Return the first candidate, unless a later one has far more distinct words."""
    if len(candidates) == 1:
        return candidates[0]
    word_counts = {
        i: len([*filter(_NON_NUMERIC_CHARACTER.search, {*columns[i]})]) for i in candidates
    }
    return next(i for i in candidates if 1.5 * word_counts[i] >= max(word_counts.values()))


def _select_entity_layers(tag_columns: dict[int, list[str | None]], source: InputFile) -> list[int]:
    """Return the tag columns that hold entities, as opposed to syntactic chunks."""
    spans = {
        i: set(decode_tags([tag or OUTSIDE_TAG for tag in tags])) for i, tags in tag_columns.items()
    }
    layers = [i for i in spans if all(label != "NP" for *_, label in spans[i])] or list(spans)
    if source.text_only:
        return layers[:1]
    for i, j in reversed(list(combinations(layers, 2))):
        shared_spans = spans[i] & spans[j]
        shared_offsets = {span[:2] for span in spans[i]} & {span[:2] for span in spans[j]}
        if len(shared_spans) > 0.1 * len(spans[j]) or len(shared_offsets) > 0.6 * len(spans[j]):
            error = AmbiguousTagColumnsError(
                f"{source.name}: columns {i + 1} and {j + 1} both label the same spans. "
                f"Choose one, as in `column={i + 1}`."
            )
            error.columns = i + 1, j + 1
            raise error
    if len(layers) > 1:
        source.add_notice(
            0,
            f"read columns {', '.join(str(i + 1) for i in layers)} as layers of nested entities. "
            f"To read one alone, name it, as in `column={layers[0] + 1}`",
        )
    return layers
