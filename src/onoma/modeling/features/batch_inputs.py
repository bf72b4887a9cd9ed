"""Conversion of a token batch to the input arrays of a neural network."""

from collections.abc import Callable, Mapping

import numpy as np

from onoma.core.arrays import Array
from onoma.core.hashing import Interner
from onoma.core.ragged import bucket_by_length, build_padded_index, concatenate_ranges
from onoma.modeling.features.context_attributes import TokenContext
from onoma.text.characters import CHARACTER_CLASSES, DIGIT, LOWER
from onoma.text.tokenizer import NEW_LINE

CHARACTER_BUCKET_COUNT = 1021
"""A character's ID is its code point modulo this value."""
_MAX_WORD_LENGTH = 16
"""A longer word is reduced to its prefix and suffix."""
_BATCH_TOKEN_COUNT = 1500
InputFeed = Mapping[str, Array]


class SequenceBatch:
    """Token features, grouped into sequences.

    Args:
        context: The tokens and their context.
        is_start: bool, shape (tokens,). Marks the first token of each sequence.
        features: Shape (tokens, columns). Embedding row indices.
        dense: int8, shape (tokens, width). Dense inputs, if any.
    """

    def __init__(
        self, context: TokenContext, is_start: Array, features: Array, dense: Array | None = None
    ) -> None:
        self._context = context
        self.features = features
        self._dense = np.zeros((len(features), 1), np.int8) if dense is None else dense
        self.offsets = np.append(is_start.nonzero()[0], len(is_start))
        self.lengths = np.diff(self.offsets)

    def get_token_indices(self, sequence_indices: Array) -> Array:
        """Return the concatenated token indices of the given sequences."""
        return concatenate_ranges(
            self.offsets[sequence_indices], self.offsets[sequence_indices + 1]
        )

    def build_feed(self, sequence_indices: Array) -> dict[str, Array]:
        """Build the network inputs of the given sequences, with characters once per word type."""
        tokens = self._context.tokens
        token_indices = self.get_token_indices(sequence_indices)
        type_ids, first_occurrences = Interner(len(token_indices)).intern(
            self._context.exact_keys[token_indices]
        )
        starts, ends = (
            tokens.starts[token_indices[first_occurrences]],
            tokens.ends[token_indices[first_occurrences]],
        )
        lengths = np.minimum(ends - starts, _MAX_WORD_LENGTH)
        prefix_ends = starts + lengths // 2
        halves = [starts, ends - lengths + lengths // 2], [prefix_ends, ends]
        letters = tokens.code_points[
            concatenate_ranges(*(np.column_stack(bounds).ravel() for bounds in halves))
        ]
        token_rows, token_owners = build_padded_index(self.lengths[sequence_indices])
        letter_rows, letter_owners = build_padded_index(lengths)
        # The keys are the input names of saved ONNX graphs.
        return {
            "features": self.features[token_indices].astype(np.int64),
            "dense": self._dense[token_indices],
            "rows": token_rows,
            "owners": token_owners,
            "letters": letters.astype(np.int64) % CHARACTER_BUCKET_COUNT,
            "letter_rows": letter_rows,
            "letter_owners": letter_owners,
            "types": type_ids,
        }

    def run_network(self, network: Callable[[InputFeed], list[Array]]) -> Array:
        """Run `network` on length buckets, and return its first output in token order."""
        buckets = bucket_by_length(self.lengths, _BATCH_TOKEN_COUNT)
        outputs = np.concatenate(
            [network(self.build_feed(sequence_indices))[0] for sequence_indices in buckets]
        )
        ordered = np.empty_like(outputs)
        ordered[self.get_token_indices(np.concatenate(buckets))] = outputs
        return ordered


def mark_sequence_starts(context: TokenContext, by_document: bool) -> Array:
    """Mark the first token of each text if `by_document`, or else of each sentence or table row."""
    if by_document:
        return np.diff(context.text_indices, prepend=-1) > 0
    initials = context.tokens.code_points[context.tokens.starts]
    classes = CHARACTER_CLASSES[initials]
    is_word = (classes >= LOWER) & (classes < DIGIT)
    follows_word_or_comma = np.roll(is_word | (initials == ord(",")), 1)
    is_prose = (follows_word_or_comma & is_word) | (classes == LOWER)
    return context.opens | ((context.tokens.gaps == NEW_LINE) & ~is_prose)
