"""Rules as taggers."""

import json
import random
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import onoma
from onoma import ConfigError, Entity, OnomaError
from onoma.core.document import filter_overlaps_by_length
from onoma.taggers.registry import create_tagger
from onoma.taggers.rules import build_rules_artifact
from onoma.text.matching.token_patterns import MatchRule
from onoma.text.tokenizer import JOINED, tokenize

PATTERN_ELEMENTS = st.builds(
    lambda predicate, quantifier: {**predicate, "OP": quantifier},
    st.sampled_from([{"LOWER": "a"}, {"ORTH": "b-a"}, {"IS_TITLE": True}, {"LIKE_NUM": True}]),
    st.sampled_from(["1", "1", "?", "+", "*", "!", "{2}"]),
)


def make_rule_tagger(*rules):
    return create_tagger(build_rules_artifact(list(rules)))


@pytest.mark.slow
def test_rule_tagger_matches_token_patterns_like_spacy():
    import spacy

    rng = random.Random(0)
    nlp = spacy.blank("en")
    predicates = [
        {"LOWER": "ab"},
        {"IS_DIGIT": True},
        {"TEXT": {"IN": ["Cd", "12"]}},
        {"SHAPE": "Xx"},
        {},
        {"LENGTH": {">=": 3}},
        {"ORTH": {"REGEX": "^[A-Z]"}},
        {"like_num": True},
        {"LOWER": {"NOT_IN": ["ab"]}},
    ]
    quantifiers = [{}, {}, *({"OP": symbol} for symbol in ("?", "+", "*", "!", "{2}", "{1,2}"))]
    for _ in range(150):
        pattern = [
            rng.choice(predicates) | rng.choice(quantifiers) for _ in range(rng.randint(1, 3))
        ]
        text = " ".join(rng.choices(["ab", "Ab", "Cd", "12", "ten", "long"], k=7))
        matcher = spacy.matcher.Matcher(nlp.vocab)
        matcher.add("X", [pattern])
        spans = matcher(nlp(text), as_spans=True)
        longest_span = max(spans, key=lambda span: (len(span.text), -span.start), default=None)
        expected = (longest_span.start_char, longest_span.end_char) if longest_span else None
        entities = make_rule_tagger({"label": "X", "pattern": pattern})(text).entities
        longest_entity = max(entities, key=lambda entity: len(entity.text), default=None)
        actual = longest_entity.span if longest_entity else None
        assert actual == expected


def test_rule_tagger_matches_phrases_patterns_and_regexes():
    tagger = make_rule_tagger(
        {"label": "ORG", "pattern": "AT&T", "id": "att"},
        {"label": "ORG", "pattern": [{"IS_TITLE": True}, {"LOWER": "inc."}]},
        {"label": "MAIL", "pattern": [{"LIKE_EMAIL": True}]},
        {"label": "ID", "regex": r"no\. (?P<entity>\d+ ?)"},
    )
    actual = tagger("AT&T, Velm Inc., a.b@c.org, no. 12 x").entities
    assert [entity.text for entity in actual] == ["AT&T", "Velm Inc.", "a.b@c.org", "12"]
    assert actual[0].meta == {"id": "att"}


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"label": "X", "pattern": [{"POS": "NOUN"}]}, "attribute POS is not supported"),
        ({"label": "X", "pattern": [{"LOWER": {"FUZZY": "a"}}]}, "operator FUZZY"),
        ({"label": "X", "regex": "("}, "not a valid regular expression"),
        ({"label": "X", "pattern": [{"OP": "%"}]}, "OP '%'"),
        ({"pattern": "a"}, "not a rule"),
    ],
)
def test_rules_recipe_reports_line_of_unsupported_rule(tmp_path, rule, message):
    path = tmp_path / "rules.jsonl"
    path.write_text("\n" + json.dumps(rule))
    with pytest.raises(OnomaError, match=f"rules.jsonl, line 2: .*{message}"):
        onoma.train(path, "rules")


def test_rule_tagger_times_out_on_catastrophic_backtracking(monkeypatch):
    monkeypatch.setattr("onoma.text.matching.token_patterns.REGEX_TIMEOUT_SECONDS", 0.05)
    with pytest.raises(ConfigError, match="too long"):
        make_rule_tagger({"label": "X", "regex": "(a|aa)+$"})("a" * 60 + "b")


def test_muc_numbers_recipe_matches_dates_times_and_amounts():
    text = "On Jan. 5, 1998 at 3:30 p.m. it cost $4.5 million, 12% more, for 30 km."
    expected = ["Jan. 5, 1998", "3:30 p.m.", "$4.5 million", "12%", "30 km"]
    actual = onoma.train([], "muc-numbers")(text).entities
    assert [entity.text for entity in actual] == expected


@given(
    st.lists(PATTERN_ELEMENTS, min_size=1, max_size=3),
    st.lists(st.sampled_from(["a", "A", "B", "b-a", "1/2", "7"]), max_size=8).map(" ".join),
)
def test_rule_tagger_equals_matching_at_every_token(pattern, text):
    fields = {"label": "X", "pattern": pattern}
    tokens = tokenize([text])
    words = tokens.get_words(np.arange(len(tokens)))
    is_joined = [*(tokens.gaps == JOINED), False]
    rule = MatchRule(fields)
    ends = [rule.find_match_end(words, is_joined, start, len(words)) for start in range(len(words))]
    expected = filter_overlaps_by_length(
        Entity(tokens.starts[start], tokens.ends[end - 1], "X")
        for start, end in enumerate(ends)
        if end > start
    )
    actual = make_rule_tagger(fields)(text).entities
    assert [entity.span for entity in actual] == [entity.span for entity in expected]


def test_rule_tagger_does_not_cache_long_words():
    tagger = make_rule_tagger({"label": "X", "pattern": [{"IS_TITLE": True}]})
    tagger("Ready")
    tracemalloc.start()
    assert all(tagger(f"A{'a' * 50_000}{i}").entities for i in range(40))
    retained_bytes = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert retained_bytes < 200_000
