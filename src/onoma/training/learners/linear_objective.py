"""The loss and gradient of a linear model on a corpus."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from onoma.core.arrays import Array
from onoma.core.tagset import get_tag_types
from onoma.modeling.decoders.linear_chain import Lattice
from onoma.modeling.decoders.semi_markov import compute_segment_marginals, find_best_segments
from onoma.modeling.scorers.linear import compute_sparse_scores
from onoma.modeling.scorers.semi_markov import backpropagate_segment_scores, compute_segment_scores
from onoma.taggers.token_tagger import PRUNING_MARGIN
from onoma.training.data.encoded_corpus import EncodedCorpus, count_transitions
from onoma.training.losses import GoldTags, LossFunction, LossResult, get_gold_tags

OUTSIDE_MARGIN_FRACTION = 0.5
"""The fraction of the margin that applies to the O tag. Below 1, because entities are rarer."""
_MASK_POOL_SIZE = 1 << 21

SparseGradient = tuple[Array, Array]
"""Feature ids (rows, features), and the gradient that all features of a row share (rows, tags)."""


class LinearWeights(NamedTuple):
    """The float32 parameters of a linear model.

    Attributes:
        sparse: Weights of indicator features; shape (features, tags).
        dense: Weights of dense inputs; shape (dense width, tags).
        transitions: Transition weights, with a last row and column for sequence boundaries.
    """

    sparse: Array
    dense: Array
    transitions: Array


class LinearGradient(NamedTuple):
    """The loss on a batch, and its gradient on each field of `LinearWeights`."""

    loss: float
    sparse: list[SparseGradient]
    dense: Array
    transitions: Array | float


class DropoutMaskSampler:
    """Slices masks from a fixed random pool, because drawing one takes longer than applying it."""

    def __init__(self, rate: float, rng: np.random.Generator) -> None:
        """Draw a pool in which each element is False with probability `rate`."""
        self._pool = rng.random(_MASK_POOL_SIZE, np.float32) >= rate
        self._rng = rng

    def __call__(self, shape: tuple[int, ...]) -> Array:
        """Return a boolean mask of the given two-dimensional shape."""
        size = shape[0] * shape[1]
        if size >= len(self._pool):
            return np.resize(self._pool, shape)
        start = self._rng.integers(len(self._pool) - size)
        return self._pool[start : start + size].reshape(shape)


@dataclass
class LinearObjective:
    """The objective of a model that scores each token's tags from the token's features.

    Attributes:
        corpus: The tokens and gold tags.
        feature_count: The size of the feature vocabulary.
        features: int32 feature ids; shape (tokens, features).
        dense: int8 inputs of shape (tokens, dense width), used as `(dense - center) * scale`.
        center: The mean of each dense input.
        scale: The scale of each dense input.
        loss_function: The loss on tag scores.
        margin: Subtracted from the gold tag's score in training.
    """

    corpus: EncodedCorpus
    feature_count: int
    features: Array
    dense: Array
    center: Array
    scale: Array
    loss_function: LossFunction
    margin: float

    def __post_init__(self) -> None:
        self.constraints = self.corpus.tagset.build_constraints()

    def create_zero_weights(self) -> LinearWeights:
        """Return zeros in the shapes of the model's parameters."""
        tag_count = len(self.corpus.tagset)
        return LinearWeights(
            np.zeros((self.feature_count, tag_count), np.float32),
            np.zeros((self.dense.shape[1], tag_count), np.float32),
            np.zeros(self.constraints.shape, np.float32),
        )

    def compute_gradient(
        self,
        weights: LinearWeights,
        sequences: Array,
        pruning_margin: float = np.inf,
        sample_mask: DropoutMaskSampler | None = None,
    ) -> LinearGradient:
        """Compute the loss and gradient on the given sequences.

        Args:
            weights: The current parameters.
            sequences: Sequence indices into the corpus.
            pruning_margin: Tags that score this far below a token's best tag are ignored.
            sample_mask: The source of dropout masks for the features and dense inputs.
        """
        token_indices, offsets = self.corpus.get_token_indices(sequences)
        features = self.features.take(token_indices, axis=0)
        inputs = self._standardize_dense(token_indices)
        if sample_mask:
            features *= sample_mask(features.shape)
            inputs *= sample_mask(inputs.shape)
        scores = self._compute_scores(weights, features, inputs)
        gold = get_gold_tags(self.corpus, token_indices, offsets)
        if self.margin and gold.allowed is None:
            margins = self.margin * np.where(gold.tags, 1, OUTSIDE_MARGIN_FRACTION)
            scores[np.arange(len(scores)), gold.tags] -= margins
        loss, span_gradients = self._compute_loss(
            weights, scores, token_indices, gold, pruning_margin
        )
        return LinearGradient(
            loss.value,
            [(features, loss.score_gradient), *span_gradients],
            inputs.T @ loss.score_gradient,
            loss.transition_gradient,
        )

    def compute_f1(self, weights: LinearWeights, sequences: Array) -> float:
        """Return the exact-match F1 of `weights` on the given sequences, from 0 to 1."""
        token_indices, offsets = self.corpus.get_token_indices(sequences)
        inputs = self._standardize_dense(token_indices)
        scores = self._compute_scores(weights, self.features[token_indices], inputs)
        predicted = _to_span_set(self._decode(weights, scores, token_indices, offsets))
        gold = _to_span_set(self.corpus.tagset.decode(self.corpus.tags[token_indices]))
        return 2 * len(predicted & gold) / max(len(predicted) + len(gold), 1)

    def _standardize_dense(self, token_indices: Array) -> Array:
        inputs = self.dense.take(token_indices, axis=0).astype(np.float32)
        inputs -= self.center
        inputs *= self.scale
        return inputs

    @staticmethod
    def _compute_scores(weights: LinearWeights, features: Array, inputs: Array) -> Array:
        scores = compute_sparse_scores(weights.sparse, features)
        return scores + inputs @ weights.dense if inputs.size else scores

    def _compute_loss(
        self,
        weights: LinearWeights,
        scores: Array,
        token_indices: Array,
        gold: GoldTags,
        pruning_margin: float,
    ) -> tuple[LossResult, list[SparseGradient]]:
        """Return the loss on the tag scores, and the gradients of any span features."""
        transitions = weights.transitions + self.constraints
        return self.loss_function(scores, transitions, gold, pruning_margin), []

    def _decode(
        self, weights: LinearWeights, scores: Array, token_indices: Array, offsets: Array
    ) -> tuple[Array, ...]:
        """Return the starts, ends and labels of the predicted entities."""
        lattice = Lattice(scores, offsets, weights.transitions + self.constraints, PRUNING_MARGIN)
        return self.corpus.tagset.decode(lattice.find_best_path())


def _to_span_set(columns: tuple[Array, ...]) -> set[tuple[int, ...]]:
    return set(zip(*(column.tolist() for column in columns), strict=True))


@dataclass
class SemiMarkovObjective(LinearObjective):
    """The objective of a semi-Markov CRF. An entity over the maximum length counts as several.

    Attributes:
        span_features: int32 feature ids of the segment of each length that ends at each token;
            shape (tokens, maximum length, features).
    """

    span_features: Array

    def __post_init__(self) -> None:
        self.constraints = np.zeros((len(self.corpus.tagset.labels) + 2,) * 2)

    def _score_segments(
        self, weights: LinearWeights, scores: Array, token_indices: Array
    ) -> tuple[Array, Array]:
        """Return the segments' feature ids, and their scores of shape (tokens, lengths, labels)."""
        features = self.span_features[token_indices].reshape(-1, self.span_features.shape[2])
        span_scores = compute_sparse_scores(weights.sparse, features)
        return features, compute_segment_scores(scores, span_scores)

    def _compute_loss(
        self,
        weights: LinearWeights,
        scores: Array,
        token_indices: Array,
        gold: GoldTags,
        pruning_margin: float,
    ) -> tuple[LossResult, list[SparseGradient]]:
        features, segment_scores = self._score_segments(weights, scores, token_indices)
        _, max_length, label_count = segment_scores.shape
        transitions = weights.transitions.astype(float)
        log_partition, marginals, expected_counts = compute_segment_marginals(
            segment_scores, gold.offsets, transitions
        )

        starts_segment = gold.tags % 4 < 2  # O, S or B
        positions = (
            np.arange(len(scores)) - starts_segment.nonzero()[0][starts_segment.cumsum() - 1]
        )
        (starts,) = (positions % max_length == 0).nonzero()
        ends = np.append(starts[1:], len(scores))
        labels = get_tag_types(gold.tags[starts])
        gold_counts = count_transitions(labels, starts.searchsorted(gold.offsets), label_count)
        gold_segments = ends - 1, ends - starts - 1, labels

        marginals[gold_segments] -= 1
        score_gradient, span_gradient = backpropagate_segment_scores(marginals)
        gold_score = segment_scores[gold_segments].sum(dtype=float)
        loss = log_partition - gold_score - (gold_counts * transitions).sum()
        result = LossResult(loss, score_gradient, expected_counts - gold_counts)
        return result, [(features, span_gradient)]

    def _decode(
        self, weights: LinearWeights, scores: Array, token_indices: Array, offsets: Array
    ) -> tuple[Array, ...]:
        segment_scores = self._score_segments(weights, scores, token_indices)[1]
        starts, ends, labels = find_best_segments(
            segment_scores, offsets, weights.transitions.astype(float)
        )
        is_entity = labels > 0
        return starts[is_entity], ends[is_entity], labels[is_entity] - 1
