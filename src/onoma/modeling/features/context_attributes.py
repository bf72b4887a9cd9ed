"""Token attributes that depend on the sentence and the document.

Token columns have a space before punctuation and a line break after each sentence, and raw text
has neither. No attribute depends on that, so a model trained on one can tag the other.
"""

from functools import cached_property

import numpy as np

from onoma.core.arrays import Array
from onoma.core.hashing import Interner
from onoma.core.ragged import shift_left, shift_right
from onoma.text.characters import CHARACTER_CLASSES, DIGIT, FOLDED_CODE_POINTS, LOWER, SYMBOL, UPPER
from onoma.text.sentence_splitter import SentenceBoundaries
from onoma.text.tokenizer import JOINED, NEW_PARAGRAPH, TokenBatch
from onoma.text.word_hashing import hash_words

CONTEXT_ATTRIBUTES = ("bias", "glued", "opens", "headline", "elsewhere", "acronym", "repeated")
CONTEXT_ANCHORS = ("before", "after", "first", "longest")
"""Other occurrences of a capitalized word in its text: the nearest on each side, the first, and
the one in the longest run of capitalized words.
"""
_POLYNOMIAL_BASE = 1_000_003
_MAX_ACRONYM_LENGTH = 6


def assign_group_ids(keys: Array) -> Array:
    """Return an ID from 0 for each int64 key. Equal keys get equal IDs."""
    return Interner(len(keys)).intern(keys)[0]


class TokenContext:
    """Lazily computed attributes of a non-empty batch, each an array of shape (tokens,).

    The properties in `CONTEXT_ATTRIBUTES` are named as in feature templates, and saved models
    hold hashes of those names. A value of 0 means that the attribute is absent.
    """

    def __init__(self, tokens: TokenBatch) -> None:
        self.tokens = tokens
        self.exact_keys, self.folded_keys = hash_words(tokens)
        self._initials = tokens.code_points[tokens.starts]
        self._classes = CHARACTER_CLASSES[self._initials]
        self.text_indices = np.arange(len(tokens.token_offsets) - 1).repeat(
            np.diff(tokens.token_offsets)
        )

    @cached_property
    def _boundaries(self) -> SentenceBoundaries:
        return SentenceBoundaries(self.tokens, self.exact_keys)

    @property
    def is_line_start(self) -> Array:
        """Whether each token starts a paragraph, or a line that does not continue a wrapped one."""
        return self._boundaries.is_line_start

    def compute_sequence_offsets(self, by_line: bool) -> Array:
        """Return the boundaries of the lines or paragraphs, which no entity crosses."""
        is_start = self.is_line_start if by_line else self.tokens.gaps == NEW_PARAGRAPH
        return np.append(is_start.nonzero()[0], len(is_start))

    @cached_property
    def opens(self) -> Array:
        """Whether each token starts a sentence."""
        return self._boundaries.mark_feature_sentences()

    @cached_property
    def sentence_indices(self) -> Array:
        """The index of each token's sentence."""
        return self.opens.cumsum() - 1

    @property
    def bias(self) -> Array:
        """The constant 1."""
        return np.ones(len(self.exact_keys), np.int64)

    @property
    def glued(self) -> Array:
        """Whether each token is a symbol inside a word (`Oslo-based`) or a leading apostrophe."""
        is_word = (self._classes >= LOWER) & (self._classes <= DIGIT)
        is_joined = self.tokens.gaps == JOINED
        is_attached_left = (is_joined & shift_right(is_word)) | (
            FOLDED_CODE_POINTS[self._initials] == ord("'")
        )
        return (self._classes == SYMBOL) & is_attached_left & shift_left(is_joined & is_word)

    @cached_property
    def _is_headline(self) -> Array:
        lowercase_counts = np.bincount(self.sentence_indices, self._classes == LOWER)
        return (lowercase_counts == 0)[self.sentence_indices]

    @property
    def headline(self) -> Array:
        """2 if no word of the token's sentence starts with a lowercase letter, and else 1."""
        return self._is_headline + 1

    @cached_property
    def word_group_ids(self) -> Array:
        """An ID that the occurrences of a word in one text share, regardless of case."""
        return assign_group_ids(self.folded_keys + self.text_indices)

    @property
    def elsewhere(self) -> Array:
        """For a capitalized word, 1 plus bit flags for its other occurrences in the text.

        The flags are 1 for any occurrence, 2 for a lowercase one, and 4 for a capitalized one
        that neither starts a sentence nor is in a headline.
        """
        is_informative_capital = self.is_capitalized & ~self.opens & ~self._is_headline
        masks = np.ones_like(is_informative_capital), self._classes == LOWER, is_informative_capital
        has_other = [
            np.bincount(self.word_group_ids, mask)[self.word_group_ids] > mask for mask in masks
        ]
        return self.is_capitalized * (1 + has_other[0] + 2 * has_other[1] + 4 * has_other[2])

    @cached_property
    def is_capitalized(self) -> Array:
        """Whether each token starts with an uppercase letter."""
        return self._classes == UPPER

    @cached_property
    def _capitalized_runs(self) -> tuple[Array, Array, Array]:
        """Each token's run index, position and run length. Other tokens are runs of length 1."""
        is_run_start = self.opens | ~(self.is_capitalized & shift_right(self.is_capitalized))
        run_indices = is_run_start.cumsum() - 1
        return (
            run_indices,
            np.arange(len(run_indices)) - is_run_start.nonzero()[0][run_indices],
            np.bincount(run_indices)[run_indices],
        )

    def _hash_runs(self, values: Array) -> Array:
        run_indices, positions, _ = self._capitalized_runs
        terms = values.astype(np.int64) * _POLYNOMIAL_BASE**positions
        return np.add.reduceat(terms, (positions == 0).nonzero()[0])[run_indices] + (
            self.text_indices << 40
        )

    @property
    def acronym(self) -> Array:
        """1 for the initials of a run of capitalized words in the text, and 2 inside that run."""
        tokens = self.tokens
        lengths = tokens.ends - tokens.starts
        spelling_keys = self.text_indices << 40
        is_candidate = (lengths > 1) & (lengths <= _MAX_ACRONYM_LENGTH)
        for position in np.arange(_MAX_ACRONYM_LENGTH):
            letters = tokens.code_points[np.minimum(tokens.starts + position, tokens.ends - 1)]
            spelling_keys += letters * (position < lengths) * np.power(_POLYNOMIAL_BASE, [position])
            is_candidate &= CHARACTER_CLASSES[letters] == UPPER
        initials_keys = self._hash_runs(self._initials)
        is_multiword = self._capitalized_runs[2] > 1
        is_acronym = is_candidate & np.isin(spelling_keys, initials_keys[is_multiword])
        return is_acronym + 2 * (is_multiword & np.isin(initials_keys, spelling_keys[is_candidate]))

    @property
    def repeated(self) -> Array:
        """1, 2 or 3 at the start, middle or end of a capitalized run that the text repeats."""
        _, positions, run_lengths = self._capitalized_runs
        run_ids = assign_group_ids(self._hash_runs(self.folded_keys))
        is_repeated = (run_lengths > 1) & (np.bincount(run_ids)[run_ids] > run_lengths)
        return is_repeated * (1 + (positions > 0) + (positions == run_lengths - 1))

    def find_anchor_tokens(self, name: str) -> Array:
        """Return for each token the index of its anchor `name` in `CONTEXT_ANCHORS`, or -1."""
        (order,) = self.is_capitalized.nonzero()
        anchors = np.full(len(self.exact_keys), -1)
        if len(order):
            rank = (
                -self._capitalized_runs[2] * ~self._is_headline if name == "longest" else self.bias
            )
            order = order[np.lexsort((rank[order], self.word_group_ids[order]))]
            order = order[::-1] if name == "after" else order
            positions = np.arange(len(order))
            is_group_start = np.diff(self.word_group_ids[order], prepend=-1) != 0
            is_adjacent = name in ("before", "after")
            anchor_positions = (
                positions - 1 if is_adjacent else np.maximum.accumulate(positions * is_group_start)
            )
            anchors[order] = np.where(is_group_start, -1, order[anchor_positions])
        return anchors
