"""Queries on vectors and clusters."""

import pytest

from onoma import Clusters


def test_neighbours_matches_gensim(vectors, reference_results):
    actual = dict(vectors.neighbours("oslo"))
    assert actual == pytest.approx(reference_results["neighbors"], abs=1e-3)


def test_analogy_matches_gensim(vectors, reference_results):
    actual = dict(vectors.analogy("w0", "w1", "w2"))
    assert actual == pytest.approx(reference_results["analogy"], abs=1e-3)


def test_clusters_neighbours_ranks_by_common_prefix():
    clusters = Clusters(["a b", "7", "c"], ["001", "001", "1"], [5, 4, 9])
    assert clusters["C"] == "1"
    assert clusters.neighbours("7") == [("a b", 1), ("c", 0)]
