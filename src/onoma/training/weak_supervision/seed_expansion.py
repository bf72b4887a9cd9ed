"""Algorithms that extend a lexicon from its seeds.

To limit semantic drift, all add a few names at a time, give each name a single class, and collect
names that resemble no seed in a negative class. The dataclass fields are user settings.
"""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_softmax, softmax

from onoma.core.arrays import Array
from onoma.core.config import PositiveInt
from onoma.training.optimizers.lbfgs import minimize_owlqn
from onoma.training.weak_supervision.candidates import CandidateMentions
from onoma.training.weak_supervision.seed_lexicon import SeedLexicon, select_top_indices
from onoma.training.weak_supervision.similarity import NameSimilarity
from onoma.training.weak_supervision.sparse_features import (
    NO_CLASS,
    encode_features,
    encode_one_hot,
)

_L2_PENALTY = 0.02
_LBFGS_ITERATIONS = 12
_RULE_SMOOTHING = 0.1
_ALIAS_EVIDENCE = "alias of a known name"


@dataclass(frozen=True)
class SeedExpander(ABC):
    """A seed expansion algorithm, with its settings."""

    @abstractmethod
    def expand_lexicon(
        self, candidates: CandidateMentions, lexicon: SeedLexicon, similarity: NameSimilarity
    ) -> None:
        """Classify further names of `candidates`, and add them to `lexicon`."""


@dataclass(frozen=True)
class CoTraining(SeedExpander):
    """Collins and Singer (1999): spelling and context decision lists label each other's data.

    Attributes:
        rounds: The number of iterations.
        step: The number of rules that each class may gain per round.
        precision: The precision that a rule must exceed.
    """

    rounds: PositiveInt = 100
    step: PositiveInt = 5
    precision: float = 0.95

    def expand_lexicon(
        self, candidates: CandidateMentions, lexicon: SeedLexicon, similarity: NameSimilarity
    ) -> None:
        """Alternate between the two views, and classify each name by its last spelling rule."""
        seed_classes = lexicon.class_ids[candidates.name_ids]
        mention_classes = seed_classes
        for round_number in range(1, self.rounds + 1):
            for matrix, _ in (candidates.context_features, candidates.spelling_features):
                rule_classes, strengths = self._induce_rules(
                    matrix, mention_classes, lexicon.class_count, round_number * self.step
                )
                row_starts = matrix.indptr[:-1]
                entry_strengths = strengths[matrix.indices]
                max_strengths = np.maximum.reduceat(entry_strengths, row_starts)
                is_strongest = entry_strengths == max_strengths.repeat(np.diff(matrix.indptr))
                best_rules = np.maximum.reduceat(matrix.indices * is_strongest, row_starts)
                predicted = np.where(max_strengths > 0, rule_classes[best_rules], NO_CLASS)
                mention_classes = np.where(seed_classes != NO_CLASS, seed_classes, predicted)
        descriptions = candidates.spelling_features.descriptions
        for name_id, mention in enumerate(candidates.representative_mentions):
            evidence = f"rule: {descriptions[best_rules[mention]]}"
            lexicon.add_name(name_id, mention_classes[mention], evidence)

    def _induce_rules(
        self, features: csr_array, mention_classes: Array, class_count: int, max_rules: int
    ) -> tuple[Array, Array]:
        """Return each feature's class and its smoothed precision, which is 0 for a non-rule."""
        counts = (features.T @ encode_one_hot(mention_classes, class_count)).toarray()
        totals, majority_counts, rule_classes = counts.sum(1), counts.max(1), counts.argmax(1)
        is_precise = majority_counts > self.precision * totals
        strengths = np.zeros(len(rule_classes))
        for class_id in range(class_count):
            is_eligible = is_precise & (rule_classes == class_id)
            rules = select_top_indices(majority_counts * is_eligible, max_rules)
            strengths[rules] = (majority_counts[rules] + _RULE_SMOOTHING) / (
                totals[rules] + _RULE_SMOOTHING * class_count
            )
        return rule_classes, strengths


@dataclass(frozen=True)
class MutualBootstrapping(SeedExpander):
    """Riloff and Jones (1999): mutual bootstrapping inside meta-bootstrapping.

    The inner loop ranks patterns by RlogF, and provisionally accepts all that the best extracts.
    The outer loop keeps only the names that the most patterns extracted, and restarts.

    Attributes:
        rounds: The number of outer iterations.
        step: The number of names that each class keeps per round.
        patterns: The number of inner iterations.
    """

    rounds: PositiveInt = 60
    step: PositiveInt = 5
    patterns: PositiveInt = 10

    def expand_lexicon(
        self, candidates: CandidateMentions, lexicon: SeedLexicon, similarity: NameSimilarity
    ) -> None:
        """Add the best names of each class in each round."""
        features = candidates.context_features
        extractions = (candidates.count_by_name(features) > 0).astype(float)
        feature_ids = np.flatnonzero(extractions.sum(0) > 2)
        extractions = extractions[:, feature_ids].tocsc()
        extraction_counts = extractions.sum(0)
        for _ in range(self.rounds):
            for class_id in range(lexicon.class_count):
                weights = self._select_patterns(extractions, extraction_counts, lexicon, class_id)
                name_scores = (extractions @ weights) * lexicon.is_unclassified
                for name_id in select_top_indices(name_scores, self.step):
                    pattern = (extractions[[name_id]].toarray()[0] * weights).argmax()
                    evidence = f"pattern: {features.descriptions[feature_ids[pattern]]}"
                    lexicon.add_name(name_id, class_id, evidence)

    def _select_patterns(
        self, extractions: csr_array, extraction_counts: Array, lexicon: SeedLexicon, class_id: int
    ) -> Array:
        """Run the inner loop, and return each pattern's weight, which is 0 if it is unselected."""
        is_member = lexicon.class_ids == class_id
        is_available = is_member | lexicon.is_unclassified
        class_counts = lexicon.count_by_class(extractions)
        is_eligible = class_counts[:, class_id] > 0.7 * class_counts.sum(1)
        weights = np.zeros(len(extraction_counts))
        for _ in range(self.patterns):
            hit_counts = extractions.T @ is_member
            rlogf = hit_counts / extraction_counts * np.log2(hit_counts.clip(1))
            is_candidate = is_eligible & (weights == 0) & (hit_counts < extraction_counts)
            for pattern in select_top_indices(rlogf * is_candidate, 1):
                weights[pattern] = 1 + 0.01 * rlogf[pattern]
                is_member = is_member | (is_available & (extractions[:, [pattern]].sum(1) > 0))
        return weights


@dataclass(frozen=True)
class PatternExpansion(SeedExpander):
    """Brin (1998): a two-sided context that two names of one class share is a pattern for it.

    Attributes:
        rounds: The number of iterations.
        specificity: The minimum product of a pattern's letter count and its known names.
    """

    rounds: PositiveInt = 6
    specificity: PositiveInt = 12

    def expand_lexicon(
        self, candidates: CandidateMentions, lexicon: SeedLexicon, similarity: NameSimilarity
    ) -> None:
        """Add every name that matches a specific and unambiguous pattern."""
        patterns = encode_features(
            [
                " ".join([*left[-left_size:], "_", *right[:right_size]])
                for left_size in (1, 2, 3)
                for right_size in (1, 2, 3)
            ]
            for left, right in candidates.get_context_words(3)
        )
        extractions = (candidates.count_by_name(patterns) > 0).astype(float).tocsc()
        offsets = extractions.indptr
        letter_counts = np.array(
            [len(re.findall(r"[^\W_]", text)) for text in patterns.descriptions]
        )
        for _ in range(self.rounds):
            class_counts = lexicon.count_by_class(extractions)
            support = class_counts.max(1)
            is_accepted = (support > 1) & (support == class_counts.sum(1))
            is_accepted &= letter_counts * support >= self.specificity
            for pattern in select_top_indices(is_accepted * support, len(support)):
                evidence = f"pattern: {patterns.descriptions[pattern]}"
                for name_id in extractions.indices[offsets[pattern] : offsets[pattern + 1]]:
                    lexicon.add_name(name_id, class_counts[pattern].argmax(), evidence)


@dataclass(frozen=True)
class ListBuilding(SeedExpander):
    """Nadeau, Turney and Matwin (2006): classes propagate through enumerations and aliases.

    Attributes:
        rounds: The number of iterations.
        known: The number of names of one class that an enumeration needs to propagate it.
    """

    rounds: PositiveInt = 8
    known: PositiveInt = 2

    def expand_lexicon(
        self, candidates: CandidateMentions, lexicon: SeedLexicon, similarity: NameSimilarity
    ) -> None:
        """Add the names that are enumerated with known names, and their aliases."""
        enumerations = candidates.enumerations
        for _ in range(self.rounds):
            class_counts = lexicon.count_by_class(enumerations)
            support = class_counts.max(1)
            is_accepted = (support >= self.known) & (support > 0.8 * class_counts.sum(1))
            votes = enumerations @ (class_counts * is_accepted[:, None])
            lexicon.add_by_vote(votes, "listed with known names")
            lexicon.add_by_vote(lexicon.count_by_class(candidates.aliases), _ALIAS_EVIDENCE)


@dataclass(frozen=True)
class SelfTraining(SeedExpander):
    """Self-training of a softmax classifier of names, until nearly every name has a class.

    Attributes:
        rounds: The number of iterations.
        growth: The fraction by which each class may grow per round.
        sure: The probability that a new name must exceed.
        anchor: The weight of a prior that ties each class to the shapes of its seeds.
    """

    rounds: PositiveInt = 32
    growth: float = 0.2
    sure: float = 0.6
    anchor: float = 0.55

    def expand_lexicon(
        self, candidates: CandidateMentions, lexicon: SeedLexicon, similarity: NameSimilarity
    ) -> None:
        """Alternate between fitting the classifier and adding its most confident names."""
        _add_aliases(candidates, lexicon)
        shape_ids, features = candidates.shape_ids, similarity.features
        shape_counts = lexicon.count_by_class(encode_one_hot(shape_ids, shape_ids.max() + 1)) + 0.3
        log_priors = self.anchor * np.log(shape_counts / shape_counts.sum(0))[shape_ids]
        frequency_bonus = 1 + 0.1 * np.log(candidates.mention_counts)
        weights = np.zeros((features.shape[1], lexicon.class_count))
        for _ in range(self.rounds):
            known_ids = np.flatnonzero(~lexicon.is_unclassified)
            targets = encode_one_hot(lexicon.class_ids[known_ids], lexicon.class_count).toarray()
            class_sizes = targets.sum(0).clip(1)
            balanced_targets = targets * class_sizes.mean() / class_sizes
            weights = _fit_softmax_regression(features[known_ids], balanced_targets, weights)
            probabilities = softmax(features @ weights + log_priors, 1)
            for class_id in range(lexicon.negative_class):
                is_eligible = lexicon.is_unclassified & (probabilities[:, class_id] > self.sure)
                scores = probabilities[:, class_id] * is_eligible * frequency_bonus
                name_ids = select_top_indices(scores, int(class_sizes[class_id] * self.growth) + 2)
                nearest_ids = similarity.find_nearest_members(name_ids, lexicon, class_id)
                for name_id, nearest_id in zip(name_ids, nearest_ids, strict=True):
                    evidence = f"used like {candidates.get_name_text(nearest_id)}"
                    lexicon.add_name(name_id, class_id, evidence)
            _add_aliases(candidates, lexicon)


@dataclass(frozen=True)
class PrototypeExpansion(SeedExpander):
    """Nearest-centroid classification. Only seeds define the centroids, so they cannot drift.

    Attributes:
        near: The similarity that a name must exceed, relative to the seeds' own.
        far: Below this fraction of `near`, a name joins the negative class.
    """

    near: float = 0.55
    far: float = 0.8

    def expand_lexicon(
        self, candidates: CandidateMentions, lexicon: SeedLexicon, similarity: NameSimilarity
    ) -> None:
        """Add the names near a centroid, and mark those far from all as negative."""
        scores = similarity.compute_centroid_similarities(lexicon)
        base_threshold = self.near if similarity.is_pretrained else self.near + 0.25
        thresholds = base_threshold + 0.55 * similarity.is_frequent_word
        for class_id in range(lexicon.negative_class):
            is_near = (scores[:, class_id] > thresholds) & (scores.argmax(1) == class_id)
            name_ids: Array = np.flatnonzero(is_near)
            nearest_ids = similarity.find_nearest_members(name_ids, lexicon, class_id)
            for name_id, nearest_id in zip(name_ids, nearest_ids, strict=True):
                lexicon.add_name(name_id, class_id, f"like {candidates.get_name_text(nearest_id)}")
        _add_aliases(candidates, lexicon)
        is_far = (scores.max(1) < self.far * thresholds) | similarity.is_frequent_word
        lexicon.class_ids[lexicon.is_unclassified & is_far] = lexicon.negative_class


@dataclass(frozen=True)
class AdaptiveExpansion(SeedExpander):
    """Self-training if the labels appear to cover most mentions, and prototypes otherwise."""

    def expand_lexicon(
        self, candidates: CandidateMentions, lexicon: SeedLexicon, similarity: NameSimilarity
    ) -> None:
        """Choose one of the two algorithms, and run it with its default settings."""
        is_covered = similarity.covers_most_mentions(lexicon)
        expander = SelfTraining() if is_covered else PrototypeExpansion()
        expander.expand_lexicon(candidates, lexicon, similarity)


def _add_aliases(candidates: CandidateMentions, lexicon: SeedLexicon) -> None:
    """Give names the class of their aliases, except for the negative class."""
    votes = lexicon.count_by_class(candidates.aliases)[:, : lexicon.negative_class]
    lexicon.add_by_vote(votes, _ALIAS_EVIDENCE)


def _fit_softmax_regression(features: csr_array, targets: Array, initial_weights: Array) -> Array:
    """Minimize the L2-regularized cross-entropy with weighted one-hot `targets`."""
    shape = initial_weights.shape

    def compute_loss_and_gradient(weights: Array) -> tuple[float, Array]:
        log_probabilities = log_softmax(features @ weights.reshape(shape), 1)
        residuals = np.exp(log_probabilities) * targets.sum(1, keepdims=True) - targets
        loss = _L2_PENALTY * weights @ weights - (log_probabilities * targets).sum()
        return loss, (features.T @ residuals).ravel() + 2 * _L2_PENALTY * weights

    weights = minimize_owlqn(
        compute_loss_and_gradient, initial_weights.ravel(), 0, _LBFGS_ITERATIONS
    )
    return weights.reshape(shape)
