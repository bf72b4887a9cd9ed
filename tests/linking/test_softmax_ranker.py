import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from onoma.linking.softmax_ranker import FEATURE_BUCKET_COUNT, hash_feature_templates


@given(st.lists(st.lists(st.integers(-(2**63), 2**63 - 1), min_size=1), min_size=1, max_size=4))
def test_hash_feature_templates_matches_saved_weight_indices(templates):
    multiplier = 0x9E3779B97F4A7C15
    expected = []
    for position, features in enumerate(templates, 1):
        key = position * multiplier % 2**64
        for feature in features:
            key = (key ^ (key >> 29) ^ feature) * multiplier % 2**64
        expected.append((key >> 40) % FEATURE_BUCKET_COUNT)

    actual = hash_feature_templates([[*np.array(features)[:, None]] for features in templates])

    assert actual.tolist() == [expected]
