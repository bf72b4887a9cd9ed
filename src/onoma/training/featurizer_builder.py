"""Construction of a featurizer from a recipe's inputs and the external resources."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from onoma.core.artifact import ModelArtifact
from onoma.core.errors import ConfigError
from onoma.core.nested_artifacts import nest_artifact
from onoma.modeling.features.context_attributes import CONTEXT_ATTRIBUTES
from onoma.modeling.features.lookup_tables import TABLE_KIND
from onoma.modeling.features.templates import collect_attribute_names
from onoma.modeling.features.word_attributes import WORD_ATTRIBUTES
from onoma.taggers.featurizer import GAZETTEER_PART, NETWORK_PART, Featurizer
from onoma.training.learners.base import Learner
from onoma.training.recipes.schema import Recipe
from onoma.training.resources import TrainingResources

_RESERVED_NAMES = (
    *WORD_ATTRIBUTES,
    *CONTEXT_ATTRIBUTES,
    GAZETTEER_PART,
    NETWORK_PART,
    "list",
    "listword",
    "guess",
)


class _FeatureSource(NamedTuple):
    """A model that is nested in the featurizer's artifact and supplies token attributes."""

    part_name: str
    artifact: ModelArtifact
    attributes: list[str]
    default_templates: list[str]
    """The templates to add if the recipe names none of `attributes`."""


def _get_table_templates(name: str, table: ModelArtifact, learner: Learner) -> list[str]:
    """Return the default templates of a table. One that is read as dense input needs none."""
    if table.kind != TABLE_KIND or ("dense" in table.arrays and learner.accepts_dense_features):
        return []
    window = 0 if learner.encodes_context else table.settings["window"]
    templates = [f"{name}[-{window}..{window}]"]
    if window > 0:
        templates.append(f"{name} case")
    return templates


def _iterate_feature_sources(
    learner: Learner, taggers: Mapping[str, ModelArtifact], resources: TrainingResources
) -> Iterator[_FeatureSource]:
    for name, tagger in taggers.items():
        if not re.fullmatch(r"\w+", name, re.ASCII) or name in (
            *_RESERVED_NAMES,
            *resources.tables,
        ):
            raise ConfigError(
                f"A tagger cannot be called {name!r}. Choose a name of ASCII letters, digits and "
                "underscores that no other attribute has."
            )
        yield _FeatureSource(name, tagger, [name, f"{name}_majority"], [f"{name}[-1..1]"])
    if resources.gazetteer:
        templates = ["list[-1..1]", "list case", "listword case"]
        yield _FeatureSource(GAZETTEER_PART, resources.gazetteer, ["list", "listword"], templates)
    for name, table in resources.tables.items():
        yield _FeatureSource(name, table, [name], _get_table_templates(name, table, learner))


def build_featurizer(
    recipe: Recipe,
    taggers: Mapping[str, ModelArtifact],
    resources: TrainingResources,
    require_all_inputs: bool,
) -> Featurizer:
    """Build the featurizer of a recipe, adding default templates for inputs that it does not name.

    Args:
        recipe: The recipe, with its feature templates.
        taggers: The input taggers, by feature name.
        resources: The source of the gazetteer, the lookup tables and the base model.
        require_all_inputs: Whether an input that the learner cannot use is an error.

    Raises:
        ConfigError: A template or a tagger's name is invalid, or a required input is unusable.
    """
    inputs = recipe.inputs
    named_attributes = collect_attribute_names(inputs.features + inputs.span_features)
    features = list(inputs.features)
    span_features = list(inputs.span_features)
    settings = {
        "recipe": recipe.spec,
        "features": features,
        "span_features": span_features,
        "pretrained": inputs.pretrained,
    }
    artifact = ModelArtifact("", settings)
    for source in _iterate_feature_sources(recipe.learner, taggers, resources):
        attribute = source.attributes[0]
        is_named = not named_attributes.isdisjoint(source.attributes)
        if is_named or recipe.learner.accepts_features:
            nest_artifact(artifact, source.part_name, source.artifact)
            if source.default_templates and not is_named:
                features += source.default_templates
                if span_features:
                    span_features += [f"{attribute}@start", f"{attribute}@end"]
        elif require_all_inputs:
            raise ConfigError(
                f"This recipe's features do not name {attribute}, and its learner accepts no "
                "additional features. Omit that input, or choose a recipe such as crf."
            )
    if inputs.pretrained:
        nest_artifact(artifact, NETWORK_PART, resources.load_base_model())
    return Featurizer(artifact)
