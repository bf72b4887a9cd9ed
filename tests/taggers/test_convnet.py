"""Tagging of raw text with the bundled convolutional network."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

FRAGMENTS = "Mira Holt|Oslo|Siemens|3 May|$5|the|said|in|.|,|\n|\n\n|\u200b|林|😀|\ud800|\0|é|'s"
TEXTS = st.lists(st.sampled_from(FRAGMENTS.split("|")) | st.text(max_size=3), max_size=30).map(
    " ".join
)


def test_bundled_model_predicts_every_label(bundled):
    doc = bundled(
        "Ngozi Okafor joined Siemens in Munich on 3 May. At 10:30 am the German firm paid "
        "$4 million, or 12%, for 30 tonnes of steel. She bought an iPhone during World War II, "
        'and read the novel "Pride and Prejudice".'
    )
    assert {entity.label: entity.text for entity in doc.entities} == {
        "PER": "Ngozi Okafor",
        "ORG": "Siemens",
        "LOC": "Munich",
        "DATE": "3 May",
        "TIME": "10:30 am",
        "NORP": "German",
        "MONEY": "$4 million",
        "PERCENT": "12%",
        "QUANTITY": "30 tonnes",
        "PRODUCT": "iPhone",
        "EVENT": "World War II",
        "WORK": "Pride and Prejudice",
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param("Ask \u200b\u200cMira Holt.", [(6, 15, "PER")], id="invisible characters"),
        pytest.param("It rained. " * 5000 + "Mira Holt left.", [(55000, 55009, "PER")], id="long"),
        pytest.param("x" * 5000 + ". Mira Holt left.", [(5002, 5011, "PER")], id="long token"),
        pytest.param(
            "x" * 50000 + ". Mira Holt left.", [(50002, 50011, "PER")], id="longer than a window"
        ),
        pytest.param("mira holt flew to oslo", [(0, 9, "PER"), (18, 22, "LOC")], id="lower case"),
        pytest.param("an Oslo-based firm", [(3, 7, "LOC")], id="suffix"),
        pytest.param("Holt's desk", [(0, 4, "PER")], id="possessive"),
        pytest.param("Mira Holt\n\n  left", [(0, 9, "PER")], id="white space"),
        pytest.param("", [], id="empty"),
        pytest.param(" \t\n", [], id="blank"),
        pytest.param("?!", [], id="punctuation"),
    ],
)
def test_bundled_model_returns_exact_offsets_on_edge_cases(bundled, text, expected):
    assert [entity.key for entity in bundled(text).entities] == expected


def test_bundled_model_never_tags_part_of_unknown_word(bundled):
    assert [entity.text for entity in bundled("Quenneborough won.").entities] in (
        [],
        ["Quenneborough"],
    )


@pytest.mark.parametrize("text", ["12." * 20000, "a.b/" * 50 + "!" * 50000], ids=["12.", "!"])
def test_bundled_model_terminates_on_repetitive_text(bundled, text):
    assert bundled(text).text == text


def test_bundled_model_scores_ambiguous_name_lower(bundled):
    (ambiguous,) = bundled("Holt's desk").entities
    (unambiguous,) = bundled("President Barack Obama said that he would go.").entities
    assert 0 < ambiguous.score < unambiguous.score <= 1


@given(TEXTS)
def test_bundled_model_returns_trimmed_sorted_slices(bundled, text):
    previous_end = 0
    for entity in bundled(text).entities:
        assert entity.text == text[entity.start : entity.end] == entity.text.strip()
        assert entity.start >= previous_end
        assert 0 <= entity.score <= 1
        assert "\n\n" not in entity.text
        previous_end = entity.end


@given(st.lists(TEXTS, max_size=6))
def test_bundled_model_is_independent_of_batch(bundled, texts):
    assert list(bundled.pipe(texts)) == [bundled(text) for text in texts]


def test_bundled_model_omits_low_scores_unless_eager(bundled):
    words = "Zorv Tanq ulmo Bree said at the of and near bought kelso Inc Fay".split()  # noqa: SIM905
    texts = [" ".join(random.Random(seed).choices(words, k=9)) for seed in range(200)]
    default_min_score, eager_min_score = (
        min(entity.score for doc in tagger.pipe(texts) for entity in doc.entities)
        for tagger in (bundled, bundled.eager())
    )
    assert eager_min_score < 0.45 <= default_min_score
