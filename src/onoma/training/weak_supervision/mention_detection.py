"""Detection of possible names and terms from the statistics of the text alone."""

import numpy as np

from onoma.core.arrays import Array
from onoma.core.ragged import shift_left, shift_right
from onoma.linking.name_matching import TITLES
from onoma.modeling.features.context_attributes import TokenContext, assign_group_ids
from onoma.text.characters import CHARACTER_CLASSES, DIGIT, LOWER, UNSPACED
from onoma.text.tokenizer import JOINED, NEW_LINE

_NAME_PARTICLES = ["&", "al", "bin", "da", "de", "del", "der", "di", "du", "la", "le", "van", "von"]
_MIN_TITLE_FOLLOWERS = 4
"""A common word that precedes this many distinct rare words is a title."""
_MIN_COLLOCATION_FRACTION = 0.3
"""A word forms a term with the next, if that follows this fraction of its occurrences."""


def find_runs(is_inside: Array, is_continuation: Array) -> tuple[Array, Array]:
    """Return the start and end indices of the token runs that two boolean masks describe.

    Args:
        is_inside: Whether each token belongs to a run.
        is_continuation: Whether each token may extend the run of the previous token.
    """
    is_continuation = is_continuation & is_inside & shift_right(is_inside)
    starts = np.flatnonzero(is_inside & ~is_continuation)
    ends = np.flatnonzero(is_inside & ~shift_left(is_continuation)) + 1
    return starts, ends


class MentionDetector:
    """Computes token masks for `find_runs`. Every array has one value per token.

    Attributes:
        lowercase_counts: How often each token's word occurs in lower case.
    """

    def __init__(self, context: TokenContext, words: list[str]) -> None:
        tokens = context.tokens
        self._context = context
        self._words = np.array(words, object)
        self._word_ids = assign_group_ids(context.folded_keys)
        self._bigram_ids = assign_group_ids(
            self._word_ids * len(words) + shift_left(self._word_ids)
        )
        self._initial_classes = CHARACTER_CLASSES[tokens.code_points[tokens.starts]]
        self._lengths = tokens.ends - tokens.starts
        self._can_continue = ~context.opens & (tokens.gaps < NEW_LINE)
        self.lowercase_counts = self._sum_by_word(self._initial_classes == LOWER)

    def detect_names(self) -> tuple[Array, Array]:
        """Return `is_inside` and `is_continuation` for runs of capitalized words, less titles."""
        is_proper = self._mark_proper_nouns()
        is_connector = self._mark_connectors() & shift_right(is_proper)
        is_inside = is_proper | (is_connector & shift_left(is_proper & self._can_continue))
        is_isolated = ~shift_left(is_inside) & ~shift_right(is_inside)
        is_inside &= ~(is_isolated & (self._lengths == 1))
        is_continuation = self._can_continue & is_inside & shift_right(is_inside)
        is_title = self._mark_titles(is_proper, is_inside, is_continuation)
        is_inside &= ~(is_title & ~is_continuation)
        return is_inside, is_continuation & ~shift_right(is_title)

    def detect_terms(self, seed_words: list[list[str]]) -> tuple[Array, Array]:
        """Return `is_inside` and `is_continuation` for content words and their collocations.

        Args:
            seed_words: The lower-case words of each seed. The last word of a multiword seed is a
                head: it ends a term, and attaches the preceding word more readily.
        """
        words = np.array([word.lower() for word in self._words], object)
        seed_vocabulary = {word for seed in seed_words for word in seed}
        heads = {seed[-1] for seed in seed_words if len(seed) > 1}
        is_head = np.array([word in heads for word in words])
        is_inside = self.mark_content_words() | np.array(
            [word in seed_vocabulary for word in words]
        )
        is_connector = (self._context.glued > 0) | (words == "-")
        is_connector &= shift_right(is_inside) & shift_left(is_inside)
        word_counts = self._sum_by_word(self._lengths > 0)
        bigram_counts = np.bincount(self._bigram_ids)[self._bigram_ids]
        binds_next = bigram_counts >= _MIN_COLLOCATION_FRACTION * word_counts
        binds_next &= (bigram_counts > 1) & ~is_head
        is_weak_collocation = bigram_counts >= _MIN_COLLOCATION_FRACTION / 3 * word_counts
        binds_next |= shift_left(is_head) & (is_weak_collocation | (self.lowercase_counts == 0))
        is_continuation = shift_right(binds_next | is_connector) | is_connector
        return is_inside | is_connector, self._can_continue & is_continuation

    def mark_content_words(self) -> Array:
        """Return whether each token is a word, other than a short, frequent, lower-case one."""
        classes = self._initial_classes
        is_word = ((classes >= LOWER) & (classes < DIGIT)) | (classes == UNSPACED)
        counts = self._sum_by_word(is_word)
        is_stop_word = (counts > len(counts) / 1500) & (self._lengths <= 4) & (classes != UNSPACED)
        is_stop_word &= 2 * self._sum_by_word(self._context.is_capitalized) < counts
        return is_word & ~is_stop_word

    def _sum_by_word(self, values: Array) -> Array:
        """Return, for each token, the sum of `values` over all tokens of the same word."""
        return np.bincount(self._word_ids, values)[self._word_ids]

    def _mark_proper_nouns(self) -> Array:
        """Mark capitalized tokens whose capital is not explained by their position."""
        is_capitalized = self._context.is_capitalized
        # At a sentence start or in a headline (whose attribute is not 1), a capital says nothing.
        is_informative = self._can_continue & (self._context.headline == 1)
        is_certain = is_capitalized & is_informative
        is_usually_capitalized = self._sum_by_word(is_certain) >= self.lowercase_counts
        is_proper = is_certain | (is_capitalized & is_usually_capitalized)
        # A capitalized bigram also counts if it occurs in an informative position elsewhere.
        attested_counts = np.bincount(self._bigram_ids, is_certain & shift_left(is_certain))
        starts_bigram = attested_counts[self._bigram_ids] > 0
        starts_bigram &= is_capitalized & shift_left(is_capitalized)
        is_proper |= starts_bigram & shift_left(self._can_continue)
        is_proper |= shift_right(starts_bigram) & self._can_continue
        return is_proper

    def _mark_connectors(self) -> Array:
        """Mark the tokens that may join two parts of a name."""
        context, words = self._context, self._words
        ends_initial = shift_right(context.is_capitalized & (self._lengths == 1)) & (words == ".")
        follows_common_word = (words == "of") & shift_right(self.lowercase_counts > 0)
        is_particle = np.isin(words, _NAME_PARTICLES)
        return ends_initial | (context.glued > 0) | is_particle | follows_common_word

    def _mark_titles(self, is_proper: Array, is_inside: Array, is_continuation: Array) -> Array:
        """Mark listed titles, and common words that precede many distinct names."""
        starts, ends = find_runs(is_inside, is_continuation)
        remaining_lengths = np.zeros(len(is_inside), np.int64)
        remaining_lengths[is_inside] = ends.repeat(ends - starts) - np.flatnonzero(is_inside)
        standalone_counts = self._sum_by_word((remaining_lengths == 1) & ~is_continuation)
        continues_name = is_continuation & is_proper
        is_spaced = self._context.tokens.gaps != JOINED
        is_rare_continuation = continues_name & (self.lowercase_counts == 0) & is_spaced
        precedes_name = shift_left(is_rare_continuation) & (self.lowercase_counts > 1)
        bigram_counts = np.bincount(self._bigram_ids, precedes_name)[self._bigram_ids]
        follower_counts = self._sum_by_word(precedes_name / bigram_counts.clip(1))
        is_title = precedes_name & is_proper & (follower_counts >= _MIN_TITLE_FOLLOWERS)
        is_minor_bigram = bigram_counts < 0.5 * self._sum_by_word(precedes_name)
        precedes_full_name = (remaining_lengths > 2) & is_minor_bigram
        is_title &= precedes_full_name | (shift_left(standalone_counts) > bigram_counts)
        is_listed = np.isin(self._words, [title.title() for title in TITLES])
        return is_title | (is_listed & shift_left(continues_name))
