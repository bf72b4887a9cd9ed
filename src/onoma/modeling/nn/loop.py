"""The step loop of torch training, with a learning rate schedule and checkpoints."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn

from onoma.core.errors import ConfigError
from onoma.core.files import translate_write_errors, write_atomically
from onoma.core.progress import ProgressCallback, ProgressEvent
from onoma.modeling.nn.optimizers import create_optimizers, supports_bfloat16

WARMUP_FRACTION = 0.02
"""The fraction of the steps over which the learning rate rises linearly from 0."""
DECAY_FRACTION = 0.7
"""The fraction of the steps over which the learning rate falls linearly to 0."""
CHECKPOINT_SECONDS = 60.0
_MAX_GRADIENT_NORM = 5.0

_Stateful = nn.Module | torch.optim.Optimizer


def select_device() -> torch.device:
    """Return the CUDA device if there is one, and else the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _load_checkpoint(path: Path, components: Sequence[_Stateful]) -> int:
    """Restore the state of `components`, and return the number of completed steps."""
    completed_steps, states = torch.load(path, "cpu", weights_only=True)
    for component, state in zip(components, states, strict=True):
        component.load_state_dict(state)
    return int(completed_steps)


def _save_checkpoint(path: Path, components: Sequence[_Stateful], completed_steps: int) -> None:
    states = [component.state_dict() for component in components]
    with translate_write_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(path) as temporary_path:
            torch.save((completed_steps, states), temporary_path)


def iterate_training_steps(
    network: nn.Module,
    compute_loss: Callable[[int], torch.Tensor],
    step_count: int,
    *,
    rate: float = 2e-3,
    decay: float = 0.05,
    muon: bool = True,
    half: bool = True,
    seed: int = 0,
    checkpoint: Path | None = None,
) -> Iterator[tuple[int, float]]:
    """Train `network` on its current device, one step per iteration.

    Args:
        network: The module to train.
        compute_loss: Returns the scalar loss of the step with the given index.
        step_count: The total number of steps.
        rate: The peak learning rate.
        decay: The weight decay.
        muon: Whether to use Muon for hidden matrices. Without it, gradients are clipped.
        half: Whether to autocast to bfloat16 where the device supports it.
        seed: Seeds torch anew at each step, so that a resumed run gives the same weights.
        checkpoint: A file to save to every `CHECKPOINT_SECONDS`, and to resume from if it exists.

    Yields:
        The index and the loss of each completed step.

    Raises:
        ConfigError: The loss is not finite.
        OutputError: The checkpoint cannot be written.
    """
    device = next(network.parameters()).device
    use_bfloat16 = half and supports_bfloat16(device)
    optimizers = create_optimizers(network, rate, decay, muon)
    components: list[_Stateful] = [network, *optimizers]
    first_step = 0
    if checkpoint and checkpoint.exists():
        first_step = _load_checkpoint(checkpoint, components)
    saved_at = time.monotonic()
    for step in range(first_step, step_count):
        torch.manual_seed((seed << 32) % 2**63 + step)
        network.train().zero_grad()
        with torch.autocast(device.type, torch.bfloat16, enabled=use_bfloat16):
            loss = compute_loss(step)
        if not loss.isfinite():
            raise ConfigError(
                f"Training diverged: the loss is {loss.item()} at step {step + 1:,}. "
                f"Reduce the learning rate (currently {rate})."
            )
        loss.backward()
        if not muon:
            nn.utils.clip_grad_norm_(network.parameters(), _MAX_GRADIENT_NORM, foreach=True)
        warmup_factor = (step + 1) / (WARMUP_FRACTION * step_count)
        decay_factor = (step_count - step) / (DECAY_FRACTION * step_count)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = rate * min(1, warmup_factor, decay_factor)
            optimizer.step()
        yield step, loss.item()
        if checkpoint and time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
            _save_checkpoint(checkpoint, components, step + 1)
            saved_at = time.monotonic()


def train_steps(
    network: nn.Module,
    compute_loss: Callable[[int], torch.Tensor],
    step_count: int,
    rate: float,
    progress: ProgressCallback,
    **options: Any,
) -> None:
    """Run all steps of `iterate_training_steps`, and leave `network` in evaluation mode.

    Args:
        network: The module to train.
        compute_loss: Returns the scalar loss of the step with the given index.
        step_count: The total number of steps.
        rate: The peak learning rate.
        progress: Receives an event with the loss after each step.
        **options: Other keyword arguments of `iterate_training_steps`.
    """
    for step, loss in iterate_training_steps(
        network, compute_loss, step_count, rate=rate, **options
    ):
        progress(ProgressEvent("step", step + 1, step_count, {"loss": loss}))
    network.eval()
