"""A training score comes with its sample size and a confidence interval."""

import re

import pytest

import onoma
from onoma.evaluation.scores import Counts


@pytest.mark.parametrize("counts", [(6, 6, 6), (9, 4, 0), (40, 31, 25), (5000, 5100, 4500)])
def test_wilson_interval_matches_scipy(counts):
    gold, predicted, correct = counts
    test = pytest.importorskip("scipy.stats").binomtest(correct, gold + predicted - correct)
    expected = [2 * bound / (1 + bound) for bound in test.proportion_ci(method="wilson")]
    assert Counts(*counts).compute_wilson_interval() == pytest.approx(expected, abs=1e-6)


@pytest.mark.slow
def test_train_reports_entity_count_and_interval(cli, tmp_path, corpus):
    onoma.write(corpus(30), tmp_path / "train.jsonl")
    result = cli("train", "train.jsonl", "--recipe", "crf", "-o", "model")
    match = re.search(r"on (\d+) held-out entities .*: ([\d.]+) to ([\d.]+)", result.stdout)
    entity_count, low, high = map(float, match.groups())
    assert 0 < entity_count < 15
    assert high - low > 10
