"""Tagging with a tiny Hugging Face model that the tests train."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import tokenizers
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

import onoma
from onoma import OnomaError
from onoma.modeling.features.wordpiece_windows import PieceWindower
from onoma.pretrained import huggingface
from onoma.text.tokenizer import tokenize

TAGS = ["B-LOC", "I-LOC", "O", "B-PER", "I-PER"]


@pytest.fixture(autouse=True)
def isolated_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "onoma.pretrained.hub_cache.platformdirs.user_cache_path", lambda _: tmp_path / "cache"
    )


@pytest.fixture(scope="module")
def tokenizer(corpus):
    words = {word for doc in corpus(80) for word in doc.text.split()} - {"Okafor", "Velm"}
    special_tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    pieces = [*special_tokens, *sorted(words), "Oka", "##for", "Ve", "##lm", "It", "a"]
    vocabulary = {piece: i for i, piece in enumerate(pieces)}
    return transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False)


def make_bert_config(tokenizer, **config):
    torch.manual_seed(0)
    sizes = {"hidden_size": 112, "intermediate_size": 128, "num_attention_heads": 2}
    return transformers.BertConfig(
        vocab_size=len(tokenizer),
        num_hidden_layers=1,
        max_position_embeddings=40,
        **sizes,
        **config,
    )


@pytest.fixture(scope="module")
def encoder_directory(tokenizer, tmp_path_factory):
    transformers.BertModel(make_bert_config(tokenizer)).save_pretrained(
        path := tmp_path_factory.mktemp("base")
    )
    tokenizer.save_pretrained(path)
    return path


@pytest.fixture(scope="module")
def tagger_directory(tokenizer, corpus, tmp_path_factory):
    """Train and save a model without onoma. Its non-initial word pieces get a wrong tag."""
    network = transformers.BertForTokenClassification(
        make_bert_config(tokenizer, id2label=dict(enumerate(TAGS)))
    )
    docs = corpus(64)
    batch = tokenizer([doc.text for doc in docs], padding=True, return_offsets_mapping=True)
    labels = torch.full(np.shape(batch["input_ids"]), TAGS.index("O"))
    for i, doc in enumerate(docs):
        for j, (start, end) in enumerate(batch["offset_mapping"][i]):
            for entity in (
                entity for entity in doc.entities if entity.start <= start < end <= entity.end
            ):
                is_first = start == entity.start or doc.text[start - 1] == " "
                tag = f"{'IB'[start == entity.start]}-{entity.label}" if is_first else "B-LOC"
                labels[i, j] = TAGS.index(tag)
    optimizer, ids = torch.optim.Adam(network.parameters(), 3e-3), torch.tensor(batch["input_ids"])
    for _ in range(40):
        optimizer.zero_grad()
        positions = torch.arange(ids.shape[1]) + torch.randint(20, (len(ids), 1))
        network(ids, ids > 0, position_ids=positions, labels=labels).loss.backward()
        optimizer.step()
    network.save_pretrained(path := tmp_path_factory.mktemp("tagger"))
    tokenizer.save_pretrained(path)
    return path


def test_transformer_matches_pipeline_on_whole_words(tagger_directory, corpus):
    tagger, docs = onoma.load(tagger_directory), corpus(30, seed=1)
    pipeline = transformers.pipeline("ner", str(tagger_directory), aggregation_strategy="first")
    assert onoma.evaluate(docs, tagger).f1 == 1
    assert tagger.to_model().settings["precision"] == "int8"
    for doc in tagger.pipe(docs):
        expected = [
            (span["start"], span["end"], span["entity_group"]) for span in pipeline(doc.text)
        ]
        assert [entity.key for entity in doc.entities] == expected


def test_transformer_handles_long_and_unusual_texts(tagger_directory):
    tagger, sentence = onoma.load(tagger_directory), "Ngozi Okafor said that it rained in Velm . "
    assert [entity.text for entity in tagger(sentence * 600).entities] == [
        "Ngozi Okafor",
        "Velm",
    ] * 600
    texts = ["", "\x07", "\ud83d [SEP] \u200b😀 " + sentence, "x" * 5000 + " " + sentence, sentence]
    docs = list(tagger.pipe(texts))
    assert docs == [tagger(text) for text in texts]
    assert all(doc.entities[-1].text == "Velm" for doc in docs[2:])


@given(st.lists(st.text("ab '-.\n😀\x07", max_size=120), min_size=1, max_size=3), st.booleans())
def test_windower_assigns_each_token_its_first_piece_once(texts, respaced):
    byte_tokenizer = tokenizers.ByteLevelBPETokenizer()
    byte_tokenizer.train_from_iterator(["a ab 'a -- .."] * 3, show_progress=False)
    if len(tokens := tokenize(texts)):
        windowed = PieceWindower(byte_tokenizer.to_str(), 16, respaced)(tokens)
        token_indices = np.concatenate([window.token_indices for window in windowed.windows])
        assert token_indices.tolist() == list(range(len(tokens)))
        assert windowed.token_ends.tolist() == [*windowed.token_starts[1:], len(tokens)]
        for window in windowed.windows:
            assert len(window.ids) <= 16
            for word, position in zip(
                tokens.get_words(window.token_indices), window.piece_positions, strict=True
            ):
                assert (
                    word[0] in byte_tokenizer.decode([window.ids[position]]) or not word.isascii()
                )


def test_load_converts_again_only_when_files_change(tagger_directory, tmp_path, monkeypatch):
    directory = shutil.copytree(tagger_directory, tmp_path / "copy")
    first_tagger = onoma.load(directory)
    with monkeypatch.context() as patch:
        patch.delattr(huggingface, "convert_model")
        assert onoma.load(directory).fingerprint() == first_tagger.fingerprint()
    config = (directory / "config.json").read_text()
    (directory / "config.json").write_text(config.replace("B-PER", "NAME").replace("I-PER", "NAME"))
    actual = onoma.load(directory)("we met Dr Mira Holt near Oslo").entities[0]
    assert (actual.label, actual.text) == ("NAME", "Mira Holt")


def test_load_skips_quantization_that_changes_scores(tagger_directory, monkeypatch):
    monkeypatch.setattr("onoma.modeling.nn.dynamic_quantization.quantize_rows.__defaults__", (1,))
    assert onoma.load(tagger_directory).to_model().settings["precision"] == "float32"


def test_load_rejects_encoder_without_classifier(encoder_directory):
    with pytest.raises(OnomaError, match="not been trained to tag"):
        onoma.load(encoder_directory)


def test_load_never_runs_custom_model_code(tmp_path):
    config = {"model_type": "custom", "auto_map": {"AutoConfig": "custom.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "custom.py").write_text(f"open({str(tmp_path / 'marker')!r}, 'w')")
    with pytest.raises(OnomaError, match="never run"):
        onoma.load(tmp_path)
    assert not (tmp_path / "marker").exists()


def test_load_does_not_treat_mistyped_path_as_hub_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    monkeypatch.delattr(huggingface, "convert_model")
    with pytest.raises(OnomaError, match=r"no such model directory"):
        onoma.load("models/mine")


@pytest.mark.slow
def test_fine_tuned_transformer_tags_without_torch(encoder_directory, corpus, tmp_path):
    settings = {"encoder": str(encoder_directory), "rate": 3e-3, "rounds": 3}
    tagger = onoma.train(corpus(90), "transformer", settings=settings)
    assert onoma.evaluate(corpus(30, seed=1), tagger).f1 > 0.95
    tagger.save(tmp_path / "model")
    code = "import sys, onoma; sys.modules['torch'] = None; print(onoma.load('model')('saw Ruiz'))"
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert "'Ruiz'" in result.stdout
