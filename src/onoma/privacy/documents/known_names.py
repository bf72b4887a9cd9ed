"""Hiding of people's names inside identifiers, such as class names, URLs and file names."""

import unicodedata
from collections.abc import Iterable

import regex

from onoma.privacy.labels import is_identifier_label, is_person_label
from onoma.privacy.replacements import Replacement

PLACEHOLDER = "redacted"
"""Replaces a name. It is valid wherever the name was, as in CSS, a URL or a path."""
_MIN_WORD_LENGTH = 3
_WORD = regex.compile(r"\p{Lu}[\p{Ll}\p{M}]+|\p{Lu}+(?!\p{Ll})|[\p{Ll}\p{Lo}\p{M}]+")


def _normalize_word(word: str) -> str:
    if word.isascii():
        return word.lower()
    return regex.sub(r"\p{M}", "", unicodedata.normalize("NFKD", word)).casefold()


class KnownNames:
    """The words of the names that were hidden in prose.

    Attributes:
        words: Each word without case and accents, and joined forms such as "mholt".
    """

    def __init__(self) -> None:
        self.words: set[str] = set()

    def add_replacements(self, text: str, replacements: Iterable[Replacement]) -> None:
        """Record the names of people that `replacements` hide in `text`."""
        for start, end, _, label in replacements:
            # A name can be mislabeled as another identifier, such as an address.
            is_name = is_person_label(label) or (
                is_identifier_label(label) and text[start:end].replace(" ", "").isalpha()
            )
            if is_name and (words := _WORD.findall(text[start:end])):
                words = list(map(_normalize_word, words))
                if len(words) > 1:
                    first, last = words[0], words[-1]
                    words += ("".join(words), first + last, last + first, first[:1] + last)
                self.words.update(word for word in words if len(word) >= _MIN_WORD_LENGTH)

    def hide_names(self, identifier: str) -> str:
        """Replace each known word, also within `miraHolt` and `mira-holt`, by `PLACEHOLDER`."""
        if not self.words:
            return identifier
        return _WORD.sub(
            lambda match: PLACEHOLDER if _normalize_word(match[0]) in self.words else match[0],
            identifier,
        )
