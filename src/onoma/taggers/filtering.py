"""Selection of entities by label and score."""

from collections.abc import Collection, Iterable

from onoma.core.document import Doc, Entity
from onoma.core.errors import ConfigError, make_unknown_name_error


def resolve_labels(names: Iterable[str], known_labels: Collection[str]) -> set[str]:
    """Return the labels that `names` refer to. Case is ignored unless a name matches exactly.

    Raises:
        ConfigError: A name matches none of `known_labels`.
    """
    labels = set()
    for name in names:
        matches = {label for label in known_labels if label.lower() == name.lower()}
        if not matches:
            raise make_unknown_name_error("label", name, known_labels)
        labels |= {name} if name in matches else matches
    return labels


def filter_entities(
    entities: Iterable[Entity], labels: Collection[str] | None, min_score: float
) -> list[Entity]:
    """Select entities by label and score.

    Args:
        entities: The candidates.
        labels: The labels to keep, or None for all.
        min_score: The lowest score to keep. An entity without a score is kept.
    """
    return [
        entity
        for entity in entities
        if (labels is None or entity.label in labels)
        and (entity.score is None or entity.score >= min_score)
    ]


class EntityFilter:
    """A validated selection of labels and a score threshold.

    Args:
        known_labels: The labels that the tagger predicts.
        labels: The label or labels to keep, or None for all.
        min_score: The lowest score to keep, from 0 to 1.

    Raises:
        ConfigError: A label is not in `known_labels`, or `min_score` is out of range.
    """

    def __init__(
        self, known_labels: Collection[str], labels: str | Iterable[str] | None, min_score: float
    ) -> None:
        if not 0 <= min_score <= 1:
            raise ConfigError(f"`min_score` must be from 0 to 1, not {min_score}.")
        names = [labels] if isinstance(labels, str) else labels
        self.labels = None if names is None else resolve_labels(names, known_labels)
        self.min_score = min_score

    def filter_document(self, doc: Doc) -> Doc:
        """Return a copy of `doc` that has only the selected entities."""
        return doc.with_entities(filter_entities(doc.entities, self.labels, self.min_score))
