"""The architecture settings of a neural recipe, and the network that they define."""

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple, cast

import torch
from torch import Tensor, nn

from onoma.core.config import DropoutRate, Range
from onoma.core.errors import ConfigError
from onoma.modeling.nn.layers import (
    RECURRENT_CELLS,
    CachedMaskDropout,
    CharacterEncoder,
    DilatedEncoder,
    PaddedIndex,
    RecurrentEncoder,
    SentenceConvolution,
    WindowEncoder,
    gather_rows,
)
from onoma.training.data.encoded_corpus import EncodedCorpus
from onoma.training.neural.heads import Head, SpanHead, TagHead
from onoma.training.neural.stack_lstm import TransitionHead

DENSE_INPUT_SCALE = 1 / 60
"""The dequantization scale of the int8 dense inputs."""


@dataclass(frozen=True)
class ArchitectureConfig:
    """The layer types and sizes of a `TaggingNetwork`.

    Attributes:
        size: The embedding width. The first feature has its own embedding, and those of the other
            features are summed.
        dense_size: The width to which the dense inputs are projected.
        characters: The character encoder.
        character_size: The output width of the character encoder.
        encoder: The type of the encoder layers.
        direction: The direction of a recurrent encoder.
        hidden: The width of an encoder layer, for each direction.
        layers: The number of encoder layers.
        window: The radius of a window or sentence encoder.
        iterations: The number of times that a dilated encoder applies its stack.
        activation: The activation function of a window or sentence encoder.
        direct: Whether a skip connection passes each token's inputs to the head.
        head: The output layer.
        rules: The final weight of the loss that distills logic rules.
        dropout: The dropout rate between layers.
        word_dropout: The probability of masking a token's first feature.
    """

    size: Annotated[int, Range(1, 2_000)] = 64
    dense_size: Annotated[int, Range(1, 2_000)] = 256
    characters: Literal["none", "cnn", "lstm", "gru"] = "none"
    character_size: Annotated[int, Range(1, 2_000)] = 50
    encoder: Literal["window", "sentence", "dilated", "elman", "lstm", "gru"] = "lstm"
    direction: Literal["both", "forward", "backward", "twice"] = "both"
    hidden: Annotated[int, Range(1, 5_000)] = 128
    layers: Annotated[int, Range(1, 10)] = 1
    window: Annotated[int, Range(1, 50)] = 2
    iterations: Annotated[int, Range(1, 10)] = 3
    activation: Literal["tanh", "hardtanh", "sigmoid"] = "tanh"
    direct: bool = False
    head: Literal["softmax", "crf", "transition", "span"] = "crf"
    rules: Annotated[float, Range(0, 1, includes_maximum=False)] = 0.0
    dropout: DropoutRate = 0.3
    word_dropout: DropoutRate = 0.4

    def __post_init__(self) -> None:
        if self.rules and self.head not in ("softmax", "crf"):
            raise ConfigError(f'rules needs head = "softmax" or "crf", not "{self.head}".')
        if self.encoder == "dilated" and self.layers > 1 and self.iterations > 1:
            raise ConfigError("The dilated encoder has one stack. Set iterations, not layers.")

    def create_encoder_layer(
        self, input_width: int
    ) -> RecurrentEncoder | DilatedEncoder | WindowEncoder:
        """Create one encoder layer."""
        if self.encoder in RECURRENT_CELLS:
            return RecurrentEncoder(input_width, self.hidden, self.encoder, self.direction)
        if self.encoder == "dilated":
            return DilatedEncoder(input_width, self.hidden, self.iterations, self.dropout / 3)
        encoder_class = WindowEncoder if self.encoder == "window" else SentenceConvolution
        return encoder_class(input_width, self.hidden, self.window, self.activation)

    def create_head(self, input_width: int, corpus: EncodedCorpus) -> Head:
        """Create the head for the labels of `corpus`."""
        if self.head == "span":
            return SpanHead(input_width, corpus)
        if self.head == "transition":
            return TransitionHead(input_width, corpus)
        return TagHead(input_width, corpus, self.head == "crf", self.rules)


class InputSizes(NamedTuple):
    """The sizes of a network's inputs.

    Attributes:
        vocabulary_size: The number of distinct feature ids.
        feature_count: The number of features of a token.
        dense_width: The total width of the dense inputs.
        language_model_width: The width of the last dense inputs, which skip the first layer.
    """

    vocabulary_size: int
    feature_count: int
    dense_width: int
    language_model_width: int


class TaggingNetwork(nn.Module):
    """Embeddings, an encoder and one head per corpus. Saved weights use the submodules' names."""

    def __init__(
        self, config: ArchitectureConfig, sizes: InputSizes, corpora: list[EncodedCorpus]
    ) -> None:
        """Create a network with random weights. The first of `corpora` is the main one."""
        super().__init__()
        self._config = config
        self._sizes = sizes
        self._projected_width = sizes.dense_width - sizes.language_model_width
        self.table = nn.Embedding(sizes.vocabulary_size, config.size, padding_idx=0)
        self.table.weight.data *= 0.05
        self.dropout = CachedMaskDropout(config.dropout)
        self.dense_dropout = CachedMaskDropout(config.dropout / 2)
        input_width = 2 * config.size if sizes.feature_count > 1 else config.size
        if self._projected_width:
            self.dense = nn.Linear(self._projected_width, config.dense_size)
            input_width += config.dense_size
        if config.characters != "none":
            self.characters = CharacterEncoder(config.characters, config.character_size)
            input_width += self.characters.width
        self.layers = nn.ModuleList()
        width = input_width
        for layer_index in range(config.layers):
            layer = config.create_encoder_layer(width)
            self.layers.append(layer)
            width = layer.width + sizes.language_model_width if layer_index == 0 else layer.width
        if config.direct:
            width += input_width
        self.heads = nn.ModuleList(config.create_head(width, corpus) for corpus in corpora)

    def get_head(self, corpus_index: int) -> Head:
        """Return the head of a corpus."""
        return cast(Head, self.heads[corpus_index])

    def encode(
        self,
        features: Tensor,
        dense: Tensor,
        token_rows: Tensor,
        token_sequences: Tensor,
        characters: Tensor,
        character_rows: Tensor,
        character_word_types: Tensor,
        token_word_types: Tensor,
    ) -> tuple[list[Tensor], Tensor, PaddedIndex]:
        """Encode the tensors of `SequenceBatch.build_feed`.

        Returns:
            The inputs of a head, of shape (tokens, width): one tensor, or in training one for each
            iteration of a dilated encoder. Then the first layer's states, and the token index.
        """
        index = PaddedIndex(token_rows, token_sequences)
        word_ids = features[:, 0]
        dense = dense.float() * DENSE_INPUT_SCALE
        if self.training:
            is_retained = torch.rand_like(word_ids, dtype=torch.float) >= self._config.word_dropout
            word_ids = word_ids * is_retained
        embeddings = [self.table(word_ids)]
        if self._sizes.feature_count > 1:
            embeddings.append(self.table(features[:, 1:]).sum(1))
        if self._projected_width:
            embeddings.append(self.dense(self.dense_dropout(dense[:, : self._projected_width])))
        if self._config.characters != "none":
            character_index = PaddedIndex(character_rows, character_word_types)
            word_type_vectors = self.characters(characters, character_index)
            embeddings.append(gather_rows(word_type_vectors, token_word_types))
        inputs = self.dropout(torch.cat(embeddings, 1))

        first_layer, *upper_layers = self.layers
        first_layer_states = first_layer(inputs, index)
        iterations = (
            first_layer_states.split(len(inputs)) if self.training else [first_layer_states]
        )
        outputs = []
        for states in iterations:
            if self._sizes.language_model_width:
                states = torch.cat([states, dense[:, self._projected_width :]], 1)
            for layer in upper_layers:
                states = layer(self.dropout(states), index)
            states = self.dropout(states)
            outputs.append(torch.cat([states, inputs], 1) if self._config.direct else states)
        return outputs, first_layer_states, index

    def forward(self, *inputs: Tensor) -> Tensor:
        """Return the main head's output for the tensors that `encode` takes."""
        outputs, _, index = self.encode(*inputs)
        return self.heads[0](outputs[-1], index)
