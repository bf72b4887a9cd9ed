"""Seed extraction with generic patterns."""

from onoma.training.weak_supervision.knowitall import extract_class_instances
from onoma.vectors.corpus import TextCorpus


def test_extract_class_instances_ranks_by_patterns_and_pmi():
    texts = ["We saw cities such as Velm, Arden and Holt.", "Velm and other cities grew."]
    texts += ["Ostby is a small city in the north.", *["Holt left."] * 50]
    actual = [seed.name for seed in extract_class_instances(TextCorpus(texts), {"city": "LOC"})]
    assert actual[:2] == ["Velm", "Arden"]
    assert set(actual[2:]) == {"Holt", "Ostby"}
