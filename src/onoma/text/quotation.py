"""Quotation of the text around a span, on one line and in whole words."""

import re

PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n")
"""A blank line, which also separates the pages and parts of an extracted document."""
_QUOTE_CHARACTERS = 80
_MAX_WORD_CHARACTERS = 25
"""A longer cut word is kept, since it is probably a script without spaces."""


def collapse_whitespace(text: str) -> str:
    """Replace each run of whitespace, also at either end, by one space."""
    return " ".join(f".{text}.".split())[1:-1]


def quote_before(text: str, end: int) -> str:
    """Return up to 80 characters of the paragraph before `end`, after "…" if they are cut."""
    paragraphs = PARAGRAPH_BREAK.split(text[max(end - _QUOTE_CHARACTERS, 0) : end])
    quote = collapse_whitespace(paragraphs[-1])
    if end <= _QUOTE_CHARACTERS or len(paragraphs) > 1:
        return quote.lstrip()
    return "…" + quote[quote.find(" ", 0, _MAX_WORD_CHARACTERS) + 1 :]


def quote_after(text: str, start: int) -> str:
    """Return up to 80 characters of the paragraph from `start`, and "…" if they are cut."""
    paragraphs = PARAGRAPH_BREAK.split(text[start : start + _QUOTE_CHARACTERS])
    quote = collapse_whitespace(paragraphs[0])
    if start + _QUOTE_CHARACTERS >= len(text) or len(paragraphs) > 1:
        return quote.rstrip()
    last_space = quote.rfind(" ", -_MAX_WORD_CHARACTERS)
    return (quote if last_space < 0 else quote[:last_space]) + "…"
