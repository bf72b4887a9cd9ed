"""Training with unlabeled text and with word vectors."""

import random

import numpy as np
import pytest

import onoma
from onoma import Doc, Entity, OnomaError, Vectors
from onoma.training.recipes.schema import list_recipe_names, load_recipe

RNG = random.Random(0)
NAMES = ["".join(RNG.choices("abcdefghijklmnop", k=7)).title() for _ in range(160)]
"""Those at even indices are people, and the others are locations."""
INFORMATIVE_TEMPLATES = ["dr {} said so .", "we live in {} today ."]
AMBIGUOUS_TEMPLATES = ["see {} now ."]
SEMI_SUPERVISED_RECIPES = [name for name in list_recipe_names() if load_recipe(name).unlabelled]


def build_labeled_docs(templates, name_indices):
    docs = []
    for index in name_indices:
        text = templates[index % len(templates)].format(NAMES[index])
        start = text.index(NAMES[index])
        docs.append(Doc(text, [Entity(start, start + 7, ["PER", "LOC"][index % 2])]))
    return docs


UNLABELED_DOCS = [
    Doc(doc.text) for doc in build_labeled_docs(INFORMATIVE_TEMPLATES, range(160))
] * 20
TRAIN_DOCS = [
    *build_labeled_docs(INFORMATIVE_TEMPLATES, range(40)),
    *build_labeled_docs(AMBIGUOUS_TEMPLATES, range(40, 100)),
]
TEST_DOCS = build_labeled_docs(AMBIGUOUS_TEMPLATES, range(100, 160))
"""Only the unlabeled text shows the types of these names."""


@pytest.mark.slow
@pytest.mark.parametrize(
    "recipe", [*SEMI_SUPERVISED_RECIPES, "crf", "default", "perceptron-local", "adaboost"]
)
def test_train_learns_unseen_names_from_unlabeled_text(recipe, tmp_path):
    list_path = tmp_path / "names.tsv"
    list_path.write_text("".join(f"{name}\tPER\n" for name in NAMES[:20:2]))
    tagger = onoma.train(
        TRAIN_DOCS,
        recipe,
        unlabelled=UNLABELED_DOCS,
        lists=[list_path] if recipe == "lexicon-infused" else [],
        settings={"unlabelled.classes": 3} if recipe == "phrase-clusters" else {},
    )
    tagger.save(tmp_path / "model")
    assert onoma.evaluate(TEST_DOCS, onoma.load(tmp_path / "model")).f1 > 0.9


def test_train_misses_unseen_names_without_unlabeled_text():
    assert onoma.evaluate(TEST_DOCS, onoma.train(TRAIN_DOCS, "crf")).f1 < 0.7


@pytest.mark.parametrize("recipe", ["crf", "tree"])
def test_train_accepts_high_dimensional_vectors(recipe):
    rows = np.random.default_rng(0).normal(size=(2, 300))[np.arange(160) % 2]
    vectors = Vectors([name.lower() for name in NAMES], rows)
    assert onoma.evaluate(TEST_DOCS, onoma.train(TRAIN_DOCS, recipe, vectors=vectors)).f1 == 1


@pytest.mark.slow
def test_train_command_reads_several_unlabeled_files_without_extra(cli, tmp_path):
    onoma.write(TRAIN_DOCS, tmp_path / "a.conll")
    onoma.write(UNLABELED_DOCS[:80] * 9, tmp_path / "b.jsonl")
    (tmp_path / "c.txt").write_text("\n".join(doc.text for doc in UNLABELED_DOCS[80:160] * 9))
    (tmp_path / "sklearn.py").write_text("raise ModuleNotFoundError(name='sklearn')")
    result = cli(
        "train", "a.conll", "--unlabelled", "b.jsonl", "c.txt", "--recipe", "crf", "-o", "m"
    )
    assert result.returncode == 0
    assert onoma.evaluate(TEST_DOCS, onoma.load(tmp_path / "m")).f1 > 0.9
    assert "text_clusters of" in cli("explain", "-m", "m", "-t", TEST_DOCS[0].text).stdout
    assert "[vectors]" in cli("vectors", "train", "c.txt", "--method", "lsa", "-o", "v").stderr


@pytest.mark.parametrize(
    ("recipe", "options", "message"),
    [
        ("jess", {}, "`unlabelled`"),
        ("hmm", {"unlabelled": UNLABELED_DOCS}, "cannot use unlabelled text"),
        ("hmm", {"vectors": Vectors(["a"], np.ones((1, 2)))}, "do not name vectors"),
        ("crf", {"unlabelled": "missing.txt"}, "no such file"),
        ("crf", {"unlabelled": [Doc(" ")]}, "has no words"),
        ("lexicon-infused", {"unlabelled": UNLABELED_DOCS}, "Specify `lists`"),
        (
            "wcdl",
            {"unlabelled": UNLABELED_DOCS, "settings": {"unlabelled.round": 1}},
            "mean 'rounds'",
        ),
    ],
)
def test_train_reports_missing_or_unusable_input(recipe, options, message):
    with pytest.raises(OnomaError, match=message):
        onoma.train(TRAIN_DOCS, recipe, **options)
