"""Recognizers of addresses, numbers and names that the models miss."""

import re
from collections.abc import Iterator
from itertools import chain

import regex

from onoma.core.document import Entity
from onoma.taggers.pii.cues import find_cue
from onoma.taggers.pii.labels import TECHNICAL
from onoma.taggers.pii.scanning import lower_preserving_offsets, match_before

_STREET_TYPE = re.compile(
    r" (?:(?i:street|road|avenue|boulevard|blvd|lane|drive|crescent|terrace|parkway|expressway)"
    r"|(?P<ambiguous>St|Rd|Ave|Dr|Ln|Ct|Pl|Hwy|Way|Place|Close|Circle))\b"
)
_NUMBER_AND_NAME = regex.compile(
    r"(?ri)(?<![^\s(])\d{1,5}[a-z]?,?(?: (?!(?:the|of|on|in|to|and|per|for|at|my|new|hard|flash"
    r"|[gtm]b|k?m|miles?|hours?|minutes?|min|days?|wheel|years?)\b)[\p{L}\d'.-]{1,20}){1,4}"
)
_AFTER_DIGIT = re.compile(r"[0-9](?:[^0-9]{0,100}+[0-9])*+[^0-9]{0,100}+")
"""The text in which a street type can follow `_NUMBER_AND_NAME`."""
_NAME_AFTER = re.compile(r"\.? [A-Z]")
_DIGIT_WORD = r"(?:zero|oh|one|two|three|four|five|six|seven|eight|nine|double|triple)\b"
_SPELLED_NUMBER = re.compile(rf" {_DIGIT_WORD}(?:[ ,-]{{1,3}}(?:{_DIGIT_WORD}|\d\b)){{6,}}+")
_NON_LATIN_LETTER = r"[\p{Lo}\p{Cyrillic}\p{Greek}\p{Armenian}\p{Georgian}--\p{Latin}]"
_NON_LATIN_WORD = rf"(?:{_NON_LATIN_LETTER}\p{{M}}*+)++"
_NON_LATIN_PHRASE = regex.compile(rf"(?V1){_NON_LATIN_WORD}(?:[ ·・]{_NON_LATIN_WORD})*+")
_MAX_NAME_WORDS, _MAX_NAME_CHARACTERS = 3, 30
_LATIN_WORD_BEFORE = regex.compile(r"(?r)[a-z]{2}[,:]? ")
_LATIN_WORD_AFTER = regex.compile(r",? [a-z]{2}")
_CONTEXT_LENGTH = 40
_LATIN_WORD = re.compile(r"(?<![^\s(])[A-Za-z][a-z]{2,}\b(?![@.:]\S)")
_SENTENCE_END = re.compile("[。！？।॥۔؟።։]")
_GEORGIAN = regex.compile(r"\p{Georgian}")
# In UTF-8, the other scripts start with a byte from 0xCD, except 0xE2, which starts punctuation.
_LATIN_BYTES = bytes([*range(0xCD), 0xE2])


def find_street_addresses(text: str) -> Iterator[Entity]:
    """Find a number, a name and an English street type, in any letter case."""
    windows = (_STREET_TYPE.finditer(text, *match.span()) for match in _AFTER_DIGIT.finditer(text))
    for street_type in chain.from_iterable(windows):
        prefix = match_before(_NUMBER_AND_NAME, text, street_type.start())
        # In `12 May Dr Roth`, a name follows.
        if prefix and not (street_type["ambiguous"] and _NAME_AFTER.match(text, street_type.end())):
            yield Entity(prefix.start(), street_type.end(), "ADDRESS")


def find_spelled_numbers(text: str) -> Iterator[Entity]:
    """Find seven or more digits that are written as words, as in the transcript of a call."""
    for match in _SPELLED_NUMBER.finditer(" " + lower_preserving_offsets(text)):
        cue = find_cue(text, match.start())
        label = cue.label if cue and cue.label != TECHNICAL else "ID"
        yield Entity(match.start(), match.end() - 1, label)


def count_non_latin(text: str) -> int:
    """Count the characters of `text` that belong to other scripts than Latin."""
    return len(text.encode(errors="ignore").translate(None, _LATIN_BYTES))


def _is_isolated(text: str, start: int, end: int) -> bool:
    """Check for a phrase with only Latin text around it, as in a signature or in parentheses."""
    context = text[max(start - _CONTEXT_LENGTH, 0) : start] + text[end : end + _CONTEXT_LENGTH]
    return (
        not count_non_latin(context)
        and bool(_LATIN_WORD.search(context))
        and (not _SENTENCE_END.match(text, end))
    )


def find_non_latin_names(text: str) -> Iterator[Entity]:
    """Find short phrases of another script inside a sentence or a text in the Latin script."""
    if text.isascii() or not count_non_latin(text):
        return
    for match in _NON_LATIN_PHRASE.finditer(text):
        start, end = match.span()
        name = match[0]
        is_short = len(name) <= _MAX_NAME_CHARACTERS and name.count(" ") < _MAX_NAME_WORDS
        is_embedded = match_before(_LATIN_WORD_BEFORE, text, start) or _LATIN_WORD_AFTER.match(
            text, end
        )
        is_symbol = len(name) == 1 and name.lower() != name.upper()  # Δ or Ω
        is_word = name.islower() and not _GEORGIAN.match(name)  # Georgian has no capitals.
        if (
            is_short
            and not is_word
            and not is_symbol
            and (is_embedded or _is_isolated(text, start, end))
        ):
            yield Entity(start, end, "PER")
