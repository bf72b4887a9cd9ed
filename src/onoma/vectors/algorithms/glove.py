"""GloVe (Pennington, Socher and Manning, 2014)."""

import math
from dataclasses import dataclass

import numpy as np

from onoma.core.arrays import Float32Array3D, Float32Matrix, Float32Vector, Int32Matrix
from onoma.core.config import PositiveInt
from onoma.core.hashing import mix_hash
from onoma.core.native.kernel import kernel
from onoma.core.progress import ProgressCallback, ProgressEvent
from onoma.vectors.algorithms.base import VectorAlgorithm, VectorSize, WindowSize
from onoma.vectors.base import Vectors
from onoma.vectors.cooccurrence import count_cooccurrences
from onoma.vectors.corpus import FIRST_WORD_ID, WordIdCorpus

_BIAS, _BIAS_ACCUMULATOR, _VECTOR_ACCUMULATOR = range(3)


@dataclass(frozen=True)
class GloVe(VectorAlgorithm):
    """Weighted least squares on the logarithms of co-occurrence counts.

    Attributes:
        size: Number of dimensions.
        window: Maximum distance between two co-occurring words.
        rounds: Number of epochs.
        rate: AdaGrad's learning rate.
        cutoff: The count from which a pair has the full weight; the paper's x_max.
    """

    size: VectorSize = 64
    window: WindowSize = 10
    rounds: PositiveInt = 15
    rate: float = 0.05
    cutoff: PositiveInt = 10

    def fit(self, corpus: WordIdCorpus, seed: int, progress: ProgressCallback) -> Vectors:
        """Return the sum of the word and context vectors of each of `corpus.words`."""
        rng = np.random.default_rng(seed)
        entries = count_cooccurrences(corpus, self.window).tocoo()
        pairs = np.column_stack([entries.row, entries.col]).astype(np.int32)
        counts = entries.data
        del entries
        _shuffle_pairs(pairs, counts, int(rng.integers(1 << 62)))
        targets = np.column_stack([np.log(counts), (counts / self.cutoff).clip(max=1) ** 0.75])
        vectors = (rng.random((2, len(corpus), self.size), np.float32) - 0.5) / self.size
        states = np.ones((2, len(corpus), 3), np.float32)
        states[..., _BIAS] = 0
        for epoch in range(1, self.rounds + 1):
            loss = _train_epoch(pairs, targets, vectors, states, float(self.rate))
            metrics = {"loss": loss / max(len(pairs), 1)}
            progress(ProgressEvent("round", epoch, self.rounds, metrics))
        return Vectors(corpus.words, vectors.sum(0)[FIRST_WORD_ID:])


@kernel
def _shuffle_pairs(pairs: Int32Matrix, counts: Float32Vector, seed: int) -> None:
    """Apply one Fisher-Yates shuffle to both arrays, in place."""
    for i in range(len(counts) - 1, 0, -1):
        j = (mix_hash(mix_hash(seed, i), i) & 0x7FFFFFFFFFFF) % (i + 1)
        counts[i], counts[j] = counts[j], counts[i]
        for side in range(2):
            pairs[i, side], pairs[j, side] = pairs[j, side], pairs[i, side]


@kernel
def _train_epoch(
    pairs: Int32Matrix,
    targets: Float32Matrix,
    vectors: Float32Array3D,
    states: Float32Array3D,
    rate: float,
) -> float:
    """Run one epoch of AdaGrad, and return the total loss.

    `targets` has each pair's log count and weight. `states` has each word's and context's bias and
    two AdaGrad accumulators. A vector has one accumulator, the mean over its dimensions, because
    memory access dominates the time.
    """
    loss = 0.0
    for index in range(len(pairs)):
        word, context = vectors[0, pairs[index, 0]], vectors[1, pairs[index, 1]]
        word_state, context_state = states[0, pairs[index, 0]], states[1, pairs[index, 1]]
        error = word_state[_BIAS] + context_state[_BIAS] - targets[index, 0]
        word_squares = context_squares = np.float32(0)
        for i in range(len(word)):
            error += word[i] * context[i]
            word_squares += word[i] * word[i]
            context_squares += context[i] * context[i]
        gradient = targets[index, 1] * error
        loss += 0.5 * gradient * error
        step = np.float32(rate) * gradient
        word_step = step / math.sqrt(word_state[_VECTOR_ACCUMULATOR])
        context_step = step / math.sqrt(context_state[_VECTOR_ACCUMULATOR])
        for i in range(len(word)):
            word_value, context_value = word[i], context[i]
            word[i] = word_value - word_step * context_value
            context[i] = context_value - context_step * word_value
        for state, squares in ((word_state, context_squares), (context_state, word_squares)):
            state[_BIAS] -= gradient / math.sqrt(state[_BIAS_ACCUMULATOR])
            state[_BIAS_ACCUMULATOR] += gradient * gradient
            state[_VECTOR_ACCUMULATOR] += step * step * squares / len(word)
    return loss
