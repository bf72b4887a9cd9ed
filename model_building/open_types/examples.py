"""Tokenized training examples."""

from collections.abc import Iterable
from typing import NamedTuple


class TypedSpan(NamedTuple):
    """The words from `start` to before `end`, with their types from specific to general.

    A type is a string of synonymous names separated by `|`. `types` come from the corpus's own
    label, and `subtypes`, which are more specific, from heuristics.
    """

    start: int
    end: int
    types: list[str]
    subtypes: list[str]


class SpanExample(NamedTuple):
    """A sentence. If `is_partial`, it may contain entities that `spans` omits."""

    words: list[str]
    spans: list[TypedSpan]
    is_partial: bool = False


type Corpora = dict[str, list[SpanExample]]


def split_names(types: Iterable[str]) -> list[str]:
    """Return all names of `types`, in order."""
    return [name for synonyms in types for name in synonyms.split("|")]
