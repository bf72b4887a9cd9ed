"""The chain decoder against enumeration."""

from itertools import pairwise, product

import numpy as np
import pytest
from scipy.special import logsumexp

from onoma.core.tagset import TagSet
from onoma.modeling.decoders.linear_chain import Lattice


def enumerate_paths(scores, transitions):
    tag_count = scores.shape[1]
    paths = np.array(list(product(range(tag_count), repeat=len(scores))))
    padded = np.pad(paths, ((0, 0), (1, 1)), constant_values=tag_count)
    totals = scores[np.arange(len(scores)), paths].sum(1)
    totals += transitions[padded[:, :-1], padded[:, 1:]].sum(1)
    return paths, padded, totals


@pytest.mark.parametrize("seed", range(25))
def test_lattice_inference_matches_enumeration(seed):
    rng = np.random.default_rng(seed)
    offsets = np.array([0, *rng.integers(1, 5, 3)]).cumsum()
    scores = rng.normal(0, 3, (offsets[-1], 5))
    scores[:, 1:][rng.random((len(scores), 4)) < 0.2] = -np.inf
    transitions = rng.normal(size=(6, 6)) + (seed % 2 and TagSet("A").build_constraints())
    lattice = Lattice(scores, offsets, transitions)

    counts = np.zeros((6, 6))
    for sequence, (lower, upper) in enumerate(pairwise(offsets)):
        paths, padded, totals = enumerate_paths(scores[lower:upper], transitions)
        probabilities, best_path = np.exp(totals - logsumexp(totals)), paths[totals.argmax()]
        assert lattice.find_best_path()[lower:upper].tolist() == best_path.tolist()
        assert lattice.compute_log_partitions()[sequence] == pytest.approx(logsumexp(totals))
        marginals = np.einsum("p,ptk->tk", probabilities, np.eye(5)[paths])
        assert lattice.compute_marginals()[lower:upper] == pytest.approx(marginals)
        for start, end in (
            (i, j) for i in range(upper - lower) for j in range(i + 1, upper - lower + 1)
        ):
            expected = probabilities[(paths[:, start:end] == best_path[start:end]).all(1)].sum()
            actual = lattice.compute_span_probabilities(
                np.array([lower + start]), np.array([lower + end])
            )
            assert actual[0] == pytest.approx(expected)
        np.add.at(counts, (padded[:, :-1], padded[:, 1:]), probabilities[:, None])
    assert lattice.compute_transition_counts() == pytest.approx(counts)


def test_lattice_pruning_keeps_legal_path():
    scores = np.array([[0, 0, 50.0, 0, 0]] * 3)  # I scores highest, but cannot start a span.
    lattice = Lattice(scores, np.array([0, 3]), TagSet("A").build_constraints(), margin=9)
    assert lattice.find_best_path().tolist() == [1, 2, 3]
    single_token = Lattice(scores[:1], np.array([0, 1]), TagSet("A").build_constraints(), margin=9)
    assert single_token.find_best_path().tolist() in ([0], [4])


def test_lattice_marginals_do_not_overflow_on_long_sequence():
    scores = np.random.default_rng(0).normal(0, 20, (20_000, 5))
    lattice = Lattice(scores, np.array([0, len(scores)]), TagSet("A").build_constraints())
    assert lattice.compute_marginals().sum(1) == pytest.approx(1)


def test_find_best_path_raises_without_legal_path():
    scores = np.array([[-np.inf, 0, -np.inf, -np.inf, -np.inf]])
    with pytest.raises(ValueError, match="no legal path"):
        Lattice(scores, np.array([0, 1]), TagSet("A").build_constraints()).find_best_path()
