"""Hugging Face's token classification protocol."""

from typing import Any, Literal

from pydantic import BaseModel

from onoma.core.document import Doc, Entity
from onoma.text.sentence_splitter import split_sentences


class TokenClassificationParameters(BaseModel):
    """The labels to omit, and whether to return tokens (`none`) or whole entities."""

    ignore_labels: set[str] | None = None
    aggregation_strategy: Literal["none", "simple", "first", "average", "max"] | None = None


class TokenClassificationRequest(BaseModel):
    """One text or a list of texts, with optional parameters."""

    inputs: str | list[str]
    parameters: TokenClassificationParameters | None = None


def build_classification_rows(
    doc: Doc, parameters: TokenClassificationParameters
) -> list[dict[str, Any]]:
    """Return a row for each entity of `doc` or, without aggregation, for each entity token."""
    ignored_labels = parameters.ignore_labels or set()
    rows = []
    for entity in doc.entities:
        if entity.label in ignored_labels:
            continue
        if parameters.aggregation_strategy != "none":
            rows.append(
                {"entity_group": entity.label, **_describe_span(entity, 0, len(entity.text))}
            )
            continue
        for sentence in split_sentences(entity.text):
            for start, end in sentence:
                tag = f"{'I' if start else 'B'}-{entity.label}"
                if tag not in ignored_labels:
                    rows.append({"entity": tag, **_describe_span(entity, start, end)})
    return rows


def _describe_span(entity: Entity, start: int, end: int) -> dict[str, Any]:
    """Return the fields of a span, whose offsets are relative to `entity`."""
    return {
        "score": 1.0 if entity.score is None else entity.score,
        "word": entity.text[start:end],
        "start": entity.start + start,
        "end": entity.start + end,
    }
