"""The training of the open-type model, at toy size."""

import random

import pytest
import torch
from tokenizers import BertWordPieceTokenizer
from transformers import BertConfig, BertModel

from model_building.open_types import training
from model_building.open_types.corpora import tokenize_texts
from model_building.open_types.examples import SpanExample, TypedSpan
from model_building.open_types.export import calibrate_model, export_model
from model_building.open_types.network import OpenTypeNetwork
from model_building.open_types.sampling import PromptSampler
from onoma.modeling.features.type_prompt import PromptEncoder
from onoma.taggers.open_type import OpenTypeTagger, replace_types

WORDS = ["ann", "lee", "saw", "oslo", "person", "poet", "city", "##s"]
TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
TOKENIZER_JSON = BertWordPieceTokenizer({token: i for i, token in enumerate(TOKENS)}).to_str()
EXAMPLE = SpanExample(
    ["Ann", "Lee", "saw", "Oslo"],
    [TypedSpan(0, 2, ["person"], ["poet"]), TypedSpan(3, 4, ["city"], [])],
)


def make_sampler():
    random.seed(0)
    return PromptSampler({"few-nerd": [EXAMPLE]}, PromptEncoder(TOKENIZER_JSON), batch_size=8)


def test_tokenize_texts_converts_offsets_to_word_indexes():
    rows = [("Hi.", []), ("Ask Ann Lee, now", [(4, 11, "PER")])]
    _, actual = tokenize_texts("docred", rows)
    assert actual.words == ["Ask", "Ann", "Lee", ",", "now"]
    assert actual.spans == [TypedSpan(1, 3, ["person|name|individual"], [])]


def test_prompt_sampler_targets_the_most_specific_type_in_the_prompt():
    sampler, seen = make_sampler(), set()
    for _ in range(200):
        model_input, targets, *_ = sampler.draw_prompted_example("few-nerd")
        names = [TOKENS[model_input.piece_ids[index + 1]] for index in model_input.type_indexes]
        expected = [name for name in ("poet", "person") if name in names][:1]
        actual = [names[index] for start, _, index in targets if start == 0]
        assert actual == expected
        seen.add(tuple(actual))
    assert seen == {(), ("poet",), ("person",)}


@pytest.mark.slow
def test_train_network_learns_a_model_that_tags_after_export(monkeypatch):
    monkeypatch.setattr(training, "WARMUP_STEP_COUNT", 1)
    monkeypatch.setattr(training, "ENCODER_LEARNING_RATE", 3e-3)
    monkeypatch.setattr(training, "HEAD_LEARNING_RATE", 3e-3)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(TOKENS),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
    )
    network = OpenTypeNetwork(BertModel(config, add_pooling_layer=False), 32)
    assert max(training.train_network(network, make_sampler(), 80, timeout=1e9)) == 80
    model = calibrate_model(export_model(network, TOKENIZER_JSON), {"dev": [EXAMPLE]})
    actual = OpenTypeTagger(replace_types(model, ["city", "poet"]))("Ann Lee saw Oslo").entities
    assert [entity.text for entity in actual] == ["Ann Lee", "Oslo"]
