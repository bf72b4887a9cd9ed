"""Tagging of long texts window by window, in memory that does not grow with the text.

A text is split into sections, which are tagged in parallel. The windows of one section are tagged
in order, because each window starts where the previous one's entities allow.
"""

import re
from collections.abc import Callable
from contextvars import ContextVar
from itertools import pairwise

import numpy as np
import regex

from onoma.core.arrays import Array
from onoma.core.batching import WINDOW_CHARACTERS
from onoma.core.document import Entity, Span
from onoma.core.parallel import map_parallel
from onoma.text.sentence_splitter import ABBREVIATIONS
from onoma.text.tokenizer import JOINED, NEW_PARAGRAPH, TokenBatch, tokenize

SECTION_CHARACTERS = 100_000
"""The minimum length of a section, other than the last."""
_SECTION_END = re.compile(r'\n[ \t\r]*\n|[a-z]{5} ?[.!?]["”]?\r?\n')
_SECTION_END_PREFIX_CHARACTERS = 9
"""The most characters that `_SECTION_END` matches before a newline."""
_CONTEXT_CHARACTERS = 300
"""The end of a window only serves as context, and is tagged again with the next window."""
_SEARCH_CHARACTERS = 700
"""The length of the range before that context in which the next window starts."""
_WINDOW_END = regex.compile(
    rf"(?!(?<=\b(?:\p{{Lu}}|{ABBREVIATIONS.replace(' ', '|')}))\.)(?!(?<=\.\p{{L}})\.)"
    r"(?P<terminator>[\p{Sentence_Terminal}…])++[\p{Pe}\p{Pf}\"']*+"
)
"""Where a window may end. A saved model's results depend on its windows, so this never changes."""

WindowPredictor = Callable[[str], list[Entity]]

progress_callback: ContextVar[Callable[[int], None] | None] = ContextVar(
    "progress_callback", default=None
)
"""Called after each window with the number of characters of a long text that are tagged."""


def tag_in_windows(text: str, predict: WindowPredictor) -> list[Entity]:
    """Predict the entities of a text of any length.

    Args:
        text: The text. No window boundary falls inside a token or an entity.
        predict: Returns the entities of one window, sorted by start offset.

    Returns:
        The entities, with offsets into `text`.
    """
    sections = _split_sections(text)
    results = map_parallel(lambda section: _tag_section(text, section, predict), sections)
    entities: list[Entity] = []
    for (_, section_end), section_entities in zip(sections, results, strict=True):
        entities += section_entities
        _report_progress(section_end)
    return entities


def _split_sections(text: str) -> list[Span]:
    """Split at blank lines, and at lines that end a sentence."""
    offsets = [0]
    while offsets[-1] < len(text):
        min_end = offsets[-1] + SECTION_CHARACTERS
        newline = text.find("\n", min_end)
        # The regex search holds the GIL, so start it as near to the newline as possible.
        search_start = max(min_end, newline - _SECTION_END_PREFIX_CHARACTERS)
        match = _SECTION_END.search(text, search_start) if newline >= 0 else None
        offsets.append(match.end() if match else len(text))
    return list(pairwise(offsets))


def _report_progress(character_count: int) -> None:
    if callback := progress_callback.get():
        callback(character_count)


def _tag_section(text: str, section: Span, predict: WindowPredictor) -> list[Entity]:
    start, end = section
    entities: list[Entity] = []
    window_size = WINDOW_CHARACTERS
    short_stride_count = 0
    while start < end:
        window = text[start : min(start + window_size, end)]
        predicted = predict(window)
        is_last = start + window_size >= end
        stride = window_size if is_last else _find_next_window_start(window, predicted)
        entities += [
            Entity(entity.start + start, entity.end + start, *entity[2:])
            for entity in predicted
            if entity.start < stride
        ]
        start += stride
        # The window doubles if it has no boundary, or if several in a row barely advance.
        short_stride_count = short_stride_count + 1 if stride < _SEARCH_CHARACTERS else 0
        window_size = WINDOW_CHARACTERS if stride and short_stride_count < 3 else 2 * window_size
        _report_progress(min(start, end))
    return entities


def _mark_preferred_starts(tokens: TokenBatch) -> Array:
    """Mark the tokens that start a paragraph, or follow a terminator and are not lowercase."""
    is_preferred = tokens.gaps == NEW_PARAGRAPH
    for match in _WINDOW_END.finditer(tokens.text):
        index = int(np.searchsorted(tokens.starts, match.end()))
        if index < len(tokens) and not tokens.text[tokens.starts[index]].islower():
            is_preferred[index] |= tokens.gaps[index] != JOINED or match["terminator"] in "。！？｡"
    return is_preferred


def _find_next_window_start(window: str, entities: list[Entity]) -> int:
    """Return the offset of a late sentence start, else of a token or entity start, else 0."""
    max_offset = len(window) - _CONTEXT_CHARACTERS
    min_offset = max_offset - _SEARCH_CHARACTERS
    if window[min_offset:max_offset].isspace():
        return max_offset
    nearby = [entity for entity in entities if entity.end > min_offset]
    tokens = tokenize([window[min_offset:]])
    for candidates in (tokens.starts[_mark_preferred_starts(tokens)], tokens.starts):
        for offset in reversed((min_offset + candidates[1:]).tolist()):
            if offset <= max_offset and not any(
                entity.start < offset < entity.end for entity in nearby
            ):
                return offset
    return next((entity.start for entity in nearby if entity.start <= max_offset), 0)
