"""The word2vec kernel and its tables, against plain implementations."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy.special import expit

from onoma.core.progress import ignore_progress
from onoma.vectors.algorithms.word2vec_training import (
    Word2VecTrainer,
    build_huffman_targets,
    build_noise_table,
    compute_keep_probabilities,
)
from onoma.vectors.corpus import BOUNDARY_ID, FIRST_WORD_ID, WordIdCorpus
from onoma.vectors.matrices import RaggedRows

TRAINER = Word2VecTrainer(size=8, window=2, epochs=1, learning_rate=0.2, sample=0, negative=0)


def split_rows(ragged):
    return [ragged.values[start:end] for start, end in pairwise(ragged.offsets)]


def train_reference(trainer, corpus, rows_by_word, inputs):
    """Run one epoch of hierarchical softmax, and update the input rows after every prediction."""
    paths = split_rows(build_huffman_targets(corpus.counts[FIRST_WORD_ID:]))
    outputs = np.zeros((len(corpus.words), trainer.size))
    (ids,) = corpus.iterate_chunks()
    words = ids - FIRST_WORD_ID
    rates = np.linspace(trainer.learning_rate, 1e-4, len(ids), endpoint=False)
    for left, right in pairwise(np.flatnonzero(ids == BOUNDARY_ID)):
        for center in range(left + 1, right):
            window = [i for i in range(left + 1, right) if 0 < abs(i - center) <= trainer.window]
            predictions = [(window, center)] if trainer.cbow else [([center], i) for i in window]
            for sources, target in predictions if window else []:
                rows = np.concatenate([rows_by_word[word] for word in words[sources]])
                hidden = inputs[rows].mean(0)
                nodes, labels = paths[words[target]].T
                errors = rates[center] * (labels - expit(outputs[nodes] @ hidden))
                np.add.at(inputs, rows, errors @ outputs[nodes])
                outputs[nodes] += errors[:, None] * hidden
    return inputs, outputs


@pytest.mark.parametrize("cbow", [False, True])
@pytest.mark.parametrize("has_subwords", [False, True])
def test_train_matches_reference_implementation(sample_markov_sequences, cbow, has_subwords):
    corpus = WordIdCorpus(sample_markov_sequences(0)[:40], 1)
    word_count = len(corpus.words)
    rows_by_word = np.arange(word_count, dtype=np.int32)[:, None]
    if has_subwords:
        rows_by_word = np.hstack([rows_by_word, word_count + rows_by_word % 3])
    offsets = np.arange(word_count + 1) * rows_by_word.shape[1]
    arguments = (
        corpus,
        0,
        ignore_progress,
        RaggedRows(offsets, rows_by_word.ravel()),
        word_count + 3,
    )
    trainer = replace(TRAINER, hierarchical=True, cbow=cbow, dynamic_window=False)
    initial_inputs, _ = replace(trainer, window=0).train(*arguments)

    expected = train_reference(trainer, corpus, rows_by_word, initial_inputs.astype(float))
    for actual_matrix, expected_matrix in zip(trainer.train(*arguments), expected, strict=True):
        assert actual_matrix == pytest.approx(expected_matrix, abs=1e-3)


@pytest.mark.parametrize("dynamic_window", [False, True])
def test_train_negative_sampling_converges_to_log_odds(sample_markov_sequences, dynamic_window):
    """The optimal logit is the log ratio of positive to negative examples of a pair."""
    sequences = sample_markov_sequences(0, word_count=6)
    corpus = WordIdCorpus(sequences, 1)
    positives = np.zeros((6, 6))
    for sequence in sequences:
        words = np.array([*map(corpus.words.index, sequence)])
        for distance, weight in ((1, 1), (2, 0.5 if dynamic_window else 1)):
            np.add.at(positives, (words[:-distance], words[distance:]), weight)
    positives += positives.T
    noise = corpus.counts[FIRST_WORD_ID:] ** 0.75
    negatives = 3 * (positives.sum(1, keepdims=True) - positives) * noise / noise.sum()

    trainer = replace(
        TRAINER, epochs=400, learning_rate=0.02, negative=3, dynamic_window=dynamic_window
    )
    inputs, outputs = trainer.train(corpus, 0, ignore_progress)
    expected = positives / (positives + negatives)
    assert expit(inputs @ outputs.T) == pytest.approx(expected, abs=0.03)


def test_train_stays_finite_with_many_negative_samples(sample_markov_sequences):
    corpus = WordIdCorpus(sample_markov_sequences(0, word_count=6), 1)
    trainer = replace(TRAINER, epochs=5, learning_rate=0.05, negative=1000)
    inputs, _ = trainer.train(corpus, 0, ignore_progress)
    assert np.isfinite(inputs).all()


def test_train_predicts_lexicon_memberships(sample_markov_sequences):
    corpus = WordIdCorpus(sample_markov_sequences(0), 10)
    memberships = np.eye(2, dtype=np.int8)[np.arange(len(corpus.words)) % 2]
    trainer = replace(TRAINER, size=32, epochs=200, learning_rate=0.05, negative=2)
    inputs, outputs = trainer.train(corpus, 0, ignore_progress, memberships=memberships)
    assert np.array_equal(inputs @ outputs[-2:].T > 0, memberships)


def test_build_huffman_targets_gives_optimal_prefix_code():
    counts = np.array([45, 16, 13, 12, 9, 5])
    paths = split_rows(build_huffman_targets(counts))
    assert [len(path) for path in paths] == [1, 3, 3, 3, 4, 4]
    logits = np.random.default_rng(0).normal(size=len(counts) - 1)
    probabilities = [expit(logits[path[:, 0]] * (2 * path[:, 1] - 1)).prod() for path in paths]
    assert sum(probabilities) == pytest.approx(1)


def test_build_noise_table_follows_smoothed_unigram_distribution():
    table = build_noise_table(np.array([81, 16, 1]))
    assert np.bincount(table) / len(table) == pytest.approx(np.array([27, 8, 1]) / 36, abs=0.01)


@pytest.mark.parametrize(("sample", "expected"), [(0, 1), (0.009, 0.11)])
def test_compute_keep_probabilities_subsamples_frequent_words(sample, expected):
    actual = compute_keep_probabilities(np.array([50, 7, 900, 99, 1]), sample)
    assert actual[[0, 1, 2, 4]] == pytest.approx([1, 0, expected, 1])
