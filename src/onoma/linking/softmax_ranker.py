"""Log-linear ranking: a softmax over the options of each group."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from onoma.core.arrays import Array
from onoma.core.hashing import mix_hash

FEATURE_BUCKET_COUNT = 1 << 17
"""Number of weights that sparse features are hashed to."""
_DENSE_L2_PENALTY = 0.3


def hash_word(word: str) -> int:
    """Return the CRC-32 of `word`."""
    return zlib.crc32(word.encode("utf-8", "surrogatepass"))


def hash_word_list(texts: Iterable[str]) -> Array:
    """Return the `hash_word` of each text, as an int64 vector."""
    return np.array([*map(hash_word, texts)], np.int64)


def hash_feature_templates(templates: Sequence[Sequence[Array | int]]) -> Array:
    """Hash conjunctions of integer features to weight indices.

    Args:
        templates: The features of each conjunction: scalars, or vectors of shape (options,).

    Returns:
        int32, shape (options, templates), with values below `FEATURE_BUCKET_COUNT`.
    """
    columns = []
    salts = mix_hash(0, np.arange(1, len(templates) + 1)[:, None])
    for keys, features in zip(salts, templates, strict=True):
        for feature in features:
            keys = mix_hash(keys, np.asarray(feature, np.int64))
        columns.append((keys >> 40).astype(np.int32) % FEATURE_BUCKET_COUNT)
    return np.column_stack(np.broadcast_arrays(*columns))


class RankingOptions(NamedTuple):
    """The features of options that compete within groups.

    A weight vector has `FEATURE_BUCKET_COUNT` sparse weights, followed by the dense weights.
    """

    groups: Array
    """Shape (options,). Consecutive, non-decreasing group indices from 0."""
    sparse_features: Array
    """Shape (options, templates). Weight indices from `hash_feature_templates`."""
    dense_features: Array
    """Shape (options, dense features)."""

    def compute_scores(self, weights: Array) -> Array:
        """Return the linear score of each option."""
        return (
            weights[self.sparse_features].sum(1)
            + self.dense_features @ weights[FEATURE_BUCKET_COUNT:]
        )

    def compute_gradient(self, score_gradient: Array) -> Array:
        """Backpropagate a gradient with respect to the scores to the weights."""
        sparse_gradient = np.bincount(
            self.sparse_features.ravel(),
            score_gradient.repeat(self.sparse_features.shape[1]),
            FEATURE_BUCKET_COUNT,
        )
        return np.append(sparse_gradient, score_gradient @ self.dense_features)

    def compute_probabilities(self, weights: Array) -> Array:
        """Return the probability of each option within its group."""
        return compute_group_softmax(self.compute_scores(weights), self.groups)[0]


def concatenate_options(parts: Sequence[RankingOptions]) -> RankingOptions:
    """Concatenate sets of options, and renumber their groups consecutively."""
    offsets = np.cumsum([0, *(part.groups.max(initial=-1) + 1 for part in parts)])
    renumbered = [
        part._replace(groups=part.groups + offset)
        for part, offset in zip(parts, offsets, strict=False)
    ]
    return RankingOptions(*map(np.concatenate, zip(*renumbered, strict=True)))


def _find_group_starts(groups: Array) -> Array:
    return np.flatnonzero(np.diff(groups, prepend=-1))


def compute_group_softmax(scores: Array, groups: Array) -> tuple[Array, Array]:
    """Return the probability of each option, and the log partition of each group."""
    if not len(scores):
        return scores, scores
    maxima = np.maximum.reduceat(scores, _find_group_starts(groups))
    weights = np.exp(scores - maxima[groups])
    sums = np.bincount(groups, weights)
    return weights / sums[groups], maxima + np.log(sums)


def select_best_per_group(scores: Array, groups: Array) -> Array:
    """Return the index of each group's highest-scoring option, or of the first in a tie."""
    return np.lexsort((-scores, groups))[_find_group_starts(groups)]


def minimize_regularized(
    loss: Callable[[Array], tuple[float, Array]],
    initial_weights: Array,
    ridge: float,
    max_iterations: int = 60,
) -> Array:
    """Minimize a loss plus an L2 penalty with L-BFGS-B.

    Args:
        loss: Maps weights to the loss and its gradient.
        initial_weights: The starting point, which is also the center of the penalty.
        ridge: Strength of the penalty on sparse weights.
        max_iterations: Iteration limit.

    Returns:
        The float32 weights.
    """
    from scipy.optimize import minimize

    penalties = np.full(len(initial_weights), ridge)
    penalties[
        FEATURE_BUCKET_COUNT : FEATURE_BUCKET_COUNT + len(initial_weights) % FEATURE_BUCKET_COUNT
    ] = _DENSE_L2_PENALTY

    def compute_objective(weights: Array) -> tuple[float, Array]:
        value, gradient = loss(weights)
        displacement = weights - initial_weights
        return value + penalties @ displacement**2, gradient + 2 * penalties * displacement

    result = minimize(
        compute_objective,
        initial_weights,
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": max_iterations},
    )
    return result.x.astype(np.float32)


def fit_ranker(
    options: RankingOptions, is_gold: Array, ridge: float, initial_weights: Array | None = None
) -> Array:
    """Fit weights that maximize the total probability of each group's gold options.

    Args:
        options: The training options. Groups without a gold option are ignored.
        is_gold: bool, shape (options,).
        ridge: Strength of the L2 penalty on sparse weights.
        initial_weights: The starting point and center of the penalty. Defaults to zeros.

    Returns:
        The float32 weights.
    """
    has_gold = np.bincount(options.groups, is_gold)[options.groups] > 0
    groups = np.unique(options.groups[has_gold], return_inverse=True)[1]
    options = RankingOptions(
        groups, options.sparse_features[has_gold], options.dense_features[has_gold]
    )
    is_gold = is_gold[has_gold]

    def compute_loss(weights: Array) -> tuple[float, Array]:
        scores = options.compute_scores(weights)
        gold_scores = np.where(is_gold, scores, -np.inf)
        probabilities, log_partitions = compute_group_softmax(scores, groups)
        gold_probabilities, gold_log_partitions = compute_group_softmax(gold_scores, groups)
        gradient = options.compute_gradient(probabilities - gold_probabilities)
        return (log_partitions - gold_log_partitions).sum(), gradient

    if initial_weights is None:
        initial_weights = np.zeros(FEATURE_BUCKET_COUNT + options.dense_features.shape[1])
    return minimize_regularized(compute_loss, initial_weights, ridge)
