"""A bidirectional language model whose states are inputs to a tagger (Peters et al., 2017)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from torch import Tensor, nn

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.config import PositiveInt, Range
from onoma.core.hashing import Vocabulary
from onoma.core.ragged import bucket_by_length
from onoma.modeling.nn.layers import AuxiliaryLMLoss, PaddedIndex, RecurrentEncoder
from onoma.modeling.nn.loop import select_device, train_steps
from onoma.modeling.nn.onnx_export import convert_to_tensors, export_onnx
from onoma.modeling.scorers.language_model import (
    LANGUAGE_MODEL_KIND,
    SUBWORD_BUCKET_COUNT,
    build_sentence_batch,
)
from onoma.training.semi_supervised.base import FeatureTables, SemiSupervisedInput
from onoma.vectors.algorithms.base import HiddenSize, VectorSize
from onoma.vectors.corpus import TextCorpus

_BATCH_TOKEN_COUNT = 2000
_LEARNING_RATE = 8e-3
_INPUT_NAMES = ("features", "rows", "owners")  # saved ONNX graphs have these input names


class BiLMEncoder(nn.Module):
    """A bidirectional LSTM over sums of hashed subword embeddings."""

    def __init__(self, embedding_size: int, hidden_size: int) -> None:
        super().__init__()
        # These attribute names appear in saved ONNX graphs.
        self.spellings = nn.Embedding(SUBWORD_BUCKET_COUNT, embedding_size, padding_idx=0)
        self.spellings.weight.data *= 0.05
        self.read = RecurrentEncoder(embedding_size, hidden_size, "lstm", "both")

    def forward(self, features: Tensor, rows: Tensor, owners: Tensor) -> Tensor:
        """Return states (tokens, 2 * hidden size) for subword ids and their `PaddedIndex`."""
        return self.read(self.spellings(features).sum(1), PaddedIndex(rows, owners))


def _repeat_batches(
    text: TextCorpus, vocabulary: Vocabulary
) -> Iterator[tuple[dict[str, Array], Array]]:
    """Yield the encoder's inputs and each token's word id, indefinitely."""
    while True:
        for _, context in text.iterate_batches():
            sentences = build_sentence_batch(context)
            word_ids = vocabulary.lookup(context.folded_keys).astype(np.int64)
            for sentence_indices in bucket_by_length(sentences.lengths, _BATCH_TOKEN_COUNT):
                feed = sentences.build_feed(sentence_indices)
                targets = word_ids[sentences.get_token_indices(sentence_indices)]
                yield {name: feed[name] for name in _INPUT_NAMES}, targets


@dataclass(frozen=True)
class BiLMFeatures:
    """Trains the language model on the unlabeled text.

    Attributes:
        size: Number of dimensions of the subword embeddings.
        hidden: Number of LSTM units in each direction.
        words: Number of most frequent words that are predicted. All others form one class.
        rounds: Number of epochs.
    """

    size: VectorSize = 64
    hidden: HiddenSize = 128
    words: Annotated[int, Range(1, 100_000)] = 4000
    rounds: PositiveInt = 1

    def build_tables(self, source: SemiSupervisedInput) -> FeatureTables:
        """Return an artifact with the encoder's ONNX graph."""
        torch.manual_seed(source.seed)
        vocabulary = Vocabulary(source.text.find_most_frequent_keys(self.words))
        step_count = self.rounds * sum(
            len(bucket_by_length(np.bincount(context.sentence_indices), _BATCH_TOKEN_COUNT))
            for _, context in source.text.iterate_batches()
        )
        encoder = BiLMEncoder(self.size, self.hidden)
        loss_layer = AuxiliaryLMLoss(2 * self.hidden, len(vocabulary))
        network = nn.ModuleList([encoder, loss_layer]).to(select_device())
        batches = _repeat_batches(source.text, vocabulary)

        def compute_loss(_step: int) -> Tensor:
            feed, targets = next(batches)
            features, rows, owners, word_ids = convert_to_tensors(
                encoder, feed | {"words": targets}
            )
            return loss_layer(encoder(features, rows, owners), word_ids, PaddedIndex(rows, owners))

        train_steps(
            network,
            compute_loss,
            step_count,
            _LEARNING_RATE,
            source.progress,
            muon=False,
            half=False,
        )
        graph = export_onnx(encoder, next(batches)[0], ("features",)).SerializeToString()
        settings = {"width": 2 * self.hidden}
        artifact = ModelArtifact(LANGUAGE_MODEL_KIND, settings, graphs={"states": graph})
        return {LANGUAGE_MODEL_KIND: artifact}
