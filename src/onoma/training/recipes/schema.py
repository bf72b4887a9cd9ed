"""Parsing and validation of recipes."""

import json
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from onoma.core.config import create_from_registry, parse_config
from onoma.core.errors import ConfigError, OnomaError, make_unknown_name_error
from onoma.core.files import PathLike, read_lines
from onoma.training.registry import LEARNERS, SEMI_SUPERVISED_METHODS

if TYPE_CHECKING:
    from onoma.training.learners.base import Learner

SPECS_DIRECTORY = Path(__file__).with_name("specs")
SCORES_PATH = Path(__file__).with_name("scores.json")
LOW_RESOURCE_CHARACTER_COUNT = 300_000
"""The size of labeled text below which a recipe's `[scarce]` section can apply."""
SECTIONS = "about", "inputs", "learner", "scarce", "unlabelled"

RecipeLike = PathLike | Mapping[str, Any]
"""The name of a built-in recipe, the path of a TOML file, or its parsed content."""


@dataclass(frozen=True)
class InputConfig:
    """The `[inputs]` section of a recipe.

    Attributes:
        features: Feature templates of tokens.
        span_features: Feature templates of spans.
        pretrained: The outputs of the base model to use as inputs.
        taggers: For each feature name, a model directory, a catalog name, or "recipe:NAME" to
            train that recipe on the same data.
    """

    features: list[str] = field(default_factory=list)
    span_features: list[str] = field(default_factory=list)
    pretrained: list[Literal["vectors", "states", "tags"]] = field(default_factory=list)
    taggers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class RecipeMetadata:
    """The `[about]` section of a recipe.

    Attributes:
        summary: A one-line description.
        citation: The paper that the recipe implements.
        departures: How the recipe differs from the paper.
        published: The paper's F1, by corpus name.
    """

    summary: str = ""
    citation: str = ""
    departures: str = ""
    published: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Recipe:
    """A validated recipe. The first four attributes are named after its TOML sections.

    Attributes:
        about: The description.
        inputs: The features and input taggers.
        learner: The training algorithm, with its settings.
        unlabelled: The semi-supervised method, or None if the recipe needs no unlabeled text.
        spec: The whole recipe as plain data, which a trained model stores.
    """

    about: RecipeMetadata
    inputs: InputConfig
    learner: Learner
    unlabelled: Any
    spec: dict[str, Any]


def list_recipe_names() -> list[str]:
    """Return the sorted names of the built-in recipes."""
    return sorted(path.stem for path in SPECS_DIRECTORY.glob("*.toml"))


def load_measured_scores() -> dict[str, dict[str, float]]:
    """Return the benchmarked test F1, by recipe name and then by corpus name."""
    return json.loads(SCORES_PATH.read_bytes())


def read_recipe_text(recipe: PathLike) -> str:
    """Return the TOML source of a built-in recipe or of a recipe file.

    Raises:
        ConfigError: `recipe` is neither a built-in name nor a file.
        InputError: The file cannot be read.
    """
    name = os.fspath(recipe)
    if name.lower() in list_recipe_names():
        return (SPECS_DIRECTORY / f"{name.lower()}.toml").read_text("utf-8")
    if not (os.path.exists(name) or name.endswith(".toml")):
        raise make_unknown_name_error("recipe", name, list_recipe_names())
    return "".join(read_lines(name))


def _merge_with_base(spec: dict[str, Any]) -> dict[str, Any]:
    """Return every section of `spec`, merged over that of the recipe that its `base` key names."""
    base_spec: dict[str, Any] = {}
    if "base" in spec:
        base_name = str(spec.pop("base"))
        if base_name not in list_recipe_names():
            raise make_unknown_name_error("recipe", base_name, list_recipe_names())
        base_spec = load_recipe(base_name).spec | {"about": {}}
    for name, section in spec.items():
        if name not in SECTIONS or not isinstance(section, dict):
            raise make_unknown_name_error("section", name, SECTIONS)
    return {name: base_spec.get(name, {}) | spec.get(name, {}) for name in SECTIONS}


def _apply_settings(spec: dict[str, Any], settings: Mapping[str, Any]) -> None:
    """Override values of `spec` in place. A key is "section.name", or an input or learner name."""
    for key, value in settings.items():
        section, _, name = key.rpartition(".")
        if not section:
            section = "inputs" if name in InputConfig.__annotations__ else "learner"
        if section not in spec:
            raise make_unknown_name_error("section", section, spec)
        spec[section][name] = value


def _parse_recipe(spec: dict[str, Any], settings: Mapping[str, Any], low_resource: bool) -> Recipe:
    spec = _merge_with_base(spec)
    if low_resource:
        spec["learner"] |= spec.pop("scarce")
    _apply_settings(spec, settings)
    metadata = parse_config(RecipeMetadata, spec["about"])
    inputs = parse_config(InputConfig, spec["inputs"])
    learner_settings = dict(spec["learner"])
    learner_kind = learner_settings.pop("kind", "linear")
    learner = create_from_registry(LEARNERS, learner_kind, learner_settings)
    method = None
    if spec["unlabelled"]:
        method_settings = dict(spec["unlabelled"])
        method_name = method_settings.pop("method", "combined")
        method = create_from_registry(SEMI_SUPERVISED_METHODS, method_name, method_settings)
    return Recipe(metadata, inputs, learner, method, spec)


def load_recipe(
    recipe: RecipeLike, settings: Mapping[str, Any] | None = None, low_resource: bool = False
) -> Recipe:
    """Load and validate a recipe.

    Args:
        recipe: A built-in name, a TOML file, or its parsed content.
        settings: Values that override the recipe's, such as `{"unlabelled.rounds": 3}`.
        low_resource: Whether the `[scarce]` section overrides `[learner]`. It is meant for little
            labeled text together with vectors, clusters or unlabeled text.

    Returns:
        The recipe, with its learner instantiated.

    Raises:
        ConfigError: The recipe or a setting is invalid.
        InputError: The file cannot be read.
        MissingExtraError: The recipe needs an extra that is not installed.
    """
    source = recipe if isinstance(recipe, Mapping) else read_recipe_text(recipe)
    location = "The recipe" if isinstance(recipe, Mapping) else f"The recipe {recipe}"
    try:
        spec = tomllib.loads(source) if isinstance(source, str) else dict(source)
        return _parse_recipe(spec, settings or {}, low_resource)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ConfigError(f"{location} is not valid TOML: {error}. Fix its syntax.") from None
    except OnomaError as error:
        raise type(error)(f"{location}: {error}") from None
