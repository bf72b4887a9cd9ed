"""Operations on variable-length sequences that are concatenated in flat arrays."""

import numpy as np

from onoma.core.arrays import Array


def concatenate_ranges(starts: Array, ends: Array) -> Array:
    """Return the concatenation of `range(start, end)` for each pair of integer bounds."""
    lengths = ends - starts
    return np.arange(lengths.sum()) + (ends - lengths.cumsum()).repeat(lengths)


def shift_right(values: Array) -> Array:
    """Return the predecessor of each element of a vector, with 0 for the first."""
    return np.concatenate([np.zeros(1, values.dtype), values[:-1]])


def shift_left(values: Array) -> Array:
    """Return the successor of each element of a vector, with 0 for the last."""
    return np.concatenate([values[1:], np.zeros(1, values.dtype)])


def build_padded_index(lengths: Array) -> tuple[Array, Array]:
    """Map between concatenated sequences and a padded matrix.

    Args:
        lengths: Shape (sequences,). The positive length of each sequence.

    Returns:
        The flat index of each element, of shape (sequences, max length) and padded by repeating
        the last index; and the sequence index of each element, of shape (elements,).
    """
    ends = lengths.cumsum()[:, None]
    padded_index = np.minimum(ends - lengths[:, None] + np.arange(lengths.max()), ends - 1)
    return padded_index, np.arange(len(lengths)).repeat(lengths)


def bucket_by_length(
    lengths: Array, max_padded_size: int, rng: np.random.Generator | None = None
) -> list[Array]:
    """Group sequences of similar length into batches.

    Args:
        lengths: Shape (sequences,). The length of each sequence.
        max_padded_size: Limit on a batch's sequence count times its maximum length. A longer
            sequence forms its own batch.
        rng: If given, shuffles the batches and the sequences of equal length.

    Returns:
        The sequence indices of each batch.
    """
    tie_breakers = rng.permutation(len(lengths)) if rng else np.arange(len(lengths))
    order, batch_offsets = np.lexsort((tie_breakers, lengths)), [0]
    for position, length in enumerate(lengths[order].tolist()):
        if (
            position > batch_offsets[-1]
            and (position + 1 - batch_offsets[-1]) * length > max_padded_size
        ):
            batch_offsets.append(position)
    batches = np.split(order, batch_offsets[1:])
    return [batches[i] for i in rng.permutation(len(batches))] if rng else batches
