"""Tagging with the byte-to-span model of Gillick et al. (2016).

The network reads a segment of bytes, and generates a start, length and label for each entity.
`onoma.modeling.features.byte_encoding` defines the symbols.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import softmax

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.document import Entity, filter_overlaps_by_priority
from onoma.modeling.features.batch_inputs import InputFeed
from onoma.modeling.features.byte_encoding import (
    FIRST_LABEL_SYMBOL,
    FIRST_LENGTH_SYMBOL,
    FIRST_START_SYMBOL,
    SEGMENT_LENGTH,
    STOP_SYMBOL,
    ByteEncoding,
)
from onoma.modeling.onnx_session import OnnxGraph
from onoma.taggers.token_tagger import TokenSpans, TokenTagger
from onoma.text.tokenizer import NEW_PARAGRAPH, TokenBatch

STRIDE = SEGMENT_LENGTH // 3
MIN_VOTE_FRACTION = 0.34
"""Just above one third, so that one vote of three segments is too few."""
_BATCH_SIZE = 256


class ByteToSpanTagger(TokenTagger):
    """Reads each byte in three overlapping segments. Those that contain an entity vote on it.

    Args:
        artifact: A model of kind "bytes".
        graph: Replaces the artifact's ONNX graph, as during training.
    """

    def __init__(
        self, artifact: ModelArtifact, graph: Callable[[InputFeed], list[Array]] | None = None
    ) -> None:
        super().__init__(artifact)
        self._graph = graph or OnnxGraph(artifact, "network")
        self._initial_state = artifact.get_float_array("start", None, 1, None)

    def predict_spans(self, texts: list[str], tokens: TokenBatch) -> TokenSpans:
        """Select the non-overlapping spans that have the largest vote fractions."""
        encoding = ByteEncoding(tokens)
        starts_by_text = [
            np.arange(start - SEGMENT_LENGTH + STRIDE, end, STRIDE)
            for start, end in zip(*encoding.text_spans, strict=True)
        ]
        segment_starts = np.concatenate(starts_by_text)
        text_indices = np.arange(len(starts_by_text)).repeat([*map(len, starts_by_text)])
        votes = self._collect_votes(tokens, encoding, segment_starts, text_indices)

        # These entities hold token indices and a label index, to reuse the overlap filter.
        candidates = []
        for (start, end, label), vote_sum in votes.items():
            bounds = encoding.ends[end - 1] - SEGMENT_LENGTH, encoding.starts[start] + 1
            containing_segment_count = np.diff(segment_starts.searchsorted(bounds))[0]
            vote_fraction = vote_sum / max(containing_segment_count, 1)
            if vote_fraction > MIN_VOTE_FRACTION:
                candidates.append(Entity(start, end, label, score=min(vote_fraction, 1)))
        candidates.sort(key=lambda span: -(span.score or 0))
        selected = filter_overlaps_by_priority(candidates)
        starts, ends, labels = np.array([span.key for span in selected], np.int64).reshape(-1, 3).T
        return TokenSpans(starts, ends, labels, np.array([span.score for span in selected], float))

    def _collect_votes(
        self, tokens: TokenBatch, encoding: ByteEncoding, segment_starts: Array, text_indices: Array
    ) -> dict[tuple[Any, ...], float]:
        """Sum the segments' votes, each from 0.5 to 1, by start token, end token and label."""
        paragraph_indices = (tokens.gaps == NEW_PARAGRAPH).cumsum()
        votes: dict[tuple[Any, ...], float] = defaultdict(int)
        for offset in range(0, len(segment_starts), _BATCH_SIZE):
            prompts = encoding.build_prompts(segment_starts[offset : offset + _BATCH_SIZE])
            rows = self._generate_spans(prompts)
            segments, byte_starts, byte_lengths, labels = rows[:, :4].astype(int).T
            byte_starts = byte_starts + segment_starts[offset + segments]
            # Round to tokens, tolerating an error of one byte at each end.
            starts = np.minimum(
                encoding.ends.searchsorted(byte_starts + 1, "right"),
                encoding.starts.searchsorted(byte_starts),
            )
            ends = encoding.starts.searchsorted(byte_starts + byte_lengths - 1)
            ends = np.maximum(ends, starts + 1)
            span_texts = text_indices[offset + segments]
            text_mask = (starts >= tokens.token_offsets[span_texts]) & (
                ends <= tokens.token_offsets[span_texts + 1]
            )
            for start, end, label, probability, is_in_text in zip(
                starts, ends, labels, rows[:, 4], text_mask, strict=True
            ):
                if is_in_text and paragraph_indices[start] == paragraph_indices[end - 1]:
                    votes[start, end, label] = votes[start, end, label] + 0.5 + probability / 2
        return votes

    def _generate_spans(self, prompts: Array) -> Array:
        """Decode greedily. Each row has a segment index, start, length, label and probability."""
        symbols = prompts
        state = self._initial_state.repeat(len(prompts), 1)
        active_segments = np.arange(len(prompts))
        results = [np.zeros((0, 5))]
        symbol_count = FIRST_LABEL_SYMBOL + len(self.labels)
        symbol_ranges = (
            (STOP_SYMBOL, FIRST_LENGTH_SYMBOL),
            (FIRST_LENGTH_SYMBOL, FIRST_LABEL_SYMBOL),
            (FIRST_LABEL_SYMBOL, symbol_count),
        )
        for _ in range(SEGMENT_LENGTH // 2):
            rows = np.column_stack([active_segments, np.ones((len(active_segments), 4))])
            for column, (low, high) in enumerate(symbol_ranges, 1):
                scores, state = self._graph({"symbols": symbols, "state": state})
                if scores.shape[1:] != (1, symbol_count - STOP_SYMBOL):
                    raise self._artifact.make_corrupt_error("its labels do not match its weights")
                probabilities = softmax(scores[:, 0, low - STOP_SYMBOL : high - STOP_SYMBOL], 1)
                best = probabilities.argmax(1)
                rows[:, column] = best
                rows[:, 4] *= probabilities.max(1)
                is_active = best + low != STOP_SYMBOL
                symbols = best[is_active, None] + low
                state = state[:, is_active]
                rows = rows[is_active]
                if not len(rows):
                    return np.concatenate(results)
            results.append(rows + np.array([0, STOP_SYMBOL - FIRST_START_SYMBOL, 1, 0, 0]))
            active_segments = rows[:, 0].astype(int)
        return np.concatenate(results)
