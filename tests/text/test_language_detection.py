from itertools import product
from random import Random

import numpy as np
import pytest

from onoma.text.language_detection import (
    WEIGHT_COUNT,
    find_non_english_spans,
    load_detector_weights,
)

ENGLISH = "The council will vote on the new bridge after the summer."
GERMAN = "Der Stadtrat wird nach dem Sommer über die neue Brücke abstimmen."
HINDI = "नगर परिषद गर्मियों के बाद नए पुल पर मतदान करेगी।"


@pytest.fixture(scope="module")
def weights():
    return load_detector_weights()


def find_texts(text, weights):
    return [text[start:end].strip() for _, start, end in find_non_english_spans([text], weights)]


@pytest.mark.parametrize(
    "text",
    [
        ENGLISH,
        ENGLISH.upper(),
        "",
        "ok",
        "lol cant w8 4 2nite @el_jefe #nuncamas",
        "José García met Björn Müller in São Paulo.",
        "Set Δ to 3 μm \\_(ツ)_/",
        "GET /de/nachrichten/heute?id=7 200",
        f"{ENGLISH}\n\nHans von Bülow\n\n{ENGLISH}",
    ],
)
def test_find_non_english_spans_ignores_english(text, weights):
    assert find_texts(text, weights) == []


@pytest.mark.parametrize(
    "text",
    [
        GERMAN,
        GERMAN.upper(),
        HINDI,
        "李明",
        "我 们 走 吧",
        "El ayuntamiento votará sobre el puente.",
        "Baraza litapiga kura kuhusu daraja jipya.",
        "A tanács a nyár után szavaz az új hídról.",
    ],
)
def test_find_non_english_spans_covers_other_languages(text, weights):
    assert find_texts(text, weights) == [text]


@pytest.mark.parametrize("separator", ["\n\n", "\r\n\r\n", "\n"])
def test_find_non_english_spans_splits_mixed_text(separator, weights):
    text = separator.join([ENGLISH, GERMAN, ENGLISH, HINDI])
    assert find_texts(text, weights) == [GERMAN, HINDI]


def test_find_non_english_spans_is_independent_of_batch(weights):
    rng = Random(0)
    words = [*f"{ENGLISH} {GERMAN} {HINDI}".split(), "\n", "\n\n", "\ud800", "7"]
    texts = [" ".join(rng.choices(words, k=rng.randrange(12))) for _ in range(300)]
    expected = [
        [index, start, end]
        for index, text in enumerate(texts)
        for _, start, end in find_non_english_spans([text], weights)
    ]
    assert find_non_english_spans(texts, weights) == expected


def test_find_non_english_spans_matches_brute_force():
    # A capitalized word scores -37 and a Cyrillic one 120, against a prior of 72 for English.
    weights, rng = np.full(WEIGHT_COUNT, -37, np.int8), Random(0)
    for _ in range(100):
        counts = [(rng.randint(1, 9), rng.randrange(4)) for _ in range(6)]
        lines = ["Ab " * latin + "да " * cyrillic + "\n" for latin, cyrillic in counts]
        scores = np.array([120 * cyrillic - 37 * latin for latin, cyrillic in counts])

        def score_path(path, scores=scores):
            return scores @ path - 72 * path[0] - 168 * np.count_nonzero(np.diff(path))

        spans = find_non_english_spans(["".join(lines)], weights)
        offsets = np.cumsum([0, *map(len, lines[:-1])])
        path = [int(any(start <= offset < end for _, start, end in spans)) for offset in offsets]
        assert score_path(path) == max(map(score_path, product([0, 1], repeat=6)))
