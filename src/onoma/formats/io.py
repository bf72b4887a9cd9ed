"""Reading and writing of documents in any registered format."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from onoma.core.document import Doc, Origin, relabel_document
from onoma.core.errors import InputError, OutputError, emit_notice
from onoma.core.files import STDIO_PATH, PathLike
from onoma.core.tag_schemes import get_tag_scheme
from onoma.formats.base import (
    InputFile,
    OutputFile,
    UnreadableDocumentError,
    emit_unread_notice,
    format_counts,
    get_suffix,
)
from onoma.formats.detection import GENERIC_FORMATS, detect_format, list_input_files
from onoma.formats.registry import (
    DOCUMENT_FORMATS,
    FORMATS_BY_SUFFIX,
    READERS,
    WRITERS,
    resolve_format_name,
)
from onoma.formats.unsupported import check_output_suffix

TextSource = PathLike | Iterable[PathLike | Doc]
"""A file or directory, or any mix of paths and documents."""


def expand_input_paths(paths: Iterable[PathLike]) -> list[PathLike]:
    """Return `paths` with each directory replaced by the readable files below it.

    Raises:
        InputError: A path does not exist, or a directory has no readable file.
    """
    files: list[PathLike] = []
    for path in paths:
        if path != STDIO_PATH and not os.path.exists(path):
            raise InputError(f"{path}: no such file or directory. Check the path.")
        if path != STDIO_PATH and os.path.isdir(path):
            files += list_input_files(path)
        else:
            files.append(path)
    return files


def contains_documents(path: PathLike) -> bool:
    """Return whether `path` holds annotated documents, as opposed to a list of names."""
    if path == STDIO_PATH or os.path.isdir(path):
        return path != STDIO_PATH
    # Imported here to keep the workbook reader out of start-up.
    from onoma.core.workbook import is_workbook, read_visible_sheets

    if is_workbook(path):
        heads = (islice(sheet.iterate_rows(), 200) for sheet in read_visible_sheets(path))
        return any("O" in cells for head in heads for _, cells in head)
    source = InputFile(path, encoding="latin-1")
    format = detect_format(source)
    if format in DOCUMENT_FORMATS:
        return False
    if format not in GENERIC_FORMATS:
        return True
    return format != "text" and any(re.search(r"[\s,;]O(?:[\s,;]|$)", line) for line in source.head)


def _read_file(source: InputFile) -> Iterable[Doc]:
    if get_suffix(source.path) == ".sqlite":
        from onoma.formats.annotation_project import AnnotationProject

        return AnnotationProject(source.path).read_documents()
    if source.format:
        source.format = resolve_format_name(source.format, "input", READERS)
    return READERS.load(detect_format(source))(source)


def _read_or_report(source: InputFile, is_only_file: bool) -> Iterator[Doc]:
    """Read a file and report its unread parts. One of several may be unreadable as a whole."""
    try:
        yield from _read_file(source)
    except UnreadableDocumentError as error:
        if is_only_file:
            raise
        source.unread_messages.append(str(error))
    for message in source.unread_messages:
        emit_unread_notice(message)


def emit_file_notices(notice_counts: Counter[str], notice_origins: Mapping[str, Origin]) -> None:
    """Emit each notice that readers recorded once, with its first location and its count."""
    for message, count in notice_counts.items():
        repetitions = f" This occurs {count:,} times." if count > 1 else ""
        emit_notice(f"{notice_origins[message]}: {message}.{repetitions}")


def stream_documents(
    paths: Iterable[PathLike],
    *,
    label_map: Mapping[str, str | None] | None = None,
    converting: bool = False,
    **options: Any,
) -> Iterator[Doc]:
    """Check all `paths` now, and return an iterator that reads their documents lazily.

    Args:
        paths: Files, directories or `STDIO_PATH`. Unless this is a single file, a document that
            is a whole file or has a layout gets its path as `meta["file"]`.
        label_map: New names of labels. An entity whose label maps to None is dropped.
        converting: Also report the data in the files that a `Doc` cannot hold.
        **options: Fields of `InputFile`.

    Raises:
        InputError: A path does not exist or, during iteration, a file is malformed.
    """
    paths = list(paths)
    files = expand_input_paths(paths)
    adds_file_name = len(paths) > 1 or files != paths

    def generate_documents() -> Iterator[Doc]:
        unread_counts, notice_counts = Counter[str](), Counter[str]()
        notice_origins: dict[str, Origin] = {}
        for file in files:
            source = InputFile(
                file,
                unread_counts=unread_counts,
                notice_counts=notice_counts,
                notice_origins=notice_origins,
                **options,
            )
            for doc in _read_or_report(source, len(files) == 1):
                is_whole_file = not doc.meta and doc.origin and not doc.origin.line
                if adds_file_name and (is_whole_file or (doc.layout and "file" not in doc.meta)):
                    doc.meta["file"] = source.name
                yield relabel_document(doc, label_map) if label_map else doc
        emit_file_notices(notice_counts, notice_origins)
        if converting and unread_counts.total():
            emit_notice(
                f"Only texts and entities are converted, not: {format_counts(unread_counts)}."
            )

    return generate_documents()


def iterate_documents(source: TextSource, encoding: str) -> Iterator[Doc]:
    """Iterate over the documents in `source`, reading its paths with `encoding`.

    Raises:
        InputError: A path does not exist. The paths of a sequence are checked before iteration.
    """
    items = [source] if isinstance(source, str | os.PathLike | Doc) else source
    if isinstance(items, Sequence):
        expand_input_paths(item for item in items if not isinstance(item, Doc))
    return chain.from_iterable(
        [item] if isinstance(item, Doc) else stream_documents([item], encoding=encoding)
        for item in items
    )


def iterate_texts(source: TextSource, encoding: str) -> Iterator[str]:
    """Iterate over the texts of the documents in `source`, reading its paths with `encoding`."""
    return (doc.text for doc in iterate_documents(source, encoding))


def read(
    path: PathLike,
    format: str | None = None,
    *,
    encoding: str = "utf-8",
    column: int | str | None = None,
    text_column: str | None = None,
    annotator: str | None = None,
    tag_names: Sequence[str] | None = None,
    label_map: Mapping[str, str | None] | None = None,
    lenient: bool = False,
) -> list[Doc]:
    """Read the documents of a file or a directory.

    Args:
        path: A file, which may be gzipped, a directory, or "-" for standard input.
        format: The name of the format. By default it is detected from suffix and content.
        encoding: The text encoding.
        column: The column of the tags: its name, or its number counting from 1.
        text_column: The column or field of the texts, if it is not called `text`.
        annotator: Whose annotations to read, where several people annotated a text.
        tag_names: The name of each tag, where the file has integer tags.
        label_map: New names of labels. An entity whose label maps to None is dropped.
        lenient: Read every invalid tag as O, however many there are.

    Returns:
        The documents in file order.

    Raises:
        InputError: The input is missing, malformed or ambiguous.
        ConfigError: `format` is unknown.
    """
    options = {name: value for name, value in locals().items() if name != "path"}
    return list(stream_documents([path], **options))


def _write_file(docs: Iterable[Doc], target: OutputFile, format: str | None) -> None:
    check_output_suffix(target.path, format)
    name = format or FORMATS_BY_SUFFIX.get(get_suffix(target.path), "jsonl")
    name = resolve_format_name(name, "output", WRITERS)
    try:
        WRITERS.load(name)(docs, target)
    except RecursionError:
        raise OutputError("A record nests too deep to be written. Simplify it.") from None
    target.report_losses(name)


def write(
    docs: Iterable[Doc], path: PathLike, format: str | None = None, *, scheme: str = "iob2"
) -> None:
    """Write documents atomically, and emit a notice of what the format cannot store.

    Args:
        docs: The documents.
        path: A file, a directory for formats with a file per document, or "-" for standard output.
        format: The name of the format. By default the suffix of `path` selects it, or else JSONL.
        scheme: The tag scheme of formats that have a tag for each token.

    Raises:
        OutputError: `path` cannot be written, or the format cannot store a document.
        ConfigError: `format` or `scheme` is unknown.
    """
    docs = [docs] if isinstance(docs, Doc) else docs
    _write_file(docs, OutputFile(path, get_tag_scheme(scheme)), format)


def write_rows(docs: Iterable[Doc], path: PathLike, format: str | None) -> None:
    """Write documents as `write` does, but without an `entities` column in a table."""
    _write_file(docs, OutputFile(path, with_entities=False), format)
