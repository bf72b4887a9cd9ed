"""Aggregation of noisy sources."""

import random
from collections import Counter

import pytest

import onoma
from onoma import Doc
from onoma.training.weak_supervision.label_model import aggregate_votes

SWAPPED_LABELS = {"PER": "LOC", "LOC": "PER"}


def simulate_source(docs, rng, error_rate, abstention_rate):
    """Return each document's gold entities, with some dropped and some mislabelled."""
    return [
        [
            entity._replace(label=SWAPPED_LABELS[entity.label])
            if rng.random() < error_rate
            else entity
            for entity in doc.entities
            if rng.random() > abstention_rate
        ]
        for doc in docs
    ]


def vote_by_majority(entities_by_source):
    """Return the entities that have over half of the votes on their span."""
    votes = Counter(entity for entities in entities_by_source for entity in entities)
    span_votes = Counter(entity.span for entity in votes.elements())
    return [entity for entity, count in votes.items() if 2 * count > span_votes[entity.span]]


def test_aggregate_votes_outperforms_majority_vote(corpus):
    docs, rng = corpus(400), random.Random(0)
    texts = [doc.text for doc in docs]
    predictions = [simulate_source(docs, rng, 0.02, 0.1)]
    predictions += [simulate_source(docs, rng, 0.35, 0.2) for _ in range(3)]

    def compute_f1(entities):
        return onoma.evaluate(docs, map(Doc, texts, entities, strict=True)).f1

    actual = compute_f1(aggregate_votes(texts, predictions, ["PER", "LOC"]))
    baseline = compute_f1(map(vote_by_majority, zip(*predictions, strict=True)))
    assert actual > baseline + 0.03
    assert actual > 0.9


@pytest.mark.parametrize(
    ("text", "expected"), [("It rained.", []), ("It rained in Velm.", ["Velm"])]
)
def test_label_command_outputs_only_voted_entities(cli, tmp_path, text, expected):
    (tmp_path / "a.tsv").write_text("Velm\tLOC\n")
    result = cli("label", "--list", "a.tsv", "--list", "a.tsv", "-o", "out.jsonl", stdin=text)
    assert result.returncode == 0
    (doc,) = onoma.read(tmp_path / "out.jsonl")
    assert [entity.text for entity in doc.entities] == expected
