"""Line and word boundaries for a pretrained model that was trained on sentences of whole words.

Such a model learned a tag for the first piece of each space-separated word only, so its tags for
the later pieces of `Lindqvist-Berg` or `J.` are unreliable.
"""

import numpy as np

from onoma.core.arrays import Array
from onoma.core.ragged import shift_left, shift_right
from onoma.modeling.features.context_attributes import TokenContext
from onoma.text.characters import CASELESS, CHARACTER_CLASSES, DIGIT, LOWER, UNSPACED, UPPER
from onoma.text.tokenizer import JOINED, NEW_LINE, SPACED, TokenBatch

_HYPHENS = ("-", "\u2010", "\u2011")
_CONNECTOR_CODE_POINTS = [ord(character) for character in (*_HYPHENS, "'", "\u2019", "&", ".")]


def find_line_offsets(context: TokenContext) -> Array:
    """Find the line boundaries of a batch, joining hard-wrapped lines.

    Beyond what `TokenContext.is_line_start` requires of a wrap, at least half of the line's words,
    or the first word of the next line, must start in neither a capital nor a digit. This keeps the
    rows of a list or table apart.

    Returns:
        int64, shape (lines + 1,). The first token index of each line, then the token count.
    """
    tokens = context.tokens
    (line_starts,) = (tokens.gaps >= NEW_LINE).nonzero()
    initial_classes = CHARACTER_CLASSES[tokens.code_points[tokens.starts]]
    prose_votes = np.isin(initial_classes, (LOWER, CASELESS, UNSPACED)).astype(np.int64)
    prose_votes -= np.isin(initial_classes, (UPPER, DIGIT))
    follows_prose = shift_right(np.add.reduceat(prose_votes, line_starts) >= 0)
    is_wrap = ~context.is_line_start[line_starts] & (follows_prose | (prose_votes[line_starts] > 0))
    return np.append(line_starts[~is_wrap], len(tokens))


def find_word_continuations(tokens: TokenBatch, is_entity: Array) -> Array:
    """Mark the tokens that belong to the preceding token's word, and so take its tag.

    A connector joins two parts that are both tagged as entities, so `Lindqvist-Berg` is one word
    and `Oslo-based` is not. The period of an initial inside a name joins that initial.

    Args:
        tokens: The tokens of a batch.
        is_entity: bool, shape (tokens,). Whether each token's best tag is other than O.

    Returns:
        A boolean mask of shape (tokens,).
    """
    initials = tokens.code_points[tokens.starts]
    initial_classes = CHARACTER_CLASSES[initials]
    is_single_character = tokens.ends - tokens.starts == 1
    is_joined = tokens.gaps == JOINED
    is_name = is_entity & (initial_classes >= LOWER) & (initial_classes <= DIGIT)
    is_between_names = is_single_character & is_joined & shift_right(is_name) & shift_left(is_name)
    is_connector = (
        is_between_names & shift_left(is_joined) & np.isin(initials, _CONNECTOR_CODE_POINTS)
    )
    ends_initial = (
        is_between_names
        & (initials == ord("."))
        & shift_right(is_single_character & (initial_classes == UPPER))
        & shift_left(tokens.gaps == SPACED)
    )
    return is_connector | shift_right(is_connector) | ends_initial


def extend_over_hyphen_suffixes(
    tokens: TokenBatch, starts: Array, ends: Array, is_eligible: Array
) -> Array:
    """Extend spans over a hyphen and a lower-case word that follow without a space, as `-based`.

    A span is never extended into the next span.

    Args:
        tokens: The tokens of a batch.
        starts: int64, shape (spans,). First token indices of sorted spans that do not overlap.
        ends: int64, shape (spans,). Their exclusive end token indices.
        is_eligible: bool, shape (spans,). The spans that may be extended.

    Returns:
        int64, shape (spans,). The new exclusive end token indices.
    """
    next_starts = np.append(starts, len(tokens))[1:]
    extended_ends = ends.copy()
    for index in np.flatnonzero(is_eligible & (ends + 2 <= next_starts)):
        following = ends[index] + np.arange(2)
        if (tokens.gaps[following] == JOINED).all():
            separator, suffix = tokens.get_words(following)
            if separator in _HYPHENS and suffix.isalpha() and suffix.islower():
                extended_ends[index] += 2
    return extended_ends
