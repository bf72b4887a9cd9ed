"""Span probabilities and token features from an encoder that reads type names as a prompt."""

from collections.abc import Iterator, Sequence
from copy import copy
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.parallel import map_parallel
from onoma.modeling.features.context_attributes import TokenContext
from onoma.modeling.features.type_names import encode_type_names, group_types
from onoma.modeling.features.type_prompt import PromptEncoder
from onoma.modeling.onnx_session import OnnxGraph

WINDOW_TOKENS, WINDOW_PIECES = 72, 128
MARGIN_TOKENS = 12
"""The context beyond a window edge inside a sentence. It must hold the model's longest span."""


class TokenWindow(NamedTuple):
    """One input of the encoder, which scores the spans that start from `start` to before `end`.

    Attributes:
        start: The index in the batch of the first token to score.
        end: The index after the last one.
        words: The texts of these tokens and of their margins.
        left_margin: The number of `words` before `start`.
        line_ids: The line of each token from `start` to the last of `words`.
    """

    start: int
    end: int
    words: list[str]
    left_margin: int
    line_ids: Array


class OpenTypeScorer:
    """Scores each span of up to 12 tokens against the names in `types`.

    Each window runs through the encoder alone and unpadded, so its result is independent of the
    batch. The prompts order the types canonically, so it is also independent of their order.

    Attributes:
        type_indices: int64, shape (types,). The index in `types` of each type in prompt order.

    Raises:
        ConfigError: `types` fails `encode_type_names`.
        CorruptModelError: The artifact's tokenizer or graph is invalid.
    """

    def __init__(self, artifact: ModelArtifact, types: Sequence[str]) -> None:
        tokenizer_json = artifact.get_array("tokenizer", np.uint8, None).tobytes()
        try:
            self._encoder = PromptEncoder(tokenizer_json.decode())
        except Exception as error:  # The library raises no narrower type.
            raise artifact.make_corrupt_error(f"its tokenizer cannot be read ({error})") from None
        self._set_types(types)
        self._graph = OnnxGraph(artifact, "encoder")

    def _set_types(self, types: Sequence[str]) -> None:
        piece_ids = encode_type_names(types, self._encoder)
        groups = group_types(piece_ids)
        self._prompts = [[piece_ids[index] for index in group] for group in groups]
        self.type_indices = np.concatenate(groups)

    def with_types(self, types: Sequence[str]) -> Self:
        """Return a scorer of other `types` that shares this one's tokenizer and session."""
        scorer = copy(self)
        scorer._set_types(types)
        return scorer

    def split_windows(self, context: TokenContext) -> Iterator[TokenWindow]:
        """Pack each paragraph's sentences into windows, and split a sentence that exceeds one."""
        tokens = context.tokens
        words = tokens.get_words(np.arange(len(tokens)))
        is_sentence_start = np.append(context.opens, True)
        line_ids = context.is_line_start.cumsum()
        piece_offsets = np.cumsum([0, *(len(self._encoder.encode_word(word)) for word in words)])
        for paragraph_start, paragraph_end in pairwise(tokens.compute_paragraph_offsets().tolist()):
            start = paragraph_start
            while start < paragraph_end:
                limit = piece_offsets.searchsorted(piece_offsets[start] + WINDOW_PIECES, "right")
                end = min(int(limit) - 1, start + WINDOW_TOKENS, paragraph_end)
                sentence_lengths = is_sentence_start[start + 1 : end + 1].nonzero()[0] + 1
                if len(sentence_lengths):
                    end = start + int(sentence_lengths[-1])
                left = start if is_sentence_start[start] else start - MARGIN_TOKENS
                right = end if is_sentence_start[end] else end + MARGIN_TOKENS
                left, right = max(left, paragraph_start), min(right, paragraph_end)
                yield TokenWindow(
                    start, end, words[left:right], start - left, line_ids[start:right]
                )
                start = end

    def score_window(self, window: TokenWindow, recall_bias: float = 0.0) -> tuple[Array, Array]:
        """Run the encoder on a window, once for each prompt.

        Args:
            window: A window from `split_windows`.
            recall_bias: What to subtract from the logit of "no entity".

        Returns:
            The probabilities, shape (tokens, span lengths, types in prompt order), which are 0 for
            a span that crosses a line; and the encoder's states, shape (tokens, state size).
        """
        rows = slice(window.left_margin, window.left_margin + window.end - window.start)
        logits, states = [], []
        for prompt in self._prompts:
            inputs = self._encoder.build_input(prompt, window.words)._asdict()
            outputs = self._graph({name: np.array([ids], np.int64) for name, ids in inputs.items()})
            logits.append(outputs[0][0, rows])
            states.append(outputs[1][0, rows])
        token_count, length_count = logits[0].shape[:2]
        outside = np.full((token_count, length_count, 1), -recall_bias, np.float32)
        scores = np.concatenate([outside, *logits], 2)
        weights = np.exp(scores - scores.max(2, keepdims=True))
        line_ids = np.append(window.line_ids, np.full(length_count, -1))
        last_tokens = np.arange(token_count)[:, None] + np.arange(length_count)
        is_valid = line_ids[last_tokens] == line_ids[:token_count, None]
        probabilities = weights[..., 1:] / weights.sum(2, keepdims=True) * is_valid[..., None]
        return probabilities, np.mean(states, 0)

    def compute_token_features(self, context: TokenContext) -> tuple[Array, Array]:
        """Compute what the model knows of each token, as input for another model.

        Returns:
            The states, shape (tokens, state size); and the probability of each BIOES tag, shape
            (tokens, 1 + 4 * types), in the order of a `TagSet` of the types.
        """
        scored_windows = map_parallel(self.score_window, self.split_windows(context))
        probabilities, states = map(np.concatenate, zip(*scored_windows, strict=True))
        token_count, length_count, type_count = probabilities.shape
        tags = np.zeros((4, token_count + length_count, type_count), np.float32)
        begin, inside, end, single = tags
        single[:token_count] = probabilities[:, 0]
        begin[:token_count] = probabilities[:, 1:].sum(1)
        for offset in range(1, length_count):
            end[offset : offset + token_count] += probabilities[:, offset]
            inside[offset : offset + token_count] += probabilities[:, offset + 1 :].sum(1)
        by_type = tags[:, :token_count].transpose(1, 2, 0)
        # Overlapping spans are scored independently, so their sum can exceed 1.
        totals = by_type.reshape(token_count, -1).sum(1, keepdims=True)
        entity_tags = by_type[:, self.type_indices.argsort()].reshape(token_count, -1)
        return states, np.hstack([(1 - totals).clip(0), entity_tags / totals.clip(1)])
