"""The open-type model's real weights, through the API, the command line and the server."""

import json
import warnings

import pytest
from fastapi.testclient import TestClient

import onoma
from onoma.pretrained.catalog import CATALOG, OPEN_TYPES_MODEL
from onoma.server import create_app
from onoma.server.open_types import MAX_CHARACTERS
from onoma.training import open_type_features

TEXT = "Maria took 20 mg of ibuprofen in Oslo."
EXPECTED = [("20 mg", "dose"), ("ibuprofen", "drug")]
GERMAN_TEXT = "Sie nahm gestern zwei Tabletten, weil sie seit Tagen nicht mehr schlafen konnte."


@pytest.fixture(scope="module")
def tagger():
    return onoma.load(types=["drug", "dose"])


@pytest.fixture(scope="module")
def client(bundled):
    return TestClient(create_app(bundled), "http://localhost")


def extract_pairs(record):
    return [(entity["text"], entity["label"]) for entity in record["entities"]]


def test_open_types_model_fits_size_limit():
    paths = CATALOG[OPEN_TYPES_MODEL].directory.iterdir()
    assert sum(path.stat().st_size for path in paths) <= 36e6


def test_load_finds_named_types_in_any_order(tagger):
    actual = tagger(TEXT).entities
    assert [(entity.text, entity.label) for entity in actual] == EXPECTED
    assert tagger.with_types(["dose", "drug"])(TEXT).entities == actual


def test_open_types_model_reads_to_the_end_of_a_long_text(tagger):
    text = "The weather stayed mild and the harbor was busy all week. " * 60 + TEXT
    assert [(entity.text, entity.label) for entity in tagger(text).entities][-2:] == EXPECTED


@pytest.mark.parametrize("text", [GERMAN_TEXT, "患者昨天服用了两片布洛芬。"])
def test_open_types_model_warns_of_another_language(tagger, text):
    with pytest.warns(onoma.Notice, match="is for English"):
        tagger(text)


@pytest.mark.parametrize(
    "text", [TEXT, "ibuprofen 20 mg", "Åsa Öberg flew from Tromsø to São Paulo."]
)
def test_open_types_model_accepts_english_without_notice(tagger, text):
    with warnings.catch_warnings(action="error"):
        tagger(text)


def test_tag_command_accepts_types(cli):
    result = cli("tag", "--types", "drug, dose", "--text", TEXT)
    assert extract_pairs(json.loads(result.stdout)) == EXPECTED


def test_tag_command_rejects_empty_type_name(cli):
    result = cli("tag", "--types", "drug,,dose", "--text", TEXT)
    assert result.returncode and "type name is empty" in result.stderr


def test_redact_command_hides_names_as_well_as_types(cli):
    actual = cli("redact", "--types", "drug", "--text", "Mira Holt left Oslo. " + TEXT).stdout
    assert "[drug]" in actual
    assert not any(word in actual for word in ("Mira", "Holt", "Oslo", "Maria", "ibuprofen"))


def test_server_finds_types_of_each_request(client):
    types = ["drug", "dose"]
    assert (
        extract_pairs(client.post("/tag", json={"text": TEXT, "types": types}).json()) == EXPECTED
    )
    assert (
        extract_pairs(client.post("/upload", params={"types": types}, content=TEXT).json())
        == EXPECTED
    )
    filtered = client.post("/tag", json={"text": TEXT, "types": types, "labels": ["dose"]})
    assert extract_pairs(filtered.json()) == EXPECTED[:1]
    assert ("Oslo", "LOC") in extract_pairs(client.post("/tag", json={"text": TEXT}).json())


@pytest.mark.filterwarnings("ignore::onoma.Notice")
def test_server_marks_text_in_another_language(client):
    records = client.post("/tag", json={"texts": [TEXT, GERMAN_TEXT], "types": ["drug"]}).json()
    assert ["notice" in record for record in records] == [False, True]


@pytest.mark.parametrize(
    ("length", "types", "status", "expected"),
    [
        (1, [], 422, "0 types"),
        (1, ["side effect", "side_effect"], 422, "repeats"),
        (MAX_CHARACTERS + 1, ["drug"], 413, "the limit is"),
    ],
)
def test_server_rejects_invalid_typed_request(client, length, types, status, expected):
    response = client.post("/tag", json={"text": "x" * length, "types": types})
    assert response.status_code == status and expected in response.json()["error"]


@pytest.mark.slow
def test_train_with_open_types_generalizes_and_saves(corpus, tmp_path):
    docs = corpus(12, frames=["She took {DRUG} .", "She took time ."], DRUG=["aspirin", "codeine"])
    with pytest.warns(onoma.Notice, match=r"uses the open-type features.*words a second"):
        trained = onoma.train(docs, open_types=True)
    trained.save(tmp_path / "model")
    actual = onoma.load(tmp_path / "model")("She took morphine .").entities
    assert actual == trained("She took morphine .").entities
    assert [(entity.text, entity.label) for entity in actual] == [("morphine", "DRUG")]


@pytest.mark.slow
def test_train_omits_open_types_without_dev_gain(corpus, monkeypatch):
    monkeypatch.setattr(open_type_features, "MIN_DEV_ENTITY_COUNT", 1)
    docs = corpus(20)
    with pytest.warns(onoma.Notice, match="100.0 without them.*omits"):
        trained = onoma.train(docs, dev=docs[:5], types=["person", "city"])
    assert not trained.to_model().graphs.keys() - onoma.train(docs).to_model().graphs.keys()


def test_train_rejects_open_types_for_recipe_without_features(corpus):
    with pytest.raises(onoma.ConfigError, match="cannot use the open-type model"):
        onoma.train(corpus(20), "hmm", open_types=True)
