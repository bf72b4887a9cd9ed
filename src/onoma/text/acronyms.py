"""Detection of acronyms that a text defines in parentheses (Schwartz and Hearst, 2003)."""

from collections.abc import Iterator

import regex

from onoma.core.document import Span

_BRACKETED = regex.compile(r"\( ?(\p{Lu}[\p{L}\d]?(?: ?[-&.]? ?[\p{L}\d]){0,8}?\.?) ?[),;]")
_CLAUSE = regex.compile(r"(?r)[^.;:()\n]{1,120}$")


def _find_long_form_start(short_form: str, clause: str) -> int | None:
    """Match the letters of `short_form` in order, the first of them at the start of a word."""
    position = len(clause)
    for letter_index, letter in reversed(
        [*enumerate(character for character in short_form if character.isalnum())]
    ):
        position -= 1
        while position >= 0 and (
            clause[position].lower() != letter.lower()
            or (not letter_index and position and clause[position - 1].isalnum())
        ):
            position -= 1
        if position < 0:
            return None
    return position


def find_acronym_definitions(text: str) -> Iterator[tuple[Span, Span]]:
    """Yield the span of each long form, and that of the short form that follows it."""
    for match in _BRACKETED.finditer(text):
        short_form = match[1]
        clause = _CLAUSE.search(text, max(match.start() - 120, 0), match.start())
        if not clause or sum(map(str.isupper, short_form)) <= 1:
            continue
        position = _find_long_form_start(short_form, clause[0])
        if position is None:
            continue
        long_form = clause[0][position:].rstrip()
        if len(short_form) < len(long_form) and len(long_form.split()) <= len(short_form) + 3:
            start = clause.start() + position
            yield (start, start + len(long_form)), match.span(1)
