from random import Random

import numpy as np
import regex

from onoma.text.hangul import split_hangul
from onoma.text.tokenizer import JOINED, NEW_PARAGRAPH, SPACED, tokenize


def test_split_hangul_separates_syllables():
    actual = split_hangul(tokenize(["서울은 LG가", "", "a 집"]))
    assert actual.get_words(np.arange(len(actual))) == ["서", "울", "은", "LG", "가", "a", "집"]
    assert actual.token_offsets.tolist() == [0, 5, 5, 7]
    assert actual.gaps.tolist()[:5] == [NEW_PARAGRAPH, JOINED, JOINED, SPACED, JOINED]


def test_split_hangul_matches_regex():
    rng = Random(0)
    for _ in range(200):
        texts = ["".join(rng.choices("한국ab 1", k=rng.randrange(8))) for _ in range(3)]
        tokens = split_hangul(tokenize(texts))
        for text, start, end in zip(
            texts, tokens.token_offsets, tokens.token_offsets[1:], strict=False
        ):
            assert tokens.get_words(np.arange(start, end)) == regex.findall("[한국]|[ab1]+", text)
