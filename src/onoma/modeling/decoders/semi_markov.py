"""Segment decoders: semi-Markov inference, and greedy decoding of nested segments.

In semi-Markov inference, `scores[token, length - 1, label]` scores the segment that ends at
`token`. `offsets` and `transitions` are as in `linear_chain`, with labels instead of tags.
"""

import math

import numpy as np

from onoma.core.arrays import (
    Array,
    Float32Array3D,
    Float64Array3D,
    Float64Matrix,
    Float64Vector,
    Int64Vector,
)
from onoma.core.native.kernel import kernel


def compute_segment_marginals(
    scores: Array, offsets: Array, transitions: Array
) -> tuple[float, Array, Array]:
    """Run the forward-backward algorithm over all segmentations.

    Args:
        scores: float32, shape (tokens, max length, labels).
        offsets: int64, shape (sequences + 1,).
        transitions: float64, shape (labels + 1, labels + 1).

    Returns:
        The sum of the log partitions, the probability of each segment in the shape of `scores`,
        and the expected count of each transition in the shape of `transitions`.
    """
    return _run_inference(scores, offsets, transitions, True)


def find_best_segments(
    scores: Array, offsets: Array, transitions: Array
) -> tuple[Array, Array, Array]:
    """Return the starts, exclusive ends and labels of the highest-scoring segmentation.

    The arguments are those of `compute_segment_marginals`.
    """
    last_tokens, length_indices, labels = _run_inference(scores, offsets, transitions, False)[
        1
    ].nonzero()
    return last_tokens - length_indices, last_tokens + 1, labels


def _run_inference(
    scores: Array, offsets: Array, transitions: Array, use_softmax: bool
) -> tuple[float, Array, Array]:
    token_count, max_length, label_count = scores.shape
    if (
        transitions.shape != (label_count + 1, label_count + 1)
        or offsets[0]
        or offsets[-1] != token_count
    ):
        raise ValueError(
            f"scores {scores.shape}, transitions {transitions.shape} and offsets from "
            f"{offsets[0]} to {offsets[-1]} are inconsistent"
        )
    entry_posteriors = np.empty((token_count, label_count, label_count))
    exit_posteriors = np.empty((token_count, label_count, max_length))
    forward = np.empty((2, token_count, label_count))
    backward = np.zeros((2, token_count, label_count))
    final_scores = np.empty(label_count)
    marginals = np.zeros(scores.shape, np.float32)
    transition_counts = np.zeros(transitions.shape)
    log_partition = _run_forward_backward(
        scores,
        offsets,
        transitions,
        use_softmax,
        entry_posteriors,
        exit_posteriors,
        forward,
        backward,
        final_scores,
        marginals,
        transition_counts,
    )
    return log_partition, marginals, transition_counts


def _normalize_scores(scores: Array, use_softmax: int) -> float:
    """Replace `scores` by their softmax or one-hot argmax; return their logsumexp or maximum."""
    best, normalizer = 0, 0.0
    for i in range(len(scores)):
        best = i if scores[i] > scores[best] else best
    max_score = scores[best]
    for i in range(len(scores)):
        is_significant = use_softmax and scores[i] > max_score - 40
        scores[i] = 1.0 if i == best else math.exp(scores[i] - max_score) if is_significant else 0.0
        normalizer += scores[i]
    for i in range(len(scores)):
        scores[i] /= normalizer
    return max_score + math.log(normalizer)


@kernel
def _run_forward_backward(  # noqa: C901
    scores: Float32Array3D,
    offsets: Int64Vector,
    transitions: Float64Matrix,
    use_softmax: int,
    entry_posteriors: Float64Array3D,
    exit_posteriors: Float64Array3D,
    forward: Float64Array3D,
    backward: Float64Array3D,
    final_scores: Float64Vector,
    marginals: Float32Array3D,
    transition_counts: Float64Matrix,
) -> float:
    """Fill in `marginals` and `transition_counts`, and return the sum of the log partitions.

    Index 0 of `forward` and `backward` is for entering a label at a token, and index 1 for
    leaving it after a token. The backward pass distributes probability according to the local
    posteriors that the forward pass stored.
    """
    log_partition = 0.0
    label_count = boundary = scores.shape[2]
    for sequence in range(len(offsets) - 1):
        start, end = offsets[sequence], offsets[sequence + 1]
        if start >= end:
            continue
        for token in range(start, end):
            for label in range(label_count):
                forward[0, token, label] = transitions[boundary, label]
                if token > start:
                    for previous_label in range(label_count):
                        score = (
                            forward[1, token - 1, previous_label]
                            + transitions[previous_label, label]
                        )
                        entry_posteriors[token, label, previous_label] = score
                    forward[0, token, label] = _normalize_scores(
                        entry_posteriors[token, label], use_softmax
                    )
                for length_index in range(scores.shape[1]):
                    entry_score = (
                        forward[0, token - length_index, label]
                        if token - length_index >= start
                        else -math.inf
                    )
                    exit_posteriors[token, label, length_index] = (
                        entry_score + scores[token, length_index, label]
                    )
                forward[1, token, label] = _normalize_scores(
                    exit_posteriors[token, label], use_softmax
                )
        for label in range(label_count):
            final_scores[label] = forward[1, end - 1, label] + transitions[label, boundary]
        log_partition += _normalize_scores(final_scores, use_softmax)
        for label in range(label_count):
            backward[1, end - 1, label] = final_scores[label]
            transition_counts[label, boundary] += final_scores[label]
        for token in range(end - 1, start - 1, -1):
            for label in range(label_count):
                for length_index in range(min(scores.shape[1], token - start + 1)):
                    probability = (
                        backward[1, token, label] * exit_posteriors[token, label, length_index]
                    )
                    marginals[token, length_index, label] = probability
                    backward[0, token - length_index, label] += probability
                if token == start:
                    transition_counts[boundary, label] += backward[0, token, label]
                for previous_label in range(label_count if token > start else 0):
                    probability = (
                        backward[0, token, label] * entry_posteriors[token, label, previous_label]
                    )
                    backward[1, token - 1, previous_label] += probability
                    transition_counts[previous_label, label] += probability
    return log_partition


def decode_nested_segments(scores: Array, max_lengths: Array) -> tuple[Array, Array, Array, Array]:
    """Select segments that may nest but not cross, greedily by descending probability.

    Args:
        scores: Shape (tokens, max length, labels + 1). `scores[token, length - 1]` scores the
            segment that starts at `token`. Class 0 means no entity.
        max_lengths: Shape (tokens,). The maximum length of a segment that starts at each token.

    Returns:
        The starts, exclusive ends, label indices from 0, and probabilities of the segments.
    """
    starts, length_indices = (
        (scores.argmax(2) > 0) & (np.arange(scores.shape[1]) < max_lengths[:, None])
    ).nonzero()
    logits = scores[starts, length_indices]
    ends = starts + length_indices + 1
    probabilities = 1 / np.exp(logits - logits.max(1, keepdims=True)).sum(1)
    selected: list[int] = []
    max_end_by_start = np.zeros(len(max_lengths) + 1, int)
    min_start_by_end = np.full(len(max_lengths) + 1, len(max_lengths))
    for i in np.argsort(-probabilities, kind="stable").tolist():
        start, end = starts[i], ends[i]
        crosses_end = max_end_by_start[start + 1 : end].max(initial=0) > end
        if not crosses_end and min_start_by_end[start + 1 : end].min(initial=start) >= start:
            max_end_by_start[start] = max(max_end_by_start[start], end)
            min_start_by_end[end] = min(min_start_by_end[end], start)
            selected.append(i)
    selected.sort(key=lambda i: (starts[i], -ends[i]))
    return starts[selected], ends[selected], logits.argmax(1)[selected] - 1, probabilities[selected]
