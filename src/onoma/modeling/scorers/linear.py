"""Sparse and dense linear scores."""

import numpy as np

from onoma.core.arrays import Array, Float32Matrix, Int32Matrix
from onoma.core.native.kernel import kernel


def compute_sparse_scores(weights: Array, features: Array) -> Array:
    """Sum the weights of each row's features.

    Args:
        weights: float32, shape (feature ids, tags).
        features: int32, shape (rows, templates). Feature ids, where 0 is no feature.

    Returns:
        float32, shape (rows, tags).
    """
    scores = np.zeros((len(features), weights.shape[1]), np.float32)
    _sum_weight_rows(weights, features, scores)
    return scores


def compute_dense_scores(weights: Array, inputs: Array) -> Array:
    """Compute `inputs @ weights.T`. Unlike BLAS, it gives a row the same result in any batch.

    Args:
        weights: float32, shape (tags, width).
        inputs: Shape (rows, width).

    Returns:
        float32, shape (rows, tags).
    """
    scores = np.empty((len(inputs), len(weights)), np.float32)
    _compute_dot_products(weights, inputs.astype(np.float32), scores)
    return scores


@kernel
def _sum_weight_rows(weights: Float32Matrix, features: Int32Matrix, scores: Float32Matrix) -> None:
    for row in range(len(features)):
        total = scores[row]
        for column in range(features.shape[1]):
            if features[row, column]:
                addend = weights[features[row, column]]
                for tag in range(len(total)):
                    total[tag] += addend[tag]


@kernel
def _compute_dot_products(
    weights: Float32Matrix, inputs: Float32Matrix, scores: Float32Matrix
) -> None:
    for row in range(len(inputs)):
        for tag in range(len(weights)):
            input_row, weight_row = inputs[row], weights[tag]
            total = np.float32(0)
            for i in range(len(input_row)):
                total += input_row[i] * weight_row[i]
            scores[row, tag] = total


@kernel
def scatter_add(sums: Float32Matrix, features: Int32Matrix, values: Float32Matrix) -> None:
    """Add each row of `values` to the row of `sums` of each of its features, in place.

    Args:
        sums: Shape (feature ids, tags).
        features: Shape (rows, templates). Feature ids, where 0 is no feature.
        values: Shape (rows, tags).
    """
    for row in range(len(features)):
        addend = values[row]
        for column in range(features.shape[1]):
            if features[row, column]:
                total = sums[features[row, column]]
                for tag in range(len(addend)):
                    total[tag] += addend[tag]
