"""The trainable form of the network that `modeling.scorers.convnet` runs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from onoma.core.arrays import Array
from onoma.core.hashing import Interner
from onoma.modeling.features.piece_embeddings import POOL_COUNT, PieceVocabulary
from onoma.modeling.features.quantized_vectors import QuantizedVectors
from onoma.modeling.features.sequence_packing import PADDING_ID, PackedSequence
from onoma.modeling.features.subword_hashing import SUBWORD_GROUP_OFFSETS, hash_subwords
from onoma.modeling.nn.layers import CachedMaskDropout
from onoma.modeling.scorers.convnet import UNCERTAINTY_MARGIN, select_uncertain_tokens
from onoma.text.tokenizer import TokenBatch
from onoma.text.word_hashing import hash_words

VECTOR_SCALE = 1 / 60
"""The dequantization scale of the word vectors."""
LOCAL_LOSS_WEIGHT = 0.3
"""The weight of the local stage's auxiliary loss."""


@dataclass(frozen=True)
class ConvNetConfig:
    """The sizes of a `ConvNet`."""

    word_hidden: int = 256
    width: int = 128
    hidden: int = 128
    local: tuple[int, ...] = (1, 2, 4)
    """The dilation of each block of the local stage, which reads every token."""
    document_width: int = 128
    document_hidden: int = 160
    document: tuple[int, ...] = (1, 2, 1)
    """The dilation of each block of the document stage, which reads only uncertain tokens."""
    text_channels: int = 32
    """The number of channels that are averaged over the whole text."""
    spelling_rows: int = 1 << 16
    spelling_width: int = 64
    piece_width: int = 0
    """The width of a piece embedding, for a network that has a piece vocabulary."""

    @property
    def reach(self) -> list[int]:
        """The receptive field radius of each stage, named after its manifest setting."""
        return [sum(self.local), sum(self.document)]


class ConvNetInputs(NamedTuple):
    """The inputs of a `ConvNet`, which do not depend on its weights."""

    vectors: Array
    """The quantized word vectors of each word type."""
    spellings: Array
    """The subword embedding rows of each word type."""
    types: Array
    """Each token's word type."""
    groups: Array
    """Each token's group: the occurrences of one case-folded word in one text."""
    token_offsets: Array
    layout: PackedSequence
    piece_ids: Array | None = None
    """The pieces of each word type, for a network that has a piece vocabulary."""


def _round_up_size(size: int) -> int:
    """Round up to a multiple of 128, because torch compiles its routines for each new size."""
    return -(-size // 128) * 128


def build_convnet_inputs(
    tokens: TokenBatch,
    vectors: QuantizedVectors,
    shape: ConvNetConfig,
    rng: np.random.Generator | None = None,
    pieces: PieceVocabulary | None = None,
) -> ConvNetInputs:
    """Compute a batch's inputs. With `rng`, some word types lose their embeddings or word hash."""
    exact_keys, folded_keys = hash_words(tokens)
    types, first_tokens = Interner(len(tokens)).intern(exact_keys)
    type_tokens = np.resize(first_tokens, _round_up_size(len(first_tokens)))
    spellings, cases = hash_subwords(tokens, type_tokens, folded_keys, shape.spelling_rows)
    rows = vectors.lookup_rows(folded_keys[type_tokens], cases)
    piece_ids = pieces.split_words(tokens, type_tokens) if pieces else None
    if rng:
        noise = rng.random(len(type_tokens))
        rows[noise < 0.04] = 0
        if piece_ids is not None:
            piece_ids[noise < 0.04] = 0
        spellings[noise < 0.3, : SUBWORD_GROUP_OFFSETS[1]] = 0
    layout = PackedSequence.from_tokens(tokens, shape.reach[0])
    groups = layout.compute_word_groups(folded_keys)
    return ConvNetInputs(
        vectors.decode(rows), spellings, types, groups, tokens.token_offsets, layout, piece_ids
    )


def stack_neighbors(states: Tensor, distance: int) -> Tensor:
    """Concatenate each row with the rows `distance` before and after it, padding with zeros."""
    padded = functional.pad(states, (0, 0, distance, distance))
    return torch.cat([padded[: len(states)], states, padded[2 * distance :]], 1)


class ResidualBlock(nn.Module):
    """A residual block: a dilated convolution over three rows, ReLU, and a projection."""

    def __init__(self, width: int, hidden: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.read, self.relu = nn.Linear(3 * width, hidden), nn.ReLU(inplace=True)
        self.write = nn.Linear(hidden, width)

    def forward(self, states: Tensor) -> Tensor:
        """Map (rows, width) to (rows, width)."""
        if states.is_cuda:  # cuDNN would build a new convolution plan for each row count
            return states + self.write(self.relu(self.read(stack_neighbors(states, self.dilation))))
        filters = self.read.weight.unflatten(1, (1, 3, -1)).permute(0, 3, 1, 2)
        image = states[None, None].permute(0, 3, 1, 2)  # channels last, so nothing is copied
        options = {"padding": (0, self.dilation), "dilation": (1, self.dilation)}
        convolved = functional.conv2d(image, filters, self.read.bias, **options)  # type: ignore[call-overload, unused-ignore]
        return states + self.write(self.relu(convolved).permute(0, 2, 3, 1).flatten(0, 2))


class ConvNetStage(nn.Module):
    """Residual blocks over a packed sequence, and an output layer."""

    def __init__(
        self, width: int, hidden: int, dilations: tuple[int, ...], tag_count: int, dropout: float
    ) -> None:
        super().__init__()
        self.gaps, self.dropout = nn.Embedding(PADDING_ID + 1, width), CachedMaskDropout(dropout)
        self.gaps.weight.data *= 0.1
        self.blocks = nn.Sequential(
            *(ResidualBlock(width, hidden, dilation) for dilation in dilations)
        )
        self.output = nn.Linear(width, tag_count)

    def forward(self, rows: Tensor, gaps: Tensor) -> tuple[Tensor, Tensor]:
        """Return states (rows, width) and scores (rows, tags), given each row's gap id."""
        one_hot = torch.eye(PADDING_ID + 1, device=gaps.device)[gaps]
        states = self.blocks(self.dropout(rows) + (one_hot @ self.gaps.weight).to(rows.dtype))
        return states.float(), self.output(states).float()


class ConvNet(nn.Module):
    """A two-stage convolutional tagger, whose second stage rescores the uncertain tokens."""

    def __init__(
        self,
        vectors: QuantizedVectors,
        tag_count: int,
        shape: ConvNetConfig,
        dropout: float = 0.1,
        pieces: PieceVocabulary | None = None,
    ) -> None:
        super().__init__()
        self.vectors, self.shape, self.dropout = vectors, shape, CachedMaskDropout(dropout)
        self.spellings = nn.EmbeddingBag(
            shape.spelling_rows, shape.spelling_width, mode="sum", padding_idx=0
        )
        self.spellings.weight.data *= 0.03
        input_width = 2 * vectors.width + (len(SUBWORD_GROUP_OFFSETS) - 1) * shape.spelling_width
        self.pieces = pieces
        if pieces:
            self.piece_embeddings = nn.Embedding(len(pieces), shape.piece_width, padding_idx=0)
            self.piece_embeddings.weight.data *= 0.1
            input_width += POOL_COUNT * shape.piece_width
        self.words = nn.Sequential(
            nn.Linear(input_width, shape.word_hidden),
            nn.ReLU(inplace=True),
            nn.Linear(shape.word_hidden, shape.width),
        )
        self.local = ConvNetStage(shape.width, shape.hidden, shape.local, tag_count, dropout)
        self.pooled = nn.Linear(2 * shape.width + shape.text_channels, shape.document_width)
        self.document = ConvNetStage(
            shape.document_width, shape.document_hidden, shape.document, tag_count, dropout
        )

    def forward(
        self, inputs: ConvNetInputs, margin: float = UNCERTAINTY_MARGIN
    ) -> tuple[Tensor, Tensor]:
        """Return the tag scores, of shape (tokens, tags), after the local stage and after both."""
        layout, words = inputs.layout, self._embed_words(inputs)
        rows = self._pack_rows(words.float(), inputs.types, layout).to(words.dtype)
        states, local_scores = self._run_stage(self.local, rows, layout)
        uncertain = select_uncertain_tokens(
            local_scores.detach().cpu().numpy(), inputs.token_offsets, margin
        )
        if not len(uncertain):
            return local_scores, local_scores

        text_states = states[:, : self.shape.text_channels]
        parts = [
            self._select_rows(states, uncertain),
            self._average_groups(states, inputs.groups, uncertain, exclude_self=True),
            self._average_groups(text_states, layout.text_indices, uncertain, exclude_self=False),
        ]
        document_layout = layout.select_tokens(uncertain, self.shape.reach[1])
        pooled = self._pack_rows(torch.cat(parts, 1), np.arange(len(uncertain)), document_layout)
        document_scores = self._run_stage(self.document, self.pooled(pooled), document_layout)[1]
        return local_scores, local_scores.index_copy(0, self._to_tensor(uncertain), document_scores)

    def _to_tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.pooled.weight.device)

    def _select_rows(self, values: Tensor, indices: Array) -> Tensor:
        return values.index_select(0, self._to_tensor(indices))

    def _embed_words(self, inputs: ConvNetInputs) -> Tensor:
        vectors = self._to_tensor(inputs.vectors).flatten(1) * VECTOR_SCALE
        type_count = len(inputs.vectors)
        bag_offsets = (
            np.arange(type_count)[:, None] * SUBWORD_GROUP_OFFSETS[-1] + SUBWORD_GROUP_OFFSETS[:-1]
        ).ravel()
        sums = self.spellings(
            self._to_tensor(inputs.spellings.ravel()), self._to_tensor(bag_offsets)
        )
        pieces = [] if inputs.piece_ids is None else self._pool_pieces(inputs.piece_ids)
        return self.words(self.dropout(torch.cat([vectors, *pieces, sums.view(type_count, -1)], 1)))

    def _pool_pieces(self, piece_ids: Array) -> list[Tensor]:
        """Compute the differentiable equivalent of `pool_pieces`."""
        ids = self._to_tensor(piece_ids).long()
        embedded, counts = self.piece_embeddings(ids), (ids > 0).sum(1, keepdim=True).clamp(min=1)
        last = embedded.gather(1, (counts - 1)[:, None].expand(-1, 1, embedded.shape[2]))
        return [embedded[:, 0], embedded.sum(1) / counts, last[:, 0]]

    def _pack_rows(self, values: Tensor, indices: Array, layout: PackedSequence) -> Tensor:
        """Scatter `values[indices]` to the tokens' packed rows, with zeros for padding."""
        rows = values.new_zeros(_round_up_size(len(layout.gaps)), values.shape[1])
        return rows.index_copy(
            0, self._to_tensor(layout.row_indices), self._select_rows(values, indices)
        )

    def _run_stage(self, stage: ConvNetStage, rows: Tensor, layout: PackedSequence) -> list[Tensor]:
        gaps = np.pad(layout.gaps, (0, len(rows) - len(layout.gaps)), constant_values=PADDING_ID)
        outputs = stage(rows, self._to_tensor(gaps))
        return [self._select_rows(output, layout.row_indices) for output in outputs]

    def _average_groups(
        self, values: Tensor, groups: Array, tokens: Array, exclude_self: bool
    ) -> Tensor:
        """Return, for each of `tokens`, the mean of `values` over its group."""
        sizes = np.bincount(groups)
        sums = values.new_zeros(len(sizes), values.shape[1]).index_add(
            0, self._to_tensor(groups), values
        )
        sums, sizes = self._select_rows(sums, groups[tokens]), sizes[groups[tokens]] - exclude_self
        weights = self._to_tensor((sizes > 0) / sizes.clip(1)).float()
        return (sums - self._select_rows(values, tokens) if exclude_self else sums) * weights[
            :, None
        ]


def compute_tag_loss(scores: tuple[Tensor, Tensor], targets: Tensor) -> Tensor:
    """Compute both stages' cross-entropy per token, against tag indices or tag probabilities."""
    local_loss, final_loss = (
        functional.cross_entropy(stage_scores, targets, reduction="sum") for stage_scores in scores
    )
    return (final_loss + LOCAL_LOSS_WEIGHT * local_loss) / len(targets)
