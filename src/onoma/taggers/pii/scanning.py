"""Pattern searches whose time is low on prose, and linear on any text."""

import re
from collections.abc import Iterator

import regex

_MAX_LOOKBEHIND_CHARACTERS = 256


def match_before(pattern: regex.Pattern[str], text: str, end: int) -> regex.Match[str] | None:
    """Match a reverse pattern, one with the flag `(?r)`, that ends at `end`.

    The range is limited because `regex` first searches all of it for the pattern's literals.
    """
    return pattern.match(text, max(end - _MAX_LOOKBEHIND_CHARACTERS, 0), end)


def lower_preserving_offsets(text: str) -> str:
    """Return `text` in lower case, with every offset unchanged."""
    return text.replace("İ", "i").lower()  # The only letter whose lower case is longer.


class KeywordPattern:
    """A pattern that is tried only where a word starts with one of its prefixes.

    Substring searches are several times faster than one search for an alternation.

    Args:
        prefixes: Literals separated by `|`. Every match of `pattern` starts with one.
        pattern: A regular expression.
    """

    def __init__(self, prefixes: str, pattern: str) -> None:
        self._prefixes = prefixes.split("|")
        self._pattern = re.compile(rf"(?<![^\W_])(?:{pattern})")

    def find_matches(self, text: str) -> Iterator[re.Match[str]]:
        """Yield the matches, grouped by prefix."""
        for prefix in self._prefixes:
            if prefix not in text:
                continue
            offset = -1
            while (offset := text.find(prefix, offset + 1)) >= 0:
                if match := self._pattern.match(text, offset):
                    yield match
