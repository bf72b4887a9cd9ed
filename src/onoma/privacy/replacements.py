"""Replacements of spans of a text."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from onoma.core.document import Entity


class Replacement(NamedTuple):
    """The stand-in `text` for the span from `start` to `end`, which holds a `label` entity."""

    start: int
    end: int
    text: str
    label: str


class SegmentReplacements(NamedTuple):
    """The replacements in one file. Each list of them is sorted and has no overlaps.

    Attributes:
        segments: The replacements in each text segment.
        tables: The replacements in each cell, indexed by table, row and column.
    """

    segments: list[list[Replacement]]
    tables: list[list[list[list[Replacement]]]]


def apply_replacements(text: str, replacements: Iterable[Replacement]) -> str:
    """Return `text` with `replacements` applied. They must be sorted and must not overlap."""
    pieces: list[str] = []
    position = 0
    for start, end, stand_in, _ in replacements:
        pieces += (text[position:start], stand_in)
        position = end
    return "".join(pieces) + text[position:]


def locate_replacements(replacements: Sequence[Replacement]) -> list[Entity]:
    """Return an entity for each replacement, with offsets into the text that results from them."""
    entities, shift = [], 0
    for start, end, stand_in, label in replacements:
        entities.append(Entity(start + shift, start + shift + len(stand_in), label, stand_in))
        shift += len(stand_in) - (end - start)
    return entities
