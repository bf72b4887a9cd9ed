"""Conversion of texts to the overlapping windows of word pieces that a transformer reads."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from onoma.core.arrays import Array
from onoma.modeling.features.context_attributes import TokenContext
from onoma.modeling.features.segmentation import find_line_offsets
from onoma.text.tokenizer import TokenBatch

MIN_WINDOW = 16
_SURROGATE = re.compile("[\ud800-\udfff]")


class PieceWindow(NamedTuple):
    """One input sequence of a transformer."""

    ids: Array
    """The piece IDs, including special tokens."""
    token_indices: Array
    """The tokens that this window tags. An overlap is divided between its two windows."""
    piece_positions: Array
    """The index in `ids` of each of those tokens' first piece."""


class WindowedTokens(NamedTuple):
    """The windows of a batch, and the groups of tokens that share a first piece."""

    windows: list[PieceWindow]
    token_starts: Array
    """The tagged tokens. Each other token has no piece, or shares that of the preceding token."""
    token_ends: Array
    """The exclusive end of the tokens that share the piece of each tagged token."""


class PieceWindower:
    """A splitter of token batches into windows of word pieces.

    Args:
        tokenizer_json: A serialized Hugging Face tokenizer.
        window: Maximum number of pieces in a window, including special tokens.
        respaced: Encode each text as one sequence, with a space before each token and a line for
            each sentence, so that token columns and raw text encode alike. By default, each line
            or paragraph is encoded separately and unchanged.
        strict_lines: Let `find_line_offsets` decide which lines are wrapped.
    """

    def __init__(
        self, tokenizer_json: str, window: int, respaced: bool, strict_lines: bool = False
    ) -> None:
        self._tokenizer = Tokenizer.from_str(tokenizer_json)
        self._respaced = respaced
        self._strict_lines = strict_lines
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # Encodes a literal "[SEP]" as plain text.
        sample = self._tokenizer.encode("a")
        content_positions = [
            i for i, sequence_id in enumerate(sample.sequence_ids) if sequence_id is not None
        ]
        self._prefix_ids, self._suffix_ids = (
            sample.ids[: content_positions[0]],
            sample.ids[content_positions[-1] + 1 :],
        )
        self._capacity = max(window, MIN_WINDOW) - len(self._prefix_ids) - len(self._suffix_ids)

    def __call__(self, tokens: TokenBatch) -> WindowedTokens:
        """Encode a non-empty batch, and split it into windows."""
        windows, group_starts, group_ends = list[PieceWindow](), [], []
        for first_token, text, starts, ends in self._iterate_sequences(TokenContext(tokens)):
            encoded = self._tokenizer.encode(
                _SURROGATE.sub("\ufffd", text), add_special_tokens=False
            )
            piece_spans = np.array([*encoded.offsets, (len(text), len(text) + 1)])
            piece_indices = np.maximum.accumulate(piece_spans[:, 1]).searchsorted(starts, "right")
            (token_indices,) = (piece_spans[piece_indices, 0] < ends).nonzero()
            piece_indices, token_indices = piece_indices[token_indices], token_indices + first_token
            group_starts.append(token_indices[np.diff(piece_indices, prepend=-1) > 0])
            group_ends.append(
                token_indices[np.diff(piece_indices, append=len(piece_spans)) > 0] + 1
            )
            windows += self._split_into_windows(encoded.ids, token_indices, piece_indices)
        return WindowedTokens(windows, np.concatenate(group_starts), np.concatenate(group_ends))

    def _iterate_sequences(self, context: TokenContext) -> Iterator[tuple[int, str, Array, Array]]:
        """Yield each sequence's first token index, its text, and its tokens' starts and ends."""
        tokens = context.tokens
        text, starts, ends = tokens.text, tokens.starts, tokens.ends
        prefix_starts = starts
        offsets = (
            find_line_offsets(context)
            if self._strict_lines
            else context.compute_sequence_offsets(by_line=True)
        )
        if self._respaced:
            gaps = np.where(context.glued, "", np.where(context.opens, "\n ", " ")).tolist()
            words = [*map(str.__add__, gaps, tokens.get_words(np.arange(len(tokens))), strict=True)]
            prefix_starts = np.array([0, *accumulate(map(len, words))])
            offsets = np.unique(tokens.token_offsets)
            text, starts, ends = (
                "".join(words),
                prefix_starts[1:] - (ends - starts),
                prefix_starts[1:],
            )
        for lower, upper in pairwise(offsets):
            yield (
                lower,
                text[prefix_starts[lower] : ends[upper - 1]],
                starts[lower:upper] - prefix_starts[lower],
                ends[lower:upper] - prefix_starts[lower],
            )

    def _split_into_windows(
        self, ids: list[int], token_indices: Array, piece_indices: Array
    ) -> Iterator[PieceWindow]:
        """Yield the fewest overlapping windows of equal length that cover `ids`."""
        overlap = self._capacity // 4
        window_count = max(-(-(len(ids) - overlap) // (self._capacity - overlap)), 1)
        window_size = -(-(len(ids) + (window_count - 1) * overlap) // window_count)
        starts = np.linspace(0, len(ids) - window_size, window_count).astype(int)
        token_offsets = piece_indices.searchsorted(
            [0, *(starts[:-1] + window_size + starts[1:]) // 2, len(ids)]
        )
        for start, (lower, upper) in zip(starts, pairwise(token_offsets), strict=True):
            if lower < upper:
                window_ids = np.array(
                    [*self._prefix_ids, *ids[start : start + window_size], *self._suffix_ids]
                )
                yield PieceWindow(
                    window_ids,
                    token_indices[lower:upper],
                    piece_indices[lower:upper] - start + len(self._prefix_ids),
                )
