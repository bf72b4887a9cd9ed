"""Mimick (Pinter, Guthrie and Eisenstein, 2017): word vectors predicted from characters."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np
import torch
from torch import Tensor, nn

from onoma.core.config import PositiveInt
from onoma.core.errors import InputError
from onoma.core.progress import ProgressCallback
from onoma.modeling.nn.loop import train_steps
from onoma.vectors.algorithms.base import HiddenSize, VectorAlgorithm
from onoma.vectors.algorithms.spectral import SpectralEmbedding
from onoma.vectors.base import Vectors
from onoma.vectors.corpus import WordIdCorpus
from onoma.vectors.matrices import l2_normalize
from onoma.vectors.readers import read_representation

_BATCH_SIZE = 256
_MIN_STEPS_PER_EPOCH = 20
_LEARNING_RATE = 1e-2
_MAX_TRAINING_WORD_COUNT = 100_000
_MAX_ALPHABET_SIZE = 2000
_CHARACTER_EMBEDDING_SIZE = 20
_MAX_AFFIX_LENGTH = 20
"""The network reads at most this many characters from each end of a word."""


class MimickNetwork(nn.Module):
    """A character BiLSTM and a perceptron that map a word to a vector."""

    def __init__(self, words: list[str], hidden_size: int, output_size: int) -> None:
        super().__init__()
        alphabet = Counter("".join(words)).most_common(_MAX_ALPHABET_SIZE)
        self._id_by_character = {character: i for i, (character, _) in enumerate(alphabet, 1)}
        self.embedding = nn.Embedding(len(alphabet) + 1, _CHARACTER_EMBEDDING_SIZE)
        self.lstm = nn.LSTM(
            _CHARACTER_EMBEDDING_SIZE, hidden_size, batch_first=True, bidirectional=True
        )
        self.projection = nn.Sequential(
            nn.Linear(2 * hidden_size, hidden_size), nn.Tanh(), nn.Linear(hidden_size, output_size)
        )

    def _encode_characters(self, word: str) -> Tensor:
        if len(word) > 2 * _MAX_AFFIX_LENGTH:
            word = word[:_MAX_AFFIX_LENGTH] + word[-_MAX_AFFIX_LENGTH:]
        return torch.tensor([self._id_by_character.get(character, 0) for character in word or " "])

    def forward(self, words: Sequence[str]) -> Tensor:
        """Return float32 vectors of shape (words, output size)."""
        sequences = [*map(self._encode_characters, words)]
        packed = nn.utils.rnn.pack_sequence(sequences, enforce_sorted=False)
        with torch.autocast("cpu", enabled=False):
            _, (final_states, _) = self.lstm(packed._replace(data=self.embedding(packed.data)))
        return self.projection(torch.cat([*final_states], 1)).float()


@dataclass(frozen=True)
class Mimick(VectorAlgorithm):
    """Extends existing vectors to the other words of a text.

    Attributes:
        base: The path of the existing vectors. By default, spectral ones are trained on the text.
        hidden: Number of LSTM units in each direction.
        rounds: Number of epochs.
    """

    base: str = ""
    hidden: HiddenSize = 64
    rounds: PositiveInt = 6

    def _load_base_vectors(
        self, corpus: WordIdCorpus, seed: int, progress: ProgressCallback
    ) -> Vectors:
        if not self.base:
            return SpectralEmbedding().fit(corpus, seed, progress)
        representation = read_representation(self.base)
        if not isinstance(representation, Vectors):
            raise InputError(f"{self.base}: it has clusters. Set base to a file of vectors.")
        return representation

    def fit(self, corpus: WordIdCorpus, seed: int, progress: ProgressCallback) -> Vectors:
        """Return the base vectors, followed by predicted ones for the corpus's other words."""
        base = self._load_base_vectors(corpus, seed, progress)
        torch.manual_seed(seed)
        rng = np.random.default_rng(seed)
        words = base.words[:_MAX_TRAINING_WORD_COUNT]
        rows = np.array(base.array[:_MAX_TRAINING_WORD_COUNT])
        network = MimickNetwork(words, self.hidden, rows.shape[1])
        targets = torch.from_numpy(l2_normalize(rows))

        def compute_loss(_step: int) -> Tensor:
            indices = rng.integers(len(words), size=_BATCH_SIZE)
            return (network([words[i] for i in indices]) - targets[indices]).square().sum(1).mean()

        step_count = self.rounds * max(len(words) // _BATCH_SIZE, _MIN_STEPS_PER_EPOCH)
        train_steps(network, compute_loss, step_count, _LEARNING_RATE, progress)
        new_words = [word for word in corpus.words + corpus.rare_words if word not in base]
        mean_norm = np.linalg.norm(rows, axis=1).mean()
        with torch.no_grad():
            batches = batched(new_words, _BATCH_SIZE, strict=False)
            predictions = [mean_norm * network(batch).numpy() for batch in batches]
        return Vectors(base.words + new_words, np.vstack([base.array, *predictions]))
