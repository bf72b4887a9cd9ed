"""A tagger that merges the entities of several taggers."""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from typing import Any

from onoma.core.artifact import ModelArtifact
from onoma.core.document import Doc, Entity, filter_overlaps_by_priority
from onoma.core.nested_artifacts import get_nested_artifact, list_nested_names, nest_artifact
from onoma.taggers.base import Tagger
from onoma.taggers.registry import RegisteredTagger, create_tagger

MERGE_STRATEGIES = ("order", "score", "vote")


def _get_score(entity: Entity) -> float:
    return 1.0 if entity.score is None else entity.score


def _select_by_majority(predictions: Sequence[list[Entity]]) -> list[Entity]:
    """Return the entities that win the vote, each with its mean score over all taggers."""
    votes_by_key = defaultdict(list)
    for entities in predictions:
        for entity in entities:
            votes_by_key[entity.key].append(entity)
    first_tagger_keys = {entity.key for entity in predictions[0]}
    return [
        votes[0]._replace(score=round(sum(map(_get_score, votes)) / len(predictions), 4))
        for key, votes in votes_by_key.items()
        if 2 * len(votes) + (key in first_tagger_keys) > len(predictions)
    ]


class EnsembleTagger(RegisteredTagger):
    """Merges the entities of several taggers into one set without overlaps.

    Args:
        taggers: The taggers, in descending priority.
        merge: With "order", the earlier tagger's entity is kept. With "score", the entity with the
            higher weighted score is. With "vote", an entity needs more than half of the taggers,
            or half of them including the first.
        trust: For "score", the weight of each label. Default: 1.
        **settings: Further settings to save in the manifest.
    """

    def __init__(
        self,
        taggers: Sequence[Tagger],
        merge: str = "order",
        trust: dict[str, float] | None = None,
        **settings: Any,
    ) -> None:
        self.taggers = list(taggers)
        self.labels = tuple(
            dict.fromkeys(label for tagger in reversed(taggers) for label in tagger.labels)
        )
        self.broader = {label: name for tagger in taggers for label, name in tagger.broader.items()}
        self.scripts = tuple(script for tagger in taggers for script in tagger.scripts)
        self._merge_strategy = merge
        self._label_weights = trust or {}
        self._settings = {"merge": merge, "trust": self._label_weights, **settings}

    def find(self, docs: Sequence[Doc]) -> list[list[Entity]]:
        """Run every tagger, and merge the entities of each document."""
        predictions_by_document = zip(*(tagger.find(docs) for tagger in self.taggers), strict=True)
        return [
            filter_overlaps_by_priority(self._rank_entities(predictions))
            for predictions in predictions_by_document
        ]

    def _rank_entities(self, predictions: Sequence[list[Entity]]) -> list[Entity]:
        """Order the taggers' entities in one document by descending priority."""
        if self._merge_strategy == "vote":
            return _select_by_majority(predictions)
        ranked = [entity for entities in predictions for entity in entities]
        if self._merge_strategy == "score":
            weights = self._label_weights
            ranked.sort(key=lambda entity: -_get_score(entity) * weights.get(entity.label, 1))
        return ranked

    def eager(self) -> Tagger:
        """Return an ensemble of the eager variants of the taggers."""
        ensemble = copy(self)
        ensemble.taggers = [tagger.eager() for tagger in self.taggers]
        return ensemble

    def to_model(self) -> ModelArtifact:
        """Return an artifact that nests every tagger."""
        artifact = ModelArtifact("combined", dict(self._settings))
        for index, tagger in enumerate(self.taggers):
            nest_artifact(artifact, f"t{index}", tagger.to_model())
        return artifact


def load_ensemble(artifact: ModelArtifact) -> EnsembleTagger:
    """Create the tagger of an artifact of kind "combined"."""
    taggers = [
        create_tagger(get_nested_artifact(artifact, name)) for name in list_nested_names(artifact)
    ]
    merge_strategy = artifact.get_setting("merge", str)
    label_weights = artifact.get_setting("trust", dict)
    if (
        not taggers
        or merge_strategy not in MERGE_STRATEGIES
        or not all(type(weight) in (int, float) for weight in label_weights.values())
    ):
        raise artifact.make_corrupt_error("it has no tagger, or 'merge' or 'trust' is invalid")
    settings = {"recipe": artifact.settings["recipe"]} if "recipe" in artifact.settings else {}
    return EnsembleTagger(taggers, merge_strategy, label_weights, **settings)
