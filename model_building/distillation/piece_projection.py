"""Piece embeddings that are learned as a function of the teacher's piece features."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_HIDDEN_WIDTH, _OFFSET_SCALE = 512, 0.3


class PieceProjection(nn.Module):
    """Stands in for `ConvNet.piece_embeddings` during training.

    A shared network projects frozen features, so pieces that the training text lacks still get
    useful embeddings. Each piece also has its own offset, which starts at zero.
    """

    def __init__(self, features: Tensor, width: int) -> None:
        """`features` has a row for each piece id from 1."""
        super().__init__()
        self.features = nn.Buffer(functional.pad(features, (0, 0, 1, 0)), persistent=False)
        self.projection = nn.Sequential(
            nn.Dropout(0.1),
            nn.Linear(features.shape[1], _HIDDEN_WIDTH),
            nn.GELU(),
            nn.Linear(_HIDDEN_WIDTH, width),
            nn.LayerNorm(width, elementwise_affine=False),
        )
        self.offsets = nn.Parameter(torch.zeros(len(self.features), width))

    def forward(self, piece_ids: Tensor) -> Tensor:
        """Return the embeddings of `piece_ids`, of shape (*piece_ids.shape, width)."""
        distinct, inverse = piece_ids.unique(return_inverse=True)
        rows = 0.5 * self.projection(self.features[distinct].float()).float()
        rows = rows + _OFFSET_SCALE * self.offsets.index_select(0, distinct)
        has_padding = bool(distinct[0] == 0)  # skipping it makes the backward pass much faster
        rows = rows * (distinct > 0)[:, None]
        return functional.embedding(inverse, rows, padding_idx=0 if has_padding else None)

    @torch.no_grad()
    def to_embedding(self) -> nn.Embedding:
        """Evaluate every piece into a plain table."""
        ids = torch.arange(len(self.features), device=self.features.device)
        table = torch.cat([self.eval()(batch) for batch in ids.split(16384)])
        return nn.Embedding.from_pretrained(table, freeze=False, padding_idx=0)
