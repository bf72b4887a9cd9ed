"""Lexicon-infused phrase embeddings (Passos, Kumar and McCallum, 2014)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from onoma.core.arrays import Array
from onoma.core.config import PositiveInt, Range
from onoma.core.errors import ConfigError
from onoma.core.progress import ProgressCallback, ProgressEvent
from onoma.taggers.gazetteer import GazetteerTagger
from onoma.training.semi_supervised.base import (
    FeatureTables,
    SemiSupervisedInput,
    build_representation_table,
)
from onoma.vectors.algorithms.base import PhrasePassCount, VectorAlgorithm, VectorSize, WindowSize
from onoma.vectors.algorithms.word2vec_training import Word2VecTrainer
from onoma.vectors.base import Vectors
from onoma.vectors.corpus import WordIdCorpus


@dataclass(frozen=True)
class LexiconInfusedFeatures(VectorAlgorithm):
    """A skip-gram model of phrases that also predicts which lexicons contain each phrase.

    Attributes:
        size: Number of dimensions.
        window: Maximum distance between a phrase and a context phrase.
        rounds: Number of epochs.
        negative: Number of negative samples for each prediction.
    """

    lower: bool = False
    phrases: PhrasePassCount = 1
    size: VectorSize = 64
    window: WindowSize = 2
    rounds: PositiveInt = 4
    negative: Annotated[int, Range(0)] = 5

    def build_tables(self, source: SemiSupervisedInput) -> FeatureTables:
        """Return a table of phrase vectors.

        Raises:
            ConfigError: `source` has no gazetteer.
        """
        if source.gazetteer is None:
            raise ConfigError("This recipe also learns from lists of names. Specify `lists`.")
        source.progress(ProgressEvent("finding phrases"))
        corpus = self.encode_corpus(source.text)
        memberships = _compute_memberships(corpus.words, GazetteerTagger(source.gazetteer))
        vectors = self.fit(corpus, source.seed, source.progress, memberships)
        return {"text_vectors": build_representation_table(vectors, source.seed)}

    def fit(
        self,
        corpus: WordIdCorpus,
        seed: int,
        progress: ProgressCallback,
        memberships: Array | None = None,
    ) -> Vectors:
        """Return phrase vectors that also predict `memberships`, int8 (phrases, lexicons)."""
        trainer = Word2VecTrainer(
            size=self.size,
            window=self.window,
            epochs=self.rounds,
            learning_rate=0.05,
            sample=1e-3,
            negative=self.negative,
            dynamic_window=False,
        )
        input_matrix, _ = trainer.train(corpus, seed, progress, memberships=memberships)
        return Vectors(corpus.words, input_matrix)


def _compute_memberships(phrases: list[str], gazetteer: GazetteerTagger) -> Array:
    """Return int8 (phrases, lexicons), without the lexicons that contain no phrase."""
    memberships = np.zeros((len(phrases), len(gazetteer.labels)), np.int8)
    docs = gazetteer.pipe(phrase.replace("_", " ") for phrase in phrases)
    for phrase_index, doc in enumerate(docs):
        for entity in doc.entities:
            if entity.text == doc.text:
                memberships[phrase_index, gazetteer.labels.index(entity.label)] = 1
    return np.ascontiguousarray(memberships[:, memberships.any(0)])
