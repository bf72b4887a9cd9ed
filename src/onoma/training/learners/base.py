"""The learner interface: `Learner.fit` maps a `TrainingTask` to a `TrainingResult`."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

from onoma.core.artifact import ModelArtifact
from onoma.core.document import Doc
from onoma.core.progress import ProgressCallback
from onoma.evaluation.aggregation import aggregate_scores
from onoma.evaluation.scores import Scores
from onoma.taggers.base import Tagger
from onoma.taggers.featurizer import EntitiesByTagger, Featurizer
from onoma.training.data.encoded_corpus import UNKNOWN_LABEL, EncodedCorpus
from onoma.training.data.featurized_corpus import FeaturizedCorpus, Split
from onoma.training.resources import TrainingResources


def evaluate_exact(gold: Sequence[Doc], predicted: Iterable[Doc]) -> Scores:
    """Score predictions by exact match, ignoring gold spans of unknown type.

    Args:
        gold: Annotated documents.
        predicted: The same documents, in the same order, with predicted entities.

    Returns:
        Micro-averaged and per-label scores.
    """
    comparisons = []
    for gold_doc, predicted_doc in zip(gold, predicted, strict=True):
        gold_entities = [entity for entity in gold_doc.entities if entity.label != UNKNOWN_LABEL]
        comparisons.append((gold_entities, predicted_doc.entities, gold_doc.text))
    return aggregate_scores(comparisons, "exact")


@dataclass(frozen=True, kw_only=True)
class TrainingTask:
    """The input of `Learner.fit`.

    Attributes:
        train_docs: The documents to train on.
        dev_docs: The documents for early stopping. May be empty.
        labels: The entity labels of the training and held-out documents, sorted.
        partial: Whether each source file annotates only the labels that occur in it.
        refit: Whether to train a second model that also learns from `dev_docs`.
        recipe_spec: The recipe as plain data.
        resources: The external resources of the run.
        input_taggers: The taggers of the recipe and of `resources`, by feature name.
        input_predictions: For each input tagger that was trained on `train_docs`, its out-of-fold
            entities in `train_docs`, followed by its entities in `dev_docs`.
        featurizer: The recipe's featurizer, if the learner sets `uses_featurizer`.
        train_recipe: Trains another recipe, by name or path, on the given documents.
        seed: The seed of all random choices.
        progress: Receives progress events.
    """

    train_docs: Sequence[Doc]
    dev_docs: Sequence[Doc]
    labels: Sequence[str]
    partial: bool
    refit: bool
    recipe_spec: Mapping[str, Any]
    resources: TrainingResources
    input_taggers: Mapping[str, ModelArtifact]
    input_predictions: EntitiesByTagger
    featurizer: Featurizer | None
    train_recipe: Callable[[str, Sequence[Doc]], Tagger]
    seed: int
    progress: ProgressCallback

    def encode(self, docs: Sequence[Doc]) -> EncodedCorpus:
        """Encode `docs` with the task's labels, as partial annotations if `partial` is set."""
        annotated_labels = _collect_labels_by_file(docs) if self.partial else None
        return EncodedCorpus(docs, self.labels, annotated_labels)

    def featurize(self) -> tuple[FeaturizedCorpus, list[Split]]:
        """Featurize the training documents, followed by the dev documents.

        Returns:
            The corpus, and the splits to train on in turn. With `refit`, a second split adds the
            dev sequences to the training sequences.
        """
        if self.featurizer is None:
            raise TypeError("featurize() requires a learner that sets uses_featurizer")
        corpus = self.encode([*self.train_docs, *self.dev_docs])
        sequences = np.arange(len(corpus.sequence_documents))
        dev_start = corpus.sequence_documents.searchsorted(len(self.train_docs))
        splits = [Split(sequences[:dev_start], sequences[dev_start:])]
        if self.refit and self.dev_docs:
            splits.append(Split(sequences, sequences[:0]))
        return FeaturizedCorpus(corpus, self.featurizer, self.input_predictions), splits

    def compute_dev_f1(self, tagger: Tagger) -> float:
        """Return the exact-match F1 of `tagger` on the dev documents, from 0 to 1."""
        return evaluate_exact(self.dev_docs, tagger.pipe(self.dev_docs, 1)).f1

    def compute_checkpoint_path(self) -> Path | None:
        """Return a path that is unique to the task's inputs, or None without a run cache."""
        resources = self.resources
        if resources.run_cache is None:
            return None
        docs = chain(self.train_docs, self.dev_docs, *resources.auxiliary_corpora)
        annotations = [(doc.text, [entity.key for entity in doc.entities]) for doc in docs]
        artifacts = [self.featurizer.artifact if self.featurizer else None, resources.initial_model]
        fingerprints = [artifact.compute_fingerprint() for artifact in artifacts if artifact]
        settings = self.recipe_spec, self.seed, self.partial, resources.base_model
        return resources.run_cache.get_checkpoint_path((settings, annotations, fingerprints))


def _collect_labels_by_file(docs: Sequence[Doc]) -> list[set[str]]:
    """Return, for each document, the labels that occur anywhere in its source file."""
    files = [doc.origin.file if doc.origin else None for doc in docs]
    labels_by_file: dict[str | None, set[str]] = defaultdict(set)
    for file, doc in zip(files, docs, strict=True):
        labels_by_file[file].update(entity.label for entity in doc.entities)
    return [labels_by_file[file] for file in files]


class TrainingResult(NamedTuple):
    """The output of `Learner.fit`.

    Attributes:
        artifact: A model that was not trained on the dev documents, and is scored on them.
        refitted_artifact: A model that was trained on the dev documents too, and is the one to
            use. A learner may omit it even if the task sets `refit`.
    """

    artifact: ModelArtifact
    refitted_artifact: ModelArtifact | None = None


class Learner(ABC):
    """A training algorithm: a frozen dataclass whose fields are a recipe's `[learner]` settings.

    Callers read the class attributes below, and never test a learner's type.

    Attributes:
        uses_featurizer: It learns from the recipe's feature templates.
        accepts_features: It can use inputs that the recipe does not name.
        accepts_dense_features: It can use real-valued inputs, such as word vectors.
        encodes_context: It reads neighboring tokens itself, so features need no window.
        supports_multitask: It can use `auxiliary_corpora` and `initial_model`.
        supports_calibration: Its entity scores are calibrated on the dev documents.
        links_entities: It needs a knowledge base.
        compiles_source_files: It builds its model from files of names or rules, and holds out no
            dev set.
        learns_from_documents: It can use labeled documents.
    """

    uses_featurizer: ClassVar[bool] = True
    accepts_features: ClassVar[bool] = True
    accepts_dense_features: ClassVar[bool] = False
    encodes_context: ClassVar[bool] = False
    supports_multitask: ClassVar[bool] = False
    supports_calibration: ClassVar[bool] = True
    links_entities: ClassVar[bool] = False
    compiles_source_files: ClassVar[bool] = False
    learns_from_documents: ClassVar[bool] = True

    @property
    def supports_nesting(self) -> bool:
        """Whether, with its settings, it learns entities that lie inside other entities."""
        return False

    @property
    def supports_self_training(self) -> bool:
        """Whether, with its settings, it can train the first model of a semi-supervised method."""
        return False

    @abstractmethod
    def fit(self, task: TrainingTask) -> TrainingResult:
        """Train a model.

        Raises:
            ConfigError: The settings, the features or the resources do not suit the task.
            InputError: The documents or the source files are unusable.
        """
