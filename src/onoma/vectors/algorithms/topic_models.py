"""Word vectors from the topics of documents, with scikit-learn."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from onoma.core.arrays import Array
from onoma.core.config import PositiveInt
from onoma.core.progress import ProgressCallback, ProgressEvent
from onoma.vectors.algorithms.base import VectorAlgorithm, VectorSize
from onoma.vectors.base import Vectors
from onoma.vectors.cooccurrence import build_count_matrix
from onoma.vectors.corpus import BOUNDARY_ID, FIRST_WORD_ID, WordIdCorpus
from onoma.vectors.matrices import l2_normalize

_MAX_STOP_WORD_COUNT = 100
_BATCH_DOCUMENT_COUNT = 1000


def count_document_terms(corpus: WordIdCorpus) -> csr_array:
    """Return float32 counts (documents, terms).

    The terms are `corpus.words` without the stop words: the most frequent, which have no topic.
    """
    first_term_id = FIRST_WORD_ID + min(_MAX_STOP_WORD_COUNT, len(corpus) // 20)
    matrices = []
    for ids in corpus.iterate_chunks():
        documents = (ids == BOUNDARY_ID).cumsum(dtype=np.int32) - 1
        is_term = ids >= first_term_id
        shape = int(documents[-1]), len(corpus) - first_term_id
        counts = build_count_matrix(documents[is_term], ids[is_term] - first_term_id, 1, shape)
        matrices.append(counts.astype(np.float32))
    return vstack(matrices, "csr")


def _pad_term_vectors(words: list[str], term_vectors: Array, size: int) -> Vectors:
    """Add zero rows for the stop words, and zero columns up to `size`."""
    term_count, column_count = term_vectors.shape
    padding = (len(words) - term_count, 0), (0, size - column_count)
    return Vectors(words, np.pad(term_vectors, padding))


@dataclass(frozen=True)
class LSA(VectorAlgorithm):
    """Latent semantic analysis (Deerwester et al., 1990) of TF-IDF weights (SMART's ltc).

    Attributes:
        size: Number of singular vectors.
    """

    size: VectorSize = 64
    reads_documents = True

    def fit(self, corpus: WordIdCorpus, seed: int, progress: ProgressCallback) -> Vectors:
        """Return the words' singular vectors, scaled by the singular values."""
        progress(ProgressEvent("decomposing counts"))
        weights = count_document_terms(corpus)
        document_frequencies = np.bincount(weights.indices, minlength=weights.shape[1])
        inverse_frequencies = np.log2((weights.shape[0] + 1) / document_frequencies)
        weights.data = (1 + np.log2(weights.data)) * inverse_frequencies[weights.indices]
        _, singular_values, components = randomized_svd(
            normalize(weights.astype(np.float32)), self.size, n_iter=4, random_state=seed % 2**32
        )
        return _pad_term_vectors(corpus.words, components.T * singular_values, self.size)


@dataclass(frozen=True)
class LDA(VectorAlgorithm):
    """Latent Dirichlet allocation (Blei et al., 2003), by online variational Bayes.

    Attributes:
        size: Number of topics.
        rounds: Number of epochs.
    """

    size: VectorSize = 64
    rounds: PositiveInt = 3
    reads_documents = True

    def fit(self, corpus: WordIdCorpus, seed: int, progress: ProgressCallback) -> Vectors:
        """Return the square root of each word's distribution over the topics."""
        counts = count_document_terms(corpus)
        document_count = counts.shape[0]
        model = LatentDirichletAllocation(
            self.size,
            learning_decay=0.5,
            learning_offset=1.0,
            batch_size=_BATCH_DOCUMENT_COUNT,
            total_samples=document_count,
            max_doc_update_iter=50,
            random_state=seed % 2**32,
        )
        rng = np.random.default_rng(seed)
        batch_count = -(-document_count // _BATCH_DOCUMENT_COUNT)
        for epoch in range(1, self.rounds + 1):
            progress(ProgressEvent("round", epoch, self.rounds))
            for batch in np.array_split(rng.permutation(document_count), batch_count):
                model.partial_fit(counts[batch])
        # A word's minimum is the prior, plus what remains of the random initialization.
        topic_counts = (model.components_ - model.components_.min(0)).T
        return _pad_term_vectors(corpus.words, l2_normalize(np.sqrt(topic_counts)), self.size)
