"""Conversion of tiny Hugging Face models with random weights."""

import numpy as np
import pytest
import torch
import transformers

import onoma
from onoma import ConfigError
from onoma.modeling.nn.onnx_export import export_onnx
from onoma.pretrained import hub_cache, huggingface
from onoma.pretrained.hub_cache import platformdirs
from onoma.pretrained.huggingface import convert_model
from onoma.text.tokenizer import tokenize

LETTERS = list("abcdefghijklmnopqrstuvwxyz")
VOCABULARY = [
    "[PAD]",
    "[UNK]",
    "[CLS]",
    "[SEP]",
    "[MASK]",
    *LETTERS,
    *(f"##{letter}" for letter in LETTERS),
]


@pytest.fixture
def save_model(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda _: tmp_path / "cache")

    def save(model_type, labels=("O", "B-PER", "I-PER"), **overrides):
        torch.manual_seed(0)
        config = transformers.AutoConfig.for_model(
            model_type,
            vocab_size=len(VOCABULARY),
            hidden_size=32,
            intermediate_size=32,
            num_attention_heads=2,
            num_hidden_layers=2,
            initializer_range=0.3,
            pad_token_id=0,
            id2label=dict(enumerate(labels)),
            **overrides,
        )
        network = transformers.AutoModelForTokenClassification.from_config(config).eval()
        network.save_pretrained(directory := tmp_path / model_type)
        vocabulary = {piece: index for index, piece in enumerate(VOCABULARY)}
        transformers.BertTokenizer(vocab=vocabulary).save_pretrained(directory)
        return directory, network

    return save


def test_load_keeps_sliding_window_attention(save_model):
    directory, network = save_model("modernbert")
    tagger = onoma.load(directory)
    for word_count in (1, 40, 200, 254):
        tokens = tokenize([" ".join(np.random.default_rng(0).choice(LETTERS, word_count))])
        (window,) = tagger.windower(tokens).windows
        expected = network(torch.from_numpy(window.ids)[None]).logits[0, 1:-1].detach()
        np.testing.assert_allclose(tagger.compute_scores([window], word_count), expected, atol=1e-3)


def test_load_rejects_graph_that_differs_on_long_input(save_model, monkeypatch):
    directory, _ = save_model("modernbert")
    monkeypatch.setattr(
        huggingface,
        "export_onnx",
        lambda module, sample: export_onnx(module, {"ids": sample["ids"][:, :20]}),
    )
    with pytest.raises(ConfigError, match="gives other scores"):
        onoma.load(directory)


@pytest.mark.slow
def test_load_names_architecture_that_cannot_be_exported(save_model):
    directory, _ = save_model("longformer", attention_window=16)
    with pytest.raises(ConfigError, match=r"architecture Longformer\w+ cannot be exported"):
        onoma.load(directory)


def test_load_rejects_placeholder_labels_every_time(save_model):
    directory, _ = save_model("bert", ["LABEL_0", "LABEL_1", "LABEL_2"])
    for _ in range(2):
        with pytest.raises(ConfigError, match="LABEL_0 names no entity type"):
            onoma.load(directory)


def test_load_ignores_conversion_cached_by_first_release(save_model, monkeypatch):
    directory, _ = save_model("bert", ["PER-B", "PER-I", "O"])
    stale = convert_model(str(directory))
    del stale.settings["word_level"]
    with monkeypatch.context() as patch:
        patch.setattr(hub_cache, "_CONVERSION_VERSION", 1)
        patch.setattr(huggingface, "convert_model", lambda _: stale)
        onoma.load(directory)
    actual = onoma.load(directory)
    assert actual.to_model().settings["word_level"]
    assert actual.labels == ("PER",)
