"""The trainable convolutional network, and its round trip through int8."""

import re

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from onoma.core.tagset import TagSet
from onoma.modeling.nn import loop
from onoma.modeling.scorers.convnet import select_uncertain_tokens
from onoma.taggers.registry import create_tagger
from onoma.text.tokenizer import tokenize
from onoma.training.neural.convnet.model import (
    ConvNet,
    ConvNetConfig,
    build_convnet_inputs,
    compute_tag_loss,
)
from onoma.training.neural.convnet.static_quantization import dequantize_model, quantize_model

TEXTS = ["Mira left Oslo , and Mira came back", "we like Rome", "it rained"]
TAGS = [4, 0, 8, 0, 0, 4, 0, 0, 0, 0, 8, 0, 0]
SMALL_CONFIG = ConvNetConfig(32, 32, 32, (1, 2), 48, 32, (1,), 8, 512, 8)


def start_training(english_tagger, step_count, checkpoint=None):
    """Return a small network, and the iterator of its training steps."""
    torch.manual_seed(0)
    network = ConvNet(english_tagger.scorer.vectors, len(TagSet("PL")), SMALL_CONFIG)
    inputs = build_convnet_inputs(tokenize(TEXTS), network.vectors, SMALL_CONFIG)

    def compute_loss(step):
        return compute_tag_loss(network(inputs), torch.tensor(TAGS))

    steps = loop.iterate_training_steps(
        network, compute_loss, step_count, rate=0.02, checkpoint=checkpoint
    )
    return network, steps


def test_quantize_model_preserves_learned_scores(english_tagger):
    network, steps = start_training(english_tagger, 40)
    list(steps)
    tokens = tokenize(TEXTS)
    inputs = build_convnet_inputs(tokens, network.vectors, SMALL_CONFIG)
    expected = network.eval()(inputs)[1].detach().numpy()

    artifact = quantize_model(network, tokens, {"labels": ["P", "L"], "calibration": [1, 0]})

    tagger = create_tagger(artifact)
    actual = tagger.scorer.compute_scores(tokens)
    assert np.abs(actual - expected).max() < 0.05 * np.abs(expected).max()
    assert [(entity.label, entity.text) for entity in tagger(TEXTS[1]).entities] == [("L", "Rome")]


def test_convnet_training_resumes_to_identical_weights(english_tagger, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    expected, steps = start_training(english_tagger, 6)
    list(steps)
    _, interrupted_steps = start_training(english_tagger, 6, tmp_path / "checkpoint")
    for _ in range(3):
        next(interrupted_steps)

    actual, resumed_steps = start_training(english_tagger, 6, tmp_path / "checkpoint")

    assert [step for step, _ in resumed_steps] == [2, 3, 4, 5]
    assert torch.equal(actual.document.output.weight, expected.document.output.weight)


def test_dequantize_model_reproduces_scores_of_both_stages(english_tagger):
    tokens = tokenize([*TEXTS, "zorv met Tanq Ulmo of kelso bree at Fay"])
    expected = english_tagger.scorer.compute_scores(tokens)

    network = dequantize_model(english_tagger.to_model())

    inputs = build_convnet_inputs(tokens, network.vectors, network.shape)
    local_scores, final_scores = network.eval()(inputs)
    actual = final_scores.detach().numpy()
    is_rescored = (local_scores != final_scores).any(1).numpy()
    assert 3 < is_rescored.sum() < len(is_rescored)
    for mask in (is_rescored, ~is_rescored):
        assert np.corrcoef(actual[mask].ravel(), expected[mask].ravel())[0, 1] > 0.99


def test_dequantize_model_resizes_output_layer(english_tagger):
    assert dequantize_model(english_tagger.to_model(), 5).document.output.out_features == 5


def test_quantize_model_handles_sample_without_uncertain_tokens(english_tagger):
    network = ConvNet(english_tagger.scorer.vectors, 5, SMALL_CONFIG)
    network.local.output.bias.data[0] = 100

    artifact = quantize_model(network, tokenize(TEXTS), {"labels": ["P"]})

    assert not create_tagger(artifact)(TEXTS[0]).entities


@given(st.lists(st.text("OCU", max_size=6), min_size=1, max_size=4))
def test_select_uncertain_tokens_returns_entity_runs_with_uncertain_token(texts):
    scores_by_symbol = {"O": [9, 0, 0], "C": [0, 9, 0], "U": [0, 9, 8]}  # certain and uncertain
    scores = np.array([scores_by_symbol[symbol] for symbol in "".join(texts)], np.float32)
    token_offsets = np.cumsum([0, *map(len, texts)])
    expected = []
    for offset, text in zip(token_offsets, texts, strict=False):
        for run in re.finditer("[CU]*U[CU]*", text):
            expected += range(offset + run.start(), offset + run.end())

    assert select_uncertain_tokens(scores.reshape(-1, 3), token_offsets).tolist() == expected
