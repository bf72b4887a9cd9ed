"""Learners that compile names or rules into a model, without optimization."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from onoma.core.artifact import ModelArtifact
from onoma.core.errors import ConfigError, InputError
from onoma.core.files import PathLike
from onoma.pretrained.loader import load_artifact
from onoma.taggers.gazetteer import build_gazetteer
from onoma.taggers.rules import build_rules_artifact
from onoma.text.matching.gazetteer_file import read_gazetteer
from onoma.text.matching.token_patterns import read_rules
from onoma.training.learners.base import Learner, TrainingResult, TrainingTask


def compile_gazetteer(paths: Sequence[PathLike], encoding: str, **options: Any) -> ModelArtifact:
    """Build a gazetteer from files of names, or read it if `paths` is one model directory.

    Raises:
        ConfigError: The directory holds another kind of model.
        InputError: A file cannot be read as a list of names.
    """
    if len(paths) == 1 and os.path.isdir(paths[0]):
        artifact = load_artifact(paths[0])
        if artifact.kind != "gazetteer":
            raise ConfigError(f"{paths[0]}: this model is not a list. Pass it in `taggers`.")
        return artifact
    names: list[str] = []
    labels: list[str] = []
    for path in paths:
        file_names, file_labels = read_gazetteer(path, encoding)
        names += file_names
        labels += file_labels
    return build_gazetteer(names, labels, **options)


def compile_rules(
    paths: Sequence[PathLike], encoding: str, extra_rules: Sequence[dict[str, Any]] = ()
) -> ModelArtifact:
    """Build a rule model from files of rules, followed by `extra_rules`.

    Raises:
        InputError: A rule is invalid, or there are no rules.
    """
    rules = [rule for path in paths for rule in read_rules(path, encoding)]
    rules += extra_rules
    if not rules:
        raise InputError("There are no rules. Provide a file of rules.")
    return build_rules_artifact(rules)


@dataclass(frozen=True)
class GazetteerLearner(Learner):
    """Collects the entities of the training documents, or else the names in the source files.

    Attributes:
        match: How a word of the text is compared with a word of a name.
        ignore_case: Whether matching is case-insensitive.
        language: The language of the stemmer.
    """

    uses_featurizer = False
    accepts_features = False
    supports_calibration = False
    compiles_source_files = True

    match: Literal["exact", "stem", "edit", "soundex"] = "exact"
    ignore_case: bool = False
    language: str = "english"

    def fit(self, task: TrainingTask) -> TrainingResult:
        """Build the gazetteer."""
        if not task.train_docs:
            files = task.resources.source_files
            paths = [*files.data, *files.lists]
            return TrainingResult(compile_gazetteer(paths, files.encoding, **vars(self)))
        entities = [entity for doc in task.train_docs for entity in doc.entities]
        names = [entity.text for entity in entities]
        labels = [entity.label for entity in entities]
        return TrainingResult(build_gazetteer(names, labels, **vars(self), quiet=True))


@dataclass(frozen=True)
class RuleLearner(Learner):
    """Compiles the rules of the source files and of the recipe.

    Attributes:
        rules: Rules that follow those of the source files.
    """

    uses_featurizer = False
    accepts_features = False
    supports_calibration = False
    compiles_source_files = True
    learns_from_documents = False

    rules: list[dict] = field(default_factory=list)  # type: ignore[type-arg]

    def fit(self, task: TrainingTask) -> TrainingResult:
        """Build the rule model."""
        files = task.resources.source_files
        paths = [*files.data, *files.rules]
        return TrainingResult(compile_rules(paths, files.encoding, self.rules))
