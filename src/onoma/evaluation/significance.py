"""Confidence intervals and significance tests of F1, by seeded resampling of documents.

Documents with equal match counts are interchangeable, so each sample draws a frequency for each
distinct row of counts instead of an index for each document.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from onoma.evaluation.scores import MatchCounts, ScoreDifference

_SAMPLE_COUNT = 2000
_Floats = NDArray[np.float64]


def _compute_f1(counts: _Floats) -> _Floats:
    """Compute F1 from (gold, predicted, correct) on the last axis."""
    return 2 * counts[..., 2] / (counts[..., 0] + counts[..., 1]).clip(1)


def _group_documents(*systems: Sequence[MatchCounts]) -> tuple[_Floats, NDArray[np.intp]]:
    """Return the distinct match counts, of shape (groups, systems, 3), and their frequencies."""
    rows, frequencies = np.unique(np.hstack(systems), axis=0, return_counts=True)
    return rows.reshape(len(rows), len(systems), 3), frequencies


def _bootstrap_f1(rows: _Floats, frequencies: NDArray[np.intp]) -> _Floats:
    """Return the F1 of each system in each bootstrap sample, of shape (samples, systems)."""
    rng, document_count = np.random.default_rng(0), frequencies.sum()
    probabilities = frequencies / document_count
    samples = (rng.multinomial(document_count, probabilities) for _ in range(_SAMPLE_COUNT))
    return _compute_f1(np.array([np.tensordot(sample, rows, 1) for sample in samples]))


def _compute_percentile_interval(values: _Floats) -> tuple[float, float]:
    low, high = np.percentile(values, [2.5, 97.5])
    return float(low), float(high)


def compute_confidence_interval(counts: Sequence[MatchCounts]) -> tuple[float, float]:
    """Return the 95% bootstrap interval of F1, from the match counts of each document."""
    return _compute_percentile_interval(_bootstrap_f1(*_group_documents(counts)))


def compare_paired_scores(
    counts: Sequence[MatchCounts], baseline_counts: Sequence[MatchCounts]
) -> ScoreDifference:
    """Compare two systems by a paired bootstrap and a two-sided approximate randomization test.

    Args:
        counts: The match counts of one system on each document.
        baseline_counts: Those of the other system on the same documents.
    """
    rows, frequencies = _group_documents(counts, baseline_counts)
    totals = np.tensordot(frequencies, rows, 1)
    f1, baseline_f1 = _compute_f1(totals).tolist()
    gain = f1 - baseline_f1
    rng, differences = np.random.default_rng(0), rows[:, 1] - rows[:, 0]
    swaps = np.array([rng.binomial(frequencies, 0.5) @ differences for _ in range(_SAMPLE_COUNT)])
    null_gains = np.abs(_compute_f1(totals[0] + swaps) - _compute_f1(totals[1] - swaps))
    p_value = (1 + np.sum(null_gains >= abs(gain) - 1e-12)) / (1 + _SAMPLE_COUNT)
    samples = _bootstrap_f1(rows, frequencies)
    interval = _compute_percentile_interval(samples[:, 0] - samples[:, 1])
    return ScoreDifference(baseline_f1, gain, interval, float(p_value))
