"""Phrase clustering by k-means over context vectors (Lin and Wu, 2009)."""

from dataclasses import dataclass

import numpy as np

from onoma.core.arrays import Array
from onoma.core.config import PositiveInt
from onoma.core.progress import ProgressEvent
from onoma.modeling.features.lookup_tables import build_word_table
from onoma.training.semi_supervised.base import FeatureTables, SemiSupervisedInput
from onoma.vectors.algorithms.base import ClassCount, PhrasePassCount
from onoma.vectors.cooccurrence import (
    cluster_k_means,
    compute_positive_pmi,
    compute_truncated_svd,
    count_positional_contexts,
)
from onoma.vectors.corpus import FIRST_WORD_ID, WordIdCorpus
from onoma.vectors.matrices import l2_normalize
from onoma.vectors.phrases import merge_phrases

_WINDOWS = (1, 3)
_CONTEXT_COUNT = 10_000
_DIMENSION_COUNT = 64


@dataclass(frozen=True)
class PhraseClusterFeatures:
    """Clusters words and phrases by their PMI with context words, in windows of 1 and of 3.

    Attributes:
        classes: Number of clusters. A second clustering has four times as many.
        min_count: Number of occurrences that a word or phrase needs.
        phrases: Number of passes that join bigrams into phrases.
    """

    classes: ClassCount = 128
    min_count: PositiveInt = 2
    phrases: PhrasePassCount = 2

    def build_tables(self, source: SemiSupervisedInput) -> FeatureTables:
        """Return one table of word clusters and one of phrase clusters."""
        word_corpus = WordIdCorpus(source.text.iterate_word_sequences(lower=False), self.min_count)
        phrase_corpus = word_corpus
        for _ in range(self.phrases):
            source.progress(ProgressEvent("finding phrases"))
            phrase_corpus = merge_phrases(phrase_corpus, self.min_count)
        tables = {}
        for name, corpus in (("text_words", word_corpus), ("text_phrases", phrase_corpus)):
            source.progress(ProgressEvent(f"clustering {len(corpus.words):,} words and phrases"))
            clusterings = []
            for window in _WINDOWS:
                vectors = _compute_context_vectors(corpus, window, source.seed)
                for cluster_count in (self.classes, 4 * self.classes):
                    clusterings.append(cluster_k_means(vectors, cluster_count, source.seed) + 1)
            tables[name] = build_word_table(corpus.words, 1, np.column_stack(clusterings))
        return tables


def _compute_context_vectors(corpus: WordIdCorpus, window: int, seed: int) -> Array:
    """Return a unit vector for each of `corpus.words`: the SVD of its normalized PMI row."""
    pmi = compute_positive_pmi(count_positional_contexts(corpus, window, _CONTEXT_COUNT))
    pmi = pmi[FIRST_WORD_ID:]
    pmi = pmi.multiply((pmi.power(2).sum(1)[:, None] + 1e-6) ** -0.5).tocsr()
    return l2_normalize(compute_truncated_svd(pmi, _DIMENSION_COUNT, seed))
