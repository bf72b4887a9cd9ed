"""Conversion of documents to table rows, for the CSV and Parquet writers."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from onoma.core.document import Doc, Origin
from onoma.core.errors import OutputError
from onoma.formats.base import OutputFile, check_unicode
from onoma.formats.corpus.span_records import serialize_entity
from onoma.formats.corpus.token_alignment import TokenizedDocument

TOKEN_HEADER = ["document", "sentence", "token", "tag"]


def build_document_row(doc: Doc, target: OutputFile) -> dict[str, Any]:
    """Return the document's fields, with its text under its original column name and index."""
    origin = doc.origin or Origin("")
    items = list(doc.meta.items())
    if origin.field != "text":
        items = [("text" if key == "input_text" else key, value) for key, value in items]
    text_index = len(items) if origin.position is None else origin.position
    items.insert(text_index, (origin.field, doc.text))
    row = dict(items)
    if target.with_entities:
        check_unicode(doc)
        row["entities"] = list(map(serialize_entity, doc.entities))
    return row


def build_token_rows(docs: Iterable[Doc], target: OutputFile) -> Iterator[dict[str, Any]]:
    """Yield a row with the columns `TOKEN_HEADER` for each token."""
    sentence_number = 0
    for document_number, doc in enumerate(target.track_metadata_losses(docs), 1):
        tokenized = TokenizedDocument(doc, target)
        target.loss_counts["documents without a token"] += not tokenized.tokens
        tags = tokenized.encode_tags()
        for start, end in tokenized.sentences:
            sentence_number += 1
            for word, tag in zip(tokenized.words[start:end], tags[start:end], strict=True):
                values = document_number, sentence_number, word, tag
                yield dict(zip(TOKEN_HEADER, values, strict=True))


def collect_column_names(
    rows: Iterable[dict[str, Any]], lookahead_count: int
) -> tuple[list[str], Iterator[dict[str, Any]]]:
    """Return the column names of the first `lookahead_count` rows, and an iterator over all rows.

    The iterator raises `OutputError` at a later row that has another column.
    """
    rows = iter(rows)
    head = list(islice(rows, lookahead_count))
    names = dict.fromkeys(name for row in head for name in row)

    def validate_rows() -> Iterator[dict[str, Any]]:
        for number, row in enumerate(chain(head, rows), 1):
            if new_names := row.keys() - names:
                raise OutputError(
                    f"Row {number} has the field {min(new_names)!r}, which the first "
                    f"{lookahead_count:,} rows lack, so the table has no column for it. "
                    "Write JSONL."
                )
            yield row

    return list(names), validate_rows()
