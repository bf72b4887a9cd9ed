import numpy as np
import pytest

from onoma.core.tagset import TagSet
from onoma.modeling.decoders.linear_chain import Lattice
from onoma.modeling.features.context_attributes import TokenContext
from onoma.text.tokenizer import tokenize
from onoma.training.neural.logic_rules import apply_list_rule, find_list_counterparts

TEXT = "Ajax , Lyon and Real Madrid beat Rome , Italy"
COUNTERPART_OFFSETS = np.array([2, 0, 2, 0, -2, 0, 0, 0, 0, 0])
S_LOC, B_ORG, E_ORG, S_ORG = 4, 5, 7, 8


@pytest.fixture
def log_probabilities():
    """Return scores for `TEXT` in which Lyon is narrowly a LOC among ORGs."""
    scores = np.full((10, 9), -9, np.float32)
    scores[range(10), [S_ORG, 0, S_LOC, 0, B_ORG, E_ORG, 0, S_LOC, 0, S_LOC]] = 0
    scores[2, S_ORG] = -1
    return scores


def test_find_list_counterparts_pairs_items_of_long_lists():
    actual = find_list_counterparts(TokenContext(tokenize([TEXT])))

    assert np.array_equal(actual, COUNTERPART_OFFSETS)


def test_apply_list_rule_gives_item_its_counterparts_type(log_probabilities):
    offsets = np.array([0, 10])

    scores = apply_list_rule(log_probabilities, COUNTERPART_OFFSETS, offsets)

    tags = Lattice(scores, offsets, TagSet(["LOC", "ORG"]).build_constraints()).find_best_path()
    assert tags[2] == S_ORG
    assert tags[7] == S_LOC


def test_apply_list_rule_ignores_counterpart_outside_sequence(log_probabilities):
    scores = apply_list_rule(log_probabilities[:4], COUNTERPART_OFFSETS[:4], np.array([0, 4]))

    assert np.array_equal(scores[1:], log_probabilities[1:4])
    assert scores[0, S_ORG] > 0
