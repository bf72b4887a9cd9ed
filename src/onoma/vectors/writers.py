"""Writers for files of word vectors and clusters."""

import gzip
import json
import os
import re
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import safetensors.numpy

from onoma.core.arrays import Array
from onoma.core.errors import ConfigError, emit_notice, make_unknown_name_error
from onoma.core.files import PathLike, open_text_output, translate_write_errors, write_atomically

if TYPE_CHECKING:
    from onoma.vectors.subwords import FastTextModel

VECTOR_FORMATS = ("safetensors", "word2vec", "word2vec-binary", "glove", "fasttext", "paths")
_FORMAT_BY_SUFFIX = {
    ".vec": "word2vec",
    ".bin": "word2vec-binary",
    ".txt": "glove",
    ".paths": "paths",
}


def resolve_vector_format(
    path: PathLike, format: str | None, is_clusters: bool, has_subwords: bool
) -> str:
    """Choose the output format, and check that it can hold the representation.

    Args:
        path: The output file, whose suffix determines the default format.
        format: The requested format, or None.
        is_clusters: Whether the representation is clusters instead of vectors.
        has_subwords: Whether the vectors include a fastText model.

    Returns:
        One of `VECTOR_FORMATS`.

    Raises:
        ConfigError: The format is unknown or unsuitable.
    """
    name = os.fspath(path).lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if is_clusters and suffix == ".txt":
        suffix = ".paths"
    default_format = "paths" if is_clusters else "safetensors"
    format = (format or _FORMAT_BY_SUFFIX.get(suffix, default_format)).lower()
    if format not in VECTOR_FORMATS:
        raise make_unknown_name_error("format", format, VECTOR_FORMATS)
    if (format == "paths") != is_clusters:
        content = "clusters" if is_clusters else "vectors"
        suffixes = ".paths" if is_clusters else ".safetensors or .vec"
        raise ConfigError(
            f"{path}: the format {format} cannot hold {content}. End the name in {suffixes}."
        )
    if format == "safetensors" and name.endswith(".gz"):
        raise ConfigError(
            f"{path}: a safetensors file is memory-mapped, so it cannot be gzipped. Remove the .gz."
        )
    if format == "fasttext" and not has_subwords:
        raise ConfigError(
            "The format fasttext needs character n-grams, which only vectors from the method "
            "fasttext have. Write a .vec file."
        )
    return format


def write_clusters(
    words: list[str], paths: list[str], counts: list[int], path: PathLike, format: str | None
) -> None:
    """Write each word's cluster path and count. See `Clusters.save`."""
    resolve_vector_format(path, format, is_clusters=True, has_subwords=False)
    rows = zip(paths, _replace_separators(words, "\t\r\n"), counts, strict=True)
    with open_text_output(path) as stream:
        stream.writelines("{}\t{}\t{}\n".format(*row) for row in rows)


def write_vectors(
    words: list[str],
    array: Array,
    subwords: FastTextModel | None,
    path: PathLike,
    format: str | None,
) -> None:
    """Write each word's row of `array`, or the fastText model. See `Vectors.save`."""
    format = resolve_vector_format(path, format, is_clusters=False, has_subwords=bool(subwords))
    with translate_write_errors(path), write_atomically(path) as temporary_path:
        if format == "safetensors":
            encoded_words = np.frombuffer(json.dumps(words).encode(), np.uint8)
            safetensors.numpy.save_file({"vectors": array, "words": encoded_words}, temporary_path)
            return
        open_file: Any = gzip.open if temporary_path.suffix.lower() == ".gz" else open
        with open_file(temporary_path, "wb") as stream:
            if subwords and format == "fasttext":
                subwords.write(stream)
            else:
                _write_word2vec_rows(words, array, format, stream)


def _write_word2vec_rows(words: list[str], array: Array, format: str, stream: IO[bytes]) -> None:
    if format != "glove":
        stream.write(b"%d %d\n" % array.shape)
    row_template = b" ".join([b"%.7g"] * array.shape[1])
    for word, row in zip(_replace_separators(words, " \t\r\n"), array, strict=True):
        if format == "word2vec-binary":
            values = row.astype("<f4").tobytes()
        else:
            values = row_template % tuple(row.tolist())
        stream.write(b"%s %s\n" % (word.encode("utf-8", "backslashreplace"), values))


def _replace_separators(words: list[str], separators: str) -> list[str]:
    """Replace the characters that delimit a format's fields by `_`, with a notice."""
    escaped_words = [re.sub(f"[{separators}]", "_", word) or "_" for word in words]
    changed_count = sum(map(str.__ne__, words, escaped_words, strict=True))
    if changed_count:
        emit_notice(
            f"{changed_count:,} words contain whitespace that the format cannot represent. "
            "It is written as _."
        )
    return escaped_words
