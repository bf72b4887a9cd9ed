"""The input and output handling that `redact` and `restore` share."""

import os
import sys
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

from typer import Option

from onoma.cli.input_options import ReadOptions, stream_input_documents
from onoma.cli.options import split_commas
from onoma.core.document import Doc
from onoma.core.errors import InputError, OutputError, make_unknown_name_error
from onoma.core.files import STDIO_PATH, get_display_name, get_file_id, open_text_output
from onoma.formats.base import InputFile, get_suffix
from onoma.formats.registry import FORMATS_BY_SUFFIX

_HEADER_ROWS = 20

KeepOption = Annotated[
    list[str] | None, Option("--keep", metavar="A,B", help="Columns or fields to leave unchanged.")
]


def check_mapping_path(mapping: str, input_paths: list[str], output: str) -> None:
    """Raise `OutputError` if `mapping` is, or is inside, an input or the output."""
    resolved_path, file_id = Path(os.path.realpath(mapping)), get_file_id(mapping)
    roles = [*((path, "input") for path in input_paths), (output, "output")]
    for path, role in roles:
        if path == STDIO_PATH:
            stream = sys.stdin if role == "input" else sys.stdout
            is_shared = file_id is not None and file_id == get_file_id(stream.fileno())
        else:
            is_shared = resolved_path.is_relative_to(os.path.realpath(path)) or (
                file_id is not None and file_id == get_file_id(path)
            )
        if is_shared:
            raise OutputError(
                f"{mapping}: the mapping is also the {role} {path}, or is inside it. "
                "Keep the mapping apart from inputs and outputs."
            )


def open_documents(
    input_paths: list[str] | None, texts: list[str] | None, read_options: ReadOptions
) -> tuple[list[Doc], Iterator[Doc]]:
    """Return the first two input documents, and an iterator over all of them.

    A table needs no text column if its header names a personal field, such as `ssn`.
    """
    docs = stream_input_documents(input_paths, texts, read_options)
    try:
        first_docs = list(islice(docs, 2))
    except InputError:
        if not input_paths or read_options["text_column"]:
            raise
        if not (column := _find_personal_column(input_paths[0], read_options["encoding"])):
            raise
        return open_documents(input_paths, texts, read_options | {"text_column": column})
    return first_docs, chain(first_docs, docs)


def _find_personal_column(path: str, encoding: str) -> str | None:
    """Return the name of a personal field in the header of a CSV file that has no text column."""
    from onoma.core.csv_dialect import detect_delimiter, read_rows
    from onoma.formats.corpus.header import find_headers
    from onoma.privacy.columns import classify_field_path, is_number

    if FORMATS_BY_SUFFIX.get(get_suffix(path)) != "csv" or not os.path.isfile(path):
        return None
    source = InputFile(path, encoding=encoding)
    delimiter = detect_delimiter(source.head)
    rows = list(islice(read_rows(source.iterate_lines(), source.name, delimiter), _HEADER_ROWS))
    if find_headers(rows, source):
        return None
    filled_rows = [[cell.strip() for cell in cells if cell.strip()] for _, cells in rows]
    width = max(map(len, filled_rows), default=0)
    names = next((cells for cells in filled_rows if len(cells) > width / 2), [])
    if any(is_number(name) or name.endswith((".", "!")) for name in names):  # a row of data
        return None
    column = next((name for name in names if classify_field_path((name,))), None)
    return column if column and find_headers(rows, InputFile(path, text_column=column)) else None


def resolve_kept_fields(keep: list[str] | None, first_docs: list[Doc]) -> list[str]:
    """Return the fields that --keep names. A table's columns are matched in any letter case.

    Raises:
        ConfigError: The input is a table that lacks one of them.
    """
    names = split_commas(keep)
    if not (first_docs and (origin := first_docs[0].origin) and _is_table_row(first_docs[0])):
        return names
    return [_resolve_column(name, [*first_docs[0].meta, origin.field]) for name in names]


def _resolve_column(name: str, columns: Collection[str]) -> str:
    if name in columns:
        return name
    matches = [column for column in columns if column.lower() == name.lower()]
    if len(matches) != 1:
        raise make_unknown_name_error("column", name, columns)
    return matches[0]


def _is_table_row(doc: Doc) -> bool:
    return doc.origin is not None and doc.origin.position is not None


def _infer_format(first_docs: list[Doc]) -> str:
    if not first_docs:
        return "jsonl"
    doc = first_docs[0]
    if len(first_docs) == 1 and not doc.meta and not (doc.origin and doc.origin.line):
        return "text"
    return "csv" if _is_table_row(doc) else "jsonl"


def _mark_verbatim_cells(doc: Doc, keep: Collection[str]) -> Doc:
    """Mark the kept cells of a CSV row. Text from any other format must not become a formula."""
    from onoma.formats.corpus.delimited import VerbatimCell

    origin = doc.origin
    if not (origin and _is_table_row(doc)):
        return doc
    is_csv = FORMATS_BY_SUFFIX.get(get_suffix(origin.file)) == "csv"
    if is_csv or origin.file == get_display_name(STDIO_PATH):
        for name in keep:
            if name == origin.field:
                doc.text = VerbatimCell(doc.text)
            elif isinstance(doc.meta.get(name), str):
                doc.meta[name] = VerbatimCell(doc.meta[name])
    return doc


def write_documents(
    docs: Iterable[Doc],
    first_docs: list[Doc],
    output: str,
    output_format: str | None,
    keep: Collection[str],
    *,
    is_exact: bool,
) -> None:
    """Write redacted or restored documents, by default in the format closest to the input's.

    Args:
        docs: The documents.
        first_docs: The first input documents: at least two, unless there are fewer.
        output: The output path.
        output_format: The format that the user named.
        keep: The columns that are copied from CSV to CSV without escaping formulas.
        is_exact: Append no line feed to a single text.
    """
    from onoma.cli.progress import track_progress
    from onoma.formats.io import write_rows

    output_format = (
        output_format or FORMATS_BY_SUFFIX.get(get_suffix(output)) or _infer_format(first_docs)
    )
    if keep:
        docs = (_mark_verbatim_cells(doc, keep) for doc in docs)
    if output_format != "text":
        write_rows(track_progress(docs), output, output_format)
    elif is_exact and len(first_docs) == 1:
        with open_text_output(output) as stream:
            stream.writelines(doc.text for doc in docs)
    else:
        write_rows(track_progress(Doc(doc.text) for doc in docs), output, output_format)
