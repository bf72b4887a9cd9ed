"""Frozen word vectors, product-quantized to a few dozen bytes per word."""

from dataclasses import dataclass

import numpy as np

from onoma.core.arrays import Array
from onoma.modeling.features.subword_hashing import CASE_LOWER, CASE_TITLE, CASE_UPPER

_LOOKUP_CASES = np.array([CASE_LOWER, CASE_TITLE, CASE_UPPER])


def compute_entry_keys(folded_keys: Array, cases: Array) -> Array:
    """Return the uint32 key of each word in a letter case. The cases of a word sort adjacently."""
    return ((folded_keys >> 32) & ~3 | cases).astype(np.uint32)


@dataclass(frozen=True)
class QuantizedVectors:
    """Word vectors with integer components from -127 to 127. Row 0 is for unknown words."""

    keys: Array
    """Shape (rows,). Sorted results of `compute_entry_keys`."""
    codes: Array
    """Shape (rows, subspaces). Centroid indices from 0 to 255."""
    codebook: Array
    """Shape (subspaces, codes, subspace width). The centroids."""

    @staticmethod
    def create_empty() -> QuantizedVectors:
        """Create vectors with no words, for a network that reads piece embeddings instead."""
        codebook = np.zeros((1, 256, 8), np.int8)
        return QuantizedVectors(np.zeros(1, np.uint32), np.zeros((1, 1), np.uint8), codebook)

    @property
    def width(self) -> int:
        """The dimension of the vectors."""
        return self.codebook.shape[0] * self.codebook.shape[2]

    def lookup_rows(self, folded_keys: Array, cases: Array) -> Array:
        """Return the rows of each word's lowercase and closest cased form, of shape (words, 2).

        For example, `bush`, `Bush` and `BUSH` all get the rows of both the plant and the president.
        """
        query_keys = compute_entry_keys(folded_keys[:, None], _LOOKUP_CASES)
        positions = self.keys.searchsorted(query_keys, "right") - 1
        rows = np.where(self.keys[positions] == query_keys, positions, 0)
        _, title_rows, upper_rows = rows.T
        use_upper = (title_rows == 0) | ((cases == CASE_UPPER) & (upper_rows > 0))
        rows[:, 1] = np.where(use_upper, upper_rows, title_rows)
        return np.ascontiguousarray(rows[:, :2])

    def decode(self, rows: Array) -> Array:
        """Return the vectors of `rows`, of shape (*rows.shape, width)."""
        subspace_count, code_count, subspace_width = self.codebook.shape
        centroid_indices = self.codes.take(rows, axis=0) + np.arange(
            0, subspace_count * code_count, code_count
        )
        return (
            self.codebook.reshape(-1, subspace_width)
            .take(centroid_indices, axis=0)
            .reshape(*rows.shape, -1)
        )
