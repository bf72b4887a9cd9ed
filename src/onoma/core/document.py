"""Documents and entities."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from onoma.core.errors import InputError
from onoma.core.html import render_notebook_html

Span = tuple[int, int]
"""Start and end offsets in code points, from 0. The end is exclusive."""


class Entity(NamedTuple):
    """A labeled span. If `text` is omitted, `Doc` fills it in."""

    start: int
    end: int
    label: str
    text: str = ""
    score: float | None = None
    """Probability that both the span and the label are correct. None for an annotation."""
    meta: Mapping[str, Any] | None = None
    """Additional fields, such as those of the input record."""

    @property
    def span(self) -> Span:
        """The start and end offsets."""
        return self[:2]

    @property
    def key(self) -> tuple[int, int, str]:
        """The start, end and label, which identify the entity within its document."""
        return self[:3]

    def with_fields(self, **fields: Any) -> Entity:
        """Return a copy with `fields` added to `meta`."""
        return self._replace(meta={**(self.meta or {}), **fields})


class Origin(NamedTuple):
    """The input location of a document."""

    file: str
    line: int = 0
    field: str = "text"
    """The column or field that held the text."""
    position: int | None = None
    """For a table row, the index of the text column."""

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}" if self.line else self.file


Location = Mapping[str, str | int]
"""A position within a file, outermost container first, as `{"page": 3, "part": "comment"}`."""


class Layout(NamedTuple):
    """The locations of consecutive segments of an extracted text.

    Attributes:
        starts: The ascending start offset of each segment. The first is 0.
        locations: The location of each segment, which is empty for a body without pages.
    """

    starts: Sequence[int]
    locations: Sequence[Location]

    def locate_entity(self, entity: Entity) -> Entity:
        """Return `entity` with the location of its first character as `meta["location"]`."""
        location = self.locations[bisect_right(self.starts, entity.start) - 1]
        if not location:
            return entity
        return entity.with_fields(location=dict(location))


def format_location(location: Location) -> str:
    """Format a location as "attachment offer.pdf, page 3, comment"."""
    return ", ".join(
        str(value) if key == "part" else f"{key} {value}" for key, value in location.items()
    )


@dataclass(slots=True)
class Doc:
    """An unmodified text and its entities, which may overlap.

    Raises:
        InputError: An entity is empty, out of range, or does not match the text at its offsets.
    """

    text: str
    entities: list[Entity] = field(default_factory=list)
    meta: dict[str, Any] = field(default_factory=dict)
    """Other fields of the record, which pass through tagging unchanged."""
    sentences: list[list[Span]] | None = field(default=None, repr=False)
    """The token spans of each sentence, if the input was tokenized."""
    tags: list[list[str]] | None = field(default=None, repr=False, compare=False)
    """The input's tags for each of `sentences`, including ill-formed tag sequences.

    None if the input had spans, or tags without a prefix such as parts of speech.
    """
    origin: Origin | None = field(default=None, repr=False, compare=False)
    layout: Layout | None = field(default=None, repr=False, compare=False)
    """Where each part of the text is in its file, if it was extracted from a document."""

    def __post_init__(self) -> None:
        text = self.text
        if not isinstance(text, str):
            raise TypeError(f"A document's text must be a str, not {type(text).__name__}.")
        self.entities = [
            entity
            if 0 <= entity.start < entity.end <= len(text)
            and text[entity.start : entity.end] == entity.text
            else self._fill_entity_text(entity)
            for entity in self.entities
        ]

    def _fill_entity_text(self, entity: Entity) -> Entity:
        description = f"the {entity.label} entity at {entity.start}-{entity.end}"
        if not 0 <= entity.start < entity.end <= len(self.text):
            raise InputError(
                f"{description} is empty or lies outside the text of {len(self.text)} characters. "
                "Offsets count code points from 0, with the end excluded."
            )
        actual_text = self.text[entity.start : entity.end]
        if entity.text:
            raise InputError(
                f"{description} says {entity.text[:60]!r}, "
                f"but the text there is {actual_text[:60]!r}. "
                "Offsets count code points from 0, with the end excluded."
            )
        return entity._replace(text=actual_text)

    def _repr_html_(self) -> str:
        """Render the document for a notebook."""
        return render_notebook_html(self)

    def with_entities(self, entities: list[Entity]) -> Doc:
        """Return a copy with `entities`, located by `layout`, and with `tags` set to None."""
        layout = self.layout
        if layout is not None:
            entities = list(map(layout.locate_entity, entities))
        return Doc(self.text, entities, self.meta.copy(), self.sentences, None, self.origin, layout)


def filter_overlaps_by_length(entities: Iterable[Entity]) -> list[Entity]:
    """Select non-overlapping entities, preferring the longer and then the earlier one.

    Returns:
        The selected entities, sorted by start offset.
    """
    ordered = sorted(entities, key=lambda entity: entity.start)
    if all(left.end <= right.start for left, right in pairwise(ordered)):
        return ordered
    return filter_overlaps_by_priority(
        sorted(ordered, key=lambda entity: entity.start - entity.end)
    )


def filter_overlaps_by_priority(entities: list[Entity]) -> list[Entity]:
    """Greedily select non-overlapping entities.

    Args:
        entities: Candidates in descending priority.

    Returns:
        The selected entities, sorted by start offset.
    """
    coverage_mask = bytearray(max((entity.end for entity in entities), default=0))
    selected = []
    for entity in entities:
        if coverage_mask.find(1, entity.start, entity.end) < 0:
            coverage_mask[entity.start : entity.end] = b"\1" * (entity.end - entity.start)
            selected.append(entity)
    return sorted(selected, key=lambda entity: entity.start)


def _relabel_tag(tag: str, label_map: Mapping[str, str | None]) -> str:
    prefix, label = tag[:2], tag[2:]
    new_label = label_map.get(label, label)
    if new_label == label:
        return tag
    return prefix + new_label if new_label else "O"


def relabel_document(doc: Doc, label_map: Mapping[str, str | None]) -> Doc:
    """Return a copy of `doc` whose entities and tags have new labels.

    Args:
        doc: The document to copy.
        label_map: New labels by old label. An unlisted label is unchanged, and one that maps to
            None or "" is removed with its entities.
    """
    entities = [
        entity._replace(label=label)
        for entity in doc.entities
        if (label := label_map.get(entity.label, entity.label))
    ]
    relabeled = doc.with_entities(entities)
    if doc.tags is not None:
        relabeled.tags = [[_relabel_tag(tag, label_map) for tag in tags] for tags in doc.tags]
    return relabeled
