from hypothesis import given
from hypothesis import strategies as st

from onoma.privacy.automaton import WordAutomaton

WORDS = st.sampled_from("abc")


@given(st.sets(st.lists(WORDS, min_size=1, max_size=4).map(tuple)), st.lists(WORDS, max_size=20))
def test_automaton_matches_brute_force(patterns, words):
    expected = [
        (end, tuple(words[start : end + 1]))
        for end in range(len(words))
        for start in range(end + 1)
        if tuple(words[start : end + 1]) in patterns
    ]
    matches = WordAutomaton(patterns).find_matches(words)
    assert [(end, pattern) for end, suffixes in matches for pattern in suffixes] == expected
