"""The list rule of Hu et al. (2016): the items of a list have the same entity type."""

import re
from itertools import pairwise

import numpy as np

from onoma.core.arrays import Array
from onoma.core.tagset import get_tag_types
from onoma.modeling.features.context_attributes import TokenContext

RULE_WEIGHT = 6.0
# Each token is one symbol: C is capitalized, 9 is a number, and & is a conjunction.
_LIST_PATTERN = re.compile(r"C+(?:(?:,&?|&|9\.?)C+){2,}")
_ITEM_PATTERN = re.compile("C+")
_SEPARATOR_SYMBOLS = {",": ",", ";": ",", "and": "&", "or": "&", ".": "."}


def _classify_token(word: str, is_capitalized: bool) -> str:
    if is_capitalized:
        return "C"
    return "9" if word.isdigit() else _SEPARATOR_SYMBOLS.get(word, " ")


def find_list_counterparts(context: TokenContext) -> Array:
    """Pair up the items of lists, which are three or more capitalized phrases in one sentence.

    Returns:
        For the first token of an item, the token offset to the next item, or for the last item to
        the previous one. 0 for all other tokens. Shape (tokens,).
    """
    words = context.tokens.get_words(np.arange(len(context.exact_keys)))
    symbols = "".join(map(_classify_token, words, context.is_capitalized.tolist(), strict=True))
    counterpart_offsets = np.zeros(len(words), np.int64)
    for start, end in pairwise([*context.opens.nonzero()[0], len(words)]):
        for match in _LIST_PATTERN.finditer(symbols, start, end):
            items = [item.start() for item in _ITEM_PATTERN.finditer(symbols, *match.span())]
            counterpart_offsets[items] = np.append(np.diff(items), items[-2] - items[-1])
    return counterpart_offsets


def apply_list_rule(
    log_probabilities: Array, counterpart_offsets: Array, sequence_offsets: Array
) -> Array:
    """Raise each list item's tag scores by its counterpart's probability of the same type.

    Args:
        log_probabilities: Log probabilities of BIOES tags; shape (tokens, tags).
        counterpart_offsets: These tokens' values of `find_list_counterparts`.
        sequence_offsets: The sequence boundaries. A counterpart in another sequence is ignored,
            which happens where a long sentence is split.

    Returns:
        Unnormalized scores; shape (tokens, tags).
    """
    tag_types = get_tag_types(np.arange(log_probabilities.shape[1]))
    (items,) = counterpart_offsets.nonzero()
    counterparts = items + counterpart_offsets[items]
    item_sequences = sequence_offsets.searchsorted(items, side="right")
    in_same_sequence = item_sequences == sequence_offsets.searchsorted(counterparts, side="right")
    counterpart_probabilities = np.exp(log_probabilities[counterparts[in_same_sequence]])
    agreement = counterpart_probabilities @ (tag_types[:, None] == tag_types)
    scores = log_probabilities.copy()
    scores[items[in_same_sequence]] += RULE_WEIGHT * agreement
    return scores
