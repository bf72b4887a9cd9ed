"""Confidence intervals and paired tests, against SciPy and enumeration."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

from onoma.evaluation.significance import compare_paired_scores, compute_confidence_interval


def test_compute_confidence_interval_matches_scipy():
    rng = np.random.default_rng(0)
    gold = rng.integers(1, 6, 200)
    counts = np.column_stack([gold, gold, rng.binomial(gold, 0.8)])
    expected = stats.bootstrap(
        (gold, counts[:, 2]),
        lambda total, correct: correct.sum() / total.sum(),
        paired=True,
        method="percentile",
        n_resamples=2000,
        random_state=0,
    )
    assert compute_confidence_interval(counts) == pytest.approx(
        tuple(expected.confidence_interval), abs=0.005
    )


def test_compare_paired_scores_matches_enumeration():
    correct_counts, baseline_counts = [3, 2, 3, 3, 1, 2, 3, 3], [1, 2, 2, 3, 2, 0, 2, 2]
    differences = [
        abs(np.dot(signs, np.subtract(correct_counts, baseline_counts)))
        for signs in product((1, -1), repeat=8)
    ]
    actual = compare_paired_scores(
        *([(3, 3, correct) for correct in side] for side in (correct_counts, baseline_counts))
    )
    assert actual.p == pytest.approx(np.mean(np.array(differences) >= 6), abs=0.02)
    assert (
        actual.interval[0] < actual.gain == pytest.approx(6 / 24)
        and actual.gain < actual.interval[1]
    )
