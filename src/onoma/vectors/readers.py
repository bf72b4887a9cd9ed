"""Readers for files of word vectors and clusters. Vectors are memory-mapped."""

import gzip
import json
import mmap
import os
import re
import shutil
import struct
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
import safetensors

from onoma.core.arrays import Array
from onoma.core.errors import InputError, require_extra
from onoma.core.files import PathLike, read_lines
from onoma.vectors.base import Clusters, Vectors
from onoma.vectors.matrices import iterate_row_chunks
from onoma.vectors.subwords import FASTTEXT_MAGIC, parse_fasttext_model

MAX_DIMENSION_COUNT = 100_000
_MAX_BINARY_WORD_BYTES = 1000
_WORD2VEC_HEADER = re.compile(r"(\d{1,12})[ \t]+(\d{1,12})[ \t\r\n]*")
_CLUSTER_LINE = re.compile(r"([01]+)\t([^\t\r\n]+)(?:\t(\d{1,18}))?\s*")
_SPACED_CLUSTER_LINE = re.compile(r"([01]+) (\S*[^\s\d.e-]\S*)(?: (\d{1,18}))?\s*")
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?", re.IGNORECASE)
_CONTROL_BYTE = re.compile(rb"[\0-\x08\x0e-\x1f]")

_WordVector = tuple[str, Array]
_NumberedLine = tuple[int, str]


def read_representation(path: PathLike, encoding: str = "utf-8") -> Vectors | Clusters:
    """Detect the format of a file or directory, and read it. See `read_vectors`."""
    if os.path.isdir(path):
        return _spool_vectors(_iterate_spacy_rows(Path(path)), path)
    if not os.path.isfile(path):
        raise InputError(f"{path}: no such file or directory. Check the path.")
    try:
        vectors = _read_if_binary(path)
    except (OSError, EOFError, zlib.error) as error:
        raise _make_corrupt_file_error(path, str(error)) from None
    if vectors is not None:
        return vectors
    lines = (entry for entry in enumerate(read_lines(path, encoding), 1) if entry[1].strip())
    first_entry = next(lines, None)
    if first_entry is None:
        raise InputError(f"{path}: the file is empty. Specify a file of vectors or clusters.")
    if _is_cluster_line(first_entry[1]):
        return _read_clusters(chain([first_entry], lines), path)
    return _spool_vectors(_iterate_text_rows(first_entry, lines, path), path)


def _read_if_binary(path: PathLike) -> Vectors | None:
    """Read a file in one of the binary formats, or return None for a text file."""
    name = os.fspath(path).lower()
    open_file: Any = gzip.open if name.endswith(".gz") else open
    with open_file(path, "rb") as stream:
        prefix = stream.read(4096)
        stream.seek(0)
        if prefix.startswith(FASTTEXT_MAGIC):
            return _read_fasttext(stream, path)
        if prefix[4:10] == b'\0\0\0\0{"':  # the high bytes of a header length, and then JSON
            return _read_safetensors(path)
        header = _WORD2VEC_HEADER.fullmatch(stream.readline(100).decode("latin-1"))
        if header and (name.removesuffix(".gz").endswith(".bin") or _CONTROL_BYTE.search(prefix)):
            rows = _iterate_binary_rows(stream, path, int(header[1]), int(header[2]))
            return _spool_vectors(rows, path)
    return None


def _make_corrupt_file_error(path: PathLike, cause: str) -> InputError:
    return InputError(
        f"{path}: {cause}. The file is truncated or corrupt: copy or create it again."
    )


def _spool_vectors(rows: Iterable[_WordVector], path: PathLike) -> Vectors:
    """Copy float32 rows to a temporary file, and map it."""
    words = []
    with tempfile.TemporaryFile() as spool:
        for word, row in rows:
            words.append(word)
            spool.write(row.tobytes())
        if not spool.tell():
            raise InputError(f"{path}: it has no vectors. Specify a file or spaCy model that has.")
        spool.flush()
        array = np.memmap(spool, np.float32, "r").reshape(len(words), -1)
    return _create_finite_vectors(words, array, path)


def _create_finite_vectors(words: list[str], array: Array, path: PathLike) -> Vectors:
    is_finite = np.concatenate([np.isfinite(rows).all(1) for rows in iterate_row_chunks(array)])
    if not is_finite.all():
        word = words[is_finite.argmin()]
        raise _make_corrupt_file_error(path, f"the vector of {word!r:.60} is not finite")
    return Vectors(words, array)


def _normalize_separators(line: str) -> str:
    if "\t" in line or "  " in line:
        line = re.sub(r"[ \t]+", " ", line)
    return line.strip(" \r\n")


def _iterate_text_rows(
    first_entry: _NumberedLine, lines: Iterator[_NumberedLine], path: PathLike
) -> Iterator[_WordVector]:
    """Parse word2vec's text format, or GloVe's, which has no header. Words may contain spaces."""
    header = _WORD2VEC_HEADER.fullmatch(first_entry[1].lstrip(" "))
    size = int(header[2]) if header else _normalize_separators(first_entry[1]).count(" ")
    row_count = 0
    for line_number, line in lines if header else chain([first_entry], lines):
        word, *values = _normalize_separators(line).rsplit(" ", size)
        try:
            with np.errstate(over="ignore"):
                row = np.array(values, np.float32)
        except ValueError:
            row = np.zeros(0, np.float32)
        has_extra_value = " " in word and _NUMBER.fullmatch(word.split(" ")[-1])
        if not 0 < len(row) == size or has_extra_value:
            raise InputError(
                f"{path}, line {line_number}: expected a word and {size or 'its'} numbers. "
                "Fix the row, or copy the file again if it is truncated."
            )
        row_count += 1
        yield word, row
    if header and row_count != int(header[1]):
        cause = f"it has {row_count:,} rows, but its header declares {int(header[1]):,}"
        raise _make_corrupt_file_error(path, cause)


def _iterate_binary_rows(
    stream: IO[bytes], path: PathLike, row_count: int, size: int
) -> Iterator[_WordVector]:
    """Parse the rows of word2vec's binary format."""
    if not 0 < size <= MAX_DIMENSION_COUNT:
        raise _make_corrupt_file_error(path, f"its header declares {size:,} dimensions")
    buffer = b""
    row_bytes = 4 * size
    for row_number in range(1, row_count + 1):
        buffer += stream.read(row_bytes + _MAX_BINARY_WORD_BYTES - len(buffer))
        word, separator, buffer = buffer.partition(b" ")
        if not separator or len(buffer) < row_bytes:
            cause = f"row {row_number:,} of {row_count:,} is incomplete"
            raise _make_corrupt_file_error(path, cause)
        # word2vec itself truncates long words, even inside a character.
        yield word.lstrip(b"\n").decode("utf-8", "replace"), np.frombuffer(buffer, "<f4", size)
        buffer = buffer[row_bytes:]
    if (buffer + stream.read(100)).strip():
        cause = f"it has more than the {row_count:,} rows that its header declares"
        raise _make_corrupt_file_error(path, cause)


def _map_stream(stream: IO[bytes]) -> mmap.mmap:
    """Map an open file, after decompressing it to a temporary file if it is gzipped."""
    if not isinstance(stream, gzip.GzipFile):
        return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    with tempfile.TemporaryFile() as spool:
        shutil.copyfileobj(stream, spool)
        spool.flush()
        return _map_stream(spool)


def _read_fasttext(stream: IO[bytes], path: PathLike) -> Vectors:
    try:
        model = parse_fasttext_model(_map_stream(stream))
    except NotImplementedError as error:
        raise InputError(
            f"{path}: this fastText model is not supported, because {error}. Specify its .vec file."
        ) from None
    except ValueError as error:
        raise _make_corrupt_file_error(path, str(error)) from None
    words = (word.decode("utf-8", "backslashreplace") for word in model.words)
    rows = chain.from_iterable(model.iterate_vocabulary_vectors())
    vectors = _spool_vectors(zip(words, rows, strict=True), path)
    vectors.subwords = model
    return vectors


def _read_safetensors(path: PathLike) -> Vectors:
    try:
        with safetensors.safe_open(path, "np") as tensors, open(path, "rb") as stream:
            words = [*map(str, json.loads(tensors.get_tensor("words").tobytes()))]
            (header_length,) = struct.unpack("<Q", stream.read(8))
            entry = json.loads(stream.read(header_length))["vectors"]
            offset = stream.tell() + entry["data_offsets"][0]
        row_count, size = entry["shape"]
        if entry["dtype"] != "F32" or row_count != len(words) or not row_count * size:
            raise ValueError("expected one float32 row for each word")
    except (safetensors.SafetensorError, KeyError, ValueError, TypeError, RecursionError) as error:
        raise _make_corrupt_file_error(path, f"it has no words and vectors ({error})") from None
    array = np.memmap(path, "<f4", "r", offset, (row_count, size))
    return _create_finite_vectors(words, array, path)


def _iterate_spacy_rows(directory: Path) -> Iterator[_WordVector]:
    with require_extra("spacy", "Reading spaCy's vectors"):
        import srsly
        from spacy.strings import StringStore
    index_path = next(chain(directory.glob("key2row"), directory.glob("**/vocab/key2row")), None)
    if index_path is None:
        raise InputError(
            f"{directory}: this is not a spaCy model with vectors. Specify one, or a file."
        )
    try:
        strings = StringStore().from_disk(index_path.with_name("strings.json"))
        array = np.load(index_path.with_name("vectors"), mmap_mode="r")
        for key, row_index in srsly.read_msgpack(index_path).items():
            yield strings[key], array[row_index].astype(np.float32)
    except (OSError, ValueError, LookupError, EOFError) as error:
        cause = f"its vectors cannot be read ({error})"
        raise _make_corrupt_file_error(index_path.parent, cause) from None


def _is_cluster_line(line: str) -> bool:
    if _WORD2VEC_HEADER.fullmatch(line):
        return False
    return bool(_CLUSTER_LINE.fullmatch(line) or _SPACED_CLUSTER_LINE.fullmatch(line))


def _read_clusters(lines: Iterable[_NumberedLine], path: PathLike) -> Clusters:
    words, cluster_paths, counts = [], [], []
    for line_number, line in lines:
        match = _CLUSTER_LINE.fullmatch(line) or _CLUSTER_LINE.fullmatch(
            line.strip().replace(" ", "\t")
        )
        if not match:
            raise InputError(
                f"{path}, line {line_number}: no cluster. Write it as 0110<tab>word<tab>count."
            )
        cluster_paths.append(match[1])
        words.append(match[2])
        counts.append(int(match[3] or 1))
    return Clusters(words, cluster_paths, counts)
