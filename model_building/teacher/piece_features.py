"""What the teacher knows about each piece, as the input of a student's piece embeddings."""

import json
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

from model_building.teacher.network import TeacherNetwork
from model_building.teacher.windows import BOS_ID, EOS_ID
from onoma.modeling.features.piece_embeddings import hash_pieces


@torch.no_grad()
def save_piece_features(teacher: TeacherNetwork, encoder_directory: Path, path: Path) -> None:
    """Save each piece's input embedding, and the teacher's state for that piece on its own.

    The file has `keys` (from `hash_pieces`), `encoder_ids` and standardized `features`, each with
    a row for each distinct key. Of the pieces that share a key, the most frequent is kept.
    """
    vocabulary = json.loads((encoder_directory / "tokenizer.json").read_bytes())["model"]["vocab"]
    keys = hash_pieces([piece for piece, _ in vocabulary])  # in descending order of frequency
    ids = np.sort(np.unique(keys, return_index=True)[1])
    ids = ids[keys[ids] != 0]
    rows = []
    for batch in torch.from_numpy(ids).to(teacher.output.weight.device).split(8192):
        inputs = torch.stack([batch * 0 + BOS_ID, batch, batch * 0 + EOS_ID], 1)
        rows.append(
            torch.cat([teacher.encoder.get_input_embeddings()(batch), teacher(inputs)[:, 1]], 1)
        )
    features = torch.cat(rows).float()
    features = ((features - features.mean(0)) / features.std(0)).bfloat16().cpu()
    tensors = {"keys": torch.from_numpy(keys[ids]), "encoder_ids": torch.from_numpy(ids)}
    save_file(tensors | {"features": features}, path)
