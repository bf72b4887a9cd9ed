"""Creation of the pool of sentences."""

from random import Random

import pytest

from onoma.training.active_learning.pool import open_project


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A heading\nDr. Holt left. It rained!", ["A heading", "Dr. Holt left.", "It rained!"]),
        ("red shoes\nblue hat", ["red shoes", "blue hat"]),
        ("وصل د. سمير حداد. ثم غادر.", ["وصل د. سمير حداد.", "ثم غادر."]),
        ("وصل د.\nسمير حداد.", ["وصل د.\nسمير حداد."]),
    ],
)
def test_open_project_splits_sentences_and_lines(tmp_path, text, expected):
    project = open_project(tmp_path / "project.sqlite", ["", text, " "], ["PER"])
    sentences = sorted(project.sample_open_sentences(9, Random(0)))
    assert [sentence.text for sentence in sentences] == expected


def test_open_project_keeps_context_within_document(tmp_path):
    texts = ["Ada left. Bo came.", "Cy sang.  Bo came.\n\nDi ran."]
    project = open_project(tmp_path / "project.sqlite", texts, ["PER"])
    details = map(project.get_sentence, range(1, 5))
    actual = [detail.left_context + detail.text + detail.right_context for detail in details]
    assert actual == [texts[0], texts[0], texts[1], texts[1]]


def test_open_project_again_adds_only_new_sentences_and_labels(tmp_path):
    path = tmp_path / "project.sqlite"
    open_project(path, ["Ada left. Bo came."], [], ["PER", "LOC"])
    project = open_project(path, ["Ada left. Bo came.", "One \ud83d. Two."], ["X", "PER"], ["Y"])
    assert project.count_sentences()["total"] == 4
    assert list(project.get_labels().values()) == ["PER", "LOC", "X"]
