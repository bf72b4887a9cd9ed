"""Sparse linear scores, with the weights of single-word features summed once for each word type."""

import numpy as np

from onoma.core.arrays import Array, Float32Matrix, Float32Vector, Int64Vector
from onoma.core.hashing import Vocabulary
from onoma.core.native.kernel import kernel
from onoma.modeling.features.context_attributes import TokenContext
from onoma.modeling.features.templates import OUT_OF_SENTENCE_VALUE, FeatureTemplates
from onoma.modeling.features.word_attributes import WORD_ATTRIBUTES
from onoma.modeling.features.word_cache import WordCache
from onoma.modeling.scorers.linear import compute_sparse_scores

_CACHE_FLOAT_COUNT = 1 << 23


class CachedLinearScorer:
    """Sums feature weights, caching the templates that depend on one word at a fixed offset.

    Args:
        templates: The feature templates.
        vocabulary: Maps feature keys to rows of `weights`.
        weights: float32, shape (feature ids, tags).
    """

    def __init__(self, templates: FeatureTemplates, vocabulary: Vocabulary, weights: Array) -> None:
        uncached_columns = []
        columns_by_offset: dict[int, list[int]] = {}
        for column, atoms in enumerate(templates.conjunctions):
            offset = atoms[0].offset
            if all(
                atom.attribute in WORD_ATTRIBUTES and atom.offset == offset and not atom.anchor
                for atom in atoms
            ):
                columns_by_offset.setdefault(offset, []).append(column)
            else:
                uncached_columns.append(column)
        self._uncached_templates = templates.select_columns(uncached_columns)
        self._word_templates = [
            templates.select_columns(columns, offset)
            for offset, columns in columns_by_offset.items()
        ]
        self._offsets = np.array(list(columns_by_offset), np.int64)
        self._vocabulary = vocabulary
        self._weights = weights
        self._boundary_scores = np.zeros(0, np.float32)
        width = len(columns_by_offset) * weights.shape[1]
        self._cache = WordCache(width, np.float32, _CACHE_FLOAT_COUNT // (width + 100))

    def __call__(self, context: TokenContext, values: Array, anchors: Array) -> Array:
        """Compute the tag scores.

        Args:
            context: The tokens of a batch.
            values: int64, shape (tokens, attribute columns).
            anchors: int64, shape (tokens, anchors). The tokens that offsets are relative to.

        Returns:
            float32, shape (tokens, tags).
        """
        sentence_indices = context.sentence_indices
        scores = self._compute_scores(self._uncached_templates, values, sentence_indices, anchors)
        if self._word_templates:
            if not self._boundary_scores.size:
                boundary_values = np.full_like(values[:1], OUT_OF_SENTENCE_VALUE)
                self._boundary_scores = self._compute_word_scores(boundary_values)[0]
            word_scores = self._cache.get_or_compute(
                context.exact_keys, lambda indices: self._compute_word_scores(values[indices])
            )
            _add_neighbor_scores(
                word_scores, self._boundary_scores, self._offsets, sentence_indices, scores
            )
        return scores

    def _compute_scores(
        self, templates: FeatureTemplates, values: Array, sentence_indices: Array, anchors: Array
    ) -> Array:
        keys = templates.compute_keys(values, sentence_indices, anchors)
        return compute_sparse_scores(self._weights, self._vocabulary.lookup(keys))

    def _compute_word_scores(self, values: Array) -> Array:
        """Return each word's contribution at each offset, with shape (words, offsets * tags)."""
        indices = np.arange(len(values))
        return np.hstack(
            [
                self._compute_scores(templates, values, indices, indices[:, None])
                for templates in self._word_templates
            ]
        )


@kernel
def _add_neighbor_scores(
    word_scores: Float32Matrix,
    boundary_scores: Float32Vector,
    offsets: Int64Vector,
    sentence_indices: Int64Vector,
    scores: Float32Matrix,
) -> None:
    for token in range(len(scores)):
        total = scores[token]
        for i in range(len(offsets)):
            neighbor = token + offsets[i]
            is_in_sentence = (
                0 <= neighbor < len(scores)
                and sentence_indices[neighbor] == sentence_indices[token]
            )
            addend = (word_scores[neighbor] if is_in_sentence else boundary_scores)[
                i * len(total) :
            ]
            for tag in range(len(total)):
                total[tag] += addend[tag]
