"""Every training method, through `onoma.train_vectors`."""

import sys

import numpy as np
import pytest

import onoma
from onoma import Doc
from onoma.core.errors import ConfigError, MissingExtraError
from onoma.vectors.registry import VECTOR_METHODS

SETTINGS = {
    "brown": {"classes": 21},
    "exchange": {"classes": 21},
    "lsa": {"size": 3},
    "lda": {"size": 3, "rounds": 10},
    "fasttext": {"buckets": 500, "sample": 0},
    "skipgram": {"sample": 0},
    "cbow": {"sample": 0},
    "spectral": {"size": 20},
    "mimick": {"rounds": 1},
    "glove": {"rounds": 60},
}
WORD2VEC_METHODS = ["skipgram", "cbow", "fasttext"]


def train(docs, method, **settings):
    return onoma.train_vectors(docs, method, settings=SETTINGS.get(method, {}) | settings)


def mark_if_neural(method, *values):
    is_neural = VECTOR_METHODS.entries[method].extra == "neural"
    return pytest.param(method, *values, marks=[pytest.mark.slow] if is_neural else [])


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        *(mark_if_neural(method, {}) for method in VECTOR_METHODS),
        *((method, {"hierarchical": True}) for method in WORD2VEC_METHODS),
    ],
)
def test_train_vectors_groups_similar_words_reproducibly(
    template_docs, words_by_template, method, settings
):
    actual = train(template_docs, method, **settings)
    templates = {word: template for template, words in words_by_template.items() for word in words}
    correct_count = 0
    for word, template in templates.items():
        nearest = next(other for other, _ in actual.neighbours(word, 99) if other in templates)
        correct_count += templates[nearest] == template
    assert correct_count >= 12
    assert np.array_equal(actual["oslo"], train(template_docs, method, **settings)["oslo"])


@pytest.mark.parametrize(
    ("method", "settings"), [("fasttext", {}), mark_if_neural("mimick", {"rounds": 10})]
)
def test_train_vectors_infers_rare_word_from_characters(template_docs, method, settings):
    actual = train([*template_docs, Doc("breads")], method, **settings)
    assert actual.neighbours("breads", 1)[0][0] in ["bread", "rice", "beans", "fish", "eggs"]


def test_train_vectors_merges_phrases(template_docs):
    docs = [Doc(f"x{i % 50} new york y{i % 47}") for i in range(30)] + template_docs
    docs.append(Doc(" ".join(f"z{i}" for i in range(2000))))
    assert "New York" in train(docs, "skipgram", phrases=1)


@pytest.mark.parametrize("method", [*WORD2VEC_METHODS, "lsa", "lda"])
@pytest.mark.parametrize("size", [1, 64])
def test_train_vectors_accepts_one_short_document(method, size):
    actual = train([Doc("x y z " * 3)], method, size=size)
    assert actual.array.shape == (3, size)
    assert np.isfinite(actual.array).all()


def test_train_vectors_rejects_missing_objective(template_docs):
    with pytest.raises(ConfigError, match="hierarchical = true"):
        train(template_docs, "skipgram", negative=0)


def test_train_vectors_needs_extra_only_for_topic_models(template_docs, monkeypatch):
    monkeypatch.delitem(sys.modules, "onoma.vectors.algorithms.topic_models", raising=False)
    monkeypatch.setitem(sys.modules, "sklearn.decomposition", None)
    with pytest.raises(MissingExtraError, match=r"\[vectors\]"):
        train(template_docs, "lsa")
    assert "oslo" in train(template_docs, "cbow", phrases=1)
