"""Phrase matching on word keys, in time that is independent of the number of phrases."""

import numpy as np

from onoma.core.arrays import Array, BoolVector, Int32Vector, Int64Vector
from onoma.core.hashing import HASH_MULTIPLIER, Vocabulary, find_slot, mix_hash
from onoma.core.native.kernel import kernel


class PhraseMatcher:
    """A hashed trie of phrases.

    Args:
        keys: int64, shape (n,). The key of every phrase and of every phrase prefix.
        values: int32, shape (n,). A positive value for a phrase, and 0 for a proper prefix.
    """

    def __init__(self, keys: Array, values: Array) -> None:
        self._table = Vocabulary(keys).interner
        self._values = np.append(np.int32(0), values)

    def find_longest_matches(self, word_keys: Array, is_start: Array) -> tuple[Array, Array, Array]:
        """Find the longest phrase that starts at each token.

        Args:
            word_keys: int64, shape (tokens,).
            is_start: bool, shape (tokens,). Marks the tokens that a phrase cannot continue into.

        Returns:
            Three int64 arrays of shape (tokens,), with 0 for no match: the phrase's length, its
            value, and the value of the token as a one-word phrase.
        """
        lengths, values, word_values = np.zeros((3, len(word_keys)), np.int64)
        table = self._table
        _match_phrases(
            word_keys, is_start, table.slots, table.keys, self._values, lengths, values, word_values
        )
        return lengths, values, word_values


def compute_prefix_keys(word_keys: Array, is_start: Array) -> Array:
    """Hash the prefix that ends at each word of concatenated phrases.

    Args:
        word_keys: int64, shape (words,).
        is_start: bool, shape (words,). Marks the first word of each phrase.
    """
    keys = np.empty_like(word_keys)
    _hash_prefixes(word_keys, is_start, keys)
    return keys


def select_leftmost_matches(lengths: Array) -> Array:
    """Return the starts of non-overlapping matches, selected greedily from left to right.

    Args:
        lengths: Shape (tokens,). The length of the match at each token, or 0.
    """
    starts, previous_end = [], 0
    (candidates,) = lengths.nonzero()
    if lengths.max(initial=0) <= 1:  # Matches of one token cannot overlap.
        return candidates
    for start, length in zip(candidates.tolist(), lengths[candidates].tolist(), strict=True):
        if start >= previous_end:
            starts.append(start)
            previous_end = start + length
    return np.array(starts, np.int64)


@kernel
def _hash_prefixes(word_keys: Int64Vector, is_start: BoolVector, keys: Int64Vector) -> None:
    key = HASH_MULTIPLIER
    for i in range(len(word_keys)):
        keys[i] = key = mix_hash(HASH_MULTIPLIER if is_start[i] else key, word_keys[i])


@kernel
def _match_phrases(
    word_keys: Int64Vector,
    is_start: BoolVector,
    slots: Int32Vector,
    stored_keys: Int64Vector,
    values: Int32Vector,
    lengths: Int64Vector,
    match_values: Int64Vector,
    word_values: Int64Vector,
) -> None:
    for start in range(len(word_keys)):
        key = HASH_MULTIPLIER
        for i in range(start, len(word_keys)):
            key = mix_hash(key, word_keys[i])
            slot_value = slots[find_slot(key, slots, stored_keys)]
            if not slot_value or (i > start and is_start[i]):
                break
            if values[slot_value - 1]:
                lengths[start], match_values[start] = i + 1 - start, values[slot_value - 1]
            if i == start:
                word_values[start] = values[slot_value - 1]
