"""Operations on matrices of word vectors, which may be larger than memory."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from onoma.core.arrays import Array

_CHUNK_ROW_COUNT = 4096


class RaggedRows(NamedTuple):
    """A list for each word: that of word `i` is `values[offsets[i] : offsets[i + 1]]`."""

    offsets: Array
    values: Array


def l2_normalize(rows: Array) -> Array:
    """Scale vectors to unit length.

    Args:
        rows: Floats of shape (..., dimensions).

    Returns:
        A new array of the same shape. Zero vectors stay zero.
    """
    return rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + np.float32(1e-12))


def iterate_row_chunks(rows: Array) -> Iterator[Array]:
    """Yield consecutive slices of a matrix, so that a memory-mapped one is never loaded whole."""
    for start in range(0, len(rows), _CHUNK_ROW_COUNT):
        yield np.asarray(rows[start : start + _CHUNK_ROW_COUNT])
