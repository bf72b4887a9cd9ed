"""The training loop."""

import logging
import os
import time
from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

from model_building.open_types.network import MAX_SPAN_WORDS, OpenTypeNetwork
from model_building.open_types.sampling import PromptSampler, TrainingBatch

ENCODER_LEARNING_RATE, HEAD_LEARNING_RATE = 1e-4, 5e-4
WARMUP_STEP_COUNT = 150
POSITIVE_WEIGHT = 2.0
_MASKED_LOGIT = -1e4
logger = logging.getLogger(__name__)


def compute_loss(network: OpenTypeNetwork, batch: TrainingBatch) -> Tensor:
    """Return the cross-entropy of each span over "no entity" and the types, summed per example."""
    device = batch.piece_ids.device.type
    with torch.autocast(device, torch.bfloat16, enabled=device == "cuda"):
        logits, _ = network(*batch[:4], attention_mask=batch.piece_ids > 0)
    is_masked = (batch.type_indexes == 0)[:, None, None].expand_as(logits).clone()
    is_masked.index_put_(batch.ignored.unbind(1), is_masked.new_ones(()))
    logits = nn.functional.pad(logits.masked_fill(is_masked, _MASKED_LOGIT), (1, 0))
    # A span weighs as much as its heaviest word, or nothing if it passes the last word.
    padded = nn.functional.pad(batch.word_weights, (0, MAX_SPAN_WORDS - 1))
    word_weights = padded.unfold(1, MAX_SPAN_WORDS, 1)
    weights = word_weights.cummax(2).values * (word_weights > 0)
    classes = torch.zeros_like(weights, dtype=torch.int64)
    classes[batch.targets[:, :3].unbind(1)] = batch.targets[:, 3] + 1
    losses = -logits.log_softmax(3).gather(3, classes[..., None])[..., 0]
    return (losses * torch.where(classes > 0, POSITIVE_WEIGHT, weights)).sum() / len(logits)


def train_network(
    network: OpenTypeNetwork, sampler: PromptSampler, step_count: int, timeout: float
) -> Iterator[int]:
    """Train `network` on its device, yielding the number of each completed step.

    The learning rate decays linearly, to zero after `step_count` steps or `timeout` seconds,
    whichever comes first.
    """
    device = next(network.parameters()).device
    head = [value for name, value in network.named_parameters() if not name.startswith("encoder")]
    groups = [{"params": list(network.encoder.parameters())}, {"params": head}]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
    is_gpu = device.type == "cuda"
    loader = DataLoader(
        sampler,
        batch_size=None,
        num_workers=min(os.cpu_count() or 1, 10) if is_gpu else 0,
        multiprocessing_context="fork" if is_gpu else None,
        pin_memory=is_gpu,
        prefetch_factor=8 if is_gpu else None,
    )
    start_time = time.monotonic()
    for step, batch in enumerate(loader, 1):
        progress = max((step - 1) / step_count, (time.monotonic() - start_time) / timeout)
        if progress >= 1:
            return
        rates = ENCODER_LEARNING_RATE, HEAD_LEARNING_RATE
        for group, rate in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * min(step / WARMUP_STEP_COUNT, 1 - progress)
        batch = TrainingBatch._make(tensor.to(device, non_blocking=True) for tensor in batch)
        loss = compute_loss(network.train(), batch)
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        if step % 250 == 0:
            logger.info("step %d, %.0f%% done, loss %.3f", step, 100 * progress, loss.item())
        yield step
