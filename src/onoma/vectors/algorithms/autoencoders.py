"""Word vectors as hidden codes of a word's context statistics, trained one layer at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from onoma.core.arrays import Array
from onoma.core.config import DropoutRate, PositiveInt, Range
from onoma.core.progress import ProgressCallback
from onoma.modeling.nn.loop import train_steps
from onoma.vectors.algorithms.base import VectorAlgorithm, VectorSize, WindowSize
from onoma.vectors.base import Vectors
from onoma.vectors.cooccurrence import compute_positive_pmi, count_positional_contexts
from onoma.vectors.corpus import FIRST_WORD_ID, WordIdCorpus

_BATCH_SIZE = 256
_MIN_STEPS_PER_EPOCH = 20
_LEARNING_RATE = 1e-2
_LayerCount = Annotated[int, Range(1, 10)]


class TiedWeightLayer(nn.Module):
    """Visible and hidden units whose encoder and decoder share one weight matrix."""

    def __init__(self, sample_inputs: Tensor, hidden_size: int) -> None:
        super().__init__()
        self.encoder = nn.Linear(sample_inputs.shape[1], hidden_size)
        self.visible_bias = nn.Parameter(sample_inputs.mean(0).logit(1e-3))

    def decode(self, codes: Tensor) -> Tensor:
        """Return the visible units' logits for hidden activations."""
        return codes @ self.encoder.weight + self.visible_bias

    def compute_free_energy(self, inputs: Tensor) -> Tensor:
        """Return each input's free energy under a restricted Boltzmann machine."""
        hidden_term = softplus(self.encoder(inputs).float()).sum(1)
        return -(inputs * self.visible_bias).sum(1) - hidden_term


@dataclass(frozen=True)
class Autoencoder(VectorAlgorithm):
    """An autoencoder of each word's positive PMI with its positional contexts.

    Attributes:
        size: Number of units in the last layer.
        window: The greatest offset of a context word.
        contexts: Number of most frequent words that are distinguished as contexts.
        layers: Number of layers.
        noise: Fraction of the inputs that training masks.
        rounds: Number of epochs for each layer.
    """

    size: VectorSize = 50
    window: WindowSize = 1
    contexts: PositiveInt = 1000
    layers: _LayerCount = 1
    noise: DropoutRate = 0.0
    rounds: PositiveInt = 15

    def _compute_loss(self, layer: TiedWeightLayer, inputs: Tensor) -> Tensor:
        codes = layer.encoder(inputs * (torch.rand_like(inputs) >= self.noise)).sigmoid()
        logits = layer.decode(codes).float()
        return binary_cross_entropy_with_logits(logits, inputs, reduction="sum") / len(inputs)

    def _train_layer(
        self,
        get_inputs: Callable[[Array], Tensor],
        word_count: int,
        hidden_size: int,
        seed: int,
        progress: ProgressCallback,
    ) -> Tensor:
        """Train one layer, and return each word's hidden logits."""
        rng = np.random.default_rng(seed)

        def sample_inputs(sample_size: int) -> Tensor:
            return get_inputs(rng.integers(word_count, size=sample_size))

        def compute_loss(_step: int) -> Tensor:
            return self._compute_loss(layer, sample_inputs(_BATCH_SIZE))

        layer = TiedWeightLayer(sample_inputs(8 * _BATCH_SIZE), hidden_size)
        step_count = self.rounds * max(word_count // _BATCH_SIZE, _MIN_STEPS_PER_EPOCH)
        train_steps(layer, compute_loss, step_count, _LEARNING_RATE, progress)
        with torch.no_grad():
            batches = np.array_split(np.arange(word_count), word_count // _BATCH_SIZE + 1)
            return torch.cat([layer.encoder(get_inputs(indices)) for indices in batches])

    def fit(self, corpus: WordIdCorpus, seed: int, progress: ProgressCallback) -> Vectors:
        """Return the last layer's centered logits for each of `corpus.words`."""
        torch.manual_seed(seed)
        counts = count_positional_contexts(corpus, self.window, self.contexts)
        features = compute_positive_pmi(counts)[FIRST_WORD_ID:].tanh()

        def get_features(indices: Array) -> Tensor:
            return torch.from_numpy(features[indices].toarray())

        get_inputs: Callable[[Array], Tensor] = get_features
        for remaining_layer_count in reversed(range(self.layers)):
            hidden_size = min(self.size * 4**remaining_layer_count, max(self.size, 512))
            logits = self._train_layer(get_inputs, len(corpus.words), hidden_size, seed, progress)
            get_inputs = logits.sigmoid().__getitem__
        return Vectors(corpus.words, (logits - logits.mean(0)).numpy())


@dataclass(frozen=True)
class DenoisingAutoencoder(Autoencoder):
    """An autoencoder that reconstructs masked inputs (Vincent et al., 2008)."""

    noise: DropoutRate = 0.3


@dataclass(frozen=True)
class StackedAutoencoder(DenoisingAutoencoder):
    """Several layers of denoising autoencoders (Vincent et al., 2010)."""

    layers: _LayerCount = 2


@dataclass(frozen=True)
class DeepBeliefNetwork(Autoencoder):
    """Restricted Boltzmann machines, by contrastive divergence (Hinton, Osindero and Teh, 2006)."""

    layers: _LayerCount = 2

    def _compute_loss(self, layer: TiedWeightLayer, inputs: Tensor) -> Tensor:
        with torch.no_grad():
            reconstruction = layer.decode(layer.encoder(inputs).sigmoid().bernoulli()).sigmoid()
        return (
            layer.compute_free_energy(inputs) - layer.compute_free_energy(reconstruction)
        ).mean()
