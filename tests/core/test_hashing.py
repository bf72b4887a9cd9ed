import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from onoma.core.hashing import Interner


@given(st.lists(st.lists(st.integers(-20, 20), max_size=30), max_size=3))
def test_interner_assigns_same_ids_as_dict(batches):
    interner, expected_ids = Interner(100), {}
    for keys in batches:
        actual_ids, _ = interner.intern(np.array(keys, np.int64) << 8)
        assert actual_ids.tolist() == [
            expected_ids.setdefault(key, len(expected_ids)) for key in keys
        ]
