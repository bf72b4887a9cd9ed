"""Rules that separate a typo or a variant of a name from a similar name of another entity."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import regex
from rapidfuzz.distance import OSA, Prefix

from onoma.core.arrays import Array
from onoma.core.artifact import read_artifact
from onoma.linking.softmax_ranker import hash_word

LEXICON_PATH = Path(__file__).with_name("name-lexicon")
MIN_TYPO_LENGTH = 6
"""The length from which a word may have a missing, extra or replaced letter."""
MIN_ANY_REPLACEMENT_LENGTH = 7
"""The length from which a replaced letter need not be on an adjacent key."""
MIN_VOWEL_REPLACEMENT_LENGTH = 8
_MIN_TRANSPOSITION_LENGTH, _MIN_KNOWN_TRANSPOSITION_LENGTH = 4, 7
_VOWELS = frozenset("aeiouyаеиоуыэюяіαεηιουω")
_INFLECTION_LETTERS = _VOWELS | frozenset("sn")
_ADJACENT_KEYS = frozenset(
    frozenset(pair)
    for keys in ("qwertyuiop", "asdfghjkl", "zxcvbnm", "qawsedrftgyhujikolp", "azsxdcfvgbhnjmk")
    for pair in pairwise(keys)
)
_QUALIFIER = regex.compile(
    r"[js]n?r|junior|senior|x{0,3}(?:i{2,3}|iv|ix|vi{1,3})|x{1,3}[iv]?"
    r"|(?:north|south)?(?:east|west)?(?:ern)?|new|upper|lower"
)
_SUFFIX_SPELLINGS = {"junior": "jr", "jnr": "jr", "senior": "sr", "snr": "sr"}


@cache
def _load_lexicon(section: str) -> Array:
    return read_artifact(LEXICON_PATH).get_array(section, np.uint32, None)


def _is_in_lexicon(word: str, section: str = "names") -> bool:
    word_codes, code = _load_lexicon(section), np.uint32(hash_word(word))
    return bool(word_codes.take(word_codes.searchsorted(code), mode="clip") == code)


def _is_typo(word: str, target: str) -> bool:
    """Return whether `word` is one typing error from `target`, and unlikely to be another name."""
    if OSA.distance(word, target, score_cutoff=1) != 1 or not (word + target).isalpha():
        return False
    index = Prefix.similarity(word, target)
    shorter, longer = sorted((word, target), key=len)
    if _QUALIFIER.fullmatch(word) or unicodedata.east_asian_width(longer[index]) == "W":
        return False  # An ideograph or a Hangul syllable is more than a keystroke.
    is_last = index == len(longer) - 1
    if sorted(word) == sorted(target):
        if _is_in_lexicon(word):  # "Micheal" is listed, but "Carlo" is not a typo of "Carol".
            return len(word) >= _MIN_KNOWN_TRANSPOSITION_LENGTH and 0 < index < len(word) - 2
        return len(word) >= _MIN_TRANSPOSITION_LENGTH
    if _is_in_lexicon(word) or index == 0:
        return False
    if len(word) == len(target):
        letters = frozenset((word[index], target[index]))
        is_long = len(word) >= MIN_ANY_REPLACEMENT_LENGTH and not is_last
        if letters <= _VOWELS:  # Many surnames differ only in a final "sen" or "son".
            return len(word) >= MIN_VOWEL_REPLACEMENT_LENGTH and index < len(word) - 2
        if not (is_long or letters in _ADJACENT_KEYS):
            return False
    elif longer[index] == longer[index - 1]:
        return len(shorter) >= _MIN_TRANSPOSITION_LENGTH
    else:
        letters = frozenset(longer[index])
    return len(longer) >= MIN_TYPO_LENGTH and not (is_last and letters & _INFLECTION_LETTERS)


def _is_abbreviated(words: Sequence[str], alias: Sequence[str]) -> bool:
    """Return whether `words` is `alias` with initials in place of given names."""
    if len(words) < 2 or words[-1] != alias[-1]:
        return False
    if len(words) == 2 and words[0] == "".join(word[0] for word in alias[:-1]):
        return len(words[0]) == 1 or not _is_in_lexicon(words[0], "given_names")
    return len(words) == len(alias) and all(
        word == full or (word == full[0] and word.isalpha() and not _QUALIFIER.fullmatch(full))
        for word, full in zip(words, alias, strict=True)
    )


def _is_personal_variant(words: list[str], alias: list[str]) -> bool:
    """Return whether `words` is `alias` with initials, or with the surname at the other end."""
    if _is_abbreviated(words, alias):
        return True
    if all(_is_in_lexicon(word, "given_names") for word in words):
        return False  # "James Thomas" is not "Thomas James".
    return words[-1:] + words[:-1] == alias or _is_abbreviated(words[1:] + words[:1], alias)


def is_variant(words: Sequence[str], alias: Sequence[str], may_be_person: bool) -> bool:
    """Return whether a mention is another way to write an alias.

    Args:
        words: The normalized words of the mention.
        alias: The normalized words of the alias.
        may_be_person: Whether initials and another word order are allowed.
    """
    words, alias = ([_SUFFIX_SPELLINGS.get(word, word) for word in name] for name in (words, alias))
    if "".join(words) == "".join(alias):
        # Only spaces differ. They matter in "Daniel A. Okafor" and in "Route 1 10".
        return all(len(word) > 1 and word.isalpha() for word in {*words} ^ {*alias})
    if may_be_person and _is_personal_variant(words, alias):
        return True
    if len(words) != len(alias):
        return False
    differences = [pair for pair in zip(words, alias, strict=True) if pair[0] != pair[1]]
    max_typo_count = 1 + (len(" ".join(words)) > 15)
    return len(differences) <= max_typo_count and all(_is_typo(*pair) for pair in differences)


def is_short_form(words: Sequence[str], alias: Sequence[str]) -> bool:
    """Return whether `words` occur in order in `alias`, and omit no qualifier such as "Jr"."""
    remaining = iter(alias)
    return all(word in remaining for word in words) and not any(
        _QUALIFIER.fullmatch(word) for word in {*alias} - {*words}
    )
