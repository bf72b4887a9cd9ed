"""Patterns of dates in figures and amounts of money."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onoma import Doc, Entity
from onoma.text.expressions.spans import find_expressions, merge_expressions

DATES = ["04/17/1981", "17.04.1981", "7-4-1981", "17/4/81", "17-Apr-1981", "1981-04-17T08:15:00Z"]
AMOUNTS = [
    *["$5", "$6.2bn", "US$1,200.50", "$3.1 million", "£40k", "RM25 million", "￥0.7mn", "€ 5"],
    *["Rs. 1,20,000", "₹5 lakh", "EUR 300", "USD5m", "12,50 €", "1 200,50 €", "2500 CHF", "3m EUR"],
]


@pytest.mark.parametrize("template", ["{}", "It says {}, then stops.", "Row 7 ({}).", "Due: {}."])
def test_find_expressions_finds_exact_spans(template):
    for label, texts in {"DATE": DATES, "MONEY": AMOUNTS}.items():
        for text in texts:
            actual = [(e.text, e.label) for e in find_expressions(template.format(text))]
            assert actual == [(text, label)]


@pytest.mark.parametrize(
    "text",
    ["1.2.3", "10.0.2019.4", "/2019/09/20/post", "A-12-03-2020", "PHP 8", "$A$1", "32/13/2020"],
)
def test_find_expressions_skips_other_numbers(text):
    assert list(find_expressions(f"See {text} here.")) == []


@pytest.mark.parametrize(
    ("text", "predicted", "label", "expected"),
    [
        ("fell $3 million to $18 million", "$3 million to $18 million", "MONEY", 2),
        ("paid $6.2bn, he said", "$6.2bn,", "MONEY", 1),
        ("on 14/03/1987", "/", "DATE", 1),
        ("paid about $5", "about $5", "MONEY", None),
        ("paid $5-10 million", "$5-10 million", "MONEY", None),
        ("Mira 14/03/1987", "Mira 14", "PER", None),
    ],
)
def test_merge_expressions_replaces_only_misplaced_entities(text, predicted, label, expected):
    start = text.index(predicted)
    entity = Entity(start, start + len(predicted), label, predicted, 0.5)
    actual = merge_expressions(text, [entity])
    if expected is None:
        assert actual == [entity]
    else:
        assert [e.score for e in actual] == [1.0] * expected


@given(
    st.lists(st.sampled_from([*DATES, *AMOUNTS, " ", " to ", "x"]), min_size=1).map("".join),
    st.data(),
)
def test_merge_expressions_never_overlaps(text, data):
    offsets = sorted(data.draw(st.sets(st.integers(0, len(text)))))
    labels = st.sampled_from(["PER", "DATE", "MONEY"])
    spans = zip(offsets[::2], offsets[1::2], strict=False)
    doc = Doc(text, [Entity(*span, data.draw(labels)) for span in spans])
    actual = Doc(text, merge_expressions(text, doc.entities)).entities
    boundaries = [offset for entity in actual for offset in entity.span]
    assert boundaries == sorted(boundaries)
