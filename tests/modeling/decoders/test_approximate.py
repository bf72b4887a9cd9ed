from itertools import product

import numpy as np
import pytest
from scipy.special import log_softmax

from onoma.core.tagset import TagSet
from onoma.modeling.decoders.approximate import run_beam_search, run_gibbs_sampling


@pytest.mark.parametrize("seed", range(10))
def test_beam_search_is_exact_when_wide_and_legal_when_narrow(seed):
    rng, constraints = np.random.default_rng(seed), TagSet("A").build_constraints()
    scores, history = (rng.normal(0, 2, shape).astype(np.float32) for shape in ((4, 5), (6, 6, 5)))

    def score_path(path):
        padded = [5, 5, *path, 5]
        log_probabilities = log_softmax(scores + history[padded[:4], padded[1:5]], 1)
        return log_probabilities[range(4), path].sum() + constraints[padded[1:-1], padded[2:]].sum()

    expected_best = max(map(list, product(range(5), repeat=4)), key=score_path)
    path, log_probabilities = run_beam_search(scores, np.array([0, 4]), history, constraints, 100)
    assert path.tolist() == expected_best and log_probabilities.sum() == pytest.approx(
        score_path(expected_best), abs=1e-4
    )
    assert (
        score_path(run_beam_search(scores, np.array([0, 4]), history, constraints, 1)[0]) > -np.inf
    )


def test_gibbs_sampling_usually_finds_best_labeling():
    pairs, penalties = (
        np.array([[0, 1], [1, 2], [0, 2], [3, 4]]),
        (np.eye(3, dtype=np.float32) - 1) * 0.7,
    )
    labelings, gibbs_hit_count, greedy_hit_count = np.array(list(product(range(3), repeat=5))), 0, 0
    for seed in range(50):
        scores = np.random.default_rng(seed).normal(size=(5, 3)).astype(np.float32)
        totals = scores[range(5), labelings].sum(1) + penalties[tuple(labelings[:, pairs].T)].sum(0)
        expected_best = labelings[totals.argmax()]
        gibbs_hit_count += np.array_equal(
            run_gibbs_sampling(scores, pairs, penalties, np.arange(5))[0], expected_best
        )
        greedy_hit_count += np.array_equal(scores.argmax(1), expected_best)
    assert gibbs_hit_count >= 38 and greedy_hit_count < 20
