"""Input bytes and output symbols of the byte-to-span model (Gillick et al., 2016).

The model reads a segment in reverse, followed by `GO_SYMBOL`. It emits the start, length and label
of each entity, followed by `STOP_SYMBOL`.
"""

import numpy as np

from onoma.core.arrays import Array
from onoma.text.tokenizer import TokenBatch

SEGMENT_LENGTH = 60
DROPPED_SYMBOL, GO_SYMBOL, STOP_SYMBOL, FIRST_START_SYMBOL = range(256, 260)
FIRST_LENGTH_SYMBOL = FIRST_START_SYMBOL + SEGMENT_LENGTH
FIRST_LABEL_SYMBOL = FIRST_LENGTH_SYMBOL + SEGMENT_LENGTH
"""Each `FIRST_*_SYMBOL` begins a consecutive range of symbols."""


class ByteEncoding:
    """The UTF-8 bytes of a batch, with `SEGMENT_LENGTH` zeros around each text.

    Attributes:
        values: int64, shape (bytes,). The padded bytes.
        text_spans: The start offsets and the end offsets of the texts in `values`.
        starts: Shape (tokens,). The start offset of each token in `values`.
        ends: Shape (tokens,). The exclusive end offset of each token.
    """

    def __init__(self, tokens: TokenBatch) -> None:
        byte_counts = 1 + (tokens.code_points[:, None] >= (0x80, 0x800, 0x10000)).sum(1)
        byte_offsets = np.append(0, byte_counts.cumsum())
        text_indices = np.arange(len(tokens.token_offsets) - 1)
        utf8_bytes = np.frombuffer(tokens.text.encode("utf-8", "surrogatepass"), np.uint8)
        text_offsets = byte_offsets[tokens.text_offsets]
        self.values = np.insert(utf8_bytes, text_offsets.repeat(SEGMENT_LENGTH), 0).astype(np.int64)
        text_padding = SEGMENT_LENGTH * (text_indices + 1)
        self.text_spans = text_offsets[:-1] + text_padding, text_offsets[1:] + text_padding
        token_padding = text_padding.repeat(np.diff(tokens.token_offsets))
        self.starts, self.ends = (
            byte_offsets[tokens.starts] + token_padding,
            byte_offsets[tokens.ends] + token_padding,
        )

    def build_prompts(self, segment_starts: Array) -> Array:
        """Return the model input of each segment, of shape (segments, `SEGMENT_LENGTH` + 1)."""
        reversed_bytes = self.values[segment_starts[:, None] + np.arange(SEGMENT_LENGTH)[::-1]]
        return np.pad(reversed_bytes, ((0, 0), (0, 1)), constant_values=GO_SYMBOL)
