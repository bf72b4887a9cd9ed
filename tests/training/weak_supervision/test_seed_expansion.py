"""The mechanism of each seed expansion algorithm."""

import numpy as np
import pytest

from onoma.core.config import create_from_registry
from onoma.training.weak_supervision.bootstrap import EXPANSION_METHODS
from onoma.training.weak_supervision.candidates import CandidateMentions
from onoma.training.weak_supervision.seed_lexicon import SeedLexicon
from onoma.training.weak_supervision.similarity import NameSimilarity

pytestmark = pytest.mark.filterwarnings("ignore::onoma.Notice")
PEOPLE = ["Holt", "Ruiz", "Okafor", "Berg", "Tanaka", "Novak", "Silva", "Haddad"]
TOWNS = ["Velm", "Arden", "Ostby", "Lunde", "Kerrow", "Tilsit", "Marn", "Dovik"]
TEMPLATES = [
    "we asked minister {PER} , who smiled .",
    "her old uncle {PER} ; he retired .",
    "they drove through {LOC} ( by night ) .",
    "the floods reached {LOC} - again .",
]


def expand_seeds(method, texts, seeds_by_class, **settings):
    """Return the set of names that each class gains."""
    candidates = CandidateMentions(texts, [name for seeds in seeds_by_class for name in seeds])
    lexicon = SeedLexicon(candidates.name_count, len(seeds_by_class))
    for class_id, seeds in enumerate(seeds_by_class):
        for name in seeds:
            lexicon.add_name(candidates.find_name_id(name), class_id, "seed")
    expander = create_from_registry(EXPANSION_METHODS, method, settings)
    expander.expand_lexicon(candidates, lexicon, NameSimilarity(candidates, None, 0))
    return [
        set(map(candidates.get_name_text, np.flatnonzero(lexicon.class_ids == class_id)))
        - set(seeds)
        for class_id, seeds in enumerate(seeds_by_class)
    ]


@pytest.mark.parametrize("method", [method for method in EXPANSION_METHODS if method != "lists"])
def test_expander_adds_names_with_seed_contexts(method, corpus):
    texts = [doc.text for doc in corpus(300, 0, TEMPLATES, PER=PEOPLE, LOC=TOWNS)]
    assert expand_seeds(method, texts, [PEOPLE[:3], TOWNS[:3]]) == [set(PEOPLE[3:]), set(TOWNS[3:])]


def test_co_training_alternates_between_context_and_spelling():
    texts = ["shares of Acme fell", "shares of Zeta Works fell", "we sued Kappa Works ."]
    texts += ["we sued Orbo .", "Velm lies north"]
    seeds = [["Acme"], ["Velm"]]
    actual, _ = expand_seeds("co-training", texts, seeds, rounds=1, step=20)
    assert actual == {"Zeta Works", "Kappa Works"}
    actual, _ = expand_seeds("co-training", texts, seeds, rounds=2, step=20)
    assert "Orbo" in actual


def test_mutual_bootstrapping_keeps_name_with_most_patterns():
    texts = [f"we flew to {name} ." for name in ("Velm", "Arden", "Rumo", "Ostby")]
    texts += [f"the mayor of {name} !" for name in ("Velm", "Arden", "Ostby")]
    assert expand_seeds("mutual", texts, [["Velm", "Arden"]], rounds=1, step=1) == [{"Ostby"}]


def test_pattern_expansion_requires_two_seeds_and_specific_pattern():
    texts = [f"a novel written by {name} ." for name in ("Holt", "Ruiz", "Berg")]
    texts += [f"a {name} !" for name in ("Holt", "Ruiz", "Velm")]
    texts += [f"somebody telephoned {name} ?" for name in ("Holt", "Arden")]
    assert expand_seeds("patterns", texts, [["Holt", "Ruiz"]]) == [{"Berg"}]


def test_list_building_requires_two_known_names_and_adds_aliases():
    texts = ["we met Holt, Ruiz and Mira Berg. We like Berg.", "we saw Holt and Velm."]
    assert expand_seeds("lists", texts, [["Holt", "Ruiz"]]) == [{"Mira Berg", "Berg"}]
