"""The byte-to-span model of Gillick et al. (2016), which reads bytes and generates spans."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np
import torch
from torch import Tensor, nn

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.config import DropoutRate, PositiveInt, Range
from onoma.core.errors import ConfigError
from onoma.core.ragged import concatenate_ranges
from onoma.modeling.features.byte_encoding import (
    DROPPED_SYMBOL,
    FIRST_LABEL_SYMBOL,
    FIRST_LENGTH_SYMBOL,
    FIRST_START_SYMBOL,
    SEGMENT_LENGTH,
    STOP_SYMBOL,
    ByteEncoding,
)
from onoma.modeling.nn.onnx_export import convert_to_tensors, export_onnx, run_module
from onoma.taggers.byte_to_span import ByteToSpanTagger
from onoma.training.learners.base import Learner, TrainingResult, TrainingTask
from onoma.training.neural.epochs import EpochConfig, train_epochs
from onoma.training.neural.heads import IGNORE_INDEX

EMBEDDING_WIDTH = 64


class ByteToSpanNetwork(nn.Module):
    """One LSTM stack as both encoder and decoder, with a position embedding for each byte."""

    def __init__(self, label_count: int, hidden_width: int, layer_count: int) -> None:
        """Create the network, with gate biases that retain state across a whole segment."""
        super().__init__()
        symbol_count = FIRST_LABEL_SYMBOL + label_count
        self._layer_count = layer_count
        self.embed = nn.Embedding(symbol_count, EMBEDDING_WIDTH)
        dropout = 0.2 if layer_count > 1 else 0.0
        self.cells = nn.LSTM(2 * EMBEDDING_WIDTH, hidden_width, layer_count, dropout=dropout)
        for name, bias in self.cells.named_parameters():
            if name.startswith("bias_hh"):
                forget_bias = torch.empty(hidden_width).uniform_(1, SEGMENT_LENGTH).log()
                bias.data[hidden_width : 2 * hidden_width] = forget_bias
                bias.data[:hidden_width] = -forget_bias / 2
        self.output = nn.Linear(hidden_width, symbol_count - STOP_SYMBOL)

    def forward(self, symbols: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """Consume symbols, and score the next output symbol.

        Args:
            symbols: Input symbols; shape (segments, time).
            state: The hidden and then the cell states; shape (2 * layers, segments, hidden).

        Returns:
            Scores of shape (segments, time, output symbols), and the new state. The scores are for
            the last time step, or in training for every step after the segment's bytes.
        """
        positions = FIRST_LENGTH_SYMBOL - 1 - torch.arange(symbols.shape[1], device=symbols.device)
        positions = torch.where(symbols <= DROPPED_SYMBOL, positions, STOP_SYMBOL)
        inputs = torch.cat([self.embed(symbols), self.embed(positions)], 2).transpose(0, 1)
        initial_state = state[: self._layer_count], state[self._layer_count :]
        outputs, final_state = self.cells(inputs, initial_state)
        first_scored_step = SEGMENT_LENGTH if self.training else -1
        return self.output(outputs[first_scored_step:]).transpose(0, 1), torch.cat(final_state)


def encode_target_symbols(
    starts: Array, ends: Array, labels: Array, segment_starts: Array
) -> Array:
    """Encode the entities that lie entirely in each segment as (start, length, label) symbols.

    Args:
        starts: The entities' byte offsets, in ascending order.
        ends: The entities' end byte offsets.
        labels: The entities' label indices.
        segment_starts: The byte offset of each segment.

    Returns:
        A row of symbols for each segment, terminated and padded with `STOP_SYMBOL`.
    """
    segment_count = len(segment_starts)
    first_entities = starts.searchsorted(segment_starts)
    counts = (ends.searchsorted(segment_starts + SEGMENT_LENGTH, "right") - first_entities).clip(0)
    entities = concatenate_ranges(first_entities, first_entities + counts)
    segments = np.arange(segment_count).repeat(counts)
    symbols = np.full((segment_count, counts.max() + 1, 3), STOP_SYMBOL)
    symbols[segments, entities - first_entities[segments]] = np.column_stack(
        [
            FIRST_START_SYMBOL + starts[entities] - segment_starts[segments],
            FIRST_LENGTH_SYMBOL + ends[entities] - starts[entities] - 1,
            FIRST_LABEL_SYMBOL + labels[entities],
        ]
    )
    return symbols.reshape(segment_count, -1)[:, :-2]


@dataclass(frozen=True)
class ByteToSpanLearner(EpochConfig, Learner):
    """Trains a `ByteToSpanNetwork` on segments at random byte offsets.

    Attributes:
        hidden: The width of an LSTM layer.
        layers: The number of LSTM layers.
        dropout: The fraction of the input bytes that is masked in training.
        batch: The number of segments in a batch.
        samples: The expected number of times that an epoch covers each byte.
    """

    uses_featurizer = False
    accepts_features = False

    hidden: Annotated[int, Range(1, 5_000)] = 192
    layers: Annotated[int, Range(1, 10)] = 2
    dropout: DropoutRate = 0.15
    batch: PositiveInt = 128
    samples: PositiveInt = 2
    rounds: PositiveInt = 10
    rate: float = 4e-3
    decay: float = 0.05

    def fit(self, task: TrainingTask) -> TrainingResult:
        """Train the network with teacher forcing, and export it to ONNX."""
        torch.manual_seed(task.seed)
        corpus = task.encode(task.train_docs)
        if corpus.allowed_tags is not None:
            raise ConfigError("This recipe needs full labels. Choose another recipe.")
        labels = list(corpus.tagset.labels)
        encoding = ByteEncoding(corpus.context.tokens)
        token_starts, token_ends, entity_labels = corpus.spans
        entity_starts = encoding.starts[token_starts]
        entity_ends = encoding.ends[token_ends - 1]
        text_starts, text_ends = encoding.text_spans
        all_segment_starts = concatenate_ranges(text_starts - SEGMENT_LENGTH + 1, text_ends)
        network = ByteToSpanNetwork(len(labels), self.hidden, self.layers)
        initial_state = np.zeros((2 * self.layers, 1, self.hidden), np.float32)
        artifact = ModelArtifact("bytes", {"labels": labels}, {"start": initial_state})

        def create_batches(rng: np.random.Generator) -> list[Array]:
            batch_count = self.samples * len(all_segment_starts) // SEGMENT_LENGTH // self.batch + 1
            return list(rng.choice(all_segment_starts, (batch_count, self.batch)))

        def compute_loss(segment_starts: Array, completed_fraction: float) -> Tensor:
            segment_count = len(segment_starts)
            gold = encode_target_symbols(entity_starts, entity_ends, entity_labels, segment_starts)
            symbols = np.hstack([encoding.build_prompts(segment_starts), gold[:, :-1]])
            is_dropped = torch.rand(segment_count, SEGMENT_LENGTH).numpy() < self.dropout
            symbols[:, :SEGMENT_LENGTH][is_dropped] = DROPPED_SYMBOL
            follows_stop = symbols[:, SEGMENT_LENGTH:] == STOP_SYMBOL
            feed = {
                "symbols": symbols,
                "state": initial_state.repeat(segment_count, 1),
                "targets": np.where(follows_stop, IGNORE_INDEX, gold - STOP_SYMBOL),
            }
            *inputs, targets = convert_to_tensors(network, feed)
            scores, _ = network(*inputs)
            return nn.functional.cross_entropy(scores.flatten(0, 1), targets.flatten())

        tagger = ByteToSpanTagger(artifact, partial(run_module, network))
        artifact.settings["curve"] = train_epochs(
            network, create_batches, compute_loss, lambda: tagger, task, self, use_bfloat16=False
        )
        sample_feed = {
            "symbols": encoding.build_prompts(all_segment_starts[:2]),
            "state": initial_state.repeat(2, 1),
        }
        graph = export_onnx(network, sample_feed, ("state",))
        artifact.graphs["network"] = graph.SerializeToString()
        return TrainingResult(artifact)
