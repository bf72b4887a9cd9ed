"""Skip-gram and CBOW (Mikolov et al., 2013), and fastText (Bojanowski et al., 2017)."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from onoma.core.config import PositiveInt, Range
from onoma.core.errors import ConfigError
from onoma.core.progress import ProgressCallback
from onoma.vectors.algorithms.base import VectorAlgorithm, VectorSize, WindowSize
from onoma.vectors.algorithms.word2vec_training import Word2VecTrainer
from onoma.vectors.base import Vectors
from onoma.vectors.corpus import FIRST_WORD_ID, WordIdCorpus
from onoma.vectors.subwords import (
    HIERARCHICAL_SOFTMAX_LOSS,
    NEGATIVE_SAMPLING_LOSS,
    SKIPGRAM_MODEL,
    FastTextArguments,
    FastTextModel,
    compute_input_rows,
    encode_word,
)


@dataclass(frozen=True)
class SkipGram(VectorAlgorithm):
    """Each word predicts the words of its context.

    Attributes:
        size: Number of dimensions.
        window: Maximum distance between a word and a context word.
        rounds: Number of epochs.
        sample: Relative frequency above which words are subsampled, or 0 to keep all.
        negative: Number of negative samples for each prediction.
        hierarchical: Whether to use hierarchical softmax instead of negative sampling.
    """

    size: VectorSize = 64
    window: WindowSize = 5
    rounds: PositiveInt = 5
    sample: float = 1e-4
    negative: Annotated[int, Range(0)] = 5
    hierarchical: bool = False
    learning_rate: ClassVar[float] = 0.025
    is_cbow: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if not (self.negative or self.hierarchical):
            raise ConfigError(
                "With negative = 0, training has no objective. "
                "Set negative to 1 or more, or set hierarchical = true."
            )

    def _create_trainer(self) -> Word2VecTrainer:
        return Word2VecTrainer(
            size=self.size,
            window=self.window,
            epochs=self.rounds,
            learning_rate=self.learning_rate,
            sample=self.sample,
            negative=self.negative,
            hierarchical=self.hierarchical,
            cbow=self.is_cbow,
        )

    def fit(self, corpus: WordIdCorpus, seed: int, progress: ProgressCallback) -> Vectors:
        """Return the input vector of each of `corpus.words`."""
        input_matrix, _ = self._create_trainer().train(corpus, seed, progress)
        return Vectors(corpus.words, input_matrix)


class CBOW(SkipGram):
    """The mean vector of a word's context predicts the word."""

    learning_rate = 0.05
    is_cbow = True


@dataclass(frozen=True)
class FastText(SkipGram):
    """Skip-gram in which a word is the mean of its own row and its character n-grams' rows.

    Attributes:
        buckets: Number of rows that the n-grams, of 3 to 6 characters, are hashed to.
    """

    buckets: PositiveInt = 500_000
    learning_rate = 0.05

    def fit(self, corpus: WordIdCorpus, seed: int, progress: ProgressCallback) -> Vectors:
        """Return vectors for all words. Those below `min_count` have only their n-grams."""
        arguments = FastTextArguments(
            size=self.size,
            window=self.window,
            epochs=self.rounds,
            min_count=self.min_count,
            negative=0 if self.hierarchical else self.negative,
            word_ngram_length=1,
            loss=HIERARCHICAL_SOFTMAX_LOSS if self.hierarchical else NEGATIVE_SAMPLING_LOSS,
            model=SKIPGRAM_MODEL,
            bucket_count=self.buckets,
            min_ngram_length=3,
            max_ngram_length=6,
            learning_rate_update_interval=100,
            sample=self.sample,
        )
        words = [*map(encode_word, corpus.words)]
        input_rows = compute_input_rows(words, 0, len(words), arguments)
        matrices = self._create_trainer().train(
            corpus, seed, progress, input_rows, len(words) + self.buckets
        )
        counts = corpus.counts[FIRST_WORD_ID:].tolist()
        model = FastTextModel(arguments, words, counts, sum(counts), *matrices)
        batches = (
            *model.iterate_vocabulary_vectors(),
            *model.iterate_unknown_vectors(corpus.rare_words),
        )
        return Vectors(corpus.words + corpus.rare_words, np.concatenate(batches), model)
