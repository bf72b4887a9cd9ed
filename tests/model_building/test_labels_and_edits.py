import numpy as np
import pytest

pytest.importorskip("torch")

from model_building.distillation.batches import SoftTargets
from model_building.distillation.editing import apply_edits
from model_building.multilingual.transliteration import transliterate_name
from model_building.passages import NAME_LABELS, Passage, tokenize_texts
from model_building.teacher.overlap import OverlapFilter
from model_building.teacher.soft_labels import find_spans, mix_annotations


def test_overlap_filter_ignores_case_and_punctuation():
    overlap = OverlapFilter(
        ["The harbor master of Bergen closed the northern quay today.", "Hi Bo"]
    )
    texts = ["So THE HARBOR-MASTER of Bergen closed the northern gate", "hi, bo!", "Hi Bob"]
    actual = overlap.remove_overlapping([Passage(text, []) for text in texts])
    assert [passage.text for passage in actual] == ["Hi Bob"]


def test_apply_edits_keeps_spans_aligned():
    spans = [(0, 3, "PER", 0.1), (0, 7, "PER", 0.9), (11, 15, "LOC", 1)]
    edits = [(0, 7, "Li"), (11, 11, "("), (15, 15, ")")]
    actual = apply_edits(Passage("Ana Paz in Lima.", spans), edits)
    assert actual[:2] == ("Li in (Lima).", [(0, 2, "PER", 0.9), (7, 11, "LOC", 1)])


def test_find_spans_inverts_soft_targets():
    passage = Passage("Ana de Paz left", [(0, 3, "ORG", 0.25), (0, 10, "PER", 0.5)])
    dense = SoftTargets.from_passages([passage], tokenize_texts([passage.text])).to_dense("cpu")
    assert dense[:, 0].tolist() == [0.25, 0.5, 0.5, 1]
    assert [*find_spans(dense.numpy(), np.ones(4, bool))] == [(0, 0, 1, 0.25), (0, 2, 0, 0.5)]


def test_mix_annotations_keeps_unannotated_labels():
    passage = Passage("Ana, Rio, May", [(0, 3, "PER", 1)], annotated_labels=NAME_LABELS)
    predicted = [(0, 3, "PER", 0.5), (5, 8, "LOC", 1), (10, 13, "DATE", 1)]
    expected = [(0, 3, "PER", 0.75), (5, 8, "LOC", 0.5), (10, 13, "DATE", 1)]
    assert mix_annotations(passage, predicted) == expected


@pytest.mark.parametrize(
    ("name", "source", "target", "expected"),
    [("कुमार", "hi", "te", "కుమార్"), ("ಕುಮಾರ್", "kn", "hi", "कुमार"), ("रवि", "hi", "bn", "রবি")],
)
def test_transliterate_name_follows_script_conventions(name, source, target, expected):
    assert transliterate_name(name, source, target) == expected
