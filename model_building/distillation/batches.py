"""Training batches for a student, which worker processes build ahead of the GPU."""

from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch.utils.data import Dataset

from model_building.passages import LABELS, UNKNOWN_LABEL, Passage, tokenize_texts
from onoma.core.arrays import Array
from onoma.core.ragged import concatenate_ranges
from onoma.text.tokenizer import TokenBatch
from onoma.training.neural.convnet.model import ConvNet, ConvNetInputs, build_convnet_inputs

Sampler = Callable[[Random], Passage]
"""Returns one augmented passage."""
_LABEL_INDICES = {label: index for index, label in enumerate(LABELS)} | {UNKNOWN_LABEL: -1}


class SoftTargets(NamedTuple):
    """The probabilities of entity tags in coordinate format. Each token's remainder is for "O"."""

    token_indices: Array
    tags: Array
    probabilities: Array
    is_known: Array
    """For each token, whether it contributes to the loss."""

    @classmethod
    def from_passages(cls, passages: Sequence[Passage], tokens: TokenBatch) -> SoftTargets:
        """Spread each span's probability over its tokens. A span takes every token it overlaps."""
        rows = [
            (offset + start, offset + end, _LABEL_INDICES[label], score)
            for offset, passage in zip(tokens.text_offsets.tolist(), passages, strict=False)
            for start, end, label, score in passage.spans
        ]
        columns = np.array(rows, float).reshape(-1, 4).T
        starts, ends, labels = columns[:3].astype(np.int64)
        firsts, stops = tokens.ends.searchsorted(starts, "right"), tokens.starts.searchsorted(ends)
        indices, owners = (
            concatenate_ranges(firsts, stops),
            np.arange(len(rows)).repeat(stops - firsts),
        )
        is_first, is_last = indices == firsts[owners], indices == stops[owners] - 1
        tags = 1 + 4 * labels[owners] + np.where(is_last, 2 + is_first, 1 - is_first)
        is_known = np.ones(len(tokens), bool)
        is_known[indices[tags < 1]] = False
        return cls(indices, tags.clip(0), columns[3, owners].astype(np.float32), is_known)

    def to_dense(self, device: torch.device) -> torch.Tensor:
        """Return distributions of shape (token_count, tag_count), with zeros for unknown tokens."""
        indices, tags, probabilities, is_known = (torch.from_numpy(x).to(device) for x in self)
        dense = torch.zeros(len(is_known), 1 + 4 * len(LABELS), device=device)
        dense.view(-1).index_add_(0, indices * dense.shape[1] + tags, probabilities)
        totals = dense.sum(1, keepdim=True)
        dense[:, :1] += (1 - totals).clamp(min=0)
        return dense / totals.clamp(min=1) * is_known[:, None]


def sample_passages(sampler: Sampler, character_count: int, random: Random) -> list[Passage]:
    """Sample passages until they have `character_count` characters in total."""
    passages = []
    while character_count > 0:
        passages.append(sampler(random))
        character_count -= len(passages[-1].text)
    return passages


class BatchDataset(Dataset):
    """Builds the batch for each step number, deterministically."""

    def __init__(self, network: ConvNet, sampler: Sampler, batch_characters: int) -> None:
        self._vectors, self._shape, self._pieces = network.vectors, network.shape, network.pieces
        self._sampler, self._batch_characters = sampler, batch_characters

    def __getitem__(self, step: int) -> tuple[ConvNetInputs, SoftTargets]:
        passages = sample_passages(self._sampler, self._batch_characters, Random(step))
        tokens, random = tokenize_texts([x.text for x in passages]), np.random.default_rng(step)
        inputs = build_convnet_inputs(tokens, self._vectors, self._shape, random, self._pieces)
        return inputs, SoftTargets.from_passages(passages, tokens)
