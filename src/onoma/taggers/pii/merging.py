"""Merging of overlapping candidates into entities, without uncovering any candidate."""

import re
from collections.abc import Iterable
from operator import itemgetter

import regex

from onoma.core.document import Entity, Span
from onoma.taggers.pii.labels import TECHNICAL

_FREE, _TAKEN, _PROTECTED = b"\0", b"\1", b"\2"
_FREE_RUN = re.compile(rb"\x00+")
_ALPHANUMERIC_SPAN = regex.compile(r"(?s)[\p{L}\p{N}](?:.*[\p{L}\p{N}\p{M}])?")
_FUNCTION_WORDS = frozenset({"and", "at", "in", "of", "on", "or", "the", "to"})
_GAP = re.compile(r"[\W_]{0,3}")


def merge_candidates(text: str, candidates: Iterable[Entity]) -> list[Entity]:
    """Give each character to the first candidate that covers it.

    A candidate that overlaps an earlier one keeps its remaining parts, and a part joins an adjacent
    entity with the same label. `TECHNICAL` candidates are not returned, but protect their
    characters from later candidates.

    Args:
        text: The text that the offsets refer to.
        candidates: Entities in descending priority.

    Returns:
        Entities that do not overlap, sorted by start offset.
    """
    states = bytearray(len(text))
    entities = []
    part_starts: set[int] = set()
    for candidate in candidates:
        start, end, label, candidate_text, _, _ = candidate
        free_count = states.count(_FREE, start, end)
        if not free_count:
            continue
        if free_count == end - start:
            if end - start == len(candidate_text) and text.startswith(candidate_text, start):
                states[start:end] = _TAKEN * free_count
                entities.append(candidate)
                continue
            spans = [(start, end)]
        elif label == "QUANTITY" and states.find(_PROTECTED, start, end) >= 0:
            continue  # Only its unit would be left.
        else:
            spans = _find_free_parts(text, states, start, end)
            part_starts.update(span[0] for span in spans)
        for start, end in spans:
            states[start:end] = (_PROTECTED if label == TECHNICAL else _TAKEN) * (end - start)
            if label != TECHNICAL:
                entities.append(Entity(start, end, label, text[start:end], *candidate[4:]))
    entities.sort(key=itemgetter(0))
    return _join_parts(text, entities, part_starts) if part_starts else entities


def _find_free_parts(text: str, states: bytearray, start: int, end: int) -> list[Span]:
    runs = _FREE_RUN.finditer(states, start, end)
    parts = (_ALPHANUMERIC_SPAN.search(text, *run.span()) for run in runs)
    return [part.span() for part in parts if part and part[0] not in _FUNCTION_WORDS]


def _join_parts(text: str, entities: list[Entity], part_starts: set[int]) -> list[Entity]:
    joined = entities[:1]
    for entity in entities[1:]:
        previous = joined[-1]
        if (
            entity.label == previous.label
            and (entity.start in part_starts or previous.start in part_starts)
            and _GAP.fullmatch(text, previous.end, entity.start)
        ):
            joined[-1] = previous._replace(end=entity.end, text="")
        else:
            joined.append(entity)
    return [
        entity if entity.text else entity._replace(text=text[entity.start : entity.end])
        for entity in joined
    ]
