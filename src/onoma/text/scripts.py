"""Detection of words in a script that a model was not trained on."""

import unicodedata
from collections.abc import Iterator
from functools import cache

import regex

from onoma.core.document import Span

_SHARED_SCRIPTS = ("Common", "Inherited")


@cache
def _compile_patterns(scripts: tuple[str, ...]) -> tuple[regex.Pattern[str], regex.Pattern[str]]:
    known = "".join(rf"\p{{Script={script}}}" for script in (*scripts, *_SHARED_SCRIPTS))
    letter = rf"[\p{{L}}--[{known}]]"
    return regex.compile(letter, regex.V1), regex.compile(
        rf"(?:{letter}\p{{M}}*+){{2,}}+", regex.V1
    )


def find_unknown_script_words(text: str, scripts: tuple[str, ...]) -> Iterator[Span]:
    """Find the runs of two or more letters that are in none of the Unicode `scripts`."""
    if text.isascii():
        return
    letter, word = _compile_patterns(scripts)
    if letter.search("".join(set(text))):  # much faster than searching the whole text
        yield from (match.span() for match in word.finditer(text))


def get_script_name(letter: str) -> str:
    """Return the first word of the Unicode name of `letter`, such as `Ethiopic`."""
    return unicodedata.name(letter, "unnamed").split()[0].title()
