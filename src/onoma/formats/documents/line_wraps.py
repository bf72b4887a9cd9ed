"""Reconstruction of paragraphs from the printed lines of a page."""

import re
from functools import lru_cache

from onoma.text.decoded_view import decode_text

DELETED = "\0"
"""Fills the position of a deleted character, so that offsets still refer to the page."""
WRAPPED_HYPHEN = "\x02"
"""PDFium's character for a hyphen and the line break after it."""
MIN_WRAPPED_LINE_LENGTH = 25
_MIN_FILLED_FRACTION = 0.8
_NEIGHBOR_COUNT = 2
_SENTENCE_END = tuple('.!?:。"”')
_LIST_ITEM = re.compile(r"[•◦▪‣*–-] |\(?\d{1,2}[.)] |\w[\w ]{0,15}: ")
_FIRST_UNSPACED_CHARACTER, _LAST_UNSPACED_CHARACTER = "\u3000", "\u9fff"
_MAX_WORD_LENGTH = 40


def unwrap_lines(text: str) -> str:
    """Join wrapped lines and hyphenated words, and put a blank line between paragraphs.

    Args:
        text: A page from PDFium, whose lines end in CRLF or in `WRAPPED_HYPHEN`.

    Returns:
        A text of the same length, with `DELETED` in place of each character to remove.
    """
    lines = text.split("\r\n")
    widths = list(map(len, lines))
    last_widths = widths
    if WRAPPED_HYPHEN in text:
        widths = [len(line.partition(WRAPPED_HYPHEN)[0]) for line in lines]
        last_widths = [len(line.rpartition(WRAPPED_HYPHEN)[2]) for line in lines]
    page_width = max(widths)
    pieces = [lines[0]]
    for index, next_line in enumerate(lines[1:]):
        line, width = lines[index], last_widths[index]
        if width >= _MIN_FILLED_FRACTION * page_width:
            column_width = page_width
        else:
            column_width = max(
                widths[max(index - _NEIGHBOR_COUNT, 0) : index + _NEIGHBOR_COUNT + 1]
            )
        pieces += (_choose_separator(line, next_line, width, column_width), next_line)
    text = "".join(pieces)
    return _resolve_hyphens(text) if WRAPPED_HYPHEN in text else text


def is_sentence_continued(page: str, next_page: str) -> bool:
    """Check whether the last line of an unwrapped page runs on into the next page."""
    last_line = page[-2 * MIN_WRAPPED_LINE_LENGTH :]
    return (
        len(page) > len(last_line)
        and "\n" not in last_line
        and last_line.rstrip()[-1:].isalpha()
        and next_page[:1].isalpha()
    )


def _choose_separator(line: str, next_line: str, width: int, column_width: int) -> str:
    """Return two characters to replace a line break. Widths count characters."""
    first_character = next_line[:1]
    if width < MIN_WRAPPED_LINE_LENGTH:
        return f" {DELETED}" if first_character.islower() and " " in line else "\n\n"
    if not first_character.islower():
        needed_width = width + len(next_line.partition(" ")[0])
        if needed_width < _MIN_FILLED_FRACTION * column_width or _LIST_ITEM.match(next_line):
            return "\n\n"
        # A line break, unlike a space, lets the taggers end a sentence there.
        if line.endswith(_SENTENCE_END):
            return f"\n{DELETED}"
    if line[-1] in " @" or _FIRST_UNSPACED_CHARACTER < line[-1] <= _LAST_UNSPACED_CHARACTER:
        return 2 * DELETED
    return 2 * DELETED if line[-1] == "-" and line[-2].isalnum() else f" {DELETED}"


def _resolve_hyphens(text: str) -> str:
    """Delete each wrapped hyphen, unless the page or the word's form shows a compound."""
    first_piece, *pieces = text.split(WRAPPED_HYPHEN)
    resolved = [first_piece]
    for piece in pieces:
        prefix = re.split(r"\W", resolved[-1][-_MAX_WORD_LENGTH:])[-1]
        suffix = re.split(r"\W", piece[:_MAX_WORD_LENGTH], maxsplit=1)[0]
        is_compound = f"{prefix}-{suffix}" in text or not (
            prefix + suffix in text or _is_split_word(prefix, suffix)
        )
        resolved += ("-" if is_compound else DELETED, piece)
    return "".join(resolved)


@lru_cache(maxsize=4096)
def _is_split_word(prefix: str, suffix: str) -> bool:
    view = decode_text(f"{prefix}-\n{suffix}")
    return view is not None and "-" not in view.text
