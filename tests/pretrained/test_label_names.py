"""Parsing of Hugging Face label names."""

import pytest

from onoma import ConfigError
from onoma.pretrained.label_names import parse_label_names


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("O B-PER I-PER B-LOC", "O B-PER I-PER B-LOC"),
        ("O B_PER I_PER E_PER S_PER S_LOC", "O B-PER I-PER E-PER S-PER S-LOC"),
        ("o b-per i-per", "O B-per I-per"),
        ("O PER-B PER-I ORG-B", "O B-PER I-PER B-ORG"),
        ("O PER_B PER_I E_MAIL_B E_MAIL_I", "O B-PER I-PER B-E_MAIL I-E_MAIL"),
        ("O B I", "O B-ENTITY I-ENTITY"),
        ("O I_PER I_LOC", "O I-PER I-LOC"),
        ("O E_MAIL", "O I-E_MAIL"),
        ("O E_MAIL B_DAY PHONE", "O I-E_MAIL I-B_DAY I-PHONE"),
        ("O B-PER I-PER E-MAIL", "O B-PER I-PER I-E-MAIL"),
        ("O B-E_MAIL I-E_MAIL", "O B-E_MAIL I-E_MAIL"),
        ("O VITAMIN_B VITAMIN_E DRUG", "O I-VITAMIN_B I-VITAMIN_E I-DRUG"),
        ("0 B-PER I-PER", "O B-PER I-PER"),
        ("O OTHER PER", "O I-OTHER I-PER"),
    ],
)
def test_parse_label_names_infers_scheme_from_all_names(names, expected):
    actual = parse_label_names(names.split(), "model")
    assert actual == dict(enumerate(expected.split()))


def test_parse_label_names_puts_outside_first_and_omits_special_tokens():
    actual = parse_label_names(["[PAD]", "B-PER", "O", "</s>"], "model")
    assert list(actual.items()) == [(2, "O"), (1, "B-PER")]


@pytest.mark.parametrize(
    ("names", "message"),
    [("LABEL_0 LABEL_1", "LABEL_0"), ("O LABEL_1", "LABEL_1"), ("NOUN VERB", "no label O")],
)
def test_parse_label_names_rejects_uninterpretable_names(names, message):
    with pytest.raises(ConfigError, match=f"model: .*{message}.*id2label"):
        parse_label_names(names.split(), "model")
