"""Word similarity and analogy scores."""

import pytest


def test_evaluate_correlation_matches_gensim(vectors, reference_directory, reference_results):
    actual = vectors.evaluate(reference_directory / "pairs.tsv")
    assert actual.score == pytest.approx(reference_results["correlation"])


def test_evaluate_accuracy_matches_gensim(vectors, reference_directory, reference_results):
    assert reference_results["accuracy"] == pytest.approx(1 / 3)
    assert vectors.evaluate(reference_directory / "analogies.txt") == ("accuracy", 1 / 3, 60, 61)


@pytest.mark.parametrize(("row", "measure"), [("x y 1", "correlation"), ("x y z the", "accuracy")])
def test_evaluate_has_no_score_without_covered_items(vectors, tmp_path, row, measure):
    (tmp_path / "items.txt").write_text(row)
    assert vectors.evaluate(tmp_path / "items.txt") == (measure, None, 0, 1)
