"""Tagging of long texts by window."""

import random
import re

import pytest

from onoma import Entity
from onoma.core.batching import WINDOW_CHARACTERS
from onoma.taggers.windowing import tag_in_windows


def predict_entities(text):
    return [Entity(*match.span(), "X", match[0]) for match in re.finditer(r"Aa(?: Aa)*", text)]


@pytest.mark.parametrize("seed", range(6))
def test_tag_in_windows_equals_tagging_whole_text(seed):
    filler = ["c", "cc.", "\n\n", " " * 50, "z" * 200, "Aa Aa"][seed]
    text = " ".join(random.Random(seed).choices(["Aa", "Aa", "b", filler], k=3 * WINDOW_CHARACTERS))
    assert tag_in_windows(text, predict_entities) == predict_entities(text)


def test_tag_in_windows_reads_repetitive_text_a_bounded_number_of_times():
    window_lengths = []

    def predict_short_then_long(window):
        window_lengths.append(len(window))
        return [Entity(0, 5, "X", window[:5]), Entity(6, len(window), "X", window[6:])]

    text = "Aa Aa " * WINDOW_CHARACTERS
    tag_in_windows(text, predict_short_then_long)
    assert sum(window_lengths) < 10 * len(text)
