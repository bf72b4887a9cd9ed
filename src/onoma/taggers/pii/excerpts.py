"""Selection of the parts of a text that the learned PII model reads.

The model costs half as much as the bundled tagger. It adds little in long third-person prose
without house numbers, so such prose is skipped.
"""

import re
from itertools import chain

from onoma.core.batching import batch_documents
from onoma.core.document import Doc, Entity, Span
from onoma.taggers.base import Tagger
from onoma.taggers.pii.scanning import lower_preserving_offsets

MAX_UNFILTERED_CHARACTERS = 1200
"""A text up to this length is read whole."""
_CHARACTERS_BEFORE, _CHARACTERS_AFTER = 45, 75
_MAX_CHARACTERS, _OVERLAP = 4000, 200
"""A longer excerpt is cut into overlapping ones, which bounds the length of an entity."""
_MIN_GAP = 40
"""Excerpts that are closer than this are joined."""

_TRIGGER_WORD = re.compile(
    r" (?:i[ '’]a?m|m[ey]|please|dear|hi|hello|thanks|regards|sincerely|cheers|name is|patient"
    r"|customer|user|address|lives?|resid\w+|street|st|road|rd|avenue|ave|lane|rue|calle)\b"
)
_MONTH = r"(?:January|February|March|April|May|June|July|August|September|October|[ND]\w+mber)\b"
_NUMBER = re.compile(
    # Years, days, amounts and decimals are not house numbers or postcodes.
    r"[0-9](?<![\d$£€][0-9])(?<!\d[.,-][0-9])"
    r"(?!(?:(?<=1)[5-9]|(?<=2)0)\d\d(?!\d| [A-Z])"
    rf"|\d?(?: {_MONTH}|, \d{{4}}\b|(?:st|nd|rd|th)[ -][a-z])|\d*+(?:[.,]\d|%))"
    r"(?P<quantity>\d{0,3}+[ -][a-z]{2})?"
)
_BOUNDARY = re.compile(r"\s|$")


def predict_in_excerpts(model: Tagger, texts: list[str]) -> list[list[Entity]]:
    """Run `model` on the excerpts of each text, and return entities with offsets into the texts."""
    spans = [*map(select_excerpts, texts)]
    excerpts = [
        Doc(text[start:end])
        for text, text_spans in zip(texts, spans, strict=True)
        for start, end in text_spans
    ]
    predictions = chain.from_iterable(map(model.find, batch_documents(excerpts)))
    return [
        [
            Entity(entity.start + start, entity.end + start, *entity[2:])
            for start, _ in text_spans
            for entity in next(predictions)
        ]
        for text_spans in spans
    ]


def select_excerpts(text: str) -> list[Span]:
    """Return sorted spans that cover house numbers, codes and personal wording."""
    if len(text) <= MAX_UNFILTERED_CHARACTERS:
        return [(0, len(text))]
    words = lower_preserving_offsets(text).replace("\n", " ")
    offsets = [match.start() for match in _TRIGGER_WORD.finditer(words)]
    for match in _NUMBER.finditer(text):
        previous_word = text[max(match.start() - 30, 0) : match.start() - 1].rpartition(" ")[2]
        if not (match["quantity"] and previous_word.islower() and previous_word != "at"):
            offsets.append(match.start())
    merged = [(0, _CHARACTERS_AFTER)]
    for offset in sorted(offsets):
        start, end = offset - _CHARACTERS_BEFORE, offset + _CHARACTERS_AFTER
        if start <= merged[-1][1] + _MIN_GAP:
            merged[-1] = (merged[-1][0], min(end, len(text)))
        else:
            merged.append((start, min(end, len(text))))
    return [
        _extend_to_whole_words(text, offset, min(offset + _MAX_CHARACTERS + _OVERLAP, end))
        for start, end in merged
        for offset in range(start, end, _MAX_CHARACTERS)
    ]


def _extend_to_whole_words(text: str, start: int, end: int) -> Span:
    """Move both offsets outward to white space, by under half the gap between excerpts."""
    limit = _MIN_GAP // 2
    if start and text[start - 1] != "\n":
        start = max(text.rfind(" ", max(start - limit, 0), start) + 1, start - limit, 0)
    boundary = _BOUNDARY.search(text, min(end, len(text)), end + limit)
    return start, boundary.start() if boundary else len(text)
