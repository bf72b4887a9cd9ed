"""The teacher's network."""

from pathlib import Path

import torch
from torch import Tensor, nn
from transformers import AutoModel

from model_building.teacher.windows import PAD_ID, TAG_COUNT

# cuDNN's attention builds a new plan for each input shape, and batches here vary in shape.
torch.backends.cuda.enable_cudnn_sdp(False)


class TeacherNetwork(nn.Module):
    """An encoder with frozen piece embeddings and a tag output layer."""

    def __init__(self, encoder_directory: Path) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(encoder_directory, add_pooling_layer=False).float()
        self.encoder.get_input_embeddings().requires_grad_(False)
        self.output = nn.Linear(self.encoder.config.hidden_size, TAG_COUNT)
        self.output.bias.data[0] = 4.0

    def forward(self, piece_ids: Tensor) -> Tensor:
        """Map ids of shape (window_count, length) to states with one more dimension."""
        mask = (piece_ids != PAD_ID)[:, None, None].expand(-1, 1, piece_ids.shape[1], -1)
        return self.encoder(piece_ids, attention_mask=mask).last_hidden_state
