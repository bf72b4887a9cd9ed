"""The GLiNER tagger and its loader, against tiny models with random weights."""

import json
import shutil
import string

import pytest
import torch
import transformers
from gliner import GLiNER
from safetensors.torch import load_file, save_file

import onoma
from onoma.core.errors import ConfigError, InputError

TYPES = ["dose", "drug"]
TEXT = "Mira took Zolvex, 20 mg daily."
POSITION_COUNT = 128


def build_model(directory, **settings):
    characters = string.ascii_lowercase + string.digits + ".,?"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters]
    pieces += [f"##{character}" for character in characters]
    encoder_directory = directory / "encoder"
    vocabulary = {piece: index for index, piece in enumerate(pieces)}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(encoder_directory)
    transformers.BertConfig(
        vocab_size=len(pieces),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
        max_position_embeddings=POSITION_COUNT,
    ).save_pretrained(encoder_directory)
    settings = {key: value.format(encoder=encoder_directory) for key, value in settings.items()}
    config = {"model_name": str(encoder_directory), "hidden_size": 16, "max_width": 3, **settings}
    config["logit_bias"] = 1.0  # Makes random weights score above the threshold.
    torch.manual_seed(0)
    model = GLiNER.from_config(config, backbone_from_pretrained=False)
    model.save_pretrained(directory / "model", safe_serialization=True)
    return directory / "model"


@pytest.fixture(scope="module")
def model_directory(tmp_path_factory):
    return build_model(tmp_path_factory.mktemp("gliner"))


@pytest.fixture
def copied_directory(model_directory, tmp_path):
    return shutil.copytree(model_directory, tmp_path / "model")


def update_json(path, **settings):
    config = json.loads(path.read_text()) if path.exists() else {}
    path.write_text(json.dumps(config | settings))


@pytest.mark.filterwarnings("ignore:Resizing embeddings")
@pytest.mark.parametrize(
    "settings", [{}, {"span_mode": "token_level"}, {"labels_encoder": "{encoder}"}]
)
def test_gliner_tagger_matches_package_on_short_text(settings, tmp_path):
    directory = build_model(tmp_path, **settings)
    predictions = GLiNER.from_pretrained(str(directory)).predict_entities(TEXT, TYPES)
    expected = [onoma.Entity(**prediction) for prediction in predictions]
    assert expected
    assert onoma.load(directory, types=TYPES)(TEXT).entities == expected


@pytest.mark.parametrize("types", [["drug", "dose", "side effect"], [f"t{i}" for i in range(60)]])
def test_gliner_tagger_ignores_type_order_and_batch(model_directory, types):
    tagger = onoma.load(model_directory, types=types)
    reversed_tagger = onoma.load(model_directory, types=types[::-1])
    expected = tagger(TEXT).entities
    assert expected
    docs = list(reversed_tagger.pipe([TEXT * 3, "", " \u200b", TEXT]))
    assert [doc.entities for doc in docs[1:]] == [[], [], expected]
    assert tagger.fingerprint() == reversed_tagger.fingerprint()


@pytest.mark.filterwarnings("error:.*truncated")
def test_gliner_tagger_passes_every_word_of_long_text(model_directory, monkeypatch):
    tagger = onoma.load(model_directory, types=TYPES)
    run_batch, batches = tagger._model.run_batch, []
    monkeypatch.setattr(
        tagger._model, "run_batch", lambda batch: batches.append(batch) or run_batch(batch)
    )
    words = [f"w{index}" for index in range(500)]
    text = f"😀\ud800 \u200b {'ab' * 45} {' '.join(words)}"
    entities = tagger(text).entities
    assert {word for batch in batches for word in batch["tokens"][0]} >= set(words)
    for batch in batches:
        assert batch["input_ids"].shape[1] <= POSITION_COUNT
        assert batch["words_mask"].max() == len(batch["tokens"][0])
    assert entities[-1].end > len(text) - 100


def test_gliner_tagger_fingerprint_depends_on_types_and_files(model_directory, copied_directory):
    expected = onoma.load(model_directory, types=TYPES).fingerprint()
    assert onoma.load(copied_directory, types=TYPES).fingerprint() == expected
    assert onoma.load(copied_directory, types=TYPES[:1]).fingerprint() != expected
    update_json(copied_directory / "gliner_config.json", max_len=20)
    assert onoma.load(copied_directory, types=TYPES).fingerprint() != expected


@pytest.mark.parametrize(
    ("types", "expected_message"),
    [
        (None, "`types`"),
        (["drug", "Drug"], "repeats"),
        (["<<SEP>>"], "special token"),
        (["a" * 60, "b" * 60], "shorter"),
    ],
)
def test_load_rejects_invalid_gliner_types(model_directory, types, expected_message):
    with pytest.raises(ConfigError, match=expected_message):
        onoma.load(model_directory, types=types)


def test_load_asks_for_types_before_downloading_gliner_model():
    with pytest.raises(ConfigError, match="`types`"):
        onoma.load("example-org/GLiNER-small")


@pytest.mark.parametrize("location", ["encoder_config", "backbone", "tokenizer"])
def test_load_never_runs_code_of_gliner_model(copied_directory, tmp_path, location):
    marker_path = tmp_path / "executed"
    (copied_directory / "custom.py").write_text(f"open({str(marker_path)!r}, 'w')")
    config_path = copied_directory / "gliner_config.json"
    encoder_config = json.loads(config_path.read_text())["encoder_config"]
    encoder_config |= {"auto_map": {"AutoModel": "custom.Model"}}
    encoder_config |= {"_name_or_path": str(copied_directory)}
    if location == "encoder_config":
        update_json(config_path, encoder_config=encoder_config)
    elif location == "backbone":
        update_json(copied_directory / "config.json", **encoder_config)
        update_json(config_path, encoder_config=None, model_name=str(copied_directory))
    else:
        auto_map = {"AutoTokenizer": ["custom.Tokenizer", None]}
        update_json(copied_directory / "tokenizer_config.json", auto_map=auto_map)
    with pytest.raises(InputError, match="auto_map"):
        onoma.load(copied_directory, types=TYPES)
    assert not marker_path.exists()


@pytest.mark.parametrize(
    "settings",
    [{"_attn_implementation": "custom"}, {"relations_layer": "dot"}, {"words_splitter_type": "x"}],
)
def test_load_rejects_unsupported_gliner_setting(copied_directory, settings):
    update_json(copied_directory / "gliner_config.json", **settings)
    with pytest.raises(InputError, match=next(iter(settings))):
        onoma.load(copied_directory, types=TYPES)


def test_load_rejects_incomplete_corrupt_and_pickled_gliner_weights(copied_directory):
    weights_path = copied_directory / "model.safetensors"
    weights = {name: tensor.clone() for name, tensor in load_file(weights_path).items()}
    save_file(dict(list(weights.items())[1:]), weights_path)
    with pytest.raises(InputError, match="lacks"):
        onoma.load(copied_directory, types=TYPES)
    weights_path.write_bytes(b"corrupt")
    with pytest.raises(InputError, match="cannot be loaded"):
        onoma.load(copied_directory, types=TYPES)
    weights_path.unlink()
    torch.save(weights, copied_directory / "pytorch_model.bin")
    with pytest.raises(InputError, match="pickled weights are never loaded"):
        onoma.load(copied_directory, types=TYPES)
