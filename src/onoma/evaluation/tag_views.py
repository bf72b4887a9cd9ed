"""The entities that the strict and token modes score, and detection of the tag scheme."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from onoma.core.document import Doc, Entity, Span
from onoma.core.tag_schemes import TAG_SCHEMES, TagScheme

_DISTINCTIVE_PREFIXES = {"bmes": "M", "bilou": "LU", "bioes": "ES"}
_SAMPLE_DOCUMENT_COUNT = 999


def detect_tag_scheme(docs: Sequence[Doc]) -> str:
    """Return the scheme that the prefixes imply, or else that with the most valid entities."""
    prefixes = {
        tag[0] for doc in docs for tags in doc.tags or () for tag in tags if tag[1:2] == "-"
    }
    for name, distinctive_prefixes in _DISTINCTIVE_PREFIXES.items():
        if prefixes.intersection(distinctive_prefixes):
            return name

    def count_valid_entities(name: str) -> int:
        sample = docs[:_SAMPLE_DOCUMENT_COUNT]
        return sum(len(decode_strict_entities(doc, TAG_SCHEMES[name])) for doc in sample)

    return max(("iob2", "iob1"), key=count_valid_entities)


def decode_strict_entities(doc: Doc, scheme: TagScheme) -> list[Entity]:
    """Return the entities whose tags are valid in `scheme`, or all if `doc` has no tags."""
    if doc.tags is None or doc.sentences is None:
        return doc.entities
    entities = []
    for tokens, tags in zip(doc.sentences, doc.tags, strict=True):
        for start_index, end_index, label in scheme.decode_strict(tags):
            start, end = tokens[start_index][0], tokens[end_index - 1][1]
            entities.append(Entity(start, end, label, doc.text[start:end]))
    return entities


def split_entities_by_token(doc: Doc, tokens: Sequence[Span]) -> list[Entity]:
    """Return a one-token entity for each pair of a token and a label that overlaps it."""
    starts = [start for start, _ in tokens]
    ends = [end for _, end in tokens]
    token_entities = {
        Entity(start, end, entity.label, doc.text[start:end])
        for entity in doc.entities
        for start, end in tokens[bisect_right(ends, entity.start) : bisect_left(starts, entity.end)]
    }
    return sorted(token_entities)
