"""Edits of a passage's text that keep its spans aligned."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from random import Random

from model_building.passages import Passage

Edit = tuple[int, int, str]
"""The start and end offsets of the text to replace, and its replacement."""
_SENTENCE_BOUNDARY = re.compile(r"(?<=[^\s.]{3}[.!?]) |(?<=[।۔؟]) |\n+|(?<=[。！？])")


def apply_edits(passage: Passage, edits: Sequence[Edit]) -> Passage:
    """Apply sorted, disjoint `edits`, dropping each span that has a boundary inside one.

    Text that is inserted at the boundary of a span stays outside the span.
    """
    parts, shifts, position = [], [0], 0
    for start, end, replacement in edits:
        parts += [passage.text[position:start], replacement]
        shifts.append(shifts[-1] + len(replacement) - (end - start))
        position = end
    edit_ends, spans = [edit[1] for edit in edits], []
    for start, end, label, score in passage.spans:
        first, stop = bisect_right(edit_ends, start), bisect_right(edit_ends, end)
        if any(i < len(edits) and edits[i][0] < x for i, x in ((first, start), (stop, end))):
            continue
        stop -= stop > 0 and edits[stop - 1][0] == end
        if start + shifts[first] < end + shifts[stop]:
            spans.append((start + shifts[first], end + shifts[stop], label, score))
    return Passage("".join(parts) + passage.text[position:], spans, *passage[2:])


def sample_excerpt(passage: Passage, random: Random) -> Passage:
    """Return one or two consecutive sentences, or `passage` if that would cut a likely span."""
    cuts = [0, *(match.end() for match in _SENTENCE_BOUNDARY.finditer(passage.text[:-1]))]
    first = random.randrange(len(cuts))
    stop = first + random.choice([1, 1, 2])
    start, end = cuts[first], cuts[stop] if stop < len(cuts) else len(passage.text)
    spans = []
    for a, b, label, score in passage.spans:
        if start <= a and b <= end:
            spans.append((a - start, b - start, label, score))
        elif a < end and start < b and score > 0.3:
            return passage
    return Passage(passage.text[start:end], spans, *passage[2:])


def change_case(passage: Passage, convert: Callable[[str], str]) -> Passage:
    """Apply `convert` to the text, unless that changes its length."""
    text = convert(passage.text)
    return passage._replace(text=text) if len(text) == len(passage.text) else passage
