"""Training with the open-type model's states and predictions as features, chosen by dev score."""

import time
from collections.abc import Sequence
from dataclasses import replace

from onoma.core.document import Doc
from onoma.core.errors import ConfigError, emit_notice
from onoma.pretrained.catalog import OPEN_TYPES_MODEL
from onoma.pretrained.loader import load
from onoma.taggers.base import Tagger
from onoma.training.data.preprocessing import collect_labels
from onoma.training.recipes.schema import Recipe
from onoma.training.trainer import Trainer

FEATURE_NAME = "open_types"
_NAMES_BY_ABBREVIATION = {
    "PER": "person",
    "ORG": "organization",
    "LOC": "location",
    "GPE": "country or city",
    "MISC": "other name",
}
_TIMED_CHARACTERS = 3000
MIN_DEV_ENTITY_COUNT = 300
"""On a smaller dev set, the noise in F1 exceeds the usual gain from the features."""


def _load_open_type_tagger(types: Sequence[str] | None, docs: Sequence[Doc]) -> Tagger:
    if types is not None:
        return load(OPEN_TYPES_MODEL, types=types)
    names = [_NAMES_BY_ABBREVIATION.get(label.upper(), label) for label in collect_labels(docs)]
    try:
        return load(OPEN_TYPES_MODEL, types=list(dict.fromkeys(names)))
    except ConfigError as error:
        raise ConfigError(f"The labels cannot be type names. {error} Or set `types`.") from None


def _measure_speed(tagger: Tagger, docs: Sequence[Doc]) -> float:
    """Return the words per second that `tagger` processes on one thread, on a sample of `docs`."""
    text = "\n\n".join(doc.text for doc in docs)[:_TIMED_CHARACTERS]
    start_time = time.perf_counter()
    list(tagger.pipe([text], 1))
    return len(text.split()) / (time.perf_counter() - start_time)


def train_with_open_types(
    trainer: Trainer,
    recipe: Recipe,
    docs: Sequence[Doc],
    dev_docs: Sequence[Doc] | None,
    types: Sequence[str] | None,
) -> Tagger:
    """Train `recipe` with and without the open-type features, and report both in a notice.

    Args:
        trainer: Holds the other resources.
        recipe: A recipe whose learner accepts features.
        docs: The labeled documents.
        dev_docs: As for `Trainer.train`.
        types: The type names for the open-type model, or None to derive them from the labels.

    Returns:
        The tagger with the higher dev F1; with too small a dev set, the one with the features.

    Raises:
        ConfigError: A type name is invalid, or the recipe accepts no features.
    """
    if not (recipe.learner.accepts_features and recipe.learner.uses_featurizer):
        raise ConfigError("This recipe cannot use the open-type model. Choose one such as default.")
    input_taggers = dict(trainer.resources.taggers)
    input_taggers[FEATURE_NAME] = _load_open_type_tagger(types, docs).to_model()
    resources = replace(trainer.resources, taggers=input_taggers)
    extended_trainer = replace(trainer, resources=resources).with_stage(OPEN_TYPES_MODEL)
    extended = extended_trainer.train(recipe, docs, dev_docs)
    speed = _measure_speed(extended, docs)
    if extended.dev_scores is None or extended.dev_scores.gold < MIN_DEV_ENTITY_COUNT:
        emit_notice(
            f"The model uses the open-type features, and tags {speed:,.0f} words a second on one "
            f"core. To test their gain, provide `dev` with {MIN_DEV_ENTITY_COUNT} entities or more."
        )
        return extended
    plain = trainer.train(recipe, docs, dev_docs)
    plain_f1 = plain.dev_scores.f1 if plain.dev_scores else 0.0
    is_better = extended.dev_scores.f1 > plain_f1
    emit_notice(
        f"Dev F1 is {100 * extended.dev_scores.f1:.1f} with the open-type features, at "
        f"{speed:,.0f} words a second on one core, and {100 * plain_f1:.1f} without them, at "
        f"{_measure_speed(plain, docs):,.0f}. The model {'uses' if is_better else 'omits'} them."
    )
    return extended if is_better else plain
