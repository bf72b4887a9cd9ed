"""Semi-supervised methods that tag the unlabeled text, and count each feature's tags."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, cast

import numpy as np

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.config import PositiveInt
from onoma.core.errors import ConfigError
from onoma.core.hashing import Vocabulary
from onoma.core.progress import ProgressEvent
from onoma.modeling.features.lookup_tables import WordFeatureHasher, build_feature_table
from onoma.modeling.scorers.linear import scatter_add
from onoma.taggers.linear import LinearTagger
from onoma.training.semi_supervised.base import FeatureTables, SemiSupervisedInput, quantize_to_int8

_DEFAULT_TEMPLATES = [
    *("word", "lower", "lower[-1]", "lower[1]", "suffix3 case"),
    *("word[-1] word", "word word[1]", "lower[-2] lower[-1] case", "case lower[1] lower[2]"),
]


def create_feature_hasher(templates: list[str]) -> WordFeatureHasher:
    """Return a hasher for the templates of the setting `unlabelled.features`.

    Raises:
        ConfigError: `templates` is empty or invalid.
    """
    if not templates:
        raise ConfigError('unlabelled.features is empty. Add a template, such as "word".')
    return WordFeatureHasher(templates)


@dataclass(frozen=True)
class PseudoLabelFeatures(ABC):
    """Each iteration trains a tagger with the previous table, and builds a new one from its tags.

    Attributes:
        features: Feature templates.
        rounds: Number of iterations.
        min_count: Number of occurrences that a feature needs.
        counts_marginals: Whether to count each tag's probability instead of the best path's tags.
    """

    features: list[str] = field(default_factory=_DEFAULT_TEMPLATES.copy)
    rounds: PositiveInt = 2
    min_count: PositiveInt = 2
    counts_marginals: ClassVar[bool] = False

    @abstractmethod
    def _build_table(self, keys: Array, counts: Array, tag_frequencies: Array) -> ModelArtifact:
        """Build a table from feature keys, counts (features, tags), and tag frequencies (tags,)."""

    def build_tables(self, source: SemiSupervisedInput) -> FeatureTables:
        """Return the table of the last iteration."""
        tables: FeatureTables = {}
        for iteration in range(1, self.rounds + 1):
            tagger = cast(LinearTagger, source.train_tagger(tables))
            tables = {"text_tags": self._build_table(*self._count_tags(tagger, source, iteration))}
        return tables

    def _count_tags(
        self, tagger: LinearTagger, source: SemiSupervisedInput, iteration: int
    ) -> tuple[Array, Array, Array]:
        """Tag the text, and return the arguments of `_build_table`."""
        hasher = create_feature_hasher(self.features)
        vocabulary = Vocabulary()
        tag_count = len(tagger.tagset)
        counts = np.zeros((1, tag_count), np.float32)
        tag_totals = np.ones(tag_count)
        token_count = 0
        for texts, context in source.text.iterate_batches():
            lattice = tagger.build_lattice(tagger.featurizer(texts, context.tokens))
            if self.counts_marginals:
                tag_weights = lattice.compute_marginals()
            else:
                tag_weights = np.eye(tag_count, dtype=np.float32)[lattice.find_best_path()]
            feature_ids = vocabulary.add(hasher(context))
            if len(vocabulary) > len(counts):  # grows by at least half, to amortize the copy
                counts = np.pad(counts, ((0, len(vocabulary) - len(counts) // 2), (0, 0)))
            scatter_add(counts, feature_ids, tag_weights)
            tag_totals += tag_weights.sum(0)
            token_count += len(tag_weights)
            metrics = {"tokens tagged": token_count}
            source.progress(ProgressEvent("text, round", iteration, self.rounds, metrics))
        feature_totals = counts.sum(1)
        frequent_ids = np.flatnonzero(
            feature_totals > min(self.min_count, float(feature_totals.max())) - 0.5
        )
        return vocabulary.keys[frequent_ids], counts[frequent_ids], tag_totals / tag_totals.sum()


@dataclass(frozen=True)
class WordClassFeatures(PseudoLabelFeatures):
    """Each word's distribution over its predicted tags (Qi et al., 2009)."""

    features: list[str] = field(default_factory=["word", "lower"].copy)
    min_count: PositiveInt = 3

    def _build_table(self, keys: Array, counts: Array, tag_frequencies: Array) -> ModelArtifact:
        distributions = counts / (counts.sum(1, keepdims=True) + 1)
        dense = quantize_to_int8(distributions, 30 / 127)
        return build_feature_table(self.features, keys, 1, dense=dense)


@dataclass(frozen=True)
class JESSFeatures(PseudoLabelFeatures):
    """Log probabilities of each feature given each tag (Suzuki and Isozaki, 2008).

    Each is relative to the feature's marginal probability, which is the same for all tags.

    Attributes:
        prior: The pseudo-count for smoothing.
    """

    prior: float = 1.0
    counts_marginals = True

    def _build_table(self, keys: Array, counts: Array, tag_frequencies: Array) -> ModelArtifact:
        expected_counts = counts.sum(1, keepdims=True) * tag_frequencies.astype(np.float32)
        prior = self.prior + 1e-3
        log_ratios = np.log((counts + prior) / (expected_counts + prior))
        return build_feature_table(self.features, keys, 0, dense=quantize_to_int8(log_ratios, 1.5))


@dataclass(frozen=True)
class CondensedFeatures(PseudoLabelFeatures):
    """Merges the features that have the same potency for a tag (Suzuki, Isozaki and Nagata, 2011).

    A potency is the count of a feature with a tag, minus its mean count over the tags. Each
    feature keeps its quantized potencies for the outside tag and its two most frequent other tags.

    Attributes:
        discount: The amount by which each potency shrinks toward 0.
        steps: Number of quantization levels for each factor of e.
    """

    rounds: PositiveInt = 1
    discount: float = 0.5
    steps: PositiveInt = 2

    def _build_table(self, keys: Array, counts: Array, tag_frequencies: Array) -> ModelArtifact:
        totals = counts.sum(1, keepdims=True)
        tag_count = counts.shape[1]
        potencies = counts - totals / tag_count
        magnitudes = (np.abs(potencies) - self.discount).clip(0)
        bins = np.ceil(-self.steps * np.log(magnitudes.clip(1e-3) / totals)).clip(0, 99).astype(int)
        levels = np.where(magnitudes > 0, 2 * bins + (potencies > 0) + 1, 0)
        levels[:, 1:][potencies[:, 1:] <= 0] = 0
        best_entity_tags = 1 + np.argsort(-counts[:, 1:], kind="stable")[:, :2]
        tags = np.column_stack([np.zeros_like(keys), best_entity_tags])
        tag_levels = np.take_along_axis(levels, tags, 1)
        classes = np.where(tag_levels > 0, tag_levels * tag_count + tags, 0)
        return build_feature_table(self.features, keys, 0, classes=classes)
