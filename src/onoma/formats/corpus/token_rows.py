"""Conversion of token rows, from CoNLL, CSV or Parquet, to documents."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from onoma.core.csv_dialect import NumberedRow
from onoma.core.document import Doc
from onoma.core.files import MAX_DOCUMENT_CHARACTERS, make_size_limit_error
from onoma.core.tag_schemes import OUTSIDE_TAG
from onoma.formats.base import InputFile
from onoma.formats.corpus.column_detection import (
    ColumnLayout,
    detect_layout,
    detect_tag_columns,
    is_token_header,
    parse_bracket_tag,
    parse_single_token_tag,
    transpose_rows,
)
from onoma.formats.corpus.token_alignment import (
    TaggedSentence,
    assemble_document,
    decode_bracket_entities,
    decode_tag_entities,
    normalize_tag,
)

DOCSTART = "-DOCSTART-"
LOOKAHEAD_ROW_COUNT = 20_000
"""The number of rows in which the layout and document markers are detected."""
_MAX_INVALID_TAG_FRACTION = 0.005
"""More invalid tags than this indicate a wrong column or format instead of typing errors."""
_ESTIMATED_TOKEN_LENGTH = 8
_DOCUMENT_MARKER = re.compile(rf"{DOCSTART}|# ?(?:newdoc|begin document)\b", re.IGNORECASE)
_CHARACTER_WITH_POSITION = re.compile(r".\d\d?")
"""A Chinese character and its position in its word, as in the Weibo corpus."""
_TEXT_COMMENT = re.compile(r"# ?text ?= ?(.*)")


def filter_token_rows(rows: Iterable[NumberedRow]) -> list[list[str]]:
    """Return the cells of the rows that are not blank, document markers or possible comments."""
    nonblank_rows = [
        cells
        for _, cells in rows
        if cells and not (cells[0][:1] in "#-" and _DOCUMENT_MARKER.match(cells[0]))
    ]
    return [cells for cells in nonblank_rows if cells[0][:1] != "#"] or nonblank_rows


def _has_labeled_row(rows: list[NumberedRow], body: list[NumberedRow]) -> bool:
    """Return whether any of `rows` has a label, such as PER or B, in a tag column of `body`."""
    columns = transpose_rows(filter_token_rows(body[:200])) if rows else []
    return any(
        len(cells) == len(columns)
        and (cells[index] in columns[index] or cells[index].isupper())
        and bool(cells[index].strip())
        for index in detect_tag_columns(columns)
        for _, cells in rows
    )


def split_header(
    head: list[NumberedRow], tag_column: int | str | None = None
) -> tuple[list[NumberedRow], list[str], list[NumberedRow]]:
    """Split rows into the title rows, the header's cells, if any, and the remaining rows.

    Args:
        head: The first rows of the file.
        tag_column: The user's `column` option. A row that has this name is a header.
    """
    name = str(tag_column or "").strip().lower()
    is_name = bool(name) and not name.isdecimal()
    for i, (_, cells) in enumerate(head[:20]):
        if any(map(normalize_tag, cells)) and len(cells) > 1:
            titles = [row for row in head[:i] if row[1] and row[1][0][:1] not in "#-"]
            is_separated = titles and len(titles) < 4 and not head[i - 1][1]
            if is_separated and not _has_labeled_row(titles, head[i:]):
                return titles, [], head[i:]
            break
        has_name = is_name and name in (cell.strip().lower() for cell in cells)
        if is_token_header(cells) or (has_name and len(cells) > 1):
            titles = [row for row in head[:i] if row[1]]
            if not _has_labeled_row(titles, head[i + 1 :]):
                return titles, cells, head[i + 1 :]
    return [], [], head


def read_token_rows(rows: Iterable[NumberedRow], source: InputFile) -> Iterator[Doc]:
    """Read a document for each document marker or id or, without any, for each sentence."""
    rows = iter(rows)
    titles, header, head = split_header(list(islice(rows, LOOKAHEAD_ROW_COUNT)), source.column)
    for line, _ in titles:
        source.add_notice(line, "skipped a line above the header")
    sample = filter_token_rows(head)
    if not sample:
        return
    layout = detect_layout(sample, header, source)
    parser = _TokenRowParser(layout, source, sample)
    has_document_boundaries = layout.document_index is not None or any(
        cells and _DOCUMENT_MARKER.match(cells[0]) for _, cells in head
    )
    sentences: list[TaggedSentence] = []
    first_line = estimated_length = 0
    for starts_document, text, sentence_rows in parser.group_sentences(chain(head, rows)):
        if sentences and (starts_document or not has_document_boundaries):
            yield assemble_document(sentences, source.get_origin(first_line))
            sentences, estimated_length = [], 0
        if not sentences:
            first_line = sentence_rows[0][0]
        sentences.append(parser.parse_sentence(sentence_rows, text))
        estimated_length += _ESTIMATED_TOKEN_LENGTH * len(sentence_rows)
        if estimated_length > MAX_DOCUMENT_CHARACTERS:
            raise make_size_limit_error(str(source.get_origin(first_line)))
    if sentences:
        yield assemble_document(sentences, source.get_origin(first_line))
    used_indices = {layout.token_index, *layout.tag_indices, *parser.id_indices}
    source.unread_counts["other columns"] += layout.column_count - len(used_indices)


def _has_position_suffixes(words: list[str]) -> bool:
    """Return whether the tokens are characters followed by their position in a word."""
    match_count = sum(
        bool(_CHARACTER_WITH_POSITION.fullmatch(word)) and not word.isascii() for word in words
    )
    return (
        len(words) > 20
        and match_count > 0.6 * len(words)
        and all(word[-1:].isdigit() for word in words)
    )


class _TokenRowParser:
    """Groups the rows of one file into sentences, and parses their tokens and tags."""

    def __init__(self, layout: ColumnLayout, source: InputFile, sample: list[list[str]]) -> None:
        self._layout = layout
        self._source = source
        self.id_indices = [
            i for i in (layout.sentence_index, layout.document_index) if i is not None
        ]
        self._parse_tag = lru_cache(1 << 12)(layout.parse_tag)
        self._min_cell_count = 1 + max([layout.token_index, *layout.tag_indices])
        self._is_lenient = source.lenient or source.text_only
        self._sample_size = len(sample)
        self._row_count = 0
        self._invalid_tag_count = 0
        self._has_position_suffixes = _has_position_suffixes(
            [row[layout.token_index] for row in sample[:500] if len(row) >= self._min_cell_count]
        )
        if self._has_position_suffixes:
            source.add_notice(0, "removed the position in its word that follows each token")

    def _is_comment(self, cells: list[str]) -> bool:
        """Return whether a row that starts with # lacks the tags of a token."""
        return len(cells) < self._min_cell_count or not all(
            self._parse_tag(cells[i]) for i in self._layout.tag_indices
        )

    def group_sentences(
        self, rows: Iterable[NumberedRow]
    ) -> Iterator[tuple[bool, str | None, list[NumberedRow]]]:
        """Yield, for each sentence, whether it starts a document, its text if any, and its rows."""
        layout = self._layout
        ids = dict.fromkeys(self.id_indices, "")
        sentence_rows: list[NumberedRow] = []
        starts_document, text = False, None
        fast_path_width = -1 if ids else layout.column_count
        for row in rows:
            cells = row[1]
            if len(cells) == fast_path_width and cells[0][:1] not in "#-":  # Nearly every row.
                sentence_rows.append(row)
                continue
            prefix = cells[0][:1] if cells else ""
            is_marker = prefix in "#-" and bool(cells and _DOCUMENT_MARKER.match(cells[0]))
            changed_ids = ids and [i for i in ids if cells[i : i + 1] not in ([], [""], [ids[i]])]
            is_separator = not cells and layout.sentence_index is None
            if sentence_rows and (is_marker or changed_ids or is_separator):
                yield starts_document, text, sentence_rows
                sentence_rows, starts_document, text = [], False, None
            if changed_ids:
                ids |= {i: cells[i] for i in changed_ids}
                starts_document = layout.document_index in changed_ids
            if is_marker:
                starts_document = True
            elif prefix == "#" and self._is_comment(cells):
                text = match[1] if (match := _TEXT_COMMENT.match(cells[0])) else text
            elif cells:
                is_regular = len(cells) == layout.column_count
                sentence_rows.append(row if is_regular else self._fix_irregular_row(row))
        if sentence_rows:
            yield starts_document, text, sentence_rows

    def _fix_irregular_row(self, row: NumberedRow) -> NumberedRow:
        """Fit a row that has more or fewer cells than the layout."""
        line, cells = row
        width = self._layout.column_count
        is_token_first_tag_last = self._layout.token_index == 0 and self._layout.tag_indices == [
            width - 1
        ]
        if is_token_first_tag_last and normalize_tag(cells[-1]):
            if len(cells) >= width and self._parse_tag(cells[width - 1]):
                return row
            if len(cells) > 1 or cells == [OUTSIDE_TAG]:  # The token contains or is a space.
                token_cell_count = max(len(cells) - width + 1, 1) if len(cells) > 1 else 0
                return line, [" ".join(cells[:token_cell_count]), *[""] * (width - 2), cells[-1]]
        if len(cells) < self._min_cell_count and not self._is_lenient:
            raise self._source.make_error(
                line,
                f"no tag in {' '.join(cells)[:60]!r}. Each row needs a token and a tag such as O, "
                "B-PER or I-PER, in the same columns. Fix the row, or use `lenient` to read O.",
            )
        return line, [*cells, *[""] * (width - len(cells))]

    def _replace_invalid_tag(self, line: int, cell: str) -> str:
        """Return O for an invalid tag, or raise `InputError` if there are too many."""
        self._invalid_tag_count += 1
        limit = _MAX_INVALID_TAG_FRACTION * max(self._row_count, self._sample_size)
        if self._invalid_tag_count > limit and not self._is_lenient:
            raise self._source.make_error(
                line,
                f"{cell[:40]!r} is not a tag such as O, B-PER or I-PER. Fix it, name the right "
                "column with `column`, or use `lenient` to read it as O.",
            )
        self._source.add_notice(
            line, "read a cell that holds no tag such as O, B-PER or I-PER as O"
        )
        return OUTSIDE_TAG

    def parse_sentence(self, rows: list[NumberedRow], text: str | None) -> TaggedSentence:
        """Parse the rows of one sentence, whose original `text` may be known."""
        layout, parse_tag = self._layout, self._parse_tag
        self._row_count += len(rows)
        lines, row_cells = zip(*rows, strict=True)
        columns = [*zip(*row_cells, strict=False)]
        words = [*map(str.strip, columns[layout.token_index])]
        if self._has_position_suffixes:
            words = [word[:1] + word[1:].rstrip("0123456789") for word in words]
        layers: list[list[Any]] = [[*map(parse_tag, columns[i])] for i in layout.tag_indices]
        for i, layer in zip(layout.tag_indices, layers, strict=True):
            if None in layer:
                layer[:] = (
                    parse_tag(cell) or self._replace_invalid_tag(line, cell)
                    for line, cell in zip(lines, columns[i], strict=True)
                )
        is_bracketed = layout.parse_tag is parse_bracket_tag
        decode = decode_bracket_entities if is_bracketed else decode_tag_entities
        entities = [entity for layer in layers for entity in decode(layer)]
        tags = None
        if layers and not is_bracketed and layout.parse_tag is not parse_single_token_tag:
            tags = layers[0]
            if self._invalid_tag_count:  # `Doc.tags` keeps invalid tags, for `onoma.check`.
                tags = [parse_tag(cell) or cell or "?" for cell in columns[layout.tag_indices[0]]]
        return TaggedSentence(words, entities, tags, text)
