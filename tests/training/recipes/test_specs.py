"""The contract that the model of every built-in recipe fulfills."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import onoma
from helpers import PEOPLE, PLACES
from onoma.core.errors import CorruptModelError
from onoma.taggers.registry import create_tagger
from onoma.training.recipes.schema import list_recipe_names, load_measured_scores, load_recipe

LEARNED_RECIPES = [name for name in list_recipe_names() if name not in ("rules", "muc-numbers")]
SEPARATELY_TESTED_RECIPES = "transformer", "rerank", "jerl", "joint-coref"
"""These need an encoder or a knowledge base."""
SLOW_RECIPES = "bytes", "convnet", "taglm"
FAST_SETTINGS = {
    "crf-induced": {"inductions": 2},
    "feedforward": {"rounds": 3},
    "spans": {"rounds": 4},
    "bytes": {"rounds": 1, "hidden": 64, "layers": 1, "batch": 32, "samples": 100, "rate": 0.02},
}
EDGE_CASE_TEXTS = [
    "",
    " \n",
    "?!",
    "\u200b😀 Mira Holt\r\n\r\nmet Ruiz in Velm",
    "x" * 3000 + " Oslo",
    "'s",
    "Velm",
]


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(name, marks=[pytest.mark.slow] if name in SLOW_RECIPES else [])
        for name in LEARNED_RECIPES
        if name not in SEPARATELY_TESTED_RECIPES
    ],
)
def train_recipe(request, corpus, tmp_path_factory):
    """Return a function that trains one recipe with fast settings."""
    name = request.param
    recipe = load_recipe(name)
    settings = {}
    if hasattr(recipe.learner, "rounds"):
        settings["rounds"] = 2 if "neural" in type(recipe.learner).__module__ else 12
    settings |= FAST_SETTINGS.get(name, {})
    resources = {"unlabelled": corpus(200, 3)} if recipe.unlabelled else {}
    if name in ("lexicon-infused", "ensemble", "feedforward"):
        lines = [f"{place}\tLOC\n" for place in PLACES] + [f"{person}\tPER\n" for person in PEOPLE]
        resources["lists"] = tmp_path_factory.mktemp("lists") / "names.tsv"
        resources["lists"].write_text("".join(lines))
    return partial(onoma.train, corpus(90), name, settings=settings, **resources)


@pytest.fixture(scope="module")
def tagger(train_recipe):
    return train_recipe()


def test_recipe_learns_synthetic_corpus(tagger, corpus):
    min_f1 = 0.15 if tagger.to_model().kind == "bytes" else 0.95  # bytes converges slowly

    assert onoma.evaluate(corpus(40, seed=1), tagger).f1 > min_f1


def test_recipe_predictions_survive_saving_and_batching(tagger, corpus, tmp_path):
    texts = [*EDGE_CASE_TEXTS, *(doc.text for doc in corpus(10, seed=2))]
    expected = [tagger(text) for text in texts]

    tagger.save(tmp_path / "model")
    actual = list(onoma.load(tmp_path / "model").pipe(texts))

    assert actual == expected
    for doc in actual:
        for entity in doc.entities:
            assert entity.text == doc.text[entity.start : entity.end].strip()
            assert 0 <= entity.score <= 1


def test_recipe_is_deterministic_for_one_seed(tagger, train_recipe):
    assert train_recipe().fingerprint() == tagger.fingerprint()


def test_recipe_model_rejects_corrupt_arrays(tagger):
    artifact = tagger.to_model()
    for name, array in artifact.arrays.items():
        if "network." in name or "outside." in name or name.count(".") >= 2:
            continue
        corrupt_arrays = [array[..., None]]
        if (array.dtype == np.int64 and not name.endswith("keys")) or name.endswith(".rows"):
            corrupt_arrays.append(array + 10**9)
        for corrupt_array in corrupt_arrays:
            with pytest.raises(CorruptModelError, match="damaged"):
                create_tagger(replace(artifact, arrays=artifact.arrays | {name: corrupt_array}))


def test_recipes_command_lists_citations_and_scores(cli):
    output = cli("recipes").stdout

    assert all(f"\n{name}: " in f"\n{output}" for name in list_recipe_names())
    assert "Lafferty" in output
    assert set(LEARNED_RECIPES) <= load_measured_scores().keys()
