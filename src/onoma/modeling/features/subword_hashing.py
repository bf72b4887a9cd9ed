"""Hashing of a word's identity, shape, affixes and trigrams to rows of an embedding table."""

import numpy as np

from onoma.core.arrays import Array, Int64Matrix, Int64Vector, UInt8Vector, UInt32Vector
from onoma.core.hashing import mix_hash
from onoma.core.native.kernel import kernel
from onoma.text.characters import (
    CASELESS,
    CHARACTER_CLASSES,
    DIGIT,
    FOLDED_CODE_POINTS,
    LOWER,
    UPPER,
)
from onoma.text.tokenizer import TokenBatch

SUBWORD_GROUP_OFFSETS = np.array([0, 2, 4, 22])
"""The column boundaries of three groups: the word, its shapes, and its affixes and trigrams."""
CASE_LOWER, CASE_TITLE, CASE_UPPER = range(3)
_SHAPE, _PREFIX, _SUFFIX, _TRIGRAM, _COLUMN_COUNT = 2, 4, 7, 11, 22
_MAX_WORD_LENGTH = 40


def hash_subwords(
    tokens: TokenBatch, token_indices: Array, folded_keys: Array, table_size: int
) -> tuple[Array, Array]:
    """Hash the subword features of some tokens.

    Args:
        tokens: The tokens of a batch.
        token_indices: Shape (n,). The tokens to hash.
        folded_keys: Shape (tokens,). The folded keys from `hash_words`.
        table_size: Number of rows in the embedding table.

    Returns:
        The int64 table rows, of shape (n, 22) and with 0 for an absent feature; and each token's
        `CASE_*` value.
    """
    rows, cases = (
        np.zeros((len(token_indices), _COLUMN_COUNT), np.int64),
        np.empty(len(token_indices), np.int64),
    )
    words = tokens.starts[token_indices], tokens.ends[token_indices], folded_keys[token_indices]
    letters = np.empty(_MAX_WORD_LENGTH, np.int64)
    _hash_subwords(
        tokens.code_points,
        *words,
        CHARACTER_CLASSES,
        FOLDED_CODE_POINTS,
        table_size,
        letters,
        rows,
        cases,
    )
    return rows, cases


@kernel
def _hash_subwords(
    code_points: UInt32Vector,
    starts: Int64Vector,
    ends: Int64Vector,
    keys: Int64Vector,
    classes: UInt8Vector,
    folding_table: UInt32Vector,
    table_size: int,
    letters: Int64Vector,
    rows: Int64Matrix,
    cases: Int64Vector,
) -> None:
    for word in range(len(starts)):
        length = upper_count = lower_count = run_length = previous = 0
        shape, outline = 1, 2
        for i in range(starts[word], ends[word]):
            if folding_table[code_points[i]] and length < _MAX_WORD_LENGTH:
                letters[length], character_class = (
                    folding_table[code_points[i]],
                    classes[code_points[i]],
                )
                upper_count, lower_count = (
                    upper_count + (character_class == UPPER),
                    lower_count + (character_class == LOWER),
                )
                shape_symbol = (
                    character_class + 0 if LOWER <= character_class <= DIGIT else letters[length]
                )
                run_length = run_length + 1 if shape_symbol == previous else 0
                shape = (
                    mix_hash(shape, shape_symbol)
                    if run_length < (4 if character_class <= CASELESS else 6)
                    else shape
                )
                outline = outline if run_length else mix_hash(outline, character_class + 16)
                length, previous = length + 1, shape_symbol
        cases[word] = (
            CASE_UPPER if upper_count > 1 and not lower_count else min(upper_count, CASE_TITLE)
        )

        rows[word, 0], rows[word, 1] = mix_hash(keys[word], 1), mix_hash(keys[word], 2)
        rows[word, _SHAPE], rows[word, _SHAPE + 1] = shape, outline
        prefix, suffix = mix_hash(3, 0), mix_hash(4, 0)
        for i in range(min(length, 4)):
            prefix, suffix = mix_hash(prefix, letters[i]), mix_hash(suffix, letters[length - 1 - i])
            rows[word, _SUFFIX + i] = suffix
            if i:
                rows[word, _PREFIX + i - 1] = prefix
        for i in range(min(length - 4, _COLUMN_COUNT - _TRIGRAM)):
            trigram = letters[i + 1] << 42 | letters[i + 2] << 21 | letters[i + 3]
            rows[word, _TRIGRAM + i] = mix_hash(mix_hash(5, trigram), 0)
        for i in range(_COLUMN_COUNT):
            if rows[word, i]:
                rows[word, i] = 1 + (((rows[word, i] >> 32) & 0xFFFFFFFF) * (table_size - 1) >> 32)
