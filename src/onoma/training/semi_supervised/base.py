"""The input of semi-supervised methods, and lookup tables of word representations."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.progress import ProgressCallback
from onoma.modeling.features.lookup_tables import build_word_table
from onoma.taggers.base import Tagger
from onoma.vectors.base import Clusters, Vectors
from onoma.vectors.cooccurrence import cluster_k_means
from onoma.vectors.corpus import TextCorpus
from onoma.vectors.matrices import iterate_row_chunks, l2_normalize

FeatureTables = dict[str, ModelArtifact]
"""Lookup tables by name. Saved models and feature templates refer to these names."""

_PATH_PREFIX_LENGTHS = (4, 6, 10, 20)
_K_MEANS_CLUSTER_COUNTS = (64, 256, 1024)
_MAX_DIMENSION_COUNT = 100
_PCA_SAMPLE_SIZE = 30_000


class SemiSupervisedInput(NamedTuple):
    """What a semi-supervised method builds its feature tables from.

    Attributes:
        text: The unlabeled text.
        train_tagger: Trains a linear-chain model on the labeled data, with additional tables.
        gazetteer: The user's lists of names, if any.
        seed: Random seed.
        progress: Receives progress events.
    """

    text: TextCorpus
    train_tagger: Callable[[FeatureTables], Tagger]
    gazetteer: ModelArtifact | None
    seed: int
    progress: ProgressCallback


def quantize_to_int8(values: Array, typical_magnitude: float) -> Array:
    """Scale `values` so that `typical_magnitude` becomes 30, and round and clip them to int8."""
    return (values * (30 / (typical_magnitude + 1e-12))).round().clip(-127, 127).astype(np.int8)


def build_representation_table(
    representation: Vectors | Clusters, seed: int, window: int = 1
) -> ModelArtifact:
    """Convert word vectors or clusters to a tagger's lookup table.

    Clusters become prefixes of their paths. Vectors become int8 rows of at most 100 principal
    components, and k-means classes for the learners that take no dense input.

    Args:
        representation: Vectors or clusters, with the most frequent words first.
        seed: Random seed of k-means.
        window: Number of tokens on each side whose rows are also features.

    Returns:
        The table's artifact.
    """
    if isinstance(representation, Clusters):
        prefix_ids = {
            path: [int(f"1{path[:length]}", 2) for length in _PATH_PREFIX_LENGTHS]
            for path in set(representation.paths)
        }
        classes = np.array([prefix_ids[path] for path in representation.paths])
        return build_word_table(representation.words, window, classes)

    sample = l2_normalize(np.asarray(representation.array[:_PCA_SAMPLE_SIZE]))
    mean = sample.mean(0)
    axes: Array = np.eye(len(mean), dtype=np.float32)
    if len(mean) > _MAX_DIMENSION_COUNT:
        axes = np.linalg.svd(sample - mean, full_matrices=False)[2][:_MAX_DIMENSION_COUNT].T
    standard_deviation = float(((sample - mean) @ axes).std())
    dense = np.concatenate(
        [
            quantize_to_int8((l2_normalize(rows) - mean) @ axes, standard_deviation)
            for rows in iterate_row_chunks(representation.array)
        ]
    )
    classes = np.column_stack(
        [cluster_k_means(dense, count, seed) + 1 for count in _K_MEANS_CLUSTER_COUNTS]
    )
    return build_word_table(representation.words, window, classes, dense)
