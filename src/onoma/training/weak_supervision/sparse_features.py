"""Sparse indicator matrices of string features and of class IDs."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from onoma.core.arrays import Array

NO_CLASS = -1
"""The class ID of an item that is not classified yet."""


class SparseFeatures(NamedTuple):
    """Binary features of a list of items.

    Attributes:
        matrix: Indicators, shape (items, features).
        descriptions: The string of each feature.
    """

    matrix: csr_array
    descriptions: list[str]


def encode_features(rows: Iterable[Iterable[str]]) -> SparseFeatures:
    """Encode each item's feature strings as a row. Columns are in order of first occurrence."""
    feature_ids: dict[str, int] = defaultdict(count().__next__)
    id_rows = [[feature_ids[feature] for feature in dict.fromkeys(row)] for row in rows]
    columns = [feature_id for row in id_rows for feature_id in row]
    row_offsets = np.cumsum([0, *map(len, id_rows)])
    shape = len(id_rows), len(feature_ids)
    matrix = csr_array((np.ones(len(columns)), columns, row_offsets), shape)
    return SparseFeatures(matrix, list(feature_ids))


def encode_one_hot(class_ids: Array, class_count: int) -> csr_array:
    """Return indicators of shape (items, `class_count`). `NO_CLASS` gives a row of zeros."""
    rows = np.flatnonzero(class_ids != NO_CLASS)
    return csr_array((np.ones(len(rows)), (rows, class_ids[rows])), (len(class_ids), class_count))
