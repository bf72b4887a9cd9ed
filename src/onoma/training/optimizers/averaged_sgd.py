"""Minibatch SGD with weight averaging: AdaGrad, or the averaged perceptron."""

import math

import numpy as np

from onoma.core.arrays import Array, Float32Matrix, Float32Vector, Int32Matrix
from onoma.core.native.kernel import kernel
from onoma.core.progress import ProgressCallback, ProgressEvent
from onoma.training.data.featurized_corpus import Split
from onoma.training.learners.linear_objective import (
    DropoutMaskSampler,
    LinearGradient,
    LinearObjective,
    LinearWeights,
)

BATCH_TOKEN_COUNT = 1000
MIN_BATCH_COUNT = 16
TRAINING_PRUNING_MARGIN = 8.0
"""Tags that score this far below a token's best tag contribute negligibly to the gradient."""
EARLY_STOPPING_EPOCHS = 2
MIN_F1_IMPROVEMENT = 0.001
"""Training stops after `EARLY_STOPPING_EPOCHS` epochs in which dev F1 improves by less."""
_MIN_TOKEN_COUNT = 1_200_000
"""Early stopping waits for this many tokens, because a small dev set is noisy."""
_SUFFICIENT_TOKEN_COUNT = 8_000_000
_SUFFICIENT_EPOCH_COUNT = 4
"""Training stops past both limits, so that a large corpus does not also take more epochs."""
_MIN_GRADIENT_NORM = 0.003
_INITIAL_ACCUMULATOR = 0.1


class AveragedSGDOptimizer:
    """Minimizes a linear objective, and returns the average of the weights over all steps.

    The average is maintained lazily, so that a step touches only the features of its batch.
    """

    def __init__(
        self,
        objective: LinearObjective,
        seed: int,
        learning_rate: float,
        l2: float,
        dropout: float,
        adaptive: bool,
    ) -> None:
        """Start from zero weights.

        Args:
            objective: The function to minimize.
            seed: The seed of shuffling and dropout.
            learning_rate: The base step size.
            l2: The decay of a weight at each of its updates.
            dropout: The fraction of features to mask.
            adaptive: Whether to use AdaGrad step sizes, and to weight the average by step number.
        """
        self._objective = objective
        self._learning_rate = learning_rate
        self._l2 = l2
        self._adaptive = adaptive
        self._rng = np.random.default_rng(seed)
        self._sample_mask = DropoutMaskSampler(dropout, self._rng) if dropout else None
        self._keep_probability = 1 - dropout
        self._weights = objective.create_zero_weights()
        # All tags of a sparse feature share one accumulator.
        self._squared_gradients = LinearWeights(
            np.full(objective.feature_count, _INITIAL_ACCUMULATOR, np.float32),
            self._weights.dense + _INITIAL_ACCUMULATOR,
            self._weights.transitions + _INITIAL_ACCUMULATOR,
        )
        self._completed_epochs = 0

    def fit(self, split: Split, max_epochs: int, progress: ProgressCallback) -> LinearWeights:
        """Train with early stopping on `split.dev`, and return the averaged weights.

        A later call resumes from the current weights, for half as many epochs as this one ran.
        """
        if self._completed_epochs:
            max_epochs = math.ceil(0.5 * self._completed_epochs)
        lengths = np.diff(self._objective.corpus.sequence_offsets)
        token_count = int(lengths[split.train].sum())
        batch_size = min(BATCH_TOKEN_COUNT, token_count // MIN_BATCH_COUNT + 1)
        min_epochs = math.ceil(_MIN_TOKEN_COUNT / token_count)
        sufficient_epochs = max(_SUFFICIENT_TOKEN_COUNT / token_count, _SUFFICIENT_EPOCH_COUNT)
        self._reset_average()
        best_f1 = -1.0
        best_epoch = 0
        for epoch in range(1, max_epochs + 1):
            self._run_epoch(split.train, lengths, batch_size)
            self._completed_epochs = epoch
            if not len(split.dev) or epoch + EARLY_STOPPING_EPOCHS < min_epochs:
                progress(ProgressEvent("round", epoch))
                continue
            f1 = self._objective.compute_f1(self._compute_average(), split.dev)
            progress(ProgressEvent("round", epoch, metrics={"dev F1": round(100 * f1, 2)}))
            if f1 >= best_f1 + MIN_F1_IMPROVEMENT:
                best_f1, best_epoch = f1, epoch
            if epoch - best_epoch >= EARLY_STOPPING_EPOCHS or epoch >= sufficient_epochs:
                break
        return self._compute_average()

    def _reset_average(self) -> None:
        self._corrections = self._objective.create_zero_weights()
        self._step_count = 0
        self._total_step_weight = 0.0

    def _run_epoch(self, sequences: Array, lengths: Array, batch_size: int) -> None:
        order = self._rng.permutation(sequences)
        batch_indices = lengths[order].cumsum() // batch_size
        for batch in np.split(order, np.diff(batch_indices).nonzero()[0] + 1):
            self._apply_gradient(
                self._objective.compute_gradient(
                    self._weights, batch, TRAINING_PRUNING_MARGIN, self._sample_mask
                )
            )

    def _apply_gradient(self, gradient: LinearGradient) -> None:
        for features, score_gradient in gradient.sparse:
            _update_sparse_weights(
                self._weights.sparse,
                self._corrections.sparse,
                self._squared_gradients.sparse,
                features,
                score_gradient,
                self._learning_rate,
                self._l2,
                self._total_step_weight,
                self._adaptive,
            )
        for block_gradient, weights, corrections, squared_gradients in zip(
            (gradient.dense, gradient.transitions),
            self._weights[1:],
            self._corrections[1:],
            self._squared_gradients[1:],
            strict=True,
        ):
            if np.size(block_gradient) > 1:
                squared_gradients += block_gradient * block_gradient
                update = self._learning_rate * (block_gradient + self._l2 * weights)
                if self._adaptive:
                    update /= np.sqrt(squared_gradients)
                weights -= update
                corrections -= self._total_step_weight * update
        self._step_count += 1
        self._total_step_weight += self._step_count if self._adaptive else 1

    def _compute_average(self) -> LinearWeights:
        sparse, dense, transitions = (
            weights - corrections / self._total_step_weight
            for weights, corrections in zip(self._weights, self._corrections, strict=True)
        )
        return LinearWeights(
            sparse * self._keep_probability, dense * self._keep_probability, transitions
        )


@kernel
def _update_sparse_weights(
    weights: Float32Matrix,
    corrections: Float32Matrix,
    squared_gradients: Float32Vector,
    features: Int32Matrix,
    gradients: Float32Matrix,
    learning_rate: float,
    l2: float,
    total_step_weight: float,
    adaptive: int,
) -> None:
    """Apply each row of `gradients` to the weights of that row's features.

    `corrections` accumulates each update times the total weight of the earlier steps, which is the
    part of the update that the average must not include.
    """
    decay = np.float32(l2)
    earlier_weight = np.float32(total_step_weight)
    for row in range(len(features)):
        gradient = gradients[row]
        squared_norm = np.float32(0)
        for tag in range(len(gradient)):
            squared_norm += gradient[tag] * gradient[tag]
        if squared_norm < _MIN_GRADIENT_NORM * _MIN_GRADIENT_NORM:
            continue
        for column in range(features.shape[1]):
            feature = features[row, column]
            if feature:
                squared_gradients[feature] = squared_gradients[feature] + squared_norm
                step_size = np.float32(
                    learning_rate / math.sqrt(squared_gradients[feature])
                    if adaptive
                    else learning_rate
                )
                weight = weights[feature]
                correction = corrections[feature]
                for tag in range(len(gradient)):
                    update = step_size * (gradient[tag] + decay * weight[tag])
                    weight[tag] -= update
                    correction[tag] -= earlier_weight * update
