"""Parquet: rows of texts, of token lists as in Hugging Face datasets, or of tokens."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import Any

from onoma.core.csv_dialect import NumberedRow
from onoma.core.document import Doc, Origin
from onoma.core.errors import InputError, OutputError, require_extra
from onoma.core.files import STDIO_PATH, PathLike, translate_write_errors, write_atomically
from onoma.formats.base import (
    InputFile,
    OutputFile,
    TableFormat,
    attach_table_format,
    get_table_format,
)
from onoma.formats.corpus.header import find_text_column, has_token_rows
from onoma.formats.corpus.records import parse_record
from onoma.formats.corpus.table_rows import (
    build_document_row,
    build_token_rows,
    collect_column_names,
)
from onoma.formats.corpus.token_records import find_tag_field
from onoma.formats.corpus.token_rows import read_token_rows

with require_extra("parquet", "The Parquet format"):
    import pyarrow as pa
    import pyarrow.parquet as pq

_BATCH_SIZE = 10_000
_ENTITY_FIELDS = {
    "start": pa.int64(),
    "end": pa.int64(),
    "label": pa.string(),
    "text": pa.string(),
    "score": pa.float64(),
}
_LINK_FIELDS = {"cluster": pa.int64(), "kb_id": pa.string(), "kb_score": pa.float64()}
_ENTITIES_TYPE = pa.list_(pa.struct(_ENTITY_FIELDS | _LINK_FIELDS))
_MENTION_FIELDS = {
    "start": pa.int64(),
    "end": pa.int64(),
    "text": pa.string(),
    "cluster": pa.int64(),
}


def _read_tag_names(schema: Any, source: InputFile) -> list[str] | None:
    """Return the names of integer tags, which Hugging Face's `datasets` stores in the schema."""
    with suppress(KeyError, TypeError, ValueError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        feature = features[find_tag_field(schema.names, source)]
        return list((feature[0] if isinstance(feature, list) else feature["feature"])["names"])
    return None


@contextmanager
def _open_parquet(source: InputFile) -> Iterator[Any]:
    try:
        with pq.ParquetFile(source.path) as file:
            yield file
    except (pa.ArrowException, OSError, UnicodeError, OverflowError) as error:
        cause = str(error).partition("\n")[0][:100]
        raise source.make_error(
            0, f"not a valid Parquet file ({cause}). Export it again."
        ) from None


def count_row_groups(source: InputFile) -> int:
    """Return the number of row groups in `source`, or raise `InputError` if it is corrupt."""
    with _open_parquet(source) as file:
        return file.num_row_groups


def _stringify_rows(
    rows: Iterable[tuple[int, dict[str, Any]]], names: list[str]
) -> Iterator[NumberedRow]:
    """Yield the header and `rows` as a CSV reader would."""
    yield 0, names
    for number, row in rows:
        yield number, ["" if value is None else str(value) for value in row.values()]


def _drop_null_link_fields(entities: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Drop the null link fields that the struct type adds.

    In a linked text a null `kb_id` stays: it means that the knowledge base has no entry.
    """
    is_linked = any(
        entity and (entity["kb_id"], entity["kb_score"]) != (None, None) for entity in entities
    )
    optional_keys = _LINK_FIELDS.keys() - ({"kb_id"} if is_linked else set())
    return [
        entity
        and {
            key: value
            for key, value in entity.items()
            if value is not None or key not in optional_keys
        }
        for entity in entities
    ]


def read_row_groups(
    source: InputFile, groups: range | None, rejected: list[dict[str, Any]] | None
) -> Iterator[Doc]:
    """Read the documents of a range of row groups.

    Args:
        source: The Parquet file.
        groups: The indices of the row groups, or None for all.
        rejected: If not None, receives a description of each invalid row, which is skipped.

    Raises:
        InputError: The file is corrupt or, without `rejected`, a row is invalid.
    """
    with _open_parquet(source) as file:
        schema = file.schema_arrow
        names = schema.names
        source.tag_names = source.tag_names or _read_tag_names(schema, source)
        batches = file.iter_batches(1024, groups, use_threads=False)
        skipped_groups = range(groups.start if groups else 0)
        first_number = 1 + sum(file.metadata.row_group(i).num_rows for i in skipped_groups)
        rows = enumerate((row for batch in batches for row in batch.to_pylist()), first_number)
        head = list(islice(rows, 200))
        is_flat = not any(map(pa.types.is_nested, schema.types))
        if is_flat and has_token_rows(list(_stringify_rows(head, names)), source):
            yield from read_token_rows(_stringify_rows(chain(head, rows), names), source)
            return
        field = find_text_column(names, source) if head else ""
        origin = Origin(source.name, 0, field, names.index(field) if field in names else None)
        origin = attach_table_format(origin, TableFormat(schema=schema))
        has_links = "entities" in names and schema.field("entities").type == _ENTITIES_TYPE
        for number, row in chain(head, rows):
            record = row | {field: ""} if row.get(field, "") is None else row.copy()
            if has_links and record["entities"]:
                record["entities"] = _drop_null_link_fields(record["entities"])
            try:
                yield from parse_record(record, source, origin, f"row {number}: ")
            except InputError as error:
                if rejected is None:
                    raise
                cause = str(error).partition(f"row {number}: ")[2]
                rejected.append({"file": source.name, "row": number, "error": cause, "record": row})


def read_parquet(source: InputFile) -> Iterator[Doc]:
    """Read rows of texts, of token arrays, or of single tokens."""
    return read_row_groups(source, None, None)


def _write_rows(
    rows: Iterable[dict[str, Any]], target: OutputFile, input_schemas: list[Any]
) -> None:
    """Write `rows`. Their iterator appends each input file's schema to `input_schemas`."""
    if target.path == STDIO_PATH:
        raise OutputError("Parquet is binary. Name a file with `path`.")
    names, rows = collect_column_names(rows, _BATCH_SIZE)
    with translate_write_errors(target.path), write_atomically(target.path) as temporary_path:
        try:
            batch = list(islice(rows, _BATCH_SIZE))
            input_types = _unify_types(input_schemas)
            schema = pa.schema(
                (name, _select_type(name, batch, input_types.get(name))) for name in names
            )
            with pq.ParquetWriter(temporary_path, schema) as writer:
                while batch:
                    writer.write_table(pa.Table.from_pylist(batch, schema))
                    batch = list(islice(rows, _BATCH_SIZE))
            for name, final_type in _unify_types(input_schemas).items():
                if name in names and input_types.get(name, final_type) != final_type:
                    raise OutputError(
                        f"The column {name!r} has the types {input_types[name]} and {final_type} "
                        "in different input files. Process them separately, or write JSONL."
                    )
        except (pa.ArrowException, UnicodeError, OverflowError) as error:
            raise OutputError(
                f"A field's values do not fit one Parquet type ({str(error)[:100]}). Write JSONL."
            ) from None


def _unify_types(schemas: list[Any]) -> dict[str, Any]:
    """Return, for each column but `entities`, a type that holds its values in all `schemas`."""
    variants: dict[str, dict[Any, None]] = {}
    for schema in schemas:
        for field in schema:
            variants.setdefault(field.name, {})[field.type] = None
    variants.pop("entities", None)
    types = {}
    for name, candidates in variants.items():
        with suppress(pa.ArrowException):  # incompatible types are inferred from the values
            singletons = [pa.schema([(name, candidate)]) for candidate in candidates]
            types[name] = pa.unify_schemas(singletons, promote_options="permissive").types[0]
    return types


def _select_type(name: str, rows: list[dict[str, Any]], input_type: Any) -> Any:
    """Return `input_type` unless the values no longer fit it, as after redaction of a number."""
    if input_type is not None and name != "mentions":
        with suppress(pa.ArrowException, OverflowError):
            return pa.array([row.get(name) for row in rows], input_type).type
    return _infer_type(name, rows)


def _infer_type(name: str, rows: list[dict[str, Any]]) -> Any:
    if name == "entities":
        return _ENTITIES_TYPE
    if name == "mentions" and not any(row.get(name) for row in rows):
        return pa.list_(pa.struct(_MENTION_FIELDS))
    inferred_type = pa.array([row.get(name) for row in rows]).type
    return pa.string() if pa.types.is_null(inferred_type) else inferred_type


def write_parquet(docs: Iterable[Doc], target: OutputFile) -> None:
    """Write one document in each row. Columns that were read from Parquet keep their types."""
    input_schemas: list[Any] = []

    def build_row(doc: Doc) -> dict[str, Any]:
        schema = get_table_format(doc).schema
        if schema is not None and not (input_schemas and input_schemas[-1] is schema):
            input_schemas.append(schema)
        target.count_entity_losses(doc, "score", *_LINK_FIELDS)
        return build_document_row(doc, target)

    _write_rows(map(build_row, docs), target, input_schemas)


def write_empty_parquet(source: InputFile, path: PathLike) -> None:
    """Write a file at `path` that has no rows, and the columns of `source` and `entities`."""
    with _open_parquet(source) as file:
        types = {field.name: field.type for field in file.schema_arrow if field.name != "entities"}
    schema = pa.schema(types | {"entities": _ENTITIES_TYPE})
    with translate_write_errors(path), write_atomically(path) as temporary_path:
        pq.write_table(schema.empty_table(), temporary_path)


def write_parquet_tokens(docs: Iterable[Doc], target: OutputFile) -> None:
    """Write one token in each row, with its document number, sentence number and tag."""
    _write_rows(build_token_rows(docs, target), target, [])
