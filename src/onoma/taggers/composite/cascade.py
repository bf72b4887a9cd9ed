"""A fast tagger whose low-confidence sentences are retagged by a slow tagger."""

from collections.abc import Iterator, Sequence
from copy import copy

import numpy as np

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.batching import batch_documents
from onoma.core.document import Doc, Entity, Span
from onoma.core.errors import ConfigError
from onoma.core.nested_artifacts import get_nested_artifact, nest_artifact
from onoma.modeling.features.context_attributes import TokenContext
from onoma.taggers.base import Tagger
from onoma.taggers.registry import RegisteredTagger, create_tagger
from onoma.text.tokenizer import tokenize

DEFAULT_CONFIDENCE_THRESHOLD = 0.6


def _find_sentence_spans(text: str, entities: list[Entity]) -> tuple[Array, Array]:
    """Return the start and end offsets of the sentences, merging those that an entity crosses."""
    tokens = tokenize([text])
    (first_tokens,) = TokenContext(tokens).opens.nonzero()
    entity_starts, entity_ends = np.sort(np.array([entity.span for entity in entities]), 0).T
    started_counts = entity_starts.searchsorted(tokens.starts[first_tokens])
    ended_counts = entity_ends.searchsorted(tokens.starts[first_tokens], "right")
    first_tokens = first_tokens[(started_counts == ended_counts) | (first_tokens == 0)]
    last_tokens = np.append(first_tokens[1:], len(tokens)) - 1
    return tokens.starts[first_tokens], tokens.ends[last_tokens]


def _map_labels(fast: Tagger, slow: Tagger) -> dict[str, str]:
    """Map each label of `fast` to itself, or to its broader type if `slow` has only that."""
    label_map = {}
    for label in fast.labels:
        broader = fast.broader.get(label, label)
        label_map[label] = broader if label not in slow.labels and broader in slow.labels else label
    return label_map


def _build_coverage_mask(length: int, spans: Sequence[Span]) -> bytearray:
    mask = bytearray(length)
    for start, end in spans:
        mask[start:end] = b"\1" * (end - start)
    return mask


class CascadeTagger(RegisteredTagger):
    """Runs `slow` on the sentences in which the confidence of `fast` is below `threshold`.

    A sentence's confidence is the minimum over its entities' scores, and over the confidence in
    rejecting each entity that only the eager variant of `fast` predicts. Entities of types that
    `slow` lacks are kept unless they overlap one of its entities.

    Raises:
        ConfigError: `threshold` is not from 0 to 1, or the taggers share no label.
    """

    def __init__(self, fast: Tagger, slow: Tagger, threshold: float) -> None:
        if not 0 <= threshold <= 1:
            raise ConfigError(f"`sure` must be from 0 to 1, not {threshold}.")
        self._fast = fast
        self._eager_fast = fast.eager()
        self._slow = slow
        self._threshold = threshold
        self._label_map = _map_labels(fast, slow)
        if set(self._label_map.values()).isdisjoint(slow.labels):
            raise ConfigError(
                f"The models share no label: the fast one has {', '.join(fast.labels)}, and the "
                f"slow one has {', '.join(slow.labels)}. Distill a fast model from the slow one."
            )
        self.labels = tuple(dict.fromkeys([*slow.labels, *self._label_map.values()]))
        self.scripts = fast.scripts
        self.broader = {
            label: broader
            for label, broader in {**fast.broader, **slow.broader}.items()
            if label in self.labels
        }

    def find(self, docs: Sequence[Doc]) -> list[list[Entity]]:
        """Predict with the fast tagger, and replace its entities in the uncertain sentences."""
        fast_predictions = self._fast.find(docs)
        eager_predictions = (
            fast_predictions if self._eager_fast is self._fast else self._eager_fast.find(docs)
        )
        uncertain_sentences = [
            self._select_uncertain_sentences(doc.text, entities, eager_entities)
            for doc, entities, eager_entities in zip(
                docs, fast_predictions, eager_predictions, strict=True
            )
        ]
        sentence_texts = (
            doc.text[start:end]
            for doc, sentences in zip(docs, uncertain_sentences, strict=True)
            for start, end in sentences
        )
        slow_predictions = (
            entities
            for batch in batch_documents(sentence_texts)
            for entities in self._slow.find(batch)
        )
        return [
            self._merge_predictions(len(doc.text), entities, sentences, slow_predictions)
            for doc, entities, sentences in zip(
                docs, fast_predictions, uncertain_sentences, strict=True
            )
        ]

    def _has_shared_label(self, entity: Entity) -> bool:
        return self._label_map[entity.label] in self._slow.labels

    def _select_uncertain_sentences(
        self, text: str, entities: list[Entity], eager_entities: list[Entity]
    ) -> list[Span]:
        predicted_keys = {entity.key for entity in entities}
        confidences = [(entity, 1 if entity.score is None else entity.score) for entity in entities]
        confidences += [
            (entity, 1 - (entity.score or 0) / 2)
            for entity in eager_entities
            if entity.key not in predicted_keys
        ]
        uncertain_starts = [
            entity.start
            for entity, confidence in confidences
            if confidence < self._threshold and self._has_shared_label(entity)
        ]
        if not uncertain_starts:
            return []
        starts, ends = _find_sentence_spans(text, entities + eager_entities)
        indices = np.unique((starts.searchsorted(uncertain_starts, "right") - 1).clip(0))
        return list(zip(starts[indices].tolist(), ends[indices].tolist(), strict=True))

    def _merge_predictions(
        self,
        text_length: int,
        fast_entities: list[Entity],
        sentences: list[Span],
        slow_predictions: Iterator[list[Entity]],
    ) -> list[Entity]:
        """Merge the entities of one text, consuming one slow prediction for each sentence."""
        entities = [
            entity._replace(start=entity.start + offset, end=entity.end + offset)
            for offset, _ in sentences
            for entity in next(slow_predictions)
        ]
        sentence_mask = _build_coverage_mask(text_length, sentences)
        slow_entity_mask = _build_coverage_mask(text_length, [entity.span for entity in entities])
        for entity in fast_entities:
            mask = sentence_mask if self._has_shared_label(entity) else slow_entity_mask
            if mask.find(1, entity.start, entity.end) < 0:
                entities.append(entity._replace(label=self._label_map[entity.label]))
        return sorted(entities, key=lambda entity: entity.start)

    def eager(self) -> Tagger:
        """Return a cascade of the eager variants of both taggers."""
        tagger = copy(self)
        tagger._fast = self._eager_fast
        tagger._slow = self._slow.eager()
        return tagger

    def to_model(self) -> ModelArtifact:
        """Return an artifact that nests both taggers."""
        artifact = ModelArtifact("cascade", {"sure": float(self._threshold)})
        nest_artifact(artifact, "fast", self._fast.to_model())
        nest_artifact(artifact, "slow", self._slow.to_model())
        return artifact


def load_cascade(artifact: ModelArtifact) -> CascadeTagger:
    """Create the tagger of an artifact of kind "cascade"."""
    fast = create_tagger(get_nested_artifact(artifact, "fast"))
    slow = create_tagger(get_nested_artifact(artifact, "slow"))
    return CascadeTagger(fast, slow, artifact.get_setting("sure", float))
