import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from onoma.modeling.decoders.shift_reduce import compute_oracle_actions, decode_greedy

SEGMENTS = st.tuples(st.integers(1, 3), st.integers(-1, 2))
"""A length, and a label or -1 for no entity."""


@given(st.lists(st.lists(SEGMENTS, min_size=1), min_size=1))
def test_oracle_actions_decode_to_gold_spans(sequences):
    lengths, labels = np.array([segment for sequence in sequences for segment in sequence]).T
    sequence_lengths = [sum(length for length, _ in sequence) for sequence in sequences]
    offsets = np.append(0, np.cumsum(sequence_lengths))
    ends = lengths.cumsum()
    expected = [column[labels >= 0] for column in (ends - lengths, ends, labels)]
    actions, moved_tokens, front_tokens, action_counts = compute_oracle_actions(*expected, offsets)

    def follow_oracle(previous_indices, last_actions, actual_moved, actual_fronts):
        if previous_indices is None:
            indices = action_counts.cumsum() - action_counts
        else:
            indices = previous_indices + 1
            assert (actual_moved == moved_tokens[previous_indices]).all()
        assert (actual_fronts == front_tokens[indices]).all()
        return indices, np.eye(6)[actions[indices]]

    assert np.array_equal(decode_greedy(offsets, follow_oracle)[:3], expected)
