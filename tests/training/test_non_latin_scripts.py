"""Training on scripts without spaces or capitals, and with spelling variants."""

import pytest

import onoma
from onoma import Doc, Entity

pytestmark = pytest.mark.filterwarnings("ignore::onoma.Notice")


@pytest.mark.parametrize(
    ("person", "location", "text", "expected"),
    [
        ("林明", "杭州", "林明住在杭州。", [(0, 2), (4, 6)]),
        ("सीता", "दिल्ली", "सीता दिल्ली गई", [(0, 4), (5, 11)]),
    ],
)
def test_train_learns_script_without_spaces_or_capitals(person, location, text, expected, corpus):
    template = text.replace(person, "{PER}").replace(location, "{LOC}")
    docs = corpus(60, 0, [template], PER=[person, person[::2] * 2], LOC=[location, location * 2])
    assert [entity.span for entity in onoma.train(docs)(text).entities] == expected


@pytest.mark.parametrize("recipe", ["gazetteer", "crf"])
@pytest.mark.parametrize(
    ("name", "variant"),
    [("ज़ाकिर", "जाकिर"), ("\u095bाकिर", "ज़ाकिर"), ("गाँधी", "गांधी"), ("کراچی", "كَراچي")],
)
def test_train_matches_spelling_variant_with_original_offsets(name, variant, recipe):
    docs = [
        Doc(f"{word} {letter}", [Entity(0, len(word), "X")] if word == name else [])
        for word in (name, "کو", "को")
        for letter in "abcdefghij"
    ]
    assert onoma.train(docs, recipe)(f"{variant} a").entities[0].span == (0, len(variant))
