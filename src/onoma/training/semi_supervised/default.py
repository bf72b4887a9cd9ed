"""The semi-supervised method of every recipe that specifies none."""

from dataclasses import dataclass

from onoma.core.progress import ProgressEvent
from onoma.training.semi_supervised.base import (
    FeatureTables,
    SemiSupervisedInput,
    build_representation_table,
)
from onoma.training.semi_supervised.pseudo_label_counts import CondensedFeatures
from onoma.vectors.algorithms.base import ClassCount, VectorSize
from onoma.vectors.algorithms.exchange import ExchangeClustering
from onoma.vectors.algorithms.glove import GloVe
from onoma.vectors.algorithms.spectral import SpectralEmbedding
from onoma.vectors.corpus import WordIdCorpus


@dataclass(frozen=True)
class CombinedFeatures:
    """Word clusters and vectors, plus condensed features from a tagger that uses those.

    Attributes:
        classes: Number of word clusters.
        size: Number of dimensions of each kind of vector.
    """

    classes: ClassCount = 256
    size: VectorSize = 64

    def build_tables(self, source: SemiSupervisedInput) -> FeatureTables:
        """Return one table of clusters, three of vectors, and one of condensed features."""
        source.progress(ProgressEvent("counting words"))
        cased_corpus = WordIdCorpus(source.text.iterate_word_sequences(lower=False), min_count=2)
        uncased_corpus = WordIdCorpus(source.text.iterate_word_sequences(lower=True), min_count=2)
        tables = {}
        for name, algorithm, corpus, window in (
            ("text_clusters", ExchangeClustering(classes=self.classes), cased_corpus, 0),
            ("text_cased", SpectralEmbedding(size=self.size), cased_corpus, 1),
            ("text_lower", SpectralEmbedding(size=self.size), uncased_corpus, 1),
            ("text_topics", GloVe(size=self.size, rounds=10), uncased_corpus, 1),
        ):
            representation = algorithm.fit(corpus, source.seed, source.progress)
            tables[name] = build_representation_table(representation, source.seed, window)
        source_with_tables = source._replace(
            train_tagger=lambda extra_tables: source.train_tagger(tables | extra_tables)
        )
        return tables | CondensedFeatures().build_tables(source_with_tables)
