"""Subword embeddings of words, found by greedy longest match over hashed pieces.

A piece's key covers its letters without case, whether it starts a word, and whether its first
letter is uppercase. So `PARIS` matches the piece `▁Paris`, and `paris` matches it too unless the
vocabulary has `▁paris`.
"""

from collections.abc import Sequence

import numpy as np

from onoma.core.arrays import (
    Array,
    Float32Vector,
    Int8Matrix,
    Int32Matrix,
    Int32Vector,
    Int64Vector,
    UInt8Vector,
    UInt32Vector,
)
from onoma.core.hashing import Vocabulary, find_slot, mix_hash
from onoma.core.native.kernel import kernel
from onoma.text.characters import (
    CASELESS,
    CHARACTER_CLASSES,
    FOLDED_CODE_POINTS,
    UNSPACED,
    UPPER,
    encode_code_points,
)
from onoma.text.tokenizer import TokenBatch

WORD_START = "▁"
"""SentencePiece's prefix for a piece that starts a word."""
MAX_PIECES = 8
"""A word with more pieces keeps the first seven and the last."""
POOL_COUNT = 3
"""A word's input is the embedding of its first piece, the mean of all, and that of its last."""
_MAX_PIECE_LENGTH, _MAX_WORD_LENGTH = 16, 64
_CONTINUATION_SEED, _START_SEED, _UPPERCASE_BIT = 6 << 32, 7 << 32, 1 << 62
_A, _Z, _LATIN_END = ord("a"), ord("z"), 0x2000


def hash_pieces(pieces: Sequence[str]) -> Array:
    """Compute the int64 key of each SentencePiece piece, or 0 if it has no folded letters."""
    bodies = [piece.removeprefix(WORD_START) for piece in pieces]
    offsets = np.cumsum([0, *map(len, bodies)])
    seeds = np.where([p.startswith(WORD_START) for p in pieces], _START_SEED, _CONTINUATION_SEED)
    keys = np.zeros(len(pieces), np.int64)
    _hash_pieces(
        encode_code_points("".join(bodies)),
        offsets,
        seeds,
        CHARACTER_CLASSES,
        FOLDED_CODE_POINTS,
        keys,
    )
    return keys


class PieceVocabulary:
    """Splits words into piece ids. Id 0 is padding, and `keys[i]` has the id `i + 1`."""

    def __init__(self, keys: Array) -> None:
        self._vocabulary = Vocabulary(keys)

    def __len__(self) -> int:
        """Return the number of ids, including the padding's."""
        return len(self._vocabulary)

    @property
    def keys(self) -> Array:
        """The distinct keys from `hash_pieces`, without the padding's."""
        return self._vocabulary.keys[1:]

    def split_words(self, tokens: TokenBatch, token_indices: Array) -> Array:
        """Split words into pieces, skipping characters that no piece covers.

        Args:
            tokens: The batch of texts.
            token_indices: The tokens to split, of shape (word_count,).

        Returns:
            Piece ids of shape (word_count, MAX_PIECES), padded on the right.
        """
        ids = np.zeros((len(token_indices), MAX_PIECES), np.int32)
        words = tokens.code_points, tokens.starts[token_indices], tokens.ends[token_indices]
        table, prefix_keys = self._vocabulary.interner, np.empty(_MAX_PIECE_LENGTH, np.int64)
        _split_words(
            *words, CHARACTER_CLASSES, FOLDED_CODE_POINTS, table.slots, table.keys, prefix_keys, ids
        )
        return ids


def pool_pieces(piece_ids: Array, embeddings: Array) -> Array:
    """Concatenate the first, mean and last piece embedding of each word.

    Args:
        piece_ids: The result of `PieceVocabulary.split_words`.
        embeddings: int8, of shape (vocabulary_size, width).

    Returns:
        int8, of shape (word_count, POOL_COUNT * width).
    """
    width = embeddings.shape[1]
    pooled = np.empty((len(piece_ids), POOL_COUNT * width), np.int8)
    _pool_pieces(piece_ids, embeddings, np.empty(width, np.float32), pooled)
    return pooled


def _append_letter(key: int, code_point: int, folding_table: Array) -> int:
    """Extend `key` with the folded letter, and whether it is a Latin letter with an accent."""
    has_accent = 128 <= code_point < _LATIN_END and _A <= folding_table[code_point] <= _Z
    return mix_hash(key, folding_table[code_point] + (has_accent << 24))


@kernel
def _hash_pieces(
    code_points: UInt32Vector,
    offsets: Int64Vector,
    seeds: Int64Vector,
    classes: UInt8Vector,
    folding_table: UInt32Vector,
    keys: Int64Vector,
) -> None:
    for piece in range(len(keys)):
        key = seeds[piece]
        for i in range(offsets[piece], offsets[piece + 1]):
            if folding_table[code_points[i]]:
                key = _append_letter(key, code_points[i], folding_table)
        if key != seeds[piece]:
            keys[piece] = key ^ (
                _UPPERCASE_BIT if classes[code_points[offsets[piece]]] == UPPER else 0
            )


def _find_piece(key: int, case_bit: int, slots: Array, stored_keys: Array) -> int:
    """Return the id of the piece in the case of `case_bit`, else in the other case, else 0."""
    slot = find_slot(key ^ case_bit, slots, stored_keys)
    if not slots[slot]:
        slot = find_slot(key ^ case_bit ^ _UPPERCASE_BIT, slots, stored_keys)
    return max(slots[slot] - 1, 0)


@kernel
def _split_words(
    code_points: UInt32Vector,
    starts: Int64Vector,
    ends: Int64Vector,
    classes: UInt8Vector,
    folding_table: UInt32Vector,
    slots: Int32Vector,
    stored_keys: Int64Vector,
    prefix_keys: Int64Vector,
    ids: Int32Matrix,
) -> None:
    for word in range(len(starts)):
        start, count, first_class = starts[word], 0, classes[code_points[starts[word]]]
        end = min(ends[word], start + _MAX_WORD_LENGTH)
        is_word_start = not (
            first_class == UNSPACED or (first_class == CASELESS and end - start == 1)
        )
        while start < end:
            if not folding_table[code_points[start]]:
                start += 1
                continue
            key = _START_SEED if is_word_start else _CONTINUATION_SEED
            length, piece_id = min(end - start, _MAX_PIECE_LENGTH), 0
            for i in range(length):
                if folding_table[code_points[start + i]]:
                    key = _append_letter(key, code_points[start + i], folding_table)
                prefix_keys[i] = key
            case_bit = _UPPERCASE_BIT if first_class == UPPER and start == starts[word] else 0
            while length and not piece_id:
                length -= 1
                piece_id = _find_piece(prefix_keys[length], case_bit, slots, stored_keys)
            if piece_id:
                ids[word, min(count, MAX_PIECES - 1)] = piece_id
                count += 1
            if piece_id or not is_word_start:  # otherwise retry among the continuation pieces
                start += length + 1
            is_word_start = False


@kernel
def _pool_pieces(
    piece_ids: Int32Matrix, embeddings: Int8Matrix, sums: Float32Vector, pooled: Int8Matrix
) -> None:
    width = len(sums)
    for word in range(len(piece_ids)):
        count = 1
        while count < MAX_PIECES and piece_ids[word, count]:
            count += 1
        first, last = embeddings[piece_ids[word, 0]], embeddings[piece_ids[word, count - 1]]
        output, scale = pooled[word], np.float32(1 / count)
        for i in range(width):
            sums[i] = first[i]
        for piece in range(1, count):
            row = embeddings[piece_ids[word, piece]]
            for i in range(width):
                sums[i] += row[i]
        for i in range(width):
            output[i] = first[i]
        for i in range(width):
            output[width + i] = np.int32(np.rint(sums[i] * scale))
        for i in range(width):
            output[2 * width + i] = last[i]
