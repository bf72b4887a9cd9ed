from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import onoma
from onoma import Doc, Entity
from onoma.core.tagset import TagSet
from onoma.modeling.decoders.semi_markov import decode_nested_segments
from onoma.training.losses import GoldTags
from onoma.training.neural.heads import LabelProjection, compute_chain_loss


def test_compute_chain_loss_gradient_predicts_loss_change():
    generator = torch.Generator().manual_seed(0)
    scores = torch.randn(4, 5, generator=generator, requires_grad=True)
    transitions = torch.randn(6, 6, generator=generator, requires_grad=True)
    gold = GoldTags(np.array([0, 3, 4]), np.array([1, 3, 0, 4]), None)
    constraints = TagSet("A").build_constraints()
    compute_loss = partial(compute_chain_loss, gold=gold, constraints=constraints)

    loss = compute_loss(scores, transitions)
    loss.backward()

    expected = 0.01 * (scores.grad.square().sum() + transitions.grad.square().sum())
    actual = loss - compute_loss(scores - 0.01 * scores.grad, transitions - 0.01 * transitions.grad)
    assert actual.item() == pytest.approx(expected.item(), rel=0.02)


@given(st.integers(0, 10**6))
def test_span_decoding_keeps_nested_and_drops_crossing_spans(seed):
    scores = np.random.default_rng(seed).normal(size=(7, 4, 3))

    starts, ends, labels, _ = decode_nested_segments(scores, 7 - np.arange(7))

    assert np.array_equal(scores[starts, ends - starts - 1].argmax(1), labels + 1)
    spans = set(zip(starts, ends, strict=True))
    for start, length_index in zip(*scores.argmax(2).nonzero(), strict=True):
        end = start + length_index + 1
        is_crossing = any(
            start < other_start < end < other_end or other_start < start < other_end < end
            for other_start, other_end in spans
        )
        assert ((start, end) in spans) == (end <= 7 and not is_crossing)


def test_span_head_learns_nested_entities(corpus, fast_settings):
    docs = corpus(80, 0, ["the Bank of {LOC} shut .", "it rained in {LOC} ."])
    for doc in docs:
        if "Bank" in doc.text:
            end = doc.entities[0].end
            doc.entities.insert(0, Entity(4, end, "ORG", doc.text[4:end]))

    tagger = onoma.train(docs, "spans", settings=fast_settings | {"rounds": 4})

    actual = [entity.text for entity in tagger("the Bank of Oslo shut .").entities]
    assert actual == ["Bank of Oslo", "Oslo"]


def test_label_projection_shares_weights_of_parent_label():
    projection = LabelProjection(1, ["LOC/city", "LOC/river", "PER"], 1)
    projection.layer.weight.data[:, 0] = torch.tensor([0, 10, 1, 2, 3])
    projection.layer.bias.data[:] = 0

    assert projection(torch.ones(1, 1)).tolist() == [[0, 11, 12, 3]]


def test_hierarchical_labels_are_scored_at_each_level():
    gold = [Doc("Oslo Bo", [Entity(0, 4, "LOC/city"), Entity(5, 7, "PER")])]
    predicted = [Doc("Oslo Bo", [Entity(0, 4, "LOC/river"), Entity(5, 7, "PER")])]

    assert [scores.f1 for scores in onoma.evaluate(gold, predicted).groups.values()] == [1, 0.5]
