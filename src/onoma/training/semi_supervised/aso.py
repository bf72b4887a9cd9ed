"""Alternating structure optimization (Ando and Zhang, 2005).

A linear predictor is fitted to each of many auxiliary problems, whose labels come from the
unlabeled text. The leading singular vectors of the predictors' weights are the structure that the
problems share, and a feature's projection onto them is an input to the tagger.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import cast

import numpy as np
from scipy.sparse import csr_array

from onoma.core.arrays import Array
from onoma.core.config import PositiveInt
from onoma.core.hashing import Vocabulary
from onoma.core.progress import ProgressEvent
from onoma.modeling.features.lookup_tables import build_feature_table
from onoma.taggers.linear import LinearTagger
from onoma.training.semi_supervised.base import FeatureTables, SemiSupervisedInput, quantize_to_int8
from onoma.training.semi_supervised.pseudo_label_counts import create_feature_hasher
from onoma.vectors.algorithms.base import VectorSize
from onoma.vectors.cooccurrence import build_count_matrix, compute_truncated_svd, sum_matrices
from onoma.vectors.matrices import l2_normalize

_CONTEXT_OFFSETS = (-2, -1, 1, 2)


@dataclass(frozen=True)
class ASOFeatures:
    """Each template predicts the frequent words nearby, and a first model's two best tags.

    Attributes:
        features: Feature templates.
        size: Number of singular vectors.
        contexts: Number of most frequent words that are predicted.
        ridge: The L2 penalty of the auxiliary predictors.
    """

    features: list[str] = field(default_factory=["word", "lower", "suffix3 case"].copy)
    size: VectorSize = 25
    contexts: PositiveInt = 1000
    ridge: float = 1.0

    def build_tables(self, source: SemiSupervisedInput) -> FeatureTables:
        """Return a table with each feature's projection."""
        hasher = create_feature_hasher(self.features)
        tagger = cast(LinearTagger, source.train_tagger({}))
        vocabulary = Vocabulary()
        template_indices = np.zeros(0, np.int64)
        for _, context in source.text.iterate_batches():
            feature_ids = vocabulary.add(hasher(context))
            template_indices = np.pad(
                template_indices, (0, len(vocabulary) - len(template_indices))
            )
            template_indices[feature_ids] = np.arange(feature_ids.shape[1])
        context_words = Vocabulary(source.text.find_most_frequent_keys(self.contexts))
        tag_count = len(tagger.tagset)
        problem_count = len(_CONTEXT_OFFSETS) * len(context_words) + tag_count**2
        shape = len(vocabulary), problem_count

        def iterate_label_counts() -> Iterator[csr_array]:
            for batch_number, (texts, context) in enumerate(source.text.iterate_batches(), 1):
                source.progress(ProgressEvent("auxiliary problems: batch", batch_number))
                word_ids = context_words.lookup(context.folded_keys)
                problems = [
                    np.roll(word_ids, -offset) + index * len(context_words)
                    for index, offset in enumerate(_CONTEXT_OFFSETS)
                ]
                scores = tagger.compute_scores(tagger.featurizer(texts, context.tokens))
                problems.append(problem_count - 1 - np.argsort(-scores)[:, :2] @ [tag_count, 1])
                feature_ids = vocabulary.lookup(hasher(context))
                rows, columns = np.broadcast_arrays(feature_ids.T[:, None], problems)
                yield build_count_matrix(rows.ravel(), columns.ravel(), 1, shape)

        counts = sum_matrices(iterate_label_counts()).astype(np.float32)
        projections = np.zeros((len(vocabulary), self.size))
        for template_index in range(len(hasher.conjunctions)):
            feature_ids = 1 + np.flatnonzero(template_indices[1:] == template_index)
            if len(feature_ids):
                projections[feature_ids] = self._project_features(counts[feature_ids], source.seed)
        dense = quantize_to_int8(projections[1:], self.size**-0.5)
        table = build_feature_table(self.features, vocabulary.keys[1:], 1, dense=dense)
        return {"text_structure": table}

    def _project_features(self, counts: csr_array, seed: int) -> Array:
        """Fit the predictors of one template, and project its features."""
        # A template's features are mutually exclusive, so ridge regression is a division.
        feature_counts = counts.sum(1)[:, None] / (len(_CONTEXT_OFFSETS) + 1)
        weights = counts.multiply(1 / (feature_counts + self.ridge)).sqrt()
        weights = weights.multiply((counts.sum(0) + 1) ** -0.25).tocsr()
        return l2_normalize(compute_truncated_svd(weights, self.size, seed))
