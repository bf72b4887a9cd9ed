"""Splitting of text into folded words, by which names are compared."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import accumulate

import numpy as np
import regex

from onoma.text.normalization import fold_name

Words = tuple[str, ...]

_LATIN_WORD = re.compile("([A-Za-zÀ-ÖØ-öø-ɏ]+|[0-9]+)")
_NOT_PLAIN_LATIN = re.compile("[^\0-\xa9\xab\xac\xae-\xb4\xb6-\xb9\xbb-ɏ\u2010-\u2027€]")
"""Without these characters, `_LATIN_WORD` equals the general pattern, and is much faster."""
_UNSPACED = r"[\p{Han}\p{Hira}\p{Kana}\p{Line_Break=SA}]"
_WORD = (
    rf"(?V1)({_UNSPACED}|\d+|[\p{{L}}--{_UNSPACED}](?:\p{{Cf}}*+[[\p{{L}}\p{{M}}]--{_UNSPACED}])*)"
)

_SEPARATOR, _LETTER, _DIGIT, _CONTEXTUAL = range(4)
"""The character classes of `_WORD`. Only the pattern itself can split at the last."""
_CLASS_PATTERN = rf"(?V1)(\d)|([\p{{L}}--{_UNSPACED}])|({_UNSPACED}|[\p{{M}}\p{{Cf}}])"
_ASCII_FOLDING = bytes(
    ord(character.lower()) if character.isalnum() else ord(" ")
    for character in map(chr, range(128))
).ljust(256)
_MIN_VECTORIZED_CHARACTERS = 600

_compile = cache(regex.compile)


@lru_cache(4096)
def _fold_word(word: str) -> str:
    return str(_compile(r"\p{Cf}").sub("", fold_name(word)))


def _split_text(text: str) -> tuple[list[str], list[str]]:
    """Return the alternating separators and words of `text`, and the folded words alone."""
    if text.isascii():
        pieces = _LATIN_WORD.split(text.lower())
        return pieces, pieces[1::2]
    pieces = (_compile(_WORD) if _NOT_PLAIN_LATIN.search(text) else _LATIN_WORD).split(text)
    return pieces, [word.lower() if word.isascii() else _fold_word(word) for word in pieces[1::2]]


def split_words(text: str) -> Words:
    """Return the runs of letters and of digits in `text`, without letter case and accents."""
    return tuple(_split_text(text)[1])


def locate_words(text: str) -> tuple[list[str], Sequence[int]]:
    """Return the words of `split_words`, and offsets: word `i` spans those at `2i` and `2i + 1`."""
    if len(text) >= _MIN_VECTORIZED_CHARACTERS and (result := _locate_words_vectorized(text)):
        return result
    pieces, words = _split_text(text)
    return words, list(accumulate(map(len, pieces)))


@lru_cache(4096)
def _classify_character(code_point: int) -> int:
    match = _compile(_CLASS_PATTERN).match(chr(code_point))
    return (_SEPARATOR, _DIGIT, _LETTER, _CONTEXTUAL)[(match.lastindex or 0) if match else 0]


@cache
def _build_ascii_classes() -> bytes:
    return bytes(map(_classify_character, range(128))).ljust(256)


def _locate_words_vectorized(text: str) -> tuple[list[str], Sequence[int]] | None:
    """Compute `locate_words` with array operations. Return None for a `_CONTEXTUAL` character."""
    padded = f" {text} "
    encoded = padded.encode("ascii", errors="replace")
    classes = np.frombuffer(bytearray(encoded.translate(_build_ascii_classes())), np.uint8)
    folded = np.frombuffer(bytearray(encoded.translate(_ASCII_FOLDING)), np.uint8)
    code_points = np.frombuffer(padded.encode("utf-32-le", "surrogatepass"), np.uint32)
    non_ascii = np.flatnonzero(code_points > 127)
    classes[non_ascii] = [*map(_classify_character, code_points[non_ascii].tolist())]
    if classes.max() == _CONTEXTUAL:
        return None
    non_ascii = non_ascii[classes[non_ascii] != _SEPARATOR]
    folded[non_ascii] = ord("?")  # These words are folded individually below.
    boundaries = np.flatnonzero(classes[1:] != classes[:-1])
    is_end, is_start = classes[boundaries] != _SEPARATOR, classes[boundaries + 1] != _SEPARATOR
    starts, ends = boundaries[is_start], boundaries[is_end]
    spaced = np.insert(folded, boundaries[is_start & is_end] + 1, ord(" "))
    words = spaced.tobytes().decode().split()
    for index in set((starts.searchsorted(non_ascii) - 1).tolist()):
        words[index] = _fold_word(text[starts[index] : ends[index]])
    return words, np.column_stack((starts, ends)).ravel().data
