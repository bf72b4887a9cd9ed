"""Brown clustering (Brown et al., 1992), with a window of the most frequent words (Liang, 2005).

With f(x) = x log x, merging two classes pools their counts a and b with each other class, which
gains f(a + b) - f(a) - f(b) in likelihood. That is 0 if either count is 0. So a rare word changes
few of the gains, and only those are recomputed.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from onoma.core.arrays import Array, Float64Matrix, Float64Vector, Int64Array3D, Int64Vector
from onoma.core.native.kernel import kernel
from onoma.core.progress import ProgressCallback, ProgressEvent
from onoma.vectors.algorithms.base import ClassCount, VectorAlgorithm
from onoma.vectors.base import Clusters
from onoma.vectors.cooccurrence import count_bigrams
from onoma.vectors.corpus import FIRST_WORD_ID, WordIdCorpus


def build_x_log_x_table() -> Array:
    """Return the float64 lookup table that `compute_x_log_x` takes."""
    values = np.arange(1 << 16, dtype=float)
    return values * np.log(values.clip(1))


def compute_x_log_x(x: int, table: Array) -> float:
    """Return x log x, from `table` if `x` is small. Kernels can call it."""
    return table[x] if x < len(table) else x * math.log(x)


@dataclass(frozen=True)
class BrownClustering(VectorAlgorithm):
    """Greedy agglomerative clustering by the mutual information of adjacent classes.

    Attributes:
        classes: Number of leaves in the tree.
    """

    lower: bool = False
    classes: ClassCount = 1000

    def fit(self, corpus: WordIdCorpus, seed: int, progress: ProgressCallback) -> Clusters:
        """Return the path of each of `corpus.words`."""
        paths = build_cluster_paths(count_bigrams(corpus), corpus.counts, self.classes, progress)
        return Clusters(corpus.words, paths[FIRST_WORD_ID:], corpus.counts[FIRST_WORD_ID:].tolist())


def build_cluster_paths(
    bigrams: csr_array, counts: Array, class_count: int, progress: ProgressCallback
) -> list[str]:
    """Return each word's path in the tree that the last `class_count - 1` merges form."""
    merges = []
    for merge in iterate_merges(bigrams, counts, class_count):
        merges.append(merge)
        progress(ProgressEvent("merge", len(merges), len(counts) - 1))
    paths = [""] * len(counts)
    for index, (target, source) in enumerate(reversed(merges)):
        paths[source] = paths[target]
        if index < class_count - 1:
            paths[target] += "0"
            paths[source] += "1"
    return [path or "0" for path in paths]


def iterate_merges(
    bigrams: csr_array, counts: Array, class_count: int
) -> Iterator[tuple[int, int]]:
    """Yield the merges that reduce all words to one class.

    Args:
        bigrams: int64 (words, words), how often each word is followed by each.
        counts: int64 (words,), each word's count. Words enter the window in this order.
        class_count: Number of classes in the window.

    Yields:
        The target and the source class, each identified by one of its words. The merged class
        keeps the target's word.
    """
    slot_count = min(class_count + 1, len(counts))
    table = build_x_log_x_table()
    successors, predecessors = bigrams.tocsr(), bigrams.T.tocsr()
    class_bigrams = np.zeros((2, slot_count, slot_count), np.int64)  # and their transpose
    gains = np.zeros((slot_count, slot_count))
    losses = np.full((slot_count, slot_count), np.inf)
    class_counts, marginals, is_stale = np.zeros((3, slot_count), np.int64)
    slot_by_word = np.full(len(counts), slot_count)
    members: list[list[int]] = [[] for _ in range(slot_count)]
    free_slots = [*reversed(range(slot_count))]

    def add_counts(slot: int, outgoing: Array, incoming: Array) -> None:
        _add_class_bigrams(
            slot, outgoing, incoming, class_bigrams, gains, marginals, is_stale, table
        )

    for word in range(len(counts) + slot_count - 2):
        if word < len(counts):
            slot = free_slots.pop()
            slot_by_word[word] = slot
            members[slot] = [word]
            class_counts[slot] = max(counts[word], 1)
            is_stale[slot] = 1
            outgoing = _sum_row_by_slot(successors, word, slot_by_word, slot_count)
            incoming = _sum_row_by_slot(predecessors, word, slot_by_word, slot_count)
            incoming[slot] = 0  # `outgoing` has the diagonal entry
            add_counts(slot, outgoing, incoming)
        if word >= slot_count - 1:
            _update_losses(class_bigrams, gains, class_counts, marginals, is_stale, table, losses)
            best_pair = divmod(int(losses.argmin()), slot_count)
            target, source = sorted(best_pair, key=lambda index: -class_counts[index])
            yield members[target][0], members[source][0]

            outgoing, incoming = class_bigrams[:, source].copy()
            incoming[source] = 0
            add_counts(source, -outgoing, -incoming)
            for moved_counts in (outgoing, incoming):
                moved_counts[target] += moved_counts[source]
                moved_counts[source] = 0
            add_counts(target, outgoing, incoming)
            slot_by_word[members[source]] = target
            members[target] += members[source]
            class_counts[target] += class_counts[source]
            class_counts[source] = 0
            gains[source] = gains[:, source] = 0
            is_stale[[target, source]] = 1
            free_slots.append(source)


def _sum_row_by_slot(matrix: csr_array, word: int, slot_by_word: Array, slot_count: int) -> Array:
    row = slice(*matrix.indptr[word : word + 2])
    sums = np.bincount(slot_by_word[matrix.indices[row]], matrix.data[row], slot_count + 1)
    return sums[:slot_count].astype(np.int64)


def _compute_pooling_gain(a: int, b: int, table: Array) -> float:
    return compute_x_log_x(a + b, table) - compute_x_log_x(a, table) - compute_x_log_x(b, table)


def _compute_marginal_term(marginal: int, class_count: int, table: Array) -> float:
    """Return `marginal * log(class_count)`."""
    return marginal * compute_x_log_x(class_count, table) / class_count


def _update_gains(gains: Array, counts: Array, slot: int, delta: int, table: Array) -> None:
    """Add `delta` to `counts[slot]`, and update that class's gains with the other classes."""
    old_count = counts[slot]
    new_count = old_count + delta
    unpooled_change = compute_x_log_x(new_count, table) - compute_x_log_x(old_count, table)
    for other in range(len(counts)):
        if counts[other] and other != slot:
            new_pooled = compute_x_log_x(new_count + counts[other], table)
            old_pooled = compute_x_log_x(old_count + counts[other], table)
            gains[other] += new_pooled - old_pooled - unpooled_change
    counts[slot] = new_count


@kernel
def _add_class_bigrams(
    slot: int,
    outgoing: Int64Vector,
    incoming: Int64Vector,
    class_bigrams: Int64Array3D,
    gains: Float64Matrix,
    marginals: Int64Vector,
    is_stale: Int64Vector,
    table: Float64Vector,
) -> None:
    """Add to a class's row and column. The gain of a pair is `gains[a, b] + gains[b, a]`."""
    for other in range(len(outgoing)):
        for a, b, delta in ((slot, other, outgoing[other]), (other, slot, incoming[other])):
            if delta:
                _update_gains(gains[a], class_bigrams[1, b], a, delta, table)
                _update_gains(gains[b], class_bigrams[0, a], b, delta, table)
                marginals[a] += delta
                marginals[b] += delta
                is_stale[a] = is_stale[b] = 1


@kernel
def _update_losses(
    class_bigrams: Int64Array3D,
    gains: Float64Matrix,
    class_counts: Int64Vector,
    marginals: Int64Vector,
    is_stale: Int64Vector,
    table: Float64Vector,
    losses: Float64Matrix,
) -> None:
    """Recompute the likelihood that merging each stale class with each other class would lose."""
    for a in range(len(class_counts)):
        if is_stale[a]:
            for b in range(len(class_counts)):
                loss = math.inf
                if a != b and class_counts[a] and class_counts[b]:
                    aa, ab = class_bigrams[0, a, a], class_bigrams[0, a, b]
                    ba, bb = class_bigrams[1, a, b], class_bigrams[0, b, b]
                    merged_count = class_counts[a] + class_counts[b]
                    loss = _compute_marginal_term(marginals[a] + marginals[b], merged_count, table)
                    loss -= _compute_marginal_term(marginals[a], class_counts[a], table)
                    loss -= _compute_marginal_term(marginals[b], class_counts[b], table)
                    loss -= (
                        gains[a, b] + gains[b, a] + _compute_pooling_gain(aa + ab, ba + bb, table)
                    )
                    loss += _compute_pooling_gain(aa, ba, table) + _compute_pooling_gain(
                        ab, bb, table
                    )
                losses[a, b] = losses[b, a] = loss
            is_stale[a] = 0
