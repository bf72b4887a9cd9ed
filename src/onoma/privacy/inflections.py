"""Matching of names that carry a case ending or a prefix, in scripts other than Latin."""

import regex

_NON_LATIN_WORD = regex.compile(r"(?V1)[\p{L}--\p{Latin}]")
_INFLECTED_LETTER = regex.compile(r"(?:\p{M}|[аеиоуыэюяьі]|[αεηιουω]σ?)$")
"""The end of a folded name that a case ending replaces: a vowel sign, a virama or a vowel."""
_PROCLITICS = regex.compile(r"[وف]?[بلک]?|ו?ש?[בכלמ]?")
"""Conjunctions and prepositions that Arabic and Hebrew attach to the next word."""
_MAX_PREFIX_LENGTH = 3
_MIN_CASED_STEM_LENGTH, _MAX_CASED_ENDING_LENGTH = 3, 3
# In these scripts a folded syllable takes about two code points, and no capital marks a name.
_MIN_CASELESS_STEM_LENGTH, _MAX_CASELESS_ENDING_LENGTH = 4, 7


class StemIndex:
    """The stems of the words of names, each with its label. All words are folded."""

    def __init__(self) -> None:
        self._labels_by_stem: dict[str, str] = {}

    def __bool__(self) -> bool:
        """Check whether the index has a stem."""
        return bool(self._labels_by_stem)

    def add_word(self, word: str, label: str) -> None:
        """Add the stem of `word`, unless it is in the Latin script or too short to be distinct."""
        if word.isascii() or not _NON_LATIN_WORD.match(word):
            return
        stem = _INFLECTED_LETTER.sub("", word)
        if len(stem) >= (_MIN_CASED_STEM_LENGTH if word.islower() else _MIN_CASELESS_STEM_LENGTH):
            self._labels_by_stem.setdefault(stem, label)

    def find_label(self, word: str) -> str | None:
        """Return the label of the name that `word` is a form of, or None."""
        max_ending = _MAX_CASED_ENDING_LENGTH if word.islower() else _MAX_CASELESS_ENDING_LENGTH
        stems = [word[: len(word) - length] for length in range(min(max_ending + 1, len(word)))]
        stems += [
            word[length:]
            for length in range(1, _MAX_PREFIX_LENGTH + 1)
            if _PROCLITICS.fullmatch(word, 0, length)
        ]
        return next(filter(None, map(self._labels_by_stem.get, stems)), None)
