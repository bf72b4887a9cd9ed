"""Location of the strings that a language model quotes from a text."""

import re
from collections import defaultdict
from collections.abc import Iterable

from onoma.core.document import Entity, Span
from onoma.text.tokenizer import tokenize

_TYPOGRAPHIC_QUOTES = str.maketrans("‘’“”", "''\"\"")


def _find_occurrences(quote: str, text: str, boundaries: set[int]) -> list[Span]:
    """Find `quote` between token boundaries. Ignore case only if there is no exact match."""
    pattern = r"\s+".join(map(re.escape, quote.split()))
    for flags in (re.NOFLAG, re.IGNORECASE):
        spans = (match.span(1) for match in re.finditer(f"(?=({pattern}))", text, flags))
        if occurrences := [span for span in spans if boundaries.issuperset(span)]:
            return occurrences
    return []


def locate_mentions(text: str, mentions: Iterable[tuple[str, str]]) -> tuple[list[Entity], int]:
    """Convert quoted strings to entities.

    Every occurrence of a string becomes an entity, unless it overlaps one of a longer string.
    The nth occurrence has the label of the string's nth mention, or else that of its last.

    Args:
        text: The text that the model received.
        mentions: Pairs of a quoted string and its label, in the order of the text.

    Returns:
        The entities, sorted by start offset; and the number of mentions that do not occur.
    """
    tokens = tokenize([text])
    boundaries = {*tokens.starts.tolist(), *tokens.ends.tolist()}
    text = text.translate(_TYPOGRAPHIC_QUOTES)
    labels_by_quote = defaultdict(list)
    for quote, label in mentions:
        labels_by_quote[" ".join(quote.translate(_TYPOGRAPHIC_QUOTES).split())].append(label)
    is_covered = bytearray(len(text))
    entities, missing_count = [], 0
    for quote in sorted(labels_by_quote, key=len, reverse=True):
        labels = labels_by_quote[quote]
        occurrences = _find_occurrences(quote, text, boundaries) if quote else []
        if not occurrences:
            missing_count += len(labels)
        for start, end in occurrences:
            if is_covered.find(1, start, end) < 0:
                is_covered[start:end] = b"\1" * (end - start)
                entities.append(Entity(start, end, labels.pop(0) if labels[1:] else labels[0]))
    return sorted(entities), missing_count
