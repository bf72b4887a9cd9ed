from hypothesis import given
from hypothesis import strategies as st

from onoma.privacy.words import locate_words


def list_word_spans(text):
    words, offsets = locate_words(text)
    return [(word, offsets[2 * index], offsets[2 * index + 1]) for index, word in enumerate(words)]


@given(st.text("aZ09 ?_-\néßİЖ٣²—李\u0301\xad", max_size=20) | st.text(max_size=8))
def test_locate_words_is_independent_of_text_length(text):
    expected = list_word_spans(text)
    actual = list_word_spans(text + " " * 1000)
    assert actual == expected
