"""Exchange clustering (Kneser and Ney, 1993). Brown's merges then build a tree of the classes."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack

from onoma.core.arrays import Array, Float64Vector, Int64Array3D, Int64Matrix, Int64Vector
from onoma.core.config import PositiveInt
from onoma.core.native.kernel import kernel
from onoma.core.progress import ProgressCallback, ProgressEvent
from onoma.vectors.algorithms.base import ClassCount, VectorAlgorithm
from onoma.vectors.algorithms.brown import build_cluster_paths, build_x_log_x_table, compute_x_log_x
from onoma.vectors.base import Clusters
from onoma.vectors.cooccurrence import build_count_matrix, count_bigrams
from onoma.vectors.corpus import FIRST_WORD_ID, WordIdCorpus

_CONVERGENCE_FRACTION = 0.02
"""Clustering stops after an iteration that moves at most this fraction of the words."""


@dataclass(frozen=True)
class ExchangeClustering(VectorAlgorithm):
    """Coordinate ascent on the likelihood of a class bigram model.

    Attributes:
        classes: Number of classes.
        rounds: Maximum number of iterations over the vocabulary.
    """

    lower: bool = False
    classes: ClassCount = 1000
    rounds: PositiveInt = 12

    def fit(self, corpus: WordIdCorpus, seed: int, progress: ProgressCallback) -> Clusters:
        """Return the path of each of `corpus.words`."""
        class_count = min(self.classes, len(corpus))
        classes, class_bigrams = run_exchange(
            count_bigrams(corpus), corpus.counts, class_count, self.rounds, progress
        )
        class_counts = np.bincount(classes, corpus.counts, class_count).astype(np.int64)
        paths = build_cluster_paths(csr_array(class_bigrams), class_counts, class_count, progress)
        word_paths = [paths[index] for index in classes[FIRST_WORD_ID:]]
        return Clusters(corpus.words, word_paths, corpus.counts[FIRST_WORD_ID:].tolist())


def run_exchange(
    bigrams: csr_array,
    counts: Array,
    class_count: int,
    max_iterations: int,
    progress: ProgressCallback,
) -> tuple[Array, Array]:
    """Assign words to classes by the exchange algorithm.

    Args:
        bigrams: int64 (words, words), how often each word is followed by each.
        counts: int64 (words,), each word's count.
        class_count: Number of classes.
        max_iterations: Maximum number of iterations over the words.
        progress: Receives an event after each iteration.

    Returns:
        Each word's class, int64 (words,), and the class bigram counts, int64 (classes, classes).
    """
    classes = np.arange(len(counts)) % class_count
    entries = bigrams.tocoo()
    initial_bigrams = build_count_matrix(
        classes[entries.row], classes[entries.col], entries.data, (class_count, class_count)
    ).toarray()
    class_bigrams = np.ascontiguousarray(np.stack([initial_bigrams, initial_bigrams.T]))
    class_counts = np.bincount(classes, counts, class_count).astype(np.int64)
    neighbors = vstack([bigrams, bigrams.T], "csr")
    csr_arrays = (
        neighbors.indptr.astype(np.int64),
        neighbors.indices.astype(np.int64),
        neighbors.data.astype(np.int64),
    )
    scratch = np.zeros((2, class_count), np.int64), np.zeros(class_count)
    table = build_x_log_x_table()
    for iteration in range(1, max_iterations + 1):
        moved_count = _exchange_words(
            *csr_arrays, counts, classes, class_bigrams, class_counts, *scratch, table
        )
        progress(ProgressEvent("round", iteration, metrics={"words moved": moved_count}))
        if moved_count <= _CONVERGENCE_FRACTION * len(counts):
            break
    return classes, class_bigrams[0]


def _add_word_bigrams(
    class_bigrams: Array, word_bigrams: Array, repeat_count: int, target: int, sign: int
) -> None:
    """Add a word's bigrams to the class `target`, or remove them if `sign` is -1."""
    for side in range(2):
        for other in range(word_bigrams.shape[1]):
            if word_bigrams[side, other]:
                class_bigrams[side, target, other] += sign * word_bigrams[side, other]
                class_bigrams[1 - side, other, target] += sign * word_bigrams[side, other]
        class_bigrams[side, target, target] += sign * repeat_count


def _compute_gains(
    class_bigrams: Array,
    class_counts: Array,
    word_bigrams: Array,
    word_count: int,
    repeat_count: int,
    table: Array,
    gains: Array,
) -> None:
    """Write the log-likelihood gain of adding a word to each class into `gains`."""
    for i in range(len(gains)):
        diagonal = class_bigrams[0, i, i]
        outgoing, incoming = word_bigrams[0, i], word_bigrams[1, i]
        old_term = compute_x_log_x(class_counts[i], table)
        gains[i] = 2 * (old_term - compute_x_log_x(class_counts[i] + word_count, table))
        if outgoing or incoming or repeat_count:
            # The loops below update the diagonal once for each side, which this corrects.
            gains[i] += compute_x_log_x(diagonal + outgoing + incoming + repeat_count, table)
            gains[i] += compute_x_log_x(diagonal, table)
            gains[i] -= compute_x_log_x(diagonal + outgoing, table)
            gains[i] -= compute_x_log_x(diagonal + incoming, table)
    for side in range(2):
        for other in range(len(gains)):
            added_count = word_bigrams[side, other]
            if added_count:
                column = class_bigrams[1 - side, other]
                for i in range(len(gains)):
                    new_term = compute_x_log_x(column[i] + added_count, table)
                    gains[i] += new_term - compute_x_log_x(column[i], table)


@kernel
def _exchange_words(
    neighbor_offsets: Int64Vector,
    neighbors: Int64Vector,
    neighbor_counts: Int64Vector,
    counts: Int64Vector,
    classes: Int64Vector,
    class_bigrams: Int64Array3D,
    class_counts: Int64Vector,
    word_bigrams: Int64Matrix,
    gains: Float64Vector,
    table: Float64Vector,
) -> int:
    """Move each word to the class that maximizes the likelihood; return the number moved.

    The sparse rows list each word's successors, and then each word's predecessors.
    """
    moved_count = 0
    for word in range(len(counts)):
        repeat_count = 0  # how often the word follows itself
        for side in range(2):
            for other in range(len(class_counts)):
                word_bigrams[side, other] = 0
            row = word + side * len(counts)
            for i in range(neighbor_offsets[row], neighbor_offsets[row + 1]):
                if neighbors[i] == word:
                    repeat_count = neighbor_counts[i]
                else:
                    word_bigrams[side, classes[neighbors[i]]] += neighbor_counts[i]
        old_class = classes[word]
        _add_word_bigrams(class_bigrams, word_bigrams, repeat_count, old_class, -1)
        class_counts[old_class] -= counts[word]

        _compute_gains(
            class_bigrams, class_counts, word_bigrams, counts[word], repeat_count, table, gains
        )
        best_class = old_class
        for candidate in range(len(gains)):
            if gains[candidate] > gains[best_class] + 1e-7:
                best_class = candidate

        _add_word_bigrams(class_bigrams, word_bigrams, repeat_count, best_class, 1)
        class_counts[best_class] += counts[word]
        classes[word] = best_class
        moved_count += best_class != old_class
    return moved_count
