"""Counting of the passages that mention two entities."""

from collections import Counter
from functools import cache
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onoma.taggers.summary.cooccurrence import (
    MAX_GAP_CHARACTERS,
    MAX_MENTION_DISTANCE,
    find_cooccurrences,
)


def locate_mentions(text):
    """Treat each of the letters A to D as a mention of its own cluster."""
    return [(i, i + 1, "ABCD".index(letter)) for i, letter in enumerate(text) if letter in "ABCD"]


def count_by_exhaustive_search(text, pair):
    mentions = locate_mentions(text)
    passages = [
        (i, j)
        for (i, first), (j, second) in combinations(enumerate(mentions), 2)
        if {first[2], second[2]} == set(pair)
        and j - i <= MAX_MENTION_DISTANCE
        and second[0] - first[1] <= MAX_GAP_CHARACTERS
        and "\n\n" not in text[first[1] : second[0]]
    ]

    @cache
    def count_disjoint(start):
        return max((1 + count_disjoint(j + 1) for i, j in passages if i >= start), default=0)

    return count_disjoint(0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A met B, then A left", 1),
        ("A met B. B met A.", 2),
        ("A met\nB", 1),
        ("A\r\n \r\nB", 0),
        ("A" + "." * MAX_GAP_CHARACTERS + "B", 1),
        ("A" + "." * (MAX_GAP_CHARACTERS + 1) + "B", 0),
        ("A met A", 0),
    ],
    ids=range(7),
)
def test_find_cooccurrences_counts_passages(text, expected):
    assert list(find_cooccurrences(text, locate_mentions(text))) == [(0, 1)] * expected


@given(st.lists(st.sampled_from([*"AABBCD", "C" * 9, "." * 100, "\n"]), max_size=30))
def test_find_cooccurrences_matches_exhaustive_search(parts):
    text = "".join(parts)
    actual = Counter(find_cooccurrences(text, reversed(locate_mentions(text))))
    pairs = combinations(range(4), 2)
    assert actual == Counter({pair: count_by_exhaustive_search(text, pair) for pair in pairs})


def test_find_cooccurrences_is_linear_in_a_list_of_names():
    mentions = [(i, i + 1, i) for i in range(5000)]
    assert len(list(find_cooccurrences("x" * 5000, mentions))) <= 5000 * MAX_MENTION_DISTANCE
