import unicodedata
from itertools import pairwise

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from onoma.text.tokenizer import JOINED, NEW_LINE, NEW_PARAGRAPH, SPACED, tokenize

ADVERSARIAL_TEXTS = st.text(
    st.sampled_from("aZ1 .,:_-/'\n\r\t\u200b\u200d\u0301é林😀🇳!w") | st.characters()
)


INVISIBLE_RUN = regex.compile(r"[\s\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}\u2800]*")


def tokenize_to_spans(text):
    tokens = tokenize([text])
    return list(zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True))


def tokenize_to_words(text):
    return [text[start:end] for start, end in tokenize_to_spans(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("an Oslo-based firm", "an Oslo - based firm"),
        ("Holt's desk", "Holt ' s desk"),
        ("the U.S. paid $1,200.50 at 10:30.", "the U.S. paid $ 1,200.50 at 10:30 ."),
        ("see https://a.org/b?c=1, or www.d.no.", "see https://a.org/b?c=1 , or www.d.no ."),
        ("what?!!! @mira_h", "what ? !!! @ mira_h"),
        ("सीता दिल्ली गई", "सीता दिल्ली गई"),
        ("林明住在杭州。", "林 明 住 在 杭 州 。"),
        ("Rene\u0301 Holt", "Rene\u0301 Holt"),
        ("Ask \u200b\u200cMi\u00adra\u200c Holt", "Ask Mi\u00adra Holt"),
        ("🇳🇴🇸🇪👩\u200d🔬👍🏽", "🇳🇴 🇸🇪 👩\u200d🔬 👍🏽"),
    ],
)
def test_tokenize_splits_expected_words(text, expected):
    assert tokenize_to_words(text) == expected.split(" ")


@given(ADVERSARIAL_TEXTS)
def test_tokenize_omits_only_invisible_characters(text):
    edges = [0, *(edge for span in tokenize_to_spans(text) for edge in span), len(text)]
    assert edges == sorted(edges)
    pieces = [text[lower:upper] for lower, upper in pairwise(edges)]
    assert all(INVISIBLE_RUN.fullmatch(between) for between in pieces[::2])
    assert not any(
        INVISIBLE_RUN.fullmatch(word[0]) or INVISIBLE_RUN.fullmatch(word[-1])
        for word in pieces[1::2]
    )


@given(st.lists(ADVERSARIAL_TEXTS, max_size=5))
def test_tokenize_is_independent_of_batching(texts):
    batch = tokenize(texts)
    for text, offset, (lower, upper) in zip(
        texts, batch.text_offsets, pairwise(batch.token_offsets), strict=False
    ):
        assert list(
            zip(batch.starts[lower:upper] - offset, batch.ends[lower:upper] - offset, strict=True)
        ) == tokenize_to_spans(text)


@given(st.text("aBwhtps:/. 1", max_size=30))
def test_tokenize_is_case_insensitive(text):
    assert tokenize_to_spans(text.lower()) == tokenize_to_spans(text.upper())


def test_tokenize_is_independent_of_unicode_normalization():
    text = "Åsa Müller-Øre är här"
    nfd = [
        unicodedata.normalize("NFC", word)
        for word in tokenize_to_words(unicodedata.normalize("NFD", text))
    ]
    assert nfd == tokenize_to_words(text)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_tokenize_classifies_gaps(end):
    gaps = tokenize([f"a b,{end}c{end} {end}d"]).gaps.tolist()
    assert gaps == [NEW_PARAGRAPH, SPACED, JOINED, NEW_LINE, NEW_PARAGRAPH]
