import pickle

import pytest

import onoma
from onoma.core.errors import ConfigError, InputError
from onoma.pretrained import loader

ENGLISH = "Anna Lindqvist has joined the board of Siemens."
HINDI = "राहुल शर्मा ने जयपुर में एक दुकान खोली।"
GERMAN = "Am Ende ist Petra Vogel mit dem Zug nach Dresden gefahren."
MIXED = f"{ENGLISH}\n\n{HINDI}\n\n{ENGLISH}\n\n{GERMAN}"
AMHARIC = "ከተማው አዲስ ድልድይ ለመገንባት ትናንት ወሰነ።"


def test_language_router_tags_each_paragraph(bundled):
    actual = bundled(MIXED).entities
    english = ["Anna Lindqvist", "Siemens"]
    expected = [*english, "राहुल शर्मा", "जयपुर", *english, "Petra Vogel", "Dresden"]
    assert [entity.text for entity in actual] == expected
    assert [MIXED[entity.start : entity.end] for entity in actual] == expected


def test_language_router_matches_each_model_in_mixed_batch(bundled, english_tagger):
    multilingual = onoma.load("multilingual")
    expected = [multilingual(HINDI), english_tagger(""), english_tagger(ENGLISH)]
    actual = bundled.pipe([HINDI, "", ENGLISH])
    assert [doc.entities for doc in actual] == [doc.entities for doc in expected]


@pytest.mark.parametrize("model", [None, "pii"])
def test_load_reads_multilingual_model_on_first_use(model, monkeypatch):
    names, read_artifact = [], loader.read_artifact
    monkeypatch.setattr(
        loader, "read_artifact", lambda path: names.append(path.name) or read_artifact(path)
    )
    tagger = onoma.load(model)
    tagger(ENGLISH)
    tagger.eager()(ENGLISH)
    assert "multilingual" not in names
    tagger(HINDI)
    tagger.eager()(GERMAN)
    assert names.count("multilingual") == 1


def test_language_router_survives_saving_and_pickling(bundled, tmp_path):
    bundled.save(tmp_path / "model")
    for restored in (onoma.load(tmp_path / "model"), pickle.loads(pickle.dumps(bundled))):
        assert restored(MIXED).entities == bundled(MIXED).entities
        assert restored.fingerprint() == bundled.fingerprint()


@pytest.mark.parametrize(
    ("language", "model"), [("en", "bundled"), ("EN-gb", "bundled"), ("pt_BR", "multilingual")]
)
def test_load_language_selects_model(language, model):
    assert onoma.load(language=language)(MIXED).entities == onoma.load(model)(MIXED).entities


@pytest.mark.parametrize("arguments", [{"language": "Hindi"}, {"language": "hi", "model": "x"}])
def test_load_rejects_invalid_language(arguments):
    with pytest.raises(ConfigError, match="`language`"):
        onoma.load(**arguments)


def test_load_warns_of_untrained_language():
    with pytest.warns(onoma.Notice, match="'hu'"):
        onoma.load(language="hu")


def test_language_router_warns_once_of_unknown_script():
    tagger = onoma.load()
    with pytest.warns(onoma.Notice, match="Ethiopic") as notices:
        tagger(AMHARIC)
        tagger(AMHARIC)
    assert len(notices) == 1


@pytest.mark.parametrize("text", [AMHARIC, f"{ENGLISH}\n\n{AMHARIC}"])
def test_redact_refuses_unknown_script(text):
    with pytest.raises(InputError, match="Ethiopic"):
        onoma.redact(text)


@pytest.mark.parametrize("name", ["陈静", "Ольга Седова", "ليلى حداد", "አበበ በቀለ", "ნინო"])
@pytest.mark.parametrize(
    "template",
    [
        "Please forward the contract to {} before the end of the week.",
        "The new tenant ({}) has signed the contract for the house.",
        "Thank you for the quick reply to my question.\n\nRegards,\n{}",
    ],
)
def test_redact_hides_other_scripts_in_english(name, template):
    assert set(onoma.redact(template.format(name))).isdisjoint(name.replace(" ", ""))


def test_redact_keeps_common_words_of_other_languages():
    actual = onoma.redact(MIXED)
    assert "राहुल" not in actual
    assert "Vogel" not in actual
    assert "एक दुकान खोली" in actual
