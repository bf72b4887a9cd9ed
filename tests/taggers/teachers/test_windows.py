from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from onoma import Entity
from onoma.taggers.teachers.windows import select_disjoint_entities, split_word_windows


def make_word_spans(count):
    return [(4 * index, 4 * index + 3) for index in range(count)]


@given(st.lists(st.integers(1, 12), max_size=60), st.integers(1, 30), st.integers(0, 10))
def test_split_word_windows_fit_and_assign_each_word_once(sizes, max_size, overlap_size):
    words = make_word_spans(len(sizes))
    windows = list(split_word_windows(words, sizes, max_size, overlap_size))
    actual = []
    for window in windows:
        size = sum(sizes[start // 4] for start, _ in window.words)
        assert size <= max_size or len(window.words) == 1
        selected = window.select_entities(Entity(*span, "X") for span in window.words)
        actual += [entity.span for entity in selected]
    assert actual == words
    assert all(left.core[1] == right.core[0] for left, right in pairwise(windows))


@given(st.integers(0, 90), st.integers(1, 6))
def test_split_word_windows_assign_entity_to_window_that_contains_it(start_index, word_count):
    words = make_word_spans(100)
    entity = Entity(words[start_index][0], words[start_index + word_count - 1][1], "X")
    windows = split_word_windows(words, [1] * len(words), 24, 6)
    (owner,) = [window for window in windows if window.select_entities([entity])]
    assert owner.span[0] <= entity.start and entity.end <= owner.span[1]


def test_select_disjoint_entities_prefers_score_then_length():
    scored = [Entity(0, 9, "A", score=0.6), Entity(5, 9, "B", score=0.9)]
    unscored = [Entity(10, 12, "A"), Entity(10, 15, "B")]
    assert select_disjoint_entities(unscored + scored, 20) == [scored[1], unscored[1]]
