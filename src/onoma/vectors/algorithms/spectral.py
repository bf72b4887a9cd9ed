"""Spectral word embeddings (Stratos, Collins and Hsu, 2015)."""

from dataclasses import dataclass

from onoma.core.config import PositiveInt
from onoma.core.progress import ProgressCallback, ProgressEvent
from onoma.vectors.algorithms.base import VectorAlgorithm, VectorSize, WindowSize
from onoma.vectors.base import Vectors
from onoma.vectors.cooccurrence import (
    apply_cca_scaling,
    compute_truncated_svd,
    count_positional_contexts,
)
from onoma.vectors.corpus import FIRST_WORD_ID, WordIdCorpus
from onoma.vectors.matrices import l2_normalize


@dataclass(frozen=True)
class SpectralEmbedding(VectorAlgorithm):
    """A truncated SVD of CCA-scaled counts of positional contexts.

    Attributes:
        size: Number of dimensions.
        window: The greatest offset of a context word.
        contexts: Number of most frequent words that are distinguished as contexts.
    """

    size: VectorSize = 50
    window: WindowSize = 2
    contexts: PositiveInt = 10_000

    def fit(self, corpus: WordIdCorpus, seed: int, progress: ProgressCallback) -> Vectors:
        """Return a unit vector for each of `corpus.words`."""
        progress(ProgressEvent("decomposing counts"))
        matrix = apply_cca_scaling(
            count_positional_contexts(corpus, self.window, self.contexts)[FIRST_WORD_ID:]
        )
        return Vectors(corpus.words, l2_normalize(compute_truncated_svd(matrix, self.size, seed)))
