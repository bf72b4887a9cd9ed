"""The integer BIOES tags that models predict."""

from collections.abc import Sequence

import numpy as np

from onoma.core.arrays import Array

_BEGIN, _INSIDE, _END, _SINGLE = range(4)


def get_tag_types(tags: Array) -> Array:
    """Return the label index plus 1 for each tag ID, or 0 for the outside tag."""
    return (tags + 3) // 4


class TagSet:
    """BIOES tag IDs: 0 is outside, and each label then has four IDs, for B, I, E and S."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = tuple(labels)
        self._is_start = np.array([False, *[True, False, False, True] * len(labels)])
        self._is_end = np.array([False, *[False, False, True, True] * len(labels)])

    def __len__(self) -> int:
        return 1 + 4 * len(self.labels)

    def build_constraints(self) -> Array:
        """Build the transition constraints for `Lattice`.

        Returns:
            float64, shape (tags + 1, tags + 1): 0 for a legal transition, and else minus infinity.
            The last index is the sequence boundary.
        """
        label_indices = np.array([*range(-1, len(self) - 1), -1]) // 4
        is_boundary_after = np.append(self._is_end, False) | (label_indices < 0)
        is_boundary_before = np.append(self._is_start, False) | (label_indices < 0)
        is_continuation = np.outer(~is_boundary_after, ~is_boundary_before) & (
            label_indices[:, None] == label_indices
        )
        return np.where(
            np.outer(is_boundary_after, is_boundary_before) | is_continuation, 0.0, -np.inf
        )

    def encode(self, starts: Array, ends: Array, label_indices: Array, length: int) -> Array:
        """Encode non-overlapping token spans as int64 tag IDs of shape (length,)."""
        base_tags = 1 + 4 * label_indices
        deltas = np.zeros(length + 1, np.int64)
        deltas[starts] += base_tags + _INSIDE
        deltas[ends] -= base_tags + _INSIDE
        tags = deltas[:-1].cumsum()
        tags[starts] = base_tags + _BEGIN
        tags[ends - 1] = base_tags + np.where(ends - starts == 1, _SINGLE, _END)
        return tags

    def decode(self, tags: Array) -> tuple[Array, Array, Array]:
        """Decode legal tag IDs into the starts, exclusive ends and label indices of the spans."""
        (starts,), (last_tokens,) = self._is_start[tags].nonzero(), self._is_end[tags].nonzero()
        return starts, last_tokens + 1, (tags[starts] - 1) // 4
