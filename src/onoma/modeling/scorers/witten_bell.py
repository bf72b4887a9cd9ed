"""Witten-Bell smoothing of counts."""

import numpy as np

from onoma.core.arrays import Array


def smooth_witten_bell(
    count: Array, total: Array, type_count: Array, backoff: Array | float
) -> Array:
    """Interpolate a relative frequency with a back-off probability. The arguments broadcast.

    Args:
        count: The count of the outcome in the context.
        total: The count of the context.
        type_count: The number of distinct outcomes in the context, which weights `backoff`.
        backoff: The outcome's probability in a less specific context.

    Returns:
        The smoothed probability.
    """
    type_count = np.maximum(type_count, 1)
    return (count + type_count * backoff) / (total + type_count)


def estimate_distribution(counts: Array, backoff: Array | float) -> Array:
    """Return the distribution over the last axis of `counts`, smoothed toward `backoff`."""
    type_counts = np.count_nonzero(counts, -1, keepdims=True).astype(counts.dtype)
    return smooth_witten_bell(counts, counts.sum(-1, keepdims=True), type_counts, backoff)
