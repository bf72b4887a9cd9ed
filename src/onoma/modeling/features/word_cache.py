"""A bounded cache of values that depend on the word type only."""

import threading
from collections.abc import Callable

import numpy as np

from onoma.core.arrays import Array
from onoma.core.hashing import Interner

DEFAULT_CAPACITY = 1 << 18


class WordCache(threading.local):
    """A thread-local table with a row for each word type, which is cleared when it is full."""

    def __init__(self, width: int, dtype: type, capacity: int = DEFAULT_CAPACITY) -> None:
        self._interner = Interner(capacity)
        self._table: Array = np.empty((capacity, width), dtype)

    def get_or_compute(self, keys: Array, compute: Callable[[Array], Array]) -> Array:
        """Return the row of each key, of shape (keys, width).

        Args:
            keys: int64, shape (keys,).
            compute: Maps the indices in `keys` of the uncached keys to their rows.
        """
        if not self._interner.has_capacity(len(keys)):
            self._clear(max(len(keys), len(self._table)))
        cached_count = self._interner.count
        row_indices, new_indices = self._interner.intern(keys)
        if len(new_indices):
            try:
                self._table[cached_count : cached_count + len(new_indices)] = compute(new_indices)
            except BaseException:  # Even Ctrl-C must not leave interned keys without rows.
                self._clear(len(self._table))
                raise
        return self._table.take(row_indices, axis=0)

    def _clear(self, capacity: int) -> None:
        self._interner = Interner(capacity)
        if capacity > len(self._table):
            self._table = np.empty((capacity, self._table.shape[1]), self._table.dtype)
