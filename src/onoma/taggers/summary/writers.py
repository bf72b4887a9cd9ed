"""Writers of a summary, as a delimited table, JSON, Parquet or a web page."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from typing import Any

from onoma.core.errors import require_extra
from onoma.core.files import PathLike, open_text_output, translate_write_errors, write_atomically
from onoma.formats.base import OutputFile, get_suffix
from onoma.formats.corpus.delimited import write_table
from onoma.formats.corpus.jsonl import encode_json, write_json_records
from onoma.formats.registry import FORMATS_BY_SUFFIX
from onoma.taggers.summary.clusters import EntityCluster
from onoma.taggers.summary.page import render_summary_page

_ROW_GROUP_SIZE = 10_000
_MAX_CELL_CHARACTERS = 30_000
"""Slightly below the limit of a spreadsheet cell."""


def write_summary(clusters: Sequence[EntityCluster], path: PathLike) -> None:
    """Write one row for each cluster.

    Args:
        clusters: The result of `summarise`.
        path: The output file. Its suffix selects HTML, JSON, JSON Lines or Parquet, and any other
            gives a delimited table.

    Raises:
        OutputError: `path` cannot be written.
        MissingExtraError: The format is Parquet, and pyarrow is not installed.
    """
    suffix = get_suffix(path)
    is_linked = any(cluster.kb_id is not None for cluster in clusters)
    if suffix == ".parquet":
        _write_parquet(_build_records(clusters, is_linked), is_linked, path)
    elif FORMATS_BY_SUFFIX.get(suffix) == "jsonl":
        write_json_records(_build_records(clusters, is_linked), OutputFile(path))
    elif suffix in (".html", ".htm"):
        with open_text_output(path) as stream:
            stream.writelines(render_summary_page(clusters))
    else:
        write_table(_build_table_rows(clusters, is_linked), path)


def _join_cell(items: Iterable[str]) -> str:
    """Join as many items as fit a spreadsheet cell, and end with "and more" if any do not."""
    included = []
    length = 0
    for item in items:
        length += len(item) + len("; ")
        if length > _MAX_CELL_CHARACTERS:
            included.append("and more")
            break
        included.append(item)
    return "; ".join(included)


def _format_counts(counts: Iterable[tuple[str, int]]) -> str:
    return _join_cell(f"{name} ({count})" for name, count in counts)


def _build_scalar_fields(cluster: EntityCluster, is_linked: bool) -> dict[str, Any]:
    return {
        "name": cluster.name,
        "label": cluster.label,
        **({"kb_id": cluster.kb_id} if is_linked else {}),
        "mentions": cluster.mentions,
        "documents": len(cluster.documents),
        "variants": _format_counts(cluster.variants.most_common()),
        "where": _format_counts(cluster.documents.most_common()),
    }


def _build_table_rows(
    clusters: Iterable[EntityCluster], is_linked: bool
) -> Iterator[dict[str, Any]]:
    for cluster in clusters:
        counts = ((other.name, count) for other, count in cluster.occurs_with.most_common())
        quotes = (f"“{context.quote}” ({context.source})" for context in cluster.contexts)
        yield _build_scalar_fields(cluster, is_linked) | {
            "occurs_with": _format_counts(counts),
            "contexts": _join_cell(quotes),
        }


def _build_records(clusters: Iterable[EntityCluster], is_linked: bool) -> Iterator[dict[str, Any]]:
    for cluster in clusters:
        occurs_with = [
            {
                "name": name,
                "label": label,
                **({"kb_id": kb_id} if is_linked else {}),
                "count": count,
            }
            for (name, label, kb_id), count in cluster.occurs_with.most_common()
        ]
        contexts = [
            {
                "quote": context.quote,
                "document": context.document,
                "file": context.file,
                "location": dict(context.location),
            }
            for context in cluster.contexts
        ]
        yield _build_scalar_fields(cluster, is_linked) | {
            "occurs_with": occurs_with,
            "contexts": contexts,
        }


def _encode_for_parquet(name: str, value: Any) -> Any:
    """Encode a field's strings as UTF-8, with an escape sequence for a lone surrogate."""
    if value is None or name in ("mentions", "documents", "count"):
        return value
    if name in ("occurs_with", "contexts"):
        return [_encode_record(record) for record in value]
    return (encode_json(value) if name == "location" else str(value)).encode(
        errors="backslashreplace"
    )


def _encode_record(record: dict[str, Any]) -> dict[str, Any]:
    return {name: _encode_for_parquet(name, value) for name, value in record.items()}


def _write_parquet(records: Iterable[dict[str, Any]], is_linked: bool, path: PathLike) -> None:
    with require_extra("parquet", "The Parquet format"):
        import pyarrow as pa
        import pyarrow.parquet as pq

    def declare_strings(*names: str) -> list[tuple[str, Any]]:
        return [(name, pa.string()) for name in names]

    identity = declare_strings("name", "label", *(["kb_id"] if is_linked else []))
    context = declare_strings("quote", "document", "file", "location")
    schema = pa.schema(
        [
            *identity,
            ("mentions", pa.int64()),
            ("documents", pa.int64()),
            *declare_strings("variants", "where"),
            ("occurs_with", pa.list_(pa.struct([*identity, ("count", pa.int64())]))),
            ("contexts", pa.list_(pa.struct(context))),
        ]
    )
    with (
        translate_write_errors(path),
        write_atomically(path) as temporary_path,
        pq.ParquetWriter(temporary_path, schema) as writer,
    ):
        for batch in batched(map(_encode_record, records), _ROW_GROUP_SIZE, strict=False):
            writer.write_table(pa.Table.from_pylist(list(batch), schema))
