import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import onoma
from onoma import ConfigError, Doc, Entity


def test_redact_hides_overlapping_entities_once(tagger):
    doc = Doc("Mira Holt Bank", [Entity(0, 9, "PER"), Entity(5, 14, "ORG")])
    assert onoma.redact(doc, tagger).text == "[PER]"
    assert onoma.redact(doc, tagger, style="mask").text == "█" * 14


@pytest.mark.parametrize(
    "mention",
    [
        "MIRA HOLT",
        "mira\nholt",
        "Holt's",
        "@mira_holt",
        "#MiraHolt",
        "x.org/holt2",
        "Mi\u00adra",
        "Míra",
    ],
)
def test_redact_propagates_name(tagger, mention):
    actual = onoma.redact(f"{mention} and Mira Holt and {mention}", tagger)
    assert not re.search("(?i)m.{1,2}ra|holt", actual)


@pytest.mark.parametrize(
    "mention", ["H&#111;lt", "H%6Flt", r"H\u006flt", "Ho<b></b>lt", "Ｈｏｌｔ"]
)
def test_redact_propagates_name_through_encodings(tagger, mention):
    actual = onoma.redact(f"Mira Holt wrote, and {mention} left.", tagger, style="pseudonym")
    assert actual == "[PER-1] wrote, and [PER-1] left."


def test_redact_propagates_name_to_attributes_but_not_tags(make_tagger):
    actual = onoma.redact('<li class="li">Bo Li</li>', make_tagger("Bo Li"))
    assert actual == '<li class="[PER]">[PER]</li>'


def test_redact_keeps_common_words_in_lowercase(make_tagger):
    actual = onoma.redact(
        "Mark Young: please mark it. Young is young_7.", make_tagger("Mark Young")
    )
    assert actual == "[PER]: please mark it. [PER] is [PER]_7."


def test_redact_does_not_propagate_short_numbers(tagger):
    doc = Doc("123 opens it; 123 people came.", [Entity(0, 3, "PIN")])
    assert onoma.redact(doc, tagger).text == "[PIN] opens it; 123 people came."


@pytest.mark.parametrize(
    "value",
    [
        "a.b+c@mail.example.org",
        "åsa@exempel.se",
        "bo [at] example.com",
        "+47 22 12 34 56",
        "(555) 010-4477 x12",
        "555.010.4477",
        "07700900123",
    ],
)
def test_redact_hides_contact_details(tagger, value):
    actual = onoma.redact(f"Use {value}, today.", tagger)
    assert actual in ("Use [EMAIL], today.", "Use [PHONE], today.")


def test_redact_keeps_other_words_and_numbers(tagger):
    text = "On 2024-01-03 we sold 1,200 to Holtz, in 1990-1995."
    assert onoma.redact(f"Mira Holt: {text}", tagger, policy="identifiers") == f"[PER]: {text}"
    assert onoma.redact(f"Mira Holt: {text}", tagger) == f"[PER]: On [DATE]{text[13:]}"


def test_redact_policy_selects_identifiers(make_tagger):
    tagger, text = make_tagger("Mira Holt", Velm="ORG"), "Mira Holt left Velm: mh@example.org"
    assert onoma.redact(text, tagger) == "[PER] left [ORG]: [EMAIL]"
    assert onoma.redact(text, tagger, policy="identifiers") == "[PER] left Velm: [EMAIL]"
    assert onoma.redact(text, tagger, labels="org") == "Mira Holt left [ORG]: mh@example.org"


def test_redact_labels_include_narrower_labels(tagger):
    assert onoma.redact("Born: 12/03/1984", tagger, labels=["DATE"]) == "Born: [BIRTH_DATE]"


@pytest.mark.parametrize("texts", ["Mira Holt", ["Mira Holt"]])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": ["PERSON"]}, "Unknown label 'PERSON'"),
        ({"labels": []}, "is empty"),
        ({"labels": ["PER"], "policy": "identifiers"}, "Specify one"),
        ({"policy": "strict"}, "Unknown policy"),
        ({"style": "hash"}, "Unknown style"),
        ({"style": "mask", "mapping": "names.json"}, "cannot be restored"),
    ],
)
def test_redact_rejects_invalid_options_at_once(tagger, texts, options, message):
    with pytest.raises(ConfigError, match=message):
        onoma.redact(texts, tagger, **options)


def test_redact_accepts_label_of_input_entities(tagger):
    docs = iter([Doc("Mira Holt"), Doc("Take Zorbex.", [Entity(5, 11, "DRUG")])])
    actual = [doc.text for doc in onoma.redact(docs, tagger, labels=["DRUG"])]
    assert actual == ["Mira Holt", "Take [DRUG]."]


def test_redact_keeps_pseudonyms_across_documents(tagger):
    docs = [
        Doc("Bo Li met Mira Holt. Holt left.", [Entity(0, 5, "PER")]),
        "Mira Holt: a@b.no, A@B.no",
    ]
    assert [doc.text for doc in onoma.redact(docs, tagger, style="pseudonym")] == [
        "[PER-1] met [PER-2]. [PER-2] left.",
        "[PER-2]: [EMAIL-1], [EMAIL-1]",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mrs Mira Holt, Mr Tom Holt, Mr Holt", "Mrs [PER-1], Mr [PER-2], Mr [PER-2]"),
        ("Mira Holt, Tom Holt, Holt, Tom", "[PER-1], [PER-2], [PER-3], [PER-2]"),
        ("Mrs Mira Holt sued Mr Holt", "Mrs [PER-1] sued Mr [PER-2]"),
        ("Anna Berg sued Mr Berg", "[PER-1] sued Mr [PER-2]"),
        ("Tom Holt, or Mr Holt", "[PER-1], or Mr [PER-1]"),
        ("Mr Roca, Mrs Roca, Ms Roca", "Mr [PER-1], Mrs [PER-2], Ms [PER-2]"),
        ("Mr Tom Holt and Mrs Tom Holt", "Mr [PER-1] and Mrs [PER-2]"),
        ("a.b@x.no, a_b@x.no, ab@x.no", "[EMAIL-1], [EMAIL-2], [EMAIL-3]"),
        ("Mira Holt is not [PER-1]", "[PER-2] is not [PER-1]"),
    ],
)
def test_redact_gives_each_person_a_distinct_pseudonym(make_tagger, text, expected):
    tagger = make_tagger("Mira Holt", "Tom Holt", "Anna Berg", "Roca")
    assert onoma.redact(text, tagger, style="pseudonym") == expected


@given(
    st.lists(st.sampled_from(["Mira Holt", "holt", "a", " ", "\n", "😀", "[", "1"])).map(" ".join)
)
def test_redact_entities_mark_stand_ins(tagger, text):
    doc = onoma.redact(Doc(text), tagger, labels="PER")
    assert doc.text.count("[PER]") == len(doc.entities)
    assert {entity.text for entity in doc.entities} <= {"[PER]"}


# At these sizes, quadratic time would not finish.
@pytest.mark.slow
def test_redact_hides_long_digit_sequence(tagger):
    assert re.fullmatch(r"\[[A-Z_]+\] ", onoma.redact("7 " * 400_000, tagger))


@pytest.mark.slow
def test_redact_hides_overlapping_mentions_of_long_name(tagger):
    text = "Ines Roca " * 150_000 + "and Roca " * 100_000
    doc = Doc(text, [Entity(0, 749_999, "PER", text[:749_999])])
    actual = onoma.redact(doc, tagger, style="pseudonym")
    assert actual.text == "[PER-1] " + "and [PER-1] " * 100_000
