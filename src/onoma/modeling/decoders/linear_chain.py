"""The linear-chain decoder: best paths, marginals and span probabilities.

A batch is flat: `scores` has a row for each token and a column for each tag, and `offsets` holds
the sequence boundaries. `transitions[i, j]` scores tag `j` after tag `i`; its additional last row
and column denote the start and the end of a sequence. A score of minus infinity forbids a tag or
a transition, which expresses constraints and partial labels.
"""

import math
from functools import cached_property

import numpy as np

from onoma.core.arrays import (
    Array,
    Float32Matrix,
    Float64Matrix,
    Float64Vector,
    Int32Vector,
    Int64Vector,
)
from onoma.core.native.kernel import kernel

MAX_CANDIDATES = 12
_MIN_LOG_WEIGHT = -150.0
"""Lower bound on a node's log weight, so that the weight of a legal path never underflows."""


class Lattice:
    """The candidate tags of each token, and inference over them.

    Args:
        scores: float32 or float64, shape (tokens, tags).
        offsets: int64, shape (sequences + 1,).
        transitions: float64, shape (tags + 1, tags + 1).
        margin: If finite, prunes each tag whose best prefix score is more than this below the
            token's best, and shrinks until at most `MAX_CANDIDATES` tags remain. Inference time
            then depends on the number of plausible tags.
        path: int64, shape (tokens,). These tags and tag 0 are never pruned, so that a legal path
            remains.
    """

    def __init__(
        self,
        scores: Array,
        offsets: Array,
        transitions: Array,
        margin: float = math.inf,
        path: Array | None = None,
    ) -> None:
        self.shape = scores.shape
        token_count, tag_count = scores.shape
        if (
            transitions.shape != (tag_count + 1, tag_count + 1)
            or offsets[0]
            or offsets[-1] != token_count
        ):
            raise ValueError(
                f"scores {scores.shape}, transitions {transitions.shape} and offsets from "
                f"{offsets[0]} to {offsets[-1]} are inconsistent"
            )
        self.offsets, self.transitions = offsets, transitions
        self.node_offsets = np.empty(token_count + 1, np.int64)
        """The index of each token's first candidate in `tags` and `scores`."""
        tags, node_scores = np.empty(scores.size, np.int32), np.empty(scores.size)
        path = np.zeros(token_count, np.int64) if path is None else path
        float32_transitions = transitions.astype(np.float32)
        prefix_scores = np.empty((2, tag_count), np.float32)
        node_count = _prune_tags(
            scores,
            offsets,
            float32_transitions,
            float(margin),
            path,
            prefix_scores,
            self.node_offsets,
            tags,
            node_scores,
        )
        self.tags, self.scores = tags[:node_count], node_scores[:node_count]

    @cached_property
    def _best_nodes(self) -> Array:
        path, backpointers = np.empty(self.shape[0], np.int64), np.empty(len(self.tags), np.int64)
        lattice = self.offsets, self.node_offsets, self.tags, self.scores.copy()
        if not _run_viterbi(*lattice, self.transitions, backpointers, path):
            raise ValueError("the constraints leave a sequence with no legal path")
        return path

    @cached_property
    def _node_sums(self) -> Array:
        """Shape (3, nodes): each node's weight, forward sum and backward sum, scaled per token."""
        node_sums = np.empty((3, len(self.tags)))
        self._log_partitions = np.zeros(len(self.offsets) - 1)
        self._transition_weights = np.exp(self.transitions)
        lattice = self.offsets, self.node_offsets, self.tags, self.scores
        _run_forward_backward(
            *lattice,
            self._transition_weights,
            node_sums[0],
            node_sums[1],
            node_sums[2],
            self._log_partitions,
        )
        return node_sums

    def find_best_path(self) -> Array:
        """Return the tags of each sequence's highest-scoring legal path, of shape (tokens,).

        Raises:
            ValueError: A sequence has no legal path.
        """
        return self.tags[self._best_nodes]

    def compute_log_partitions(self) -> Array:
        """Return the log of the total weight of each sequence's paths, of shape (sequences,)."""
        self._node_sums  # noqa: B018
        return self._log_partitions

    def compute_marginals(self) -> Array:
        """Return the float32 probability of each tag at each token, of shape (tokens, tags)."""
        marginals = np.zeros(self.shape, np.float32)
        _scatter_marginals(self.node_offsets, self.tags, self._node_sums, marginals)
        return marginals

    def compute_transition_counts(self) -> Array:
        """Return the expected count of each transition, in the shape of `transitions`."""
        counts, node_sums = np.zeros(self.transitions.shape), self._node_sums
        _count_transitions(
            self.offsets, self.node_offsets, self.tags, self._transition_weights, node_sums, counts
        )
        return counts

    def compute_span_probabilities(self, starts: Array, ends: Array) -> Array:
        """Return for each token span the probability that all its tokens have best-path tags."""
        probabilities = np.empty(len(starts))
        node_sums = self._node_sums
        _compute_span_probabilities(
            self._best_nodes,
            self.tags,
            self._transition_weights,
            node_sums,
            starts,
            ends,
            probabilities,
        )
        return probabilities


def _count_above(scores: Array, threshold: float) -> int:
    count, float32_threshold = 0, np.float32(threshold)
    for tag in range(len(scores)):
        count += scores[tag] > float32_threshold
    return count


def _compute_pruning_threshold(prefix_scores: Array, best_score: float, margin: float) -> float:
    while margin < math.inf and _count_above(prefix_scores, best_score - margin) > MAX_CANDIDATES:
        margin = 0.8 * margin if margin > 0.01 else 0.0
    return best_score - margin


@kernel
def _prune_tags(
    scores: Float32Matrix | Float64Matrix,
    offsets: Int64Vector,
    transitions: Float32Matrix,
    margin: float,
    path: Int64Vector,
    prefix_scores: Float32Matrix,
    node_offsets: Int64Vector,
    tags: Int32Vector,
    node_scores: Float64Vector,
) -> int:
    node_count = 0
    tag_count = boundary = scores.shape[1]
    previous, current = prefix_scores[0], prefix_scores[1]
    for sequence in range(len(offsets) - 1):
        start, end = offsets[sequence], offsets[sequence + 1]
        for token in range(start, end):
            node_offsets[token] = node_count
            for tag in range(tag_count):
                current[tag] = transitions[boundary, tag] if token == start else -math.inf
            for node in range(node_offsets[token - 1] if token > start else node_count, node_count):
                prefix_score, row = previous[tags[node]], transitions[tags[node]]
                for tag in range(tag_count):
                    current[tag] = (
                        prefix_score + row[tag]
                        if prefix_score + row[tag] > current[tag]
                        else current[tag]
                    )
            for tag in range(tag_count):
                current[tag] += scores[token, tag]
            for tag in range(tag_count if token == end - 1 else 0):
                current[tag] += transitions[tag, boundary]
            best_score = current[0]
            for tag in range(tag_count):
                best_score = current[tag] if current[tag] > best_score else best_score
            threshold = _compute_pruning_threshold(current, best_score, margin)
            for tag in range(tag_count):
                if current[tag] > (threshold if tag and tag != path[token] else -math.inf):
                    tags[node_count], node_scores[node_count], previous[tag] = (
                        tag,
                        scores[token, tag],
                        current[tag] - best_score,
                    )
                    node_count += 1
    node_offsets[len(scores)] = node_count
    return node_count


@kernel
def _run_viterbi(
    offsets: Int64Vector,
    node_offsets: Int64Vector,
    tags: Int32Vector,
    prefix_scores: Float64Vector,
    transitions: Float64Matrix,
    backpointers: Int64Vector,
    path: Int64Vector,
) -> int:
    boundary = len(transitions) - 1
    for sequence in range(len(offsets) - 1):
        start, end = offsets[sequence], offsets[sequence + 1]
        if start >= end:
            continue
        for node in range(node_offsets[start], node_offsets[start + 1]):
            prefix_scores[node] += transitions[boundary, tags[node]]
        for token in range(start + 1, end):
            for node in range(node_offsets[token], node_offsets[token + 1]):
                best_score = -math.inf
                for previous_node in range(node_offsets[token - 1], node_offsets[token]):
                    score = (
                        prefix_scores[previous_node] + transitions[tags[previous_node], tags[node]]
                    )
                    if score > best_score:
                        best_score, backpointers[node] = score, previous_node
                prefix_scores[node] += best_score
        best_score, last_node = -math.inf, -1
        for node in range(node_offsets[end - 1], node_offsets[end]):
            if prefix_scores[node] + transitions[tags[node], boundary] > best_score:
                best_score, last_node = (
                    prefix_scores[node] + transitions[tags[node], boundary],
                    node,
                )
        if last_node < 0:
            return 0
        for token in range(end - 1, start - 1, -1):
            path[token], last_node = last_node, backpointers[last_node]
    return 1


@kernel
def _run_forward_backward(  # noqa: C901
    offsets: Int64Vector,
    node_offsets: Int64Vector,
    tags: Int32Vector,
    scores: Float64Vector,
    transition_weights: Float64Matrix,
    weights: Float64Vector,
    forward: Float64Vector,
    backward: Float64Vector,
    log_partitions: Float64Vector,
) -> None:
    boundary = len(transition_weights) - 1
    for sequence in range(len(offsets) - 1):
        start, end = offsets[sequence], offsets[sequence + 1]
        if start >= end:
            continue
        for token in range(start, end):
            max_score, total = -math.inf, 0.0
            for node in range(node_offsets[token], node_offsets[token + 1]):
                max_score = scores[node] if scores[node] > max_score else max_score
            for node in range(node_offsets[token], node_offsets[token + 1]):
                incoming = transition_weights[boundary, tags[node]]
                if token > start:
                    incoming = 0.0
                    for previous_node in range(node_offsets[token - 1], node_offsets[token]):
                        incoming += (
                            forward[previous_node]
                            * transition_weights[tags[previous_node], tags[node]]
                        )
                weights[node] = (
                    math.exp(max(scores[node] - max_score, _MIN_LOG_WEIGHT)) if incoming else 0.0
                )
                if token == end - 1:
                    weights[node] *= transition_weights[tags[node], boundary]
                forward[node] = incoming * weights[node]
                total += forward[node]
            for node in range(node_offsets[token], node_offsets[token + 1]):
                weights[node] /= total
                forward[node] /= total
                backward[node] = 1.0
            log_partitions[sequence] += max_score + math.log(total)
        for token in range(end - 2, start - 1, -1):
            for node in range(node_offsets[token], node_offsets[token + 1]):
                total = 0.0
                for next_node in range(node_offsets[token + 1], node_offsets[token + 2]):
                    total += (
                        transition_weights[tags[node], tags[next_node]]
                        * weights[next_node]
                        * backward[next_node]
                    )
                backward[node] = total


@kernel
def _scatter_marginals(
    node_offsets: Int64Vector, tags: Int32Vector, node_sums: Float64Matrix, marginals: Float32Matrix
) -> None:
    for token in range(len(marginals)):
        for node in range(node_offsets[token], node_offsets[token + 1]):
            marginals[token, tags[node]] = node_sums[1, node] * node_sums[2, node]


@kernel
def _count_transitions(
    offsets: Int64Vector,
    node_offsets: Int64Vector,
    tags: Int32Vector,
    transition_weights: Float64Matrix,
    node_sums: Float64Matrix,
    counts: Float64Matrix,
) -> None:
    boundary = len(transition_weights) - 1
    for sequence in range(len(offsets) - 1):
        start, end = offsets[sequence], offsets[sequence + 1]
        for token in range(start, end):
            for node in range(node_offsets[token], node_offsets[token + 1]):
                if token == end - 1:
                    counts[tags[node], boundary] += node_sums[1, node] * node_sums[2, node]
                if token == start:
                    counts[boundary, tags[node]] += node_sums[1, node] * node_sums[2, node]
                else:
                    suffix_weight = node_sums[0, node] * node_sums[2, node]
                    for previous_node in range(node_offsets[token - 1], node_offsets[token]):
                        weight = transition_weights[tags[previous_node], tags[node]]
                        counts[tags[previous_node], tags[node]] += (
                            node_sums[1, previous_node] * weight * suffix_weight
                        )


@kernel
def _compute_span_probabilities(
    path: Int64Vector,
    tags: Int32Vector,
    transition_weights: Float64Matrix,
    node_sums: Float64Matrix,
    starts: Int64Vector,
    ends: Int64Vector,
    probabilities: Float64Vector,
) -> None:
    for span in range(len(starts)):
        probability = node_sums[1, path[starts[span]]] * node_sums[2, path[ends[span] - 1]]
        for token in range(starts[span] + 1, ends[span]):
            probability *= (
                transition_weights[tags[path[token - 1]], tags[path[token]]]
                * node_sums[0, path[token]]
            )
        probabilities[span] = probability
