"""L-BFGS with L1 and L2 penalties (OWL-QN; Andrew and Gao, 2007).

SciPy's L-BFGS has no L1 penalty, and is slow on a million weights.
"""

from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np

from onoma.core.arrays import Array
from onoma.core.progress import ProgressCallback, ProgressEvent, ignore_progress
from onoma.modeling.scorers.linear import scatter_add
from onoma.training.data.featurized_corpus import Split
from onoma.training.learners.linear_objective import LinearObjective, LinearWeights

HISTORY_SIZE = 6
CONVERGENCE_WINDOW = 8
RELATIVE_TOLERANCE = 0.003
"""Optimization stops when the loss falls by a smaller fraction over `CONVERGENCE_WINDOW` steps."""
_MAX_LINE_SEARCH_STEPS = 20
_ARMIJO_COEFFICIENT = 1e-4
_SEQUENCES_PER_BATCH = 500
_FREQUENT_FEATURE_COUNT = 20

DifferentiableFunction = Callable[[Array], tuple[float, Array]]
"""Returns the value and the gradient at a point."""


def _compute_direction(gradient: Array, history: deque[tuple[Array, Array]]) -> Array:
    """Run the two-loop recursion over pairs of point differences s and gradient differences y."""
    direction = -gradient
    if not history:
        direction /= np.linalg.norm(gradient) + 1e-12
        return direction
    alphas = []
    for s, y in reversed(history):
        alphas.append(s @ direction / (s @ y))
        direction -= alphas[-1] * y
    s, y = history[-1]
    direction *= s @ y / (y @ y)
    for (s, y), alpha in zip(history, reversed(alphas), strict=True):
        direction += (alpha - y @ direction / (s @ y)) * s
    return direction


def _compute_pseudo_gradient(point: Array, gradient: Array, l1: float) -> Array:
    """Return the minimum-norm subgradient of the function plus its L1 penalty."""
    at_zero = np.sign(gradient) * (np.abs(gradient) - l1).clip(0)
    return np.where(point == 0, at_zero, gradient + l1 * np.sign(point))


def _search_line(
    function: DifferentiableFunction,
    point: Array,
    loss: float,
    pseudo_gradient: Array,
    direction: Array,
    l1: float,
) -> tuple[Array, float, Array] | None:
    """Backtrack to a sufficient decrease, and return the point, its loss and its gradient."""
    for step_size in 0.5 ** np.arange(_MAX_LINE_SEARCH_STEPS, dtype=point.dtype):
        new_point = point + step_size * direction
        if l1:
            new_point *= new_point * point >= 0  # project onto the current orthant
        new_loss, new_gradient = function(new_point)
        new_loss += l1 * np.abs(new_point).sum(dtype=float)
        if new_loss < loss + _ARMIJO_COEFFICIENT * (pseudo_gradient @ (new_point - point)):
            return new_point, new_loss, new_gradient
    return None


def minimize_owlqn(
    function: DifferentiableFunction,
    point: Array,
    l1: float,
    max_iterations: int,
    progress: ProgressCallback = ignore_progress,
) -> Array:
    """Minimize `function` plus `l1` times the L1 norm, starting from the vector `point`."""
    history: deque[tuple[Array, Array]] = deque(maxlen=HISTORY_SIZE)
    loss, gradient = function(point)
    losses = [loss + l1 * np.abs(point).sum(dtype=float)]
    for iteration in range(1, max_iterations + 1):
        pseudo_gradient = _compute_pseudo_gradient(point, gradient, l1) if l1 else gradient
        direction = _compute_direction(pseudo_gradient, history)
        if l1:
            direction *= direction * pseudo_gradient < 0
        accepted = _search_line(function, point, losses[-1], pseudo_gradient, direction, l1)
        if accepted is None:
            break
        new_point, loss, new_gradient = accepted
        s, y = new_point - point, new_gradient - gradient
        if s @ y > 0:
            history.append((s, y))
        point, gradient = new_point, new_gradient
        losses.append(loss)
        progress(ProgressEvent("round", iteration, metrics={"loss": round(float(loss), 1)}))
        if iteration >= CONVERGENCE_WINDOW:
            decrease = losses[-1 - CONVERGENCE_WINDOW] - loss
            if decrease < RELATIVE_TOLERANCE * abs(loss):
                break
    return point


class LBFGSOptimizer:
    """Minimizes a linear objective over the full batch.

    A rare feature has weights only for the O tag and for the tags that it occurs with.
    """

    def __init__(self, objective: LinearObjective, l1: float, l2: float) -> None:
        """Start from zero weights, with the given penalty coefficients."""
        self._objective = objective
        self._l1 = l1
        self._l2 = l2
        self._weights = objective.create_zero_weights()
        corpus = objective.corpus
        allowed_tags = corpus.allowed_tags
        if allowed_tags is None:
            allowed_tags = np.eye(len(corpus.tagset), dtype=bool)[corpus.tags]
        counts = np.zeros_like(self._weights.sparse)
        scatter_add(counts, objective.features, allowed_tags.astype(np.float32))
        counts[:, 0] += 1
        totals = counts.sum(1)
        is_span_feature = totals == 1  # it occurs on no token
        counts[is_span_feature | (totals > _FREQUENT_FEATURE_COUNT)] = 1
        self._trainable_indices = np.flatnonzero(counts)

    def fit(self, split: Split, max_epochs: int, progress: ProgressCallback) -> LinearWeights:
        """Train on `split.train` until the loss converges, and return the weights.

        A later call resumes from the current weights, for a third of `max_epochs`.
        """
        point = self._flatten(self._weights)
        if point.any():
            max_epochs = max_epochs // 3 + 1
        compute_loss = partial(self.compute_loss, sequences=split.train)
        self._set_weights(minimize_owlqn(compute_loss, point, self._l1, max_epochs, progress))
        return LinearWeights(*(weights.copy() for weights in self._weights))

    def compute_loss(self, point: Array, sequences: Array) -> tuple[float, Array]:
        """Return the L2-regularized loss on `sequences` at the flat `point`, and its gradient."""
        self._set_weights(point)
        loss = self._l2 * float(point @ point)
        total = self._objective.create_zero_weights()
        for start in range(0, len(sequences), _SEQUENCES_PER_BATCH):
            batch = sequences[start : start + _SEQUENCES_PER_BATCH]
            gradient = self._objective.compute_gradient(self._weights, batch)
            loss += gradient.loss
            for features, score_gradient in gradient.sparse:
                scatter_add(total.sparse, features, score_gradient)
            total.dense[:] += gradient.dense
            total.transitions[:] += gradient.transitions
        return loss, self._flatten(total) + 2 * self._l2 * point

    def _flatten(self, weights: LinearWeights) -> Array:
        sparse = weights.sparse.ravel()[self._trainable_indices]
        return np.concatenate([sparse, weights.dense.ravel(), weights.transitions.ravel()])

    def _set_weights(self, point: Array) -> None:
        weights = self._weights
        boundaries = np.cumsum([len(self._trainable_indices), weights.dense.size])
        sparse, dense, transitions = np.split(point, boundaries)
        weights.sparse.ravel()[self._trainable_indices] = sparse
        weights.dense.ravel()[:] = dense
        weights.transitions.ravel()[:] = transitions
