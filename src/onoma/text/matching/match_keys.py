"""Normalization of words to the keys under which a gazetteer matches them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial

import regex

from onoma.core.errors import make_unknown_name_error
from onoma.text.normalization import fold_characters

MATCH_MODES = ("exact", "stem", "edit", "soundex")
MIN_FUZZY_LENGTH = 5
"""Shorter words, and those with digits, are never matched by edit distance."""
_PUNCTUATION_TABLE = str.maketrans("‘’ʼ“”‐‑–", "'''\"\"---")
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
WordNormalizer = Callable[[str], str]


def _normalize_spelling(word: str) -> str:
    if word.isascii():
        return word
    return fold_characters(
        _INVISIBLE.sub("", word.translate(_PUNCTUATION_TABLE)), strip_accents=False
    )


def _stem_word(language: str, word: str) -> str:
    import Stemmer

    return Stemmer.Stemmer(language, 0).stemWord(word.lower()) if word.isalpha() else word.lower()


def _encode_soundex(word: str) -> str:
    import jellyfish

    is_latin = word.isalpha() and max(word) < "\u0250"
    return jellyfish.soundex(word) if is_latin else word.lower()


def make_word_normalizer(match: str, ignore_case: bool, language: str) -> WordNormalizer:
    """Return the function that maps a word to its match key.

    Args:
        match: One of `MATCH_MODES`.
        ignore_case: If false, a stem or Soundex key also records whether the word is capitalized.
        language: The Snowball stemmer's language, for the "stem" mode.

    Raises:
        ConfigError: There is no stemmer for `language`.
    """
    if match in ("exact", "edit"):
        return (
            (lambda word: _normalize_spelling(word.casefold()))
            if ignore_case
            else _normalize_spelling
        )
    if match == "stem":
        import Stemmer

        if language not in Stemmer.algorithms():
            raise make_unknown_name_error("language", language, Stemmer.algorithms())
    encode_word = partial(_stem_word, language) if match == "stem" else _encode_soundex

    def normalize_word(word: str) -> str:
        case_marker = "^" if word[0].isupper() and not ignore_case else ""
        return case_marker + encode_word(_normalize_spelling(word))

    return normalize_word


class FuzzyCorrector:
    """A spelling corrector for words at edit distance 1 from a known word with the same initial."""

    def __init__(self, words: Iterable[str]) -> None:
        self._words_by_initial_and_length = defaultdict(list)
        for word in words:
            self._words_by_initial_and_length[word[:1], len(word)].append(word)

    @staticmethod
    def is_correctable(word: str) -> bool:
        """Return whether `word` is alphabetic and has at least `MIN_FUZZY_LENGTH` letters."""
        return len(word) >= MIN_FUZZY_LENGTH and word.isalpha()

    def __call__(self, word: str) -> str:
        """Return the closest known word, or `word` if none is within one edit."""
        from rapidfuzz import distance, process

        if not word.isalpha():
            return word
        for length in (len(word), len(word) + 1, len(word) - 1):
            candidates = self._words_by_initial_and_length.get((word[0], length), ())
            if best := process.extractOne(
                word, candidates, scorer=distance.OSA.distance, score_cutoff=1
            ):
                return best[0]
        return word
