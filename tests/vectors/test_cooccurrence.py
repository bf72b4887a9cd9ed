"""Co-occurrence counts, against direct counting."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from onoma.vectors.cooccurrence import count_cooccurrences, count_positional_contexts
from onoma.vectors.corpus import FIRST_WORD_ID, WordIdCorpus


@pytest.fixture
def chunked_corpus(sample_markov_sequences, monkeypatch):
    monkeypatch.setattr("onoma.vectors.corpus.CHUNK_SIZE", 40)
    return WordIdCorpus(sample_markov_sequences(1), 1)


def iterate_pairs(corpus):
    """Yield the left id, the right id and the distance of every pair in a sequence."""
    id_by_word = {word: index for index, word in enumerate(corpus.words, FIRST_WORD_ID)}
    for sequence in corpus:
        for (i, left), (j, right) in combinations(enumerate(map(id_by_word.get, sequence)), 2):
            yield left, right, j - i


def test_count_cooccurrences_weights_by_inverse_distance(chunked_corpus):
    expected = np.zeros((len(chunked_corpus),) * 2)
    for left, right, distance in iterate_pairs(chunked_corpus):
        if distance <= 3:
            expected[left, right] += 1 / distance
    actual = count_cooccurrences(chunked_corpus, 3).toarray()
    assert actual == pytest.approx(expected + expected.T, rel=1e-5)


def test_count_positional_contexts_separates_offsets(chunked_corpus):
    expected = Counter()
    for left, right, distance in iterate_pairs(chunked_corpus):
        expected[left, right] += distance == 2
    actual = count_positional_contexts(chunked_corpus, 2, 100).toarray()[:, len(chunked_corpus) :]
    assert {pair: actual[pair] for pair in expected} == dict(expected)
