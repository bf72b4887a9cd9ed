"""Word embeddings from feed-forward networks over a window of text."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from onoma.core.config import PositiveInt
from onoma.core.progress import ProgressCallback
from onoma.modeling.nn.loop import train_steps
from onoma.vectors.algorithms.base import HiddenSize, VectorAlgorithm, VectorSize, WindowSize
from onoma.vectors.base import Vectors
from onoma.vectors.corpus import FIRST_WORD_ID, WordIdCorpus

_BATCH_SIZE = 2048
_MIN_STEPS_PER_EPOCH = 50
_LEARNING_RATE = 0.03
_INITIAL_STANDARD_DEVIATION = 0.1
_SOFTMAX_CUTOFFS = (300, 2000, 8000, 25_000)


def _sample_windows(corpus: WordIdCorpus, width: int, seed: int) -> Iterator[Tensor]:
    """Yield int64 batches of shape (windows, width) indefinitely."""
    rng = np.random.default_rng(seed)
    while True:
        for ids in corpus.iterate_chunks(rng):
            for starts in np.array_split(rng.permutation(len(ids)), len(ids) // _BATCH_SIZE + 1):
                yield torch.from_numpy(ids.take(starts[:, None] + range(width), mode="wrap")).long()


@dataclass(frozen=True)
class NeuralLanguageModel(VectorAlgorithm):
    """The language model of Bengio et al. (2003), with an adaptive softmax.

    Attributes:
        size: Number of dimensions.
        window: Number of preceding words that predict the next.
        hidden: Number of hidden units.
        rounds: Number of epochs.
    """

    size: VectorSize = 50
    window: WindowSize = 3
    hidden: HiddenSize = 100
    rounds: PositiveInt = 2

    def _get_window_width(self) -> int:
        return self.window + 1

    def _build_layers(self, id_count: int) -> tuple[nn.Module, nn.Module]:
        """Return the hidden and the output layer."""
        cutoffs = [cutoff for cutoff in _SOFTMAX_CUTOFFS if cutoff < id_count - 1]
        return (
            nn.Linear(self.window * self.size, self.hidden),
            nn.AdaptiveLogSoftmaxWithLoss(
                self.hidden, id_count, cutoffs or [FIRST_WORD_ID], div_value=1.2
            ),
        )

    def _compute_loss(self, network: nn.ModuleList, windows: Tensor) -> Tensor:
        embedding, hidden_layer, output_layer = network
        states = hidden_layer(embedding(windows[:, :-1]).flatten(1)).tanh()
        with torch.autocast("cpu", enabled=False):
            return output_layer(states.float(), windows[:, -1]).loss

    def fit(self, corpus: WordIdCorpus, seed: int, progress: ProgressCallback) -> Vectors:
        """Return the input embedding of each of `corpus.words`."""
        torch.manual_seed(seed)
        embedding = nn.Embedding(len(corpus), self.size)
        network = nn.ModuleList([embedding, *self._build_layers(len(corpus))])
        nn.init.normal_(embedding.weight, std=_INITIAL_STANDARD_DEVIATION)
        batches = _sample_windows(corpus, self._get_window_width(), seed)

        def compute_loss(_step: int) -> Tensor:
            return self._compute_loss(network, next(batches))

        steps_per_epoch = max(int(corpus.counts.sum()) // _BATCH_SIZE, _MIN_STEPS_PER_EPOCH)
        train_steps(network, compute_loss, self.rounds * steps_per_epoch, _LEARNING_RATE, progress)
        return Vectors(corpus.words, embedding.weight.detach().numpy()[FIRST_WORD_ID:])


@dataclass(frozen=True)
class WindowRanking(NeuralLanguageModel):
    """Ranks a window above a copy with a random center word (Collobert and Weston, 2008).

    Attributes:
        window: Number of words on each side of the center.
    """

    window: WindowSize = 2
    rounds: PositiveInt = 4

    def _get_window_width(self) -> int:
        return 2 * self.window + 1

    def _build_layers(self, id_count: int) -> tuple[nn.Module, nn.Module]:
        input_size = self._get_window_width() * self.size
        return nn.Linear(input_size, self.hidden), nn.Linear(self.hidden, 1)

    def _compute_loss(self, network: nn.ModuleList, windows: Tensor) -> Tensor:
        embedding, hidden_layer, output_layer = network
        corrupted_windows = windows.clone()
        id_count = cast(nn.Embedding, embedding).num_embeddings
        corrupted_windows[:, self.window] = torch.randint(id_count, (len(windows),))
        true_scores, corrupted_scores = (
            output_layer(nn.functional.hardtanh(hidden_layer(embedding(ids).flatten(1)))).float()
            for ids in (windows, corrupted_windows)
        )
        return (1 - true_scores + corrupted_scores).relu().mean()
