"""The base class of the taggers that use feature templates."""

import numpy as np

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.errors import CorruptModelError, OnomaError
from onoma.core.hashing import Vocabulary
from onoma.taggers.featurizer import FeatureBatch, Featurizer
from onoma.taggers.token_tagger import TokenTagger


class FeatureTagger(TokenTagger):
    """A tagger with a featurizer, and a vocabulary that maps feature keys to ids.

    Id 0 stands for any feature that is not in the vocabulary.
    """

    def __init__(self, artifact: ModelArtifact) -> None:
        super().__init__(artifact)
        try:
            self.featurizer = Featurizer(artifact)
        except CorruptModelError:
            raise
        except OnomaError as error:
            raise artifact.make_corrupt_error(str(error)) from None
        self.vocabulary = Vocabulary(artifact.get_array("keys", np.int64, None))
        self._by_line = artifact.get_setting("by_line", bool)

    def get_vocabulary_array(self, name: str, width: int) -> Array:
        """Return a saved array with a row for each feature id: float32, shape (ids, width)."""
        return self._artifact.get_float_array(name, len(self.vocabulary), width)

    def compute_features(self, batch: FeatureBatch) -> Array:
        """Return the feature ids of each token: int32, shape (tokens, templates)."""
        return self.vocabulary.lookup(self.featurizer.compute_keys(batch))

    def compute_span_features(self, batch: FeatureBatch, starts: Array, ends: Array) -> Array:
        """Return the feature ids of each token span: int32, shape (spans, span templates)."""
        return self.vocabulary.lookup(self.featurizer.compute_span_keys(batch, starts, ends))

    def compute_sequence_offsets(self, batch: FeatureBatch) -> Array:
        """Return the token offsets of the decoded sequences: int64, shape (sequences + 1,)."""
        return batch.context.compute_sequence_offsets(self._by_line)
