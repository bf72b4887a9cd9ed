import pytest

from onoma.text.normalization import fold_characters, fold_name


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("HOLT", "holt"),
        ("Núñez", "nunez"),
        ("Straße", "strasse"),
        ("Ｓoﬁa", "sofia"),
        ("علي", "علی"),
    ],
)
def test_fold_name_removes_case_accents_and_variants(text, expected):
    assert fold_name(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"), [("Rene\u0301", "René"), ("Soﬁa", "Soﬁa"), ("علي", "علی")]
)
def test_fold_characters_can_keep_accents_and_ligatures(text, expected):
    assert fold_characters(text, strip_accents=False) == expected
