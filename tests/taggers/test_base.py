"""The methods that every tagger inherits."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import pytest

import onoma
from onoma import ConfigError, Doc, Entity
from onoma.taggers.composite.filter import FilteredTagger

TEXT = "Ada met Bob"


class FixedTagger(onoma.Tagger):
    labels = ("PER", "ORG")

    def find(self, docs):
        entities = [Entity(0, 3, "PER", score=0.4), Entity(4, 7, "ORG", score=0.9)]
        return [[*entities, Entity(8, 11, "PER")] for _ in docs]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["Ada", "met", "Bob"]),
        ({"labels": ["PER"]}, ["Ada", "Bob"]),
        ({"labels": "org"}, ["met"]),
        ({"labels": []}, []),
        ({"min_score": 0.9}, ["met", "Bob"]),
        ({"labels": {"PER"}, "min_score": 0.5}, ["Bob"]),
    ],
)
def test_call_and_pipe_filter_by_labels_and_min_score(options, expected):
    tagger = FixedTagger()
    for doc in (tagger(TEXT, **options), *tagger.pipe([TEXT, TEXT], **options)):
        assert [entity.text for entity in doc.entities] == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": ["PERS"]}, "Unknown label 'PERS'. Did you mean 'PER'"),
        ({"min_score": 80}, "`min_score` must be from 0 to 1, not 80"),
        ({"min_score": float("nan")}, "`min_score`"),
    ],
)
def test_call_and_pipe_reject_invalid_filter_before_iteration(options, message):
    with pytest.raises(ConfigError, match=message):
        FixedTagger()(TEXT, **options)
    with pytest.raises(ConfigError, match=message):
        FixedTagger().pipe([TEXT], **options)


def test_filtered_tagger_equals_filter_arguments():
    actual = FilteredTagger(FixedTagger(), ["PER"], 0.5)
    assert actual.labels == ("PER",)
    assert actual(TEXT) == FixedTagger()(TEXT, labels="PER", min_score=0.5)


def test_fingerprint_of_unsaveable_tagger_is_unique_to_instance():
    first, second = FixedTagger(), FixedTagger()
    assert first.fingerprint() == first.fingerprint() != second.fingerprint()
    assert onoma.stack(first).fingerprint() != onoma.stack(second).fingerprint()


def test_pickle_restores_saveable_and_unsaveable_taggers(bundled):
    text = "Mira Holt flew to Oslo."
    for tagger in (bundled, onoma.stack(FixedTagger(), bundled), onoma.load(coref=True)):
        assert pickle.loads(pickle.dumps(tagger))(text) == tagger(text)


def test_call_from_threads_equals_pipe(bundled):
    texts = [f"Mira Holt{i} flew to Oslo with {i} others." for i in range(300)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(bundled, texts)) == list(bundled.pipe(texts))


def test_pipe_is_lazy_and_keeps_metadata(bundled):
    infinite_docs = (Doc("Mira Holt left.", meta={"id": i}) for i in count())
    assert [doc.meta["id"] for doc in islice(bundled.pipe(infinite_docs), 3)] == [0, 1, 2]


def test_pipe_rejects_single_string(bundled):
    with pytest.raises(TypeError, match="many texts"):
        bundled.pipe("one text")
