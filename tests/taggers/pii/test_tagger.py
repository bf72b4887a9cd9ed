import pickle
import random
import subprocess
import sys
from itertools import pairwise

import pytest

import onoma
from onoma import Entity
from onoma.core.errors import CorruptModelError
from onoma.pretrained.catalog import CATALOG, PII_MODEL
from onoma.pretrained.pii import add_pii
from onoma.taggers.base import Tagger
from onoma.taggers.registry import create_tagger

TEXT = "Ines Roth works for Microsoft and lives at 48 Larch Road, Leeds. Card 4012888888881881"
EXPECTED = [
    ("Ines Roth", "PER"),
    ("Microsoft", "ORG"),
    ("48 Larch Road, Leeds", "ADDRESS"),
    ("4012888888881881", "CREDIT_CARD"),
]


class DrugTagger(Tagger):
    labels = ("DRUG",)

    def find(self, docs):
        return [[Entity(0, 7, "DRUG")] for _ in docs]


@pytest.fixture(scope="module")
def tagger():
    return onoma.load("pii")


def find_values(tagger, text):
    return [(entity.text, entity.label) for entity in tagger(text).entities]


def test_pii_tagger_adds_personal_data_to_general_entities(tagger):
    assert find_values(tagger, TEXT) == EXPECTED


def test_pii_tagger_survives_saving_and_pickling(tagger, tmp_path):
    tagger.save(tmp_path / "model")
    for restored in (onoma.load(tmp_path / "model"), pickle.loads(pickle.dumps(tagger))):
        assert find_values(restored, TEXT) == EXPECTED
        assert restored.fingerprint() == tagger.fingerprint()


def test_add_pii_wraps_custom_tagger():
    wrapped = add_pii(DrugTagger())
    actual = find_values(wrapped, "Aspirin for ines@example.org")
    assert actual == [("Aspirin", "DRUG"), ("ines@example.org", "EMAIL")]
    assert {"DRUG", "EMAIL"} <= set(wrapped.labels)
    assert add_pii(wrapped) is wrapped


@pytest.mark.parametrize(
    ("template", "value", "label"),
    [
        ("<p>Try {}</i> now.</p>", "415&#45;555-<i>0188", "PHONE"),
        ('<input name="ssn" value="{}">', "536904399", "NATIONAL_ID"),
        ("to={}&x=1", "ines%40example.org", "EMAIL"),
        ("Open {} now", "https://example.org/Ines%20Roth", "URL"),
        ("Try {}.", "４１５\u2011５５５\u2011０１８８", "PHONE"),
        ("She moved to {} last year.", "Lindenstraße 14, 10969 Berlin", "ADDRESS"),
        ("it goes to {}, thanks", "310 north harbor view drive", "ADDRESS"),
        ("Meet me at {}.", "Larch Road and Station Street", "ADDRESS"),
        ("My name is {}, and I need help.", "Hope Baker", "PER"),
        ("Please ask {} about it.", "李秀英", "PER"),
        ("my phone is {}", "five five five oh one eight eight", "PHONE"),
    ],
)
def test_pii_tagger_finds_value(tagger, template, value, label):
    assert (value, label) in find_values(tagger.eager(), template.format(value))


def test_pii_tagger_finds_address_in_long_prose(tagger):
    prose = "The committee discussed the matter at length and reached no decision. " * 400
    actual = find_values(tagger, f"{prose}It was sent to Kirkegata 12, 0153 Oslo. {prose}")
    assert actual == [("Kirkegata 12, 0153 Oslo", "ADDRESS")]


@pytest.mark.parametrize(
    "text",
    ["", "please mark it as done", "The weight is 0.55120983341 here.", "<ul><li>Fine.</li></ul>"],
)
def test_pii_tagger_leaves_other_text(tagger, text):
    assert find_values(tagger.eager(), text) == []


def test_pii_tagger_returns_disjoint_entities_for_random_text(tagger):
    generator = random.Random(0)
    pieces = [
        *" ,\n:|<=é王",
        " ",
        " ",
        "14",
        "90210",
        "Elm",
        "Road",
        "Ines",
        "at",
        "name",
        "<b>",
        "&amp;",
        "–",
    ]
    texts = [
        "".join(generator.choices(pieces, k=generator.choice([8, 30, 900]))) for _ in range(150)
    ]
    for doc in tagger.eager().pipe(texts):  # Doc checks each entity's offsets and text.
        assert all(first.end <= second.start for first, second in pairwise(doc.entities))


def test_pii_tagger_ignores_other_documents_in_batch(tagger):
    texts = ["My password is", "hunter2 and 415 555", "0188", TEXT]
    assert [doc.entities for doc in tagger.pipe(texts)] == [tagger(text).entities for text in texts]


def test_is_common_word_separates_words_from_names(tagger):
    actual = [tagger.is_common_word(word) for word in ("Mark", "hope", "Roth")]
    assert actual == [True, True, False]


def test_pii_tagger_rejects_missing_min_score(tagger):
    artifact = tagger.to_model()
    artifact.settings["min_scores"] = {}
    with pytest.raises(CorruptModelError, match="min_scores"):
        create_tagger(artifact)


def test_pii_model_is_under_two_megabytes():
    assert sum(path.stat().st_size for path in CATALOG[PII_MODEL].directory.iterdir()) < 2e6


def test_pii_tagger_imports_validators_only_for_candidates():
    code = (
        "import sys, onoma; onoma.load('pii')('Ines Roth wrote in 2020.');"
        "assert not {'stdnum', 'phonenumbers'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
