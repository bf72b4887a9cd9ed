"""Packing of a batch of texts into one sequence for a convolutional network."""

import numpy as np

from onoma.core.arrays import Array
from onoma.core.hashing import Interner
from onoma.core.ragged import shift_right
from onoma.text.tokenizer import GAP_TYPES, TokenBatch

PADDING_ID = len(GAP_TYPES)
"""The gap ID of a padding row."""
_DISTANCE_BUCKETS = np.array([1, 2, 4])
"""For selected tokens, the gap ID is the bucket of the distance to the previous selected token."""


class PackedSequence:
    """Texts with `padding` empty rows around each, so that no convolution spans two texts.

    Attributes:
        text_indices: Shape (tokens,). The index of each token's text, from 1.
        row_indices: Shape (tokens,). The row of each token in the packed sequence.
        gaps: int32, shape (rows,). The gap type of each row's token, or `PADDING_ID`.
    """

    def __init__(self, text_indices: Array, gaps: Array, padding: int) -> None:
        self.text_indices = text_indices
        is_text_start = text_indices != shift_right(text_indices)
        self.row_indices = np.arange(len(text_indices)) + padding * is_text_start.cumsum()
        self.gaps = np.full(self.row_indices.max(initial=0) + padding + 1, PADDING_ID, np.int32)
        self.gaps[self.row_indices] = np.where(is_text_start, GAP_TYPES[-1], gaps)

    @staticmethod
    def from_tokens(tokens: TokenBatch, padding: int) -> PackedSequence:
        """Pack all the tokens of a batch."""
        lengths = tokens.token_offsets[1:] - tokens.token_offsets[:-1]
        return PackedSequence(np.arange(1, len(lengths) + 1).repeat(lengths), tokens.gaps, padding)

    def select_tokens(self, token_indices: Array, padding: int) -> PackedSequence:
        """Pack only the tokens at the ascending `token_indices`."""
        gaps = _DISTANCE_BUCKETS.searchsorted(token_indices - shift_right(token_indices))
        return PackedSequence(self.text_indices[token_indices], gaps, padding)

    def compute_word_groups(self, folded_keys: Array) -> Array:
        """Return an ID that the occurrences of a word in one text share, regardless of case."""
        return Interner(len(folded_keys)).intern(folded_keys + self.text_indices)[0]
