import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from onoma.text.tokenizer import tokenize
from onoma.text.word_hashing import hash_words


@given(st.text("abcXYZ", min_size=1, max_size=30))
def test_hash_words_matches_saved_key_format(word):
    multiplier = key = 0x9E3779B97F4A7C15
    for character in word:
        key = (key ^ ord(character)) * multiplier % 2**64
        key ^= key >> 29
    exact_keys, folded_keys = hash_words(tokenize([word, word.swapcase()]))
    assert exact_keys.view(np.uint64)[0] == key
    assert folded_keys[0] == folded_keys[1]
