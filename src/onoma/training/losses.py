"""Loss functions on tag scores, shared by the linear and neural learners."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from onoma.core.arrays import Array
from onoma.modeling.decoders.linear_chain import Lattice
from onoma.training.data.encoded_corpus import EncodedCorpus, count_transitions


class GoldTags(NamedTuple):
    """The annotations of a batch of sequences.

    Attributes:
        offsets: Each sequence's first token, then the token count; shape (sequences + 1,).
        tags: Each token's gold tag; shape (tokens,).
        allowed: For partial annotations, a mask of shape (tokens, tags).
    """

    offsets: Array
    tags: Array
    allowed: Array | None


class LossResult(NamedTuple):
    """A scalar, with its gradients on the tag scores and on the transition weights."""

    value: float
    score_gradient: Array
    transition_gradient: Array | float


LossFunction = Callable[[Array, Array, GoldTags, float], LossResult]
"""Takes scores (tokens, tags), transitions (tags + 1, tags + 1), gold tags and a pruning margin."""


def get_gold_tags(corpus: EncodedCorpus, token_indices: Array, offsets: Array) -> GoldTags:
    """Return the annotations of the given tokens, which form sequences at `offsets`."""
    allowed = None if corpus.allowed_tags is None else corpus.allowed_tags[token_indices]
    return GoldTags(offsets, corpus.tags[token_indices], allowed)


def _score_path(scores: Array, transitions: Array, offsets: Array, tags: Array) -> LossResult:
    token_indices = np.arange(len(tags))
    one_hot = np.zeros(scores.shape, np.float32)
    one_hot[token_indices, tags] = 1
    counts = count_transitions(tags, offsets, scores.shape[1])
    emission_score = scores[token_indices, tags].sum(dtype=float)
    transition_score = transitions[counts > 0] @ counts[counts > 0]
    return LossResult(emission_score + transition_score, one_hot, counts)


def _compute_log_partition(
    scores: Array, transitions: Array, gold: GoldTags, pruning_margin: float
) -> LossResult:
    lattice = Lattice(scores, gold.offsets, transitions, pruning_margin, gold.tags)
    return LossResult(
        lattice.compute_log_partitions().sum(),
        lattice.compute_marginals(),
        lattice.compute_transition_counts(),
    )


def _score_best_path(
    scores: Array, transitions: Array, gold: GoldTags, pruning_margin: float
) -> LossResult:
    lattice = Lattice(scores, gold.offsets, transitions, pruning_margin, gold.tags)
    return _score_path(scores, transitions, gold.offsets, lattice.find_best_path())


def _compute_token_log_partitions(scores: Array) -> tuple[float, Array]:
    """Return the sum of the tokens' log partitions, and each token's softmax."""
    max_scores = scores.max(1, keepdims=True)
    weights = np.exp(scores - max_scores)
    totals = weights.sum(1, keepdims=True)
    return (max_scores + np.log(totals)).sum(dtype=float), weights / totals


def _mask_scores(scores: Array, allowed: Array) -> Array:
    return np.where(allowed, scores, np.float32(-np.inf))


def _compute_structured_loss(
    aggregate_paths: LossFunction,
    scores: Array,
    transitions: Array,
    gold: GoldTags,
    pruning_margin: float,
) -> LossResult:
    """Return `aggregate_paths` over all paths, minus that over the paths that `gold` allows."""
    unconstrained = aggregate_paths(scores, transitions, gold, pruning_margin)
    if gold.allowed is None:
        constrained = _score_path(scores, transitions, gold.offsets, gold.tags)
    else:
        constrained = aggregate_paths(_mask_scores(scores, gold.allowed), transitions, gold, np.inf)
    return LossResult(
        unconstrained.value - constrained.value,
        unconstrained.score_gradient - constrained.score_gradient,
        unconstrained.transition_gradient - constrained.transition_gradient,
    )


def compute_softmax_loss(
    scores: Array, transitions: Array, gold: GoldTags, pruning_margin: float
) -> LossResult:
    """Compute the cross-entropy of each token independently, ignoring transitions."""
    log_partition, probabilities = _compute_token_log_partitions(scores)
    if gold.allowed is None:
        gold_score, targets, _ = _score_path(
            scores, np.zeros_like(transitions), gold.offsets, gold.tags
        )
    else:
        gold_score, targets = _compute_token_log_partitions(_mask_scores(scores, gold.allowed))
    return LossResult(log_partition - gold_score, probabilities - targets, 0.0)


def compute_hinge_loss(
    scores: Array, transitions: Array, gold: GoldTags, pruning_margin: float
) -> LossResult:
    """Compute the one-versus-rest hinge loss of each token whose tag is certain."""
    is_gold = gold.tags[:, None] == np.arange(scores.shape[1])
    signs = np.where(is_gold, np.float32(1), np.float32(-1))
    losses = (1 - signs * scores).clip(0)
    if gold.allowed is not None:
        losses[gold.allowed.sum(1) > 1] = 0
    return LossResult(losses.sum(dtype=float), -signs * (losses > 0), 0.0)


LOSS_FUNCTIONS: dict[str, LossFunction] = {
    "crf": partial(_compute_structured_loss, _compute_log_partition),
    "perceptron": partial(_compute_structured_loss, _score_best_path),
    "softmax": compute_softmax_loss,
    "hinge": compute_hinge_loss,
}
"""The values of the recipe setting `objective`."""
