"""CoNLL columns: a token and its tag on each row, and a blank row after each sentence."""

import re
from collections.abc import Iterable, Iterator, Sequence

from onoma.core.csv_dialect import NumberedRow, unquote_cell
from onoma.core.document import Doc
from onoma.core.files import open_text_output
from onoma.core.tag_schemes import OUTSIDE_TAG
from onoma.formats.base import InputFile, OutputFile, get_suffix
from onoma.formats.corpus.column_detection import (
    detect_tag_columns,
    has_typed_tags,
    is_prose,
    transpose_rows,
)
from onoma.formats.corpus.token_alignment import TokenizedDocument, normalize_tag
from onoma.formats.corpus.token_rows import (
    DOCSTART,
    filter_token_rows,
    read_token_rows,
    split_header,
)

_COMMENT = re.compile(r"#\s*[\w.:]+(?: \w+)? *=|# (?:newdoc|begin|end)\b")
_PIPE_DELIMITED_TOKEN = re.compile(r"\S+\|(?:O|[A-Z]-[^|\s]+)")


def _split_lines(lines: Iterable[str]) -> Iterator[NumberedRow]:
    for number, line in enumerate(lines, 1):
        line = line.rstrip(" \t\r\n")
        if "#" in line and _COMMENT.match(line):
            yield number, [line]
        elif "\t" in line:
            yield number, line.split("\t")
        else:
            cells = line.split(" ")
            yield number, [*filter(None, cells)] if "" in cells else cells


def _is_pipe_delimited(head: Sequence[str]) -> bool:
    """Return whether each line is a sentence of `word|tag` or `word|POS|tag`, as in spaCy's IOB."""
    tokens = [token for line in head[:5] for token in line.split()]
    return bool(tokens) and all(map(_PIPE_DELIMITED_TOKEN.fullmatch, tokens))


def _split_pipe_delimited_lines(lines: Iterable[str]) -> Iterator[NumberedRow]:
    for number, line in enumerate(lines, 1):
        yield from ((number, token.rsplit("|", 2)) for token in line.split())
        yield number, []


def is_conll(head: Sequence[str]) -> bool:
    """Return whether the first lines of a file are CoNLL rows, as opposed to prose."""
    _, _, body = split_header(list(_split_lines(line[:500] for line in head)))
    rows = filter_token_rows(body)
    columns = transpose_rows(rows)
    parsers = detect_tag_columns(columns)
    if not _is_pipe_delimited(head) and not any(has_typed_tags(columns[i]) for i in parsers):
        # An O alone is weak evidence: prose and other tables have that cell too.
        is_ragged = sum(len(row) != len(columns) for row in rows) > 0.25 * len(rows)
        if is_ragged or any(map(is_prose, columns)):
            return False
    elif parsers and all(is_prose(column) for i, column in enumerate(columns) if i not in parsers):
        return False
    is_tabular = len(rows) > 3 or "\t" in "".join(head)
    return (
        _is_pipe_delimited(head)
        or (bool(parsers) and is_tabular)
        or (normalize_tag in parsers.values() and len(rows) > 1)
    )


def read_conll(source: InputFile) -> Iterator[Doc]:
    """Read CoNLL rows in any column order and tag scheme."""
    split = _split_pipe_delimited_lines if _is_pipe_delimited(source.head) else _split_lines
    rows = split(source.iterate_lines())
    suffix = get_suffix(source.path)
    if suffix == ".tsv":  # A spreadsheet may have quoted the cells.
        rows = ((line, [*map(unquote_cell, cells)]) for line, cells in rows)
    is_detected = not (source.format or source.column) and suffix in ("", ".txt")
    if is_detected and source.text_only and not has_typed_tags("".join(source.head).split()):
        source.add_notice(0, "read one token from each line. To read every word, use `format=text`")
    return read_token_rows(rows, source)


def write_conll(docs: Iterable[Doc], target: OutputFile) -> None:
    """Write a token and a tag on each row, with a `-DOCSTART-` row before each document."""
    with open_text_output(target.path) as stream:
        for doc in target.track_metadata_losses(docs):
            tokenized = TokenizedDocument(doc, target)
            target.loss_counts["documents without a token"] += not tokenized.tokens
            tags = tokenized.encode_tags()
            rows = [f"{word}\t{tag}\n" for word, tag in zip(tokenized.words, tags, strict=True)]
            stream.write(f"{DOCSTART}\t{OUTSIDE_TAG}\n\n")
            stream.writelines("".join(rows[start:end]) + "\n" for start, end in tokenized.sentences)
