"""Brown and exchange clustering, against exhaustive search."""

from itertools import combinations

import numpy as np
import pytest

from onoma.core.progress import ignore_progress
from onoma.vectors.algorithms.brown import build_cluster_paths, iterate_merges
from onoma.vectors.algorithms.exchange import run_exchange
from onoma.vectors.cooccurrence import count_bigrams
from onoma.vectors.corpus import WordIdCorpus


def compute_mutual_information(bigrams, counts, classes):
    """Return the mutual information of adjacent classes (Liang, 2005), times the text's length."""
    membership = np.array([[word in words for word in range(len(counts))] for words in classes])
    class_bigrams = membership @ bigrams.toarray().astype(float) @ membership.T
    class_counts = membership @ counts.clip(1)
    ratios = class_bigrams.clip(1) / class_counts / class_counts[:, None]
    return (class_bigrams * np.log(ratios)).sum()


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("window", [3, 7, 40])
def test_iterate_merges_matches_exhaustive_search(sample_markov_sequences, seed, window):
    corpus = WordIdCorpus(sample_markov_sequences(seed), min_count=26 if seed % 2 else 1)
    scale = 5001 if seed == 4 else 1  # large counts exceed the table of x log x
    bigrams, counts = count_bigrams(corpus) * scale, corpus.counts * scale
    classes, pending_words = {}, list(range(len(counts)))
    for target, source in iterate_merges(bigrams, counts, window):
        while pending_words and len(classes) <= window:
            word = pending_words.pop(0)
            classes[word] = {word}
        scores = {
            frozenset((a, b)): compute_mutual_information(
                bigrams,
                counts,
                [classes[a] | classes[b], *(classes[c] for c in classes if c not in (a, b))],
            )
            for a, b in combinations(classes, 2)
        }
        assert scores[frozenset((target, source))] == pytest.approx(max(scores.values()), abs=1e-6)
        classes[target] |= classes.pop(source)
    assert len(classes) == 1
    assert not pending_words


def test_build_cluster_paths_forms_full_binary_tree(sample_markov_sequences):
    corpus = WordIdCorpus(sample_markov_sequences(0), 1)
    paths = set(build_cluster_paths(count_bigrams(corpus), corpus.counts, 6, ignore_progress))
    assert len(paths) == 6
    assert sum(0.5 ** len(path) for path in paths) == 1


@pytest.mark.parametrize("seed", range(4))
def test_run_exchange_reaches_local_optimum(sample_markov_sequences, seed):
    bigrams = count_bigrams(WordIdCorpus(sample_markov_sequences(seed), 20))
    counts = bigrams.sum(1).clip(1)

    def compute_score(assignment):
        classes = [set(np.flatnonzero(assignment == index)) for index in set(assignment)]
        return compute_mutual_information(bigrams, counts, classes)

    assignment, _ = run_exchange(bigrams, counts, 4, 50, ignore_progress)
    for word in range(len(assignment)):
        for new_class in range(4):
            moved = np.where(np.arange(len(assignment)) == word, new_class, assignment)
            assert compute_score(moved) <= compute_score(assignment) + 1e-6
