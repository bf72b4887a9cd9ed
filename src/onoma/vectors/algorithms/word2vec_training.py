"""Stochastic gradient descent for skip-gram, CBOW, fastText and lexicon-infused skip-gram.

All four average some input rows into a hidden vector, from which binary logistic classifiers (the
output rows) predict a word. They differ in a word's input rows, and in the classifiers.
"""

import heapq
import math
from dataclasses import dataclass

import numpy as np

from onoma.core.arrays import (
    Array,
    Float32Matrix,
    Float32Vector,
    Int8Matrix,
    Int32Matrix,
    Int32Vector,
    Int64Vector,
)
from onoma.core.hashing import mix_hash
from onoma.core.native.kernel import kernel
from onoma.core.progress import ProgressCallback, ProgressEvent
from onoma.vectors.corpus import BOUNDARY_ID, FIRST_WORD_ID, RARE_WORD_ID, WordIdCorpus
from onoma.vectors.matrices import RaggedRows

_FINAL_LEARNING_RATE = 1e-4
_NOISE_EXPONENT = 0.75
_NOISE_ENTRIES_PER_WORD = 32
_NOISE_STREAM, _LEXICON_STREAM = -1, -2
"""Hashed into the random state, to branch off from the sequence that positions are hashed into."""
_BLOCK_SIZE = 8
"""Examples that are scored before any is applied. Large blocks repeat rows, and can diverge."""
_NONMEMBER_INTERVAL = 16
"""A lexicon's classifier trains on one in this many occurrences of the words that it lacks."""


@dataclass(frozen=True)
class Word2VecTrainer:
    """The hyperparameters of a training run.

    Attributes:
        size: Number of dimensions.
        window: Maximum distance between a word and a context word.
        epochs: Number of passes over the corpus.
        learning_rate: The initial learning rate, which decays linearly.
        sample: Relative frequency above which words are subsampled, or 0 to keep all.
        negative: Number of negative samples for each prediction.
        hierarchical: Whether to use hierarchical softmax instead of negative sampling.
        cbow: Whether the context predicts the word, instead of the word its context.
        dynamic_window: Whether each position samples its window from 1 to `window`.
    """

    size: int
    window: int
    epochs: int
    learning_rate: float
    sample: float
    negative: int
    hierarchical: bool = False
    cbow: bool = False
    dynamic_window: bool = True

    def train(
        self,
        corpus: WordIdCorpus,
        seed: int,
        progress: ProgressCallback,
        input_rows: RaggedRows | None = None,
        input_row_count: int | None = None,
        memberships: Array | None = None,
    ) -> tuple[Array, Array]:
        """Train on one thread, so that `seed` determines the result.

        Args:
            corpus: The training text.
            seed: Random seed.
            progress: Receives an event for each epoch.
            input_rows: The int32 input rows of each of `corpus.words`. By default, word `i` has
                only row `i`.
            input_row_count: Number of input rows. By default, the number of words.
            memberships: int8 (words, lexicons), 1 where a lexicon has a word. Skip-gram also
                predicts these.

        Returns:
            The input matrix, float32 (input rows, size), and the output matrix, float32
            (words + lexicons, size).
        """
        rng = np.random.default_rng(seed)
        counts = corpus.counts[FIRST_WORD_ID:]
        word_count = len(counts)
        if input_rows is None:
            input_rows = _assign_one_row_per_word(word_count)
        if memberships is None:
            memberships = np.zeros((word_count, 0), np.int8)
        inputs = rng.random((input_row_count or word_count, self.size), np.float32)
        inputs -= 0.5
        inputs *= 2 / self.size
        outputs = np.zeros((word_count + memberships.shape[1], self.size), np.float32)
        targets = build_huffman_targets(counts) if self.hierarchical else _build_targets(word_count)
        noise_table = build_noise_table(counts)
        keep_probabilities = compute_keep_probabilities(corpus.counts, self.sample)
        negative = 0 if self.hierarchical else self.negative
        max_example_count = max(np.diff(targets.offsets).max() + negative, memberships.shape[1])
        buffers = (
            np.zeros((3, self.size), np.float32),
            np.zeros((max_example_count, 2), np.int32),
            np.zeros(_BLOCK_SIZE, np.float32),
        )

        learning_rate = self.learning_rate
        decay_per_id = (learning_rate - _FINAL_LEARNING_RATE) / (self.epochs * corpus.counts.sum())
        for epoch in range(1, self.epochs + 1):
            progress(ProgressEvent("round", epoch, self.epochs))
            for ids in corpus.iterate_chunks(rng):
                decay = float(decay_per_id * len(ids))
                _train_on_chunk(
                    ids[rng.random(len(ids)) < keep_probabilities[ids]],
                    *input_rows,
                    *targets,
                    noise_table,
                    memberships,
                    inputs,
                    outputs,
                    *buffers,
                    self.window,
                    int(self.dynamic_window),
                    int(self.cbow),
                    negative,
                    learning_rate,
                    decay,
                    int(rng.integers(1 << 62)),
                )
                learning_rate -= decay
        return inputs, outputs


def compute_keep_probabilities(counts: Array, sample: float) -> Array:
    """Return the probability that subsampling keeps each corpus id, by word2vec's formula."""
    probabilities = np.ones(len(counts))
    if sample:
        ratios = sample * counts[FIRST_WORD_ID:].sum() / counts[FIRST_WORD_ID:]
        probabilities[FIRST_WORD_ID:] = (np.sqrt(ratios) + ratios).clip(max=1)
    probabilities[RARE_WORD_ID] = 0
    return probabilities


def build_noise_table(counts: Array) -> Array:
    """Return int32 word indices, each repeated in proportion to its count to the power 0.75."""
    cumulative = np.cumsum(counts**_NOISE_EXPONENT)
    ends = np.rint(cumulative / cumulative[-1] * _NOISE_ENTRIES_PER_WORD * len(counts))
    return np.arange(len(counts), dtype=np.int32).repeat(np.diff(ends, prepend=0).astype(int))


def _assign_one_row_per_word(word_count: int) -> RaggedRows:
    return RaggedRows(
        np.arange(word_count + 1, dtype=np.int64), np.arange(word_count, dtype=np.int32)
    )


def _build_targets(word_count: int) -> RaggedRows:
    """Return each word's (output row, label) under negative sampling: its own row, and 1."""
    offsets, rows = _assign_one_row_per_word(word_count)
    return RaggedRows(offsets, np.column_stack([rows, np.ones_like(rows)]))


def build_huffman_targets(counts: Array) -> RaggedRows:
    """Return each word's path in a Huffman tree, as int32 (inner node, branch) from the root."""
    word_count = len(counts)
    root = 2 * word_count - 2
    parents, branches, depths = np.zeros((3, root + 1), np.int64)
    heap = [(count, word) for word, count in enumerate(counts.tolist())]
    heapq.heapify(heap)
    for node in range(word_count, root + 1):
        left_count, left = heapq.heappop(heap)
        right_count, right = heapq.heappop(heap)
        parents[left] = parents[right] = node
        branches[right] = 1
        heapq.heappush(heap, (left_count + right_count, node))
    for node in reversed(range(root)):
        depths[node] = depths[parents[node]] + 1

    offsets = np.append(0, depths[:word_count].cumsum())
    targets = np.empty((offsets[-1], 2), np.int32)
    nodes, positions = np.arange(word_count), offsets[1:] - 1
    while len(nodes):  # every path moves up one level
        targets[positions] = np.column_stack([parents[nodes] - word_count, branches[nodes]])
        is_unfinished = parents[nodes] != root
        nodes, positions = parents[nodes][is_unfinished], positions[is_unfinished] - 1
    return RaggedRows(offsets, targets)


def _scale_to_range(random_state: int, limit: int) -> int:
    """Map the high bits of `random_state` to an integer in [0, limit)."""
    return (((random_state >> 32) & 0xFFFFFFFF) * limit) >> 32


def _fill_zeros(vector: Array) -> None:
    for i in range(len(vector)):
        vector[i] = 0


def _add_into(target: Array, source: Array) -> None:
    for i in range(len(target)):
        target[i] += source[i]


def _divide_by(vector: Array, divisor: int) -> None:
    factor = np.float32(1 / divisor)
    for i in range(len(vector)):
        vector[i] *= factor


def _add_input_rows(hidden: Array, word: int, offsets: Array, rows: Array, inputs: Array) -> int:
    """Add a word's input rows to `hidden`, and return their number."""
    for index in range(offsets[word], offsets[word + 1]):
        _add_into(hidden, inputs[rows[index]])
    return offsets[word + 1] - offsets[word]


def _update_input_rows(step: Array, word: int, offsets: Array, rows: Array, inputs: Array) -> None:
    """Add the undivided `step` to each of a word's input rows, as word2vec and fastText do."""
    for index in range(offsets[word], offsets[word + 1]):
        _add_into(inputs[rows[index]], step)


def _list_word_examples(
    targets: Array, noise_table: Array, negative: int, random_state: int, examples: Array
) -> int:
    """Write a word's `targets` and negative samples into `examples`, and return their number."""
    count = len(targets)
    for index in range(count):
        examples[index, 0], examples[index, 1] = targets[index, 0], targets[index, 1]
    for _ in range(negative):
        random_state = mix_hash(random_state, _NOISE_STREAM)
        noise_word = noise_table[_scale_to_range(random_state, len(noise_table))]
        examples[count, 0], examples[count, 1] = noise_word, 0
        count += noise_word != targets[0, 0]
    return count


def _list_lexicon_examples(
    labels: Array, first_row: int, random_state: int, examples: Array
) -> int:
    """Write a word's lexicon `labels` into `examples`, subsampled, and return their number."""
    count = 0
    for lexicon in range(len(labels)):
        random_state = mix_hash(random_state, _LEXICON_STREAM)
        if labels[lexicon] or _scale_to_range(random_state, _NONMEMBER_INTERVAL) == 0:
            examples[count, 0], examples[count, 1] = first_row + lexicon, labels[lexicon]
            count += 1
    return count


def _update_classifiers(
    hidden: Array, examples: Array, rate: float, outputs: Array, scales: Array, step: Array
) -> None:
    """Take a logistic regression step on each (output row, label) of `examples`.

    The step for `hidden` is added to `step`. Separate loops over each block let the processor
    overlap the examples' cache misses.
    """
    for block_start in range(0, len(examples), _BLOCK_SIZE):
        block = examples[block_start : block_start + _BLOCK_SIZE]
        for index in range(len(block)):
            output = outputs[block[index, 0]]
            logit = np.float32(0)
            for i in range(len(hidden)):
                logit += hidden[i] * output[i]
            scales[index] = logit
        for index in range(len(block)):
            scales[index] = rate * (block[index, 1] - 1 / (1 + math.exp(-scales[index])))
        for index in range(len(block)):
            output, scale = outputs[block[index, 0]], scales[index]
            for i in range(len(hidden)):
                weight = output[i]
                step[i] += scale * weight
                output[i] = weight + scale * hidden[i]


def _find_window(ids: Array, center: int, radius: int) -> tuple[int, int]:
    """Return the start and end of the positions within `radius` in the sentence of `center`."""
    start, end = center, center + 1
    while center - start < radius and ids[start - 1] != BOUNDARY_ID:
        start -= 1
    while end - center <= radius and ids[end] != BOUNDARY_ID:
        end += 1
    return start, end


@kernel
def _train_on_chunk(
    ids: Int32Vector,
    input_offsets: Int64Vector,
    input_rows: Int32Vector,
    target_offsets: Int64Vector,
    targets: Int32Matrix,
    noise_table: Int32Vector,
    memberships: Int8Matrix,
    inputs: Float32Matrix,
    outputs: Float32Matrix,
    scratch: Float32Matrix,
    examples: Int32Matrix,
    scales: Float32Vector,
    window: int,
    dynamic_window: int,
    cbow: int,
    negative: int,
    initial_rate: float,
    rate_decay: float,
    random_state: int,
) -> None:
    """Update `inputs` and `outputs` on `ids`, which start and end with `BOUNDARY_ID`."""
    hidden, step, total_step = scratch[0], scratch[1], scratch[2]
    for center in range(len(ids)):
        if ids[center] == BOUNDARY_ID:
            continue
        rate = initial_rate - rate_decay * center / len(ids)
        random_state = mix_hash(random_state, center)
        radius = 1 + _scale_to_range(random_state, window) if dynamic_window else window
        start, end = _find_window(ids, center, radius)
        # In CBOW the context predicts the center, and in skip-gram the reverse.
        source_start, source_end = (start, end) if cbow else (center, center + 1)
        target_start, target_end = (center, center + 1) if cbow else (start, end)

        _fill_zeros(hidden)
        row_count = 0
        for position in range(source_start, source_end):
            if not cbow or position != center:
                word = ids[position] - FIRST_WORD_ID
                row_count += _add_input_rows(hidden, word, input_offsets, input_rows, inputs)
        if not row_count:
            continue
        _divide_by(hidden, row_count)

        # A step moves every input row, and thus their mean, by the same amount. So `hidden`
        # follows each step, and the rows receive the total once.
        _fill_zeros(total_step)
        for position in range(target_start, target_end):
            if cbow or position != center:
                word = ids[position] - FIRST_WORD_ID
                word_targets = targets[target_offsets[word] : target_offsets[word + 1]]
                random_state = mix_hash(random_state, position)
                count = _list_word_examples(
                    word_targets, noise_table, negative, random_state, examples
                )
                _fill_zeros(step)
                _update_classifiers(hidden, examples[:count], rate, outputs, scales, step)
                _add_into(hidden, step)
                _add_into(total_step, step)
        labels = memberships[ids[center] - FIRST_WORD_ID]
        count = _list_lexicon_examples(labels, len(memberships), random_state, examples)
        _update_classifiers(hidden, examples[:count], rate, outputs, scales, total_step)

        for position in range(source_start, source_end):
            if not cbow or position != center:
                word = ids[position] - FIRST_WORD_ID
                _update_input_rows(total_step, word, input_offsets, input_rows, inputs)
