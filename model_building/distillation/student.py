"""Training, checkpointing and quantizing a student."""

import gc
import json
from dataclasses import asdict
from itertools import count
from pathlib import Path
from random import Random

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch.utils.data import DataLoader

from model_building.distillation.batches import BatchDataset, Sampler, SoftTargets, sample_passages
from model_building.distillation.piece_projection import PieceProjection
from model_building.passages import LABELS, MISC_LABELS, tokenize_texts
from model_building.timed_training import train_for_duration
from model_building.workers import WORKER_COUNT
from onoma.core.artifact import ModelArtifact
from onoma.modeling.features.piece_embeddings import PieceVocabulary
from onoma.modeling.features.quantized_vectors import QuantizedVectors
from onoma.modeling.nn.loop import select_device
from onoma.modeling.nn.optimizers import create_optimizers
from onoma.training.neural.convnet.model import (
    ConvNet,
    ConvNetConfig,
    ConvNetInputs,
    compute_tag_loss,
)
from onoma.training.neural.convnet.static_quantization import quantize_model

_QUANTIZATION_CHARACTERS = 150_000


def train_student(
    network: ConvNet,
    sampler: Sampler,
    seconds: float,
    *,
    learning_rate: float = 3e-3,
    weight_decay: float = 0.05,
    batch_characters: int = 200_000,
    worker_count: int = WORKER_COUNT,
) -> None:
    """Train `network` in place for `seconds`, and leave it on the CPU.

    If its piece embeddings are a `PieceProjection`, a plain table replaces that at the end.
    """
    gc.freeze()  # the workers would otherwise copy every passage when they collect garbage
    dataset = BatchDataset(network, sampler, batch_characters)
    batches = DataLoader(
        dataset,
        batch_size=None,
        sampler=count(),
        num_workers=worker_count,
        collate_fn=tuple,
        multiprocessing_context="fork",
    )
    network.to(device := select_device())

    def compute_loss(batch: tuple[ConvNetInputs, SoftTargets]) -> torch.Tensor:
        targets = batch[1].to_dense(device)
        return compute_tag_loss(network(batch[0]), targets)

    optimizers = create_optimizers(network, learning_rate, weight_decay, muon=True)
    train_for_duration(network, optimizers, batches, compute_loss, seconds)
    if isinstance(projection := getattr(network, "piece_embeddings", None), PieceProjection):
        network.piece_embeddings = projection.to_embedding()
    network.cpu()


def save_checkpoint(network: ConvNet, path: Path) -> None:
    """Save the weights in float16, with the shape, the word vectors and the piece keys."""
    tensors = {name: value.half() for name, value in network.state_dict().items()}
    tensors |= {f"vectors.{name}": torch.tensor(x) for name, x in vars(network.vectors).items()}
    if network.pieces:
        tensors["pieces.keys"] = torch.tensor(network.pieces.keys)
    save_file(tensors, path, {"shape": json.dumps(asdict(network.shape))})


def load_checkpoint(path: Path, dropout: float = 0.1) -> ConvNet:
    """Load a network that `save_checkpoint` wrote."""
    with safe_open(path, "pt") as file:
        shape = ConvNetConfig(**json.loads(file.metadata()["shape"]))
    tensors = load_file(path)
    arrays = (tensors.pop(f"vectors.{name}").numpy() for name in ("keys", "codes", "codebook"))
    pieces = PieceVocabulary(tensors.pop("pieces.keys").numpy()) if shape.piece_width else None
    network = ConvNet(QuantizedVectors(*arrays), 1 + 4 * len(LABELS), shape, dropout, pieces)
    network.load_state_dict(tensors)
    return network.eval()


def quantize_student(network: ConvNet, sampler: Sampler) -> ModelArtifact:
    """Convert `network` to an int8 model, with activation scales from sampled passages."""
    passages = sample_passages(sampler, _QUANTIZATION_CHARACTERS, Random(0))
    settings = {
        "labels": [*LABELS],
        "broader": dict.fromkeys(MISC_LABELS, "MISC"),
        "shape": asdict(network.shape),
    }
    return quantize_model(network, tokenize_texts([passage.text for passage in passages]), settings)
