"""The interface and common settings of the algorithms that train word representations."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar

from onoma.core.config import PositiveInt, Range
from onoma.core.progress import ProgressCallback, ProgressEvent
from onoma.vectors.base import Clusters, Vectors
from onoma.vectors.corpus import TextCorpus, WordIdCorpus
from onoma.vectors.phrases import merge_phrases

VectorSize = Annotated[int, Range(1, 2_000)]
WindowSize = Annotated[int, Range(1, 50)]
HiddenSize = Annotated[int, Range(1, 5_000)]
ClassCount = Annotated[int, Range(1, 5_000)]
PhrasePassCount = Annotated[int, Range(0, 3)]


@dataclass(frozen=True)
class VectorAlgorithm(ABC):
    """An algorithm that trains word vectors or clusters. Its fields are the user's settings.

    Attributes:
        lower: Whether to convert words to lower case.
        min_count: Number of occurrences that a word needs to enter the vocabulary.
        phrases: Number of passes that join bigrams into phrases.
        reads_documents: Whether the corpus's sequences are documents instead of sentences.
    """

    lower: bool = True
    min_count: PositiveInt = 3
    phrases: PhrasePassCount = 0
    reads_documents: ClassVar[bool] = False

    def encode_corpus(self, text: TextCorpus) -> WordIdCorpus:
        """Convert `text` to the word ids that `fit` takes.

        Raises:
            InputError: Fewer than three words reach `min_count`.
        """
        sequences = text.iterate_word_sequences(self.lower, self.reads_documents)
        corpus = WordIdCorpus(sequences, self.min_count)
        for _ in range(self.phrases):
            corpus = merge_phrases(corpus, self.min_count)
        return corpus

    def train(self, text: TextCorpus, seed: int, progress: ProgressCallback) -> Vectors | Clusters:
        """Encode `text`, and fit a representation to it."""
        progress(ProgressEvent("counting words"))
        return self.fit(self.encode_corpus(text), seed, progress)

    @abstractmethod
    def fit(
        self, corpus: WordIdCorpus, seed: int, progress: ProgressCallback
    ) -> Vectors | Clusters:
        """Train a representation of the words of `corpus`.

        Args:
            corpus: The training text.
            seed: Random seed, which determines the result.
            progress: Receives progress events.

        Returns:
            Vectors or clusters, with the words in order of descending frequency.
        """
