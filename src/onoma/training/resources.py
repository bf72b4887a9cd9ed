"""The inputs of a training run other than its recipe and its labeled documents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from onoma.core.artifact import ModelArtifact
from onoma.core.document import Doc
from onoma.core.files import PathLike
from onoma.pretrained.catalog import ENGLISH_MODEL
from onoma.pretrained.loader import load_artifact
from onoma.training.run_cache import RunCache


class SourceFiles(NamedTuple):
    """Files that a gazetteer or rule learner compiles into a model.

    Attributes:
        data: Files that were passed in place of training data.
        lists: Files of names and labels.
        rules: Files of rules.
        encoding: The encoding of all these files.
    """

    data: Sequence[PathLike] = ()
    lists: Sequence[PathLike] = ()
    rules: Sequence[PathLike] = ()
    encoding: str = "utf-8"


@dataclass(frozen=True)
class TrainingResources:
    """External resources, shared by a recipe and the recipes nested in it.

    Attributes:
        gazetteer: A gazetteer whose matches become features.
        tables: Lookup tables, such as word vectors or clusters, by feature name.
        taggers: Models whose tags become features, by feature name.
        auxiliary_corpora: Corpora that a multitask learner trains on beside the main one.
        initial_model: The model whose weights initialize a multitask learner's network.
        knowledge_base: The index that a joint learner links entities to.
        base_model: Catalog name or path of the convolutional model that supplies `pretrained`
            features, and that the convnet learner fine-tunes.
        source_files: Input files of the gazetteer and rule learners.
        run_cache: Storage for checkpoints. Without it, an interrupted run cannot resume.
    """

    gazetteer: ModelArtifact | None = None
    tables: Mapping[str, ModelArtifact] = field(default_factory=dict)
    taggers: Mapping[str, ModelArtifact] = field(default_factory=dict)
    auxiliary_corpora: Sequence[Sequence[Doc]] = ()
    initial_model: ModelArtifact | None = None
    knowledge_base: ModelArtifact | None = None
    base_model: PathLike = ENGLISH_MODEL
    source_files: SourceFiles = field(default_factory=SourceFiles)
    run_cache: RunCache | None = None

    def load_base_model(self) -> ModelArtifact:
        """Read the artifact that `base_model` names."""
        return load_artifact(self.base_model)
