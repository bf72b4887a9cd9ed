"""A training loop whose learning rate schedule follows the wall clock instead of a step count."""

import logging
import time
from collections.abc import Callable, Iterable, Sequence

import torch
from torch import nn

WARMUP_FRACTION, DECAY_FRACTION = 0.04, 0.8
_LOG_INTERVAL_SECONDS = 20

logger = logging.getLogger(__name__)


def train_for_duration[Batch](
    network: nn.Module,
    optimizers: Sequence[torch.optim.Optimizer],
    batches: Iterable[Batch],
    compute_loss: Callable[[Batch], torch.Tensor],
    seconds: float,
) -> None:
    """Train for `seconds`, counted from the end of the first step, in bfloat16 on a GPU.

    Each learning rate rises linearly to its configured value, stays there, and falls to zero.

    Raises:
        FloatingPointError: If the loss is not finite when it is logged.
    """
    is_cuda = next(network.train().parameters()).is_cuda
    groups = [(group, group["lr"]) for each in optimizers for group in each.param_groups]
    start_time, elapsed, next_log_time = 0.0, 0.0, 0.0
    for step, batch in enumerate(batches):
        progress = elapsed / seconds
        for group, peak_rate in groups:
            factor = min(1, progress / WARMUP_FRACTION, (1 - progress) / DECAY_FRACTION)
            group["lr"] = peak_rate * factor
        with torch.autocast("cuda", torch.bfloat16, enabled=is_cuda):
            loss = compute_loss(batch)
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for optimizer in optimizers:
            optimizer.step()
        network.zero_grad()
        start_time = start_time or time.monotonic()
        elapsed = time.monotonic() - start_time
        if elapsed >= min(next_log_time, seconds):
            logger.info("step %d, %.0f s: loss %.4f", step, elapsed, loss.item())
            if not loss.isfinite():
                raise FloatingPointError(f"the loss is {loss.item()} at step {step}")
            next_log_time += _LOG_INTERVAL_SECONDS
        if elapsed >= seconds:
            break
    network.eval()
