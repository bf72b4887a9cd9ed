"""Segment scores from the BIOES scores of their tokens and from span features.

Tag 0 is O, and each label then has the four tags B, I, E and S.
"""

import numpy as np

from onoma.core.arrays import Array


def enumerate_segments(token_count: int, max_length: int) -> tuple[Array, Array]:
    """Enumerate the segments of each length that end at each token.

    Returns:
        The starts and exclusive ends: int64, shape (token_count * max_length,). Starts are clipped
        to 0, so some segments of the first tokens repeat.
    """
    ends = np.arange(1, token_count + 1).repeat(max_length)
    lengths = np.tile(np.arange(1, max_length + 1), token_count)
    return (ends - lengths).clip(0), ends


def compute_segment_scores(tag_scores: Array, span_scores: Array) -> Array:
    """Compute the input of the semi-Markov decoder.

    Args:
        tag_scores: float32, shape (tokens, tags).
        span_scores: float32, shape (tokens * max_length, tags), in the order of
            `enumerate_segments`. Only the columns of the S tags are read.

    Returns:
        float32, shape (tokens, max_length, labels + 1), indexed by last token, length - 1 and
        label. Label 0 is outside, and only has length 1.
    """
    token_count, label_count = len(tag_scores), tag_scores.shape[1] // 4
    span_scores = span_scores[:, 4::4].reshape(token_count, -1, label_count)
    max_length = span_scores.shape[1]
    scores = np.full((token_count, max_length, label_count + 1), -np.inf, np.float32)
    scores[:, 0] = tag_scores[:, 0::4]
    prefix_scores = tag_scores[:-1, 1::4]
    for distance in range(1, min(max_length, token_count)):
        scores[distance:, distance, 1:] = prefix_scores + tag_scores[distance:, 3::4]
        prefix_scores = prefix_scores[:-1] + tag_scores[distance:-1, 2::4]
    scores[:, :, 1:] += span_scores
    return scores


def backpropagate_segment_scores(gradient: Array) -> tuple[Array, Array]:
    """Backpropagate through `compute_segment_scores`.

    Args:
        gradient: The gradient of its result, with shape (tokens, max_length, labels + 1).

    Returns:
        The float32 gradients of `tag_scores` and `span_scores`.
    """
    token_count, max_length, class_count = gradient.shape
    tag_gradient = np.zeros((token_count, 4 * class_count - 3), np.float32)
    tag_gradient[:, 0::4] = gradient[:, 0]
    tag_gradient[:, 3::4] = gradient[:, 1:, 1:].sum(1)
    for distance in range(1, min(max_length, token_count)):
        tag_gradient[:-distance, 1::4] += gradient[distance:, distance, 1:]
        tag_gradient[:-distance, 2::4] += gradient[distance:, distance + 1 :, 1:].sum(1)
    span_gradient = np.zeros((token_count * max_length, tag_gradient.shape[1]), np.float32)
    span_gradient[:, 4::4] = gradient[:, :, 1:].reshape(len(span_gradient), -1)
    return tag_gradient, span_gradient
