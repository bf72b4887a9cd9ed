"""Torch layers over flat batches.

A layer takes a tensor with one row per item (a token or a character), and a `PaddedIndex` that
groups the items into sequences. The attribute names of submodules are stored in saved weights.
"""

from collections.abc import Callable, Sequence
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from onoma.modeling.features.batch_inputs import CHARACTER_BUCKET_COUNT

RECURRENT_CELLS = {"elman": nn.RNN, "lstm": nn.LSTM, "gru": nn.GRU}
ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "tanh": torch.tanh,
    "hardtanh": functional.hardtanh,
    "sigmoid": torch.sigmoid,
}
_MASK_POOL_SIZE = 1 << 22


def gather_rows(items: Tensor, indices: Tensor) -> Tensor:
    """Return `items[indices]`, with a much faster backward pass than indexing has."""
    return functional.embedding(indices, items)


class PaddedIndex:
    """Maps the items of a flat batch to padded sequences.

    Attributes:
        rows: The item indices of each sequence, padded with its last; shape (sequences, length).
        sequence_indices: Each item's sequence; shape (items,).
        item_indices: The range of the item count.
        positions: Each item's distance from the first item of its sequence.
        reverse_positions: Each item's distance from the last item of its sequence.
    """

    def __init__(self, rows: Tensor, sequence_indices: Tensor) -> None:
        """Wrap the two results of `core.ragged.build_padded_index`."""
        self.rows = rows
        self.sequence_indices = sequence_indices
        self.item_indices = torch.arange(sequence_indices.shape[0], device=sequence_indices.device)
        self.positions = self.item_indices - rows[:, 0][sequence_indices]
        self.reverse_positions = rows[:, -1][sequence_indices] - self.item_indices

    def gather_neighbors(
        self, items: Tensor, offsets: Sequence[int], fill_value: float = 0
    ) -> Tensor:
        """Return each item's neighbors at `offsets`, of shape (items, offsets, width).

        A neighbor outside the item's sequence is `fill_value`.
        """
        shifts = torch.tensor(offsets, device=items.device)
        is_inside = (shifts >= -self.positions[:, None]) & (
            shifts <= self.reverse_positions[:, None]
        )
        padded = functional.pad(items, (0, 0, 1, 0), value=fill_value)
        return gather_rows(padded, (self.item_indices[:, None] + shifts + 1) * is_inside.long())

    def max_pool(self, items: Tensor) -> Tensor:
        """Return the maximum over each sequence, of shape (sequences, width)."""
        return gather_rows(items, self.rows).max(1).values


@cache
def _create_mask_pool(rate: float) -> Tensor:
    generator = torch.Generator().manual_seed(0)
    return ((torch.rand(_MASK_POOL_SIZE, generator=generator) >= rate) / (1 - rate)).bfloat16()


class CachedMaskDropout(nn.Module):
    """Dropout that slices its masks from a fixed pool, because drawing them is slow on a CPU."""

    def __init__(self, rate: float) -> None:
        """Drop each element with probability `rate`."""
        super().__init__()
        self.rate = rate

    def forward(self, inputs: Tensor) -> Tensor:
        """Mask and rescale `inputs` in training, and else return them unchanged."""
        if not (self.training and self.rate):
            return inputs
        size = inputs.numel()
        if not inputs.is_cpu or size >= _MASK_POOL_SIZE // 2:
            return functional.dropout(inputs, self.rate)
        start = int(torch.randint(_MASK_POOL_SIZE - size, ()))
        return inputs * _create_mask_pool(self.rate)[start : start + size].view(inputs.shape)


class WindowEncoder(nn.Module):
    """A convolution: one linear layer over a window of items."""

    def __init__(self, input_width: int, width: int, radius: int, activation: str) -> None:
        """Read the items up to `radius` away, and apply the function `ACTIVATIONS[activation]`."""
        super().__init__()
        self.width = width
        self._offsets = list(range(-radius, radius + 1))
        self._activation = ACTIVATIONS[activation]
        self.layer = nn.Linear(len(self._offsets) * input_width, width)

    def convolve(self, items: Tensor, index: PaddedIndex) -> Tensor:
        """Return the output before the activation."""
        return self.layer(index.gather_neighbors(items, self._offsets).flatten(1))

    def forward(self, items: Tensor, index: PaddedIndex) -> Tensor:
        """Map (items, input_width) to (items, width)."""
        return self._activation(self.convolve(items, index))


class SentenceConvolution(WindowEncoder):
    """The sentence approach of Collobert et al. (2011).

    For each item it max-pools a convolution over the whole sequence, with a learned bias for the
    relative position. All positions outside `NEAR_OFFSETS` share one bias.
    """

    NEAR_OFFSETS = (-3, -2, -1, 0, 1, 2, 3)

    def __init__(self, input_width: int, width: int, radius: int, activation: str) -> None:
        """Bias each channel toward one relative position, and about half toward the item itself."""
        super().__init__(input_width, width, radius, activation)
        near_count = len(self.NEAR_OFFSETS)
        preferred = torch.arange(width) % (2 * near_count)
        preferred[preferred > near_count] = self.NEAR_OFFSETS.index(0)
        self.distances = nn.Parameter(-3.0 * (preferred != torch.arange(near_count + 1)[:, None]))
        self.hidden = nn.Linear(width, width)

    def forward(self, items: Tensor, index: PaddedIndex) -> Tensor:
        """Map (items, input_width) to (items, width)."""
        convolved = self.convolve(items, index)
        far = gather_rows(index.max_pool(convolved), index.sequence_indices)[:, None]
        near = index.gather_neighbors(convolved, self.NEAR_OFFSETS, -1e4)
        by_position = torch.cat([near, far], 1) + self.distances
        return self._activation(self.hidden(by_position.max(1).values))


class DilatedEncoder(nn.Module):
    """Iterated dilated convolutions with shared weights (Strubell et al., 2017)."""

    DILATIONS = (1, 2, 1)

    def __init__(self, input_width: int, width: int, iterations: int, dropout: float) -> None:
        """Initialize each dilated convolution near the identity."""
        super().__init__()
        self.width = width
        self._iterations = iterations
        self.dropout = CachedMaskDropout(dropout)
        self.first = WindowEncoder(input_width, width, 1, "tanh")
        self.layers = nn.ModuleList(nn.Linear(3 * width, width) for _ in self.DILATIONS)
        for name, parameter in self.layers.named_parameters():
            parameter.data *= 0.1
            if name.endswith("weight"):
                parameter.data[:, width : 2 * width] += torch.eye(width)

    def forward(self, items: Tensor, index: PaddedIndex) -> Tensor:
        """Return (items, width), or in training every iteration's: (iterations * items, width)."""
        outputs = [self.first.convolve(items, index).relu()]
        for _ in range(self._iterations):
            states = self.dropout(outputs[-1])
            for layer, dilation in zip(self.layers, self.DILATIONS, strict=True):
                window = index.gather_neighbors(states, (-dilation, 0, dilation))
                states = layer(window.flatten(1)).relu()
            outputs.append(states)
        return torch.cat(outputs[1:]) if self.training else outputs[-1]


class RecurrentEncoder(nn.Module):
    """A recurrent layer in one or two directions.

    Sequences are reversed by index and not packed, which is several times faster and exportable.
    """

    def __init__(self, input_width: int, hidden_width: int, cell: str, direction: str) -> None:
        """Create a cell for each direction.

        Args:
            input_width: The width of an item.
            hidden_width: The output width of each direction.
            cell: A key of `RECURRENT_CELLS`.
            direction: "forward", "backward", "both", or "twice" for two forward passes of which
                the second gives the output (Hammerton, 2003).
        """
        super().__init__()
        self._directions = ("forward", "backward") if direction == "both" else (direction,)
        self.cells = nn.ModuleList(
            RECURRENT_CELLS[cell](input_width, hidden_width) for _ in self._directions
        )
        self.width = hidden_width * len(self._directions)

    def forward(self, items: Tensor, index: PaddedIndex) -> Tensor:
        """Map (items, input_width) to (items, width)."""
        first_items = index.rows[:, :1]
        last_items = index.rows[:, -1:]
        outputs = []
        for cell, direction in zip(self.cells, self._directions, strict=True):
            rows, time_steps = index.rows, index.positions
            if direction == "backward":
                rows = first_items + last_items - rows
                time_steps = index.reverse_positions
            elif direction == "twice":
                columns = torch.arange(2 * rows.shape[1], device=rows.device)
                rows = first_items + columns % (last_items - first_items + 1)
                time_steps = 2 * time_steps + index.reverse_positions + 1
            states = cell(gather_rows(items, rows.t()))[0].flatten(0, 1)
            outputs.append(gather_rows(states, time_steps * rows.shape[0] + index.sequence_indices))
        return torch.cat(outputs, 1)


class CharacterEncoder(nn.Module):
    """Computes a word vector from the word's characters."""

    EMBEDDING_WIDTH = 24

    def __init__(self, kind: str, width: int) -> None:
        """Use a max-pooled convolution if `kind` is "cnn", and else that bidirectional cell."""
        super().__init__()
        self.letters = nn.Embedding(CHARACTER_BUCKET_COUNT, self.EMBEDDING_WIDTH)
        self.letters.weight.data *= 0.3
        self.read: WindowEncoder | RecurrentEncoder = (
            WindowEncoder(self.EMBEDDING_WIDTH, width, 1, "tanh")
            if kind == "cnn"
            else RecurrentEncoder(self.EMBEDDING_WIDTH, (width + 1) // 2, kind, "both")
        )
        self.width = self.read.width

    def forward(self, characters: Tensor, index: PaddedIndex) -> Tensor:
        """Map character ids of shape (characters,) to (words, width)."""
        states = self.read(self.letters(characters), index)
        if isinstance(self.read, WindowEncoder):
            return index.max_pool(states)
        forward_states = states[:, : self.width // 2]
        backward_states = states[:, self.width // 2 :]
        final_states = [
            gather_rows(forward_states, index.rows[:, -1]),
            gather_rows(backward_states, index.rows[:, 0]),
        ]
        return torch.cat(final_states, 1)


class AuxiliaryLMLoss(nn.Module):
    """The language modeling loss of bidirectional states (Rei, 2017).

    The forward half of a state predicts the next word, and the backward half the previous word.
    """

    def __init__(self, width: int, vocabulary_size: int, hidden_width: int = 50) -> None:
        """Create a predictor for each direction, with an extra class for a sequence boundary."""
        super().__init__()
        self.predictors = nn.ModuleList(
            nn.Sequential(
                nn.Linear(width // 2, hidden_width),
                nn.Tanh(),
                nn.Linear(hidden_width, vocabulary_size + 1),
            )
            for _ in range(2)
        )

    def forward(self, states: Tensor, word_ids: Tensor, index: PaddedIndex) -> Tensor:
        """Return the two directions' summed cross-entropy, given states of shape (items, width)."""
        targets = index.gather_neighbors(word_ids[:, None] + 1, (1, -1))[..., 0].T
        losses = [
            functional.cross_entropy(predictor(direction_states), direction_targets)
            for predictor, direction_states, direction_targets in zip(
                self.predictors, states.chunk(2, 1), targets, strict=True
            )
        ]
        return torch.stack(losses).sum()
