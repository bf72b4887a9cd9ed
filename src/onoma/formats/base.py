"""The input and output file descriptors that readers and writers receive."""

import codecs
import gzip
import io
import os
import sys
import warnings
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, Any

from onoma.core.archive import MAX_EXPANDED_BYTES
from onoma.core.document import Doc, Entity, Location, Origin, format_location
from onoma.core.errors import InputError, Notice, OutputError, emit_notice
from onoma.core.files import (
    STDIO_PATH,
    PathLike,
    get_display_name,
    open_text_output,
    read_lines,
    translate_write_errors,
    write_atomically,
)
from onoma.core.tag_schemes import TagScheme, get_tag_scheme

DocumentFiles = tuple[Doc, dict[str, str]]
"""A document, and the content of each of its files by suffix."""
MAX_NESTING_DEPTH = 10
"""How many levels of attachments within attachments are read."""
_HEAD_LINE_COUNT = 200
_HEAD_CHARACTER_COUNT = 20_000


class UnreadableDocumentError(InputError):
    """A document is encrypted, damaged, too large, or has no text to extract."""


class UnreadContentNotice(Notice):
    """A file, page or attachment was skipped. The command line then exits with status 1."""


def emit_unread_notice(message: object) -> None:
    """Issue an `UnreadContentNotice` warning."""
    warnings.warn(str(message), UnreadContentNotice, stacklevel=2)


def get_suffix(path: PathLike) -> str:
    """Return the lowercase suffix of `path`, ignoring a final `.gz`."""
    return Path(os.fspath(path).lower().removesuffix(".gz")).suffix


def format_counts(counts: Counter[str]) -> str:
    """Format the nonzero counts as "scores (3); entities (1,200)"."""
    return "; ".join(f"{name} ({count:,})" for name, count in counts.items() if count)


def sort_entities(entities: Iterable[Entity]) -> list[Entity]:
    """Sort entities by start offset, with an outer entity before those nested in it."""
    return sorted(entities, key=lambda entity: (entity.start, -entity.end))


def check_unicode(doc: Doc) -> None:
    """Raise `OutputError` if the text has an unpaired surrogate, which only JSON can store."""
    try:
        doc.text.encode()
    except UnicodeEncodeError as error:
        raise OutputError(
            f"{doc.origin or 'A document'}: the text has the unpaired surrogate "
            f"U+{ord(doc.text[error.start]):04X} at offset {error.start}, which the output format "
            "cannot store. Remove it, or write JSONL."
        ) from None


@dataclass(frozen=True)
class TableFormat:
    """The properties of an input table that table writers preserve."""

    delimiter: str = ","
    has_bom: bool = False
    schema: Any = None
    """The `pyarrow.Schema` of a Parquet file."""


class TableOrigin(Origin):
    """The origin of a table row, with the format of its table."""

    table_format = TableFormat()


def attach_table_format(origin: Origin, table_format: TableFormat) -> TableOrigin:
    """Return a copy of `origin` that carries `table_format` to the writer."""
    result = TableOrigin(*origin)
    result.table_format = table_format
    return result


def get_table_format(doc: Doc) -> TableFormat:
    """Return the format of the table that `doc` was read from, or the default format."""
    return doc.origin.table_format if isinstance(doc.origin, TableOrigin) else TableFormat()


@dataclass
class InputFile:
    """A file to read, with the reader's options and its accumulated notices.

    `onoma.read` documents the options from `format` to `lenient`. The file is opened as text only
    when `head` or `iterate_lines` is used. A reader of a binary format calls `open_binary`.

    Attributes:
        text_only: Read every text, and tolerate missing or invalid annotations.
        unread_counts: How often the file holds each kind of data that a `Doc` cannot.
        notice_counts: How often each notice occurred.
        notice_origins: The first location of each notice.
        reads_all_cells: Read a workbook as one document, instead of a document for each row.
        data: The content of an attachment or an upload. `path` is then only its name.
        parent: The file that this one is attached to.
        unread_messages: A message for each page or attachment that could not be read.
        name: The file's name in messages.
    """

    path: PathLike
    format: str | None = None
    encoding: str = "utf-8"
    column: int | str | None = None
    text_column: str | None = None
    annotator: str | None = None
    tag_names: Sequence[str] | None = None
    lenient: bool = False
    text_only: bool = False
    unread_counts: Counter[str] = field(default_factory=Counter)
    notice_counts: Counter[str] = field(default_factory=Counter)
    notice_origins: dict[str, Origin] = field(default_factory=dict)
    reads_all_cells: bool = False
    data: bytes | None = field(default=None, repr=False)
    parent: InputFile | None = None
    unread_messages: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.name: str = get_display_name(self.path)
        self._depth = 0
        self._expanded_size = 0
        if self.parent:
            self.name = f"{self.parent.name}, attachment {self.name}"
            self._depth = self.parent._depth + 1
        self._remaining_lines = (
            read_lines(self.path, self.encoding) if self.data is None else self._decode_lines()
        )

    def _decode_lines(self) -> Iterator[str]:
        data = self.data or b""
        encoding = "utf-16" if data.startswith((codecs.BOM_LE, codecs.BOM_BE)) else self.encoding
        try:
            text = data.decode(encoding).removeprefix("\ufeff")
        except ValueError, LookupError:
            text = "\0"
        if "\0" in text:
            raise self.make_unreadable_error(
                f"the bytes are not {encoding} text. Save it as UTF-8."
            )
        yield from io.StringIO(text, newline="")

    def open_binary(self) -> IO[bytes]:
        """Open the content as a seekable stream, decompressed if `path` ends in `.gz`.

        Raises:
            InputError: The file cannot be read, or expands past `MAX_EXPANDED_BYTES`.
        """
        if self.data is not None:
            return io.BytesIO(self.data)
        try:
            if os.fspath(self.path).lower().endswith(".gz"):
                with gzip.open(self.path) as stream:
                    self.data = stream.read(MAX_EXPANDED_BYTES + 1)
                self.count_expanded_bytes(len(self.data))
            elif self.path == STDIO_PATH:
                self.data = sys.stdin.buffer.read()
            elif os.path.isfile(self.path):
                return open(self.path, "rb")
            else:  # A pipe cannot seek.
                self.data = Path(self.path).read_bytes()
        except (OSError, EOFError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise self.make_unreadable_error(
                f"{cause}. Check the file and its permissions."
            ) from None
        return io.BytesIO(self.data)

    def read_bytes(self) -> bytes:
        """Return the whole content, as `open_binary` gives it."""
        with self.open_binary() as stream:
            return stream.read()

    def create_attachment(self, name: str, data: bytes, encoding: str = "utf-8") -> InputFile:
        """Return the descriptor of a file inside this one, which shares its notices and limits.

        Raises:
            UnreadableDocumentError: `MAX_NESTING_DEPTH` or `MAX_EXPANDED_BYTES` is exceeded.
        """
        if self._depth >= MAX_NESTING_DEPTH:
            raise self.make_unreadable_error(
                f"attachments nest more than {MAX_NESTING_DEPTH} deep. Save them as files."
            )
        self.count_expanded_bytes(len(data))
        return InputFile(
            name,
            encoding=encoding,
            text_only=True,
            notice_counts=self.notice_counts,
            notice_origins=self.notice_origins,
            data=data,
            parent=self,
            unread_messages=self.unread_messages,
        )

    def count_expanded_bytes(self, byte_count: int) -> None:
        """Add decompressed bytes to the total of the outermost file.

        Raises:
            UnreadableDocumentError: The total exceeds `MAX_EXPANDED_BYTES`.
        """
        root = self
        while root.parent:
            root = root.parent
        root._expanded_size += byte_count
        if root._expanded_size > MAX_EXPANDED_BYTES:
            raise self.make_unreadable_error(
                f"the file expands to more than {MAX_EXPANDED_BYTES:,} bytes. Split it."
            )

    def reset_expanded_bytes(self) -> None:
        """Start a new total, for the next document of a file that is read as a stream."""
        self._expanded_size = 0

    def make_unreadable_error(self, message: object) -> UnreadableDocumentError:
        """Return the error for a whole file that cannot be read. Other inputs are still read."""
        return UnreadableDocumentError(f"{self.name}: {message}")

    def add_unread_part(self, location: Location, message: str) -> None:
        """Record that the text at `location` was not read. `message` gives cause and remedy."""
        prefix = f"{self.name}, {format_location(location)}" if location else self.name
        self.unread_messages.append(f"{prefix}: {message}")

    @cached_property
    def head(self) -> list[str]:
        """The first lines, for format detection."""
        lines, character_count = [], 0
        for line in self._remaining_lines:
            lines.append(line)
            character_count += len(line)
            is_long_enough = character_count > _HEAD_CHARACTER_COUNT and len(lines) > 3
            if is_long_enough or len(lines) == _HEAD_LINE_COUNT:
                break
        return lines

    def has_bom(self) -> bool:
        """Return whether the input is a regular file that starts with a byte-order mark."""
        if self.data is not None:
            return self.data.startswith((codecs.BOM_UTF8, codecs.BOM_LE, codecs.BOM_BE))
        if self.path == STDIO_PATH or not os.path.isfile(self.path):
            return False
        opener: Any = gzip.open if os.fspath(self.path).lower().endswith(".gz") else open
        with opener(self.path, "rb") as stream:
            return stream.read(3).startswith((codecs.BOM_UTF8, codecs.BOM_LE, codecs.BOM_BE))

    def iterate_lines(self) -> Iterator[str]:
        """Return a single-use iterator over all lines, including `head`."""
        return chain(self.head, self._remaining_lines)

    def get_origin(self, line: int) -> Origin:
        """Return the location of `line`, which counts from 1. Line 0 is the whole file."""
        return Origin(self.name, line)

    def make_error(self, line: int, message: object) -> InputError:
        """Return an error whose message starts with the location of `line`."""
        return InputError(f"{self.get_origin(line)}: {message}")

    def add_notice(self, line: int, message: str) -> None:
        """Record a correction or an omission, to be reported once after reading."""
        self.notice_counts[message] += 1
        self.notice_origins.setdefault(message, self.get_origin(line))

    def deduplicate_entities(self, line: int, entities: list[Entity]) -> list[Entity]:
        """Return `entities` sorted, without the empty and duplicate ones, which are reported."""
        entities_by_key: dict[tuple[int, int, str], Entity] = {}
        for entity in sort_entities(entities):
            if entity.start == entity.end:
                self.add_notice(line, "skipped an empty span")
            elif entities_by_key.setdefault(entity[:3], entity) is not entity:
                self.add_notice(line, "skipped a duplicate span")
        return list(entities_by_key.values())


@dataclass
class OutputFile:
    """A file or directory to write, with the writer's options.

    Attributes:
        path: The destination, or `STDIO_PATH`.
        scheme: The tag scheme of formats that have a tag for each token.
        with_entities: Whether a table gets an `entities` column.
        loss_counts: How often the format could not store each kind of data.
    """

    path: PathLike
    scheme: TagScheme = field(default_factory=lambda: get_tag_scheme("iob2"))
    with_entities: bool = True
    loss_counts: Counter[str] = field(default_factory=Counter)

    def count_entity_losses(self, doc: Doc, *stored_fields: str) -> None:
        """Count the scores and metadata of the entities as lost, except for `stored_fields`."""
        for entity in doc.entities:
            self.loss_counts["scores"] += entity.score is not None and "score" not in stored_fields
            for key in (entity.meta or {}).keys() - stored_fields:
                self.loss_counts[f"entities' {key}"] += 1

    def track_metadata_losses(self, docs: Iterable[Doc], *stored_fields: str) -> Iterator[Doc]:
        """Yield `docs`, counting document and entity metadata as lost, except `stored_fields`."""
        for doc in docs:
            lost_fields = doc.meta.keys() - {"file", *stored_fields}
            self.loss_counts["documents' other fields"] += len(lost_fields)
            self.count_entity_losses(doc, *stored_fields)
            yield doc

    def report_losses(self, format: str) -> None:
        """Emit a notice of the data that `format` could not store, if there is any."""
        if self.loss_counts.total():
            losses = format_counts(self.loss_counts)
            emit_notice(f"The {format} format cannot keep: {losses}. JSONL keeps all.")

    def write_document_files(self, documents: Iterable[DocumentFiles], main_suffix: str) -> None:
        """Write a format that has separate files for each document.

        Args:
            documents: Each document with the contents of its files.
            main_suffix: A `path` with this suffix names the file of a single document. Any other
                `path` names a new or empty directory.

        Raises:
            OutputError: Existing files would be replaced, or several documents need a directory.
        """
        path = Path(self.path)
        if self.path == STDIO_PATH or path.suffix.lower() == main_suffix:
            self._write_single_document(iter(documents), main_suffix)
            return
        if path.exists() and (path.is_file() or any(path.iterdir())):
            raise OutputError(f"{path}: writing would replace its content. Name a new directory.")
        with translate_write_errors(path), write_atomically(path) as temporary_path:
            temporary_path.mkdir()
            for number, (doc, contents) in enumerate(documents, 1):
                stem = Path(str(doc.meta.get("file", ""))).stem.strip(".")[:50] or f"{number:06}"
                while any((temporary_path / f"{stem}{suffix}").exists() for suffix in contents):
                    stem += f"-{number}"
                for suffix, content in contents.items():
                    with open_text_output(temporary_path / f"{stem}{suffix}") as stream:
                        stream.write(content)

    def _write_single_document(self, documents: Iterator[DocumentFiles], main_suffix: str) -> None:
        _, contents = next(documents, (None, {}))
        if next(documents, None) or not contents or (self.path == STDIO_PATH and len(contents) > 1):
            raise OutputError(
                "This format has files for each document. Name a directory with `path`."
            )
        for suffix, content in contents.items():
            path = self.path if suffix == main_suffix else Path(self.path).with_suffix(suffix)
            if suffix != main_suffix and os.path.exists(path):
                if "".join(read_lines(path)) == content:
                    continue
                raise OutputError(f"{path}: this file holds another text. Name another output.")
            with open_text_output(path) as stream:
                stream.write(content)
