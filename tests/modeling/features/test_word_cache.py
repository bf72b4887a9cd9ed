import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from onoma.modeling.features.word_cache import WordCache


@given(st.lists(st.lists(st.integers(0, 50), max_size=20)))
def test_word_cache_returns_correct_rows_after_overflow(batches):
    cache = WordCache(1, np.int64, capacity=8)
    for keys in (np.array(keys, np.int64) for keys in batches):
        assert np.array_equal(
            cache.get_or_compute(keys, lambda new_indices, keys=keys: keys[new_indices, None])[
                :, 0
            ],
            keys,
        )
