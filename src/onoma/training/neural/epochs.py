"""Epoch-based training of a network, with early stopping."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from torch import nn

from onoma.core.config import PositiveInt
from onoma.core.progress import ProgressEvent
from onoma.modeling.nn.loop import iterate_training_steps, select_device
from onoma.taggers.base import Tagger
from onoma.training.learners.base import TrainingTask


@dataclass(frozen=True)
class EpochConfig:
    """The optimization settings of a neural recipe.

    Attributes:
        rounds: The maximum number of epochs.
        patience: The number of epochs without a better dev F1 that training tolerates.
        batch: The batch size.
        rate: The peak learning rate of AdamW.
        decay: The weight decay of AdamW.
    """

    rounds: PositiveInt = 15
    patience: PositiveInt = 8
    batch: PositiveInt = 800
    rate: float = 2e-3
    decay: float = 0.1


class _EarlyStoppingState(nn.Module):
    """A network with its dev scores and best weights as buffers, which a checkpoint includes."""

    def __init__(self, network: nn.Module, epoch_count: int) -> None:
        super().__init__()
        self.network = network
        self.dev_scores = nn.Buffer(torch.zeros(epoch_count))
        self.best_weights = nn.Buffer(nn.utils.parameters_to_vector(network.parameters()).detach())

    def record_score(self, epoch: int, score: float) -> None:
        self.dev_scores[epoch] = score
        if self.dev_scores[epoch] >= self.dev_scores.max():
            weights = nn.utils.parameters_to_vector(self.network.parameters())
            self.best_weights.copy_(weights.detach())

    def should_stop(self, epoch: int, patience: int) -> bool:
        recent_scores = self.dev_scores[max(epoch - patience, 0) :]
        return bool(self.dev_scores.max() > recent_scores.max())

    def restore_best_weights(self) -> None:
        parameters = list(self.network.parameters())
        sizes = [parameter.numel() for parameter in parameters]
        for parameter, best in zip(parameters, torch.split(self.best_weights, sizes), strict=True):
            parameter.data.copy_(best.view_as(parameter))


def train_epochs[Batch](
    network: nn.Module,
    create_batches: Callable[[np.random.Generator], Sequence[Batch]],
    compute_loss: Callable[[Batch, float], torch.Tensor],
    create_tagger: Callable[[], Tagger],
    task: TrainingTask,
    config: EpochConfig,
    use_bfloat16: bool,
) -> list[float]:
    """Train `network`, on a GPU if there is one, and leave it with its best epoch's weights.

    Args:
        network: The module to train.
        create_batches: Returns one epoch's batches, and the same number for each epoch.
        compute_loss: Takes a batch and the completed fraction of the run, from 0 to 1.
        create_tagger: Returns a tagger that runs the current weights.
        task: The source of the dev documents, the seed, the checkpoint and the progress callback.
        config: The optimization settings.
        use_bfloat16: Whether to autocast where the device supports it.

    Returns:
        The dev F1 after each epoch, in percent. Empty if there are no dev documents.
    """

    @lru_cache(1)
    def get_batches(epoch: int) -> Sequence[Batch]:
        return create_batches(np.random.default_rng([task.seed, epoch]))

    state = _EarlyStoppingState(network.to(select_device()), config.rounds)
    batch_count = len(get_batches(0))

    def compute_step_loss(step: int) -> torch.Tensor:
        epoch, batch_index = divmod(step, batch_count)
        return compute_loss(get_batches(epoch)[batch_index], step / batch_count / config.rounds)

    steps = iterate_training_steps(
        state,
        compute_step_loss,
        config.rounds * batch_count,
        rate=config.rate,
        decay=config.decay,
        muon=False,
        half=use_bfloat16,
        seed=task.seed,
        checkpoint=task.compute_checkpoint_path(),
    )
    epoch_count = config.rounds
    dev_metrics: dict[str, float] = {}
    for step, loss in steps:
        epoch, batch_index = divmod(step, batch_count)
        is_epoch_end = batch_index == batch_count - 1
        if task.dev_docs and is_epoch_end:
            network.eval()
            f1 = task.compute_dev_f1(create_tagger())
            state.record_score(epoch, f1)
            dev_metrics = {"dev F1": round(100 * f1, 2)}
        stage = f"round {epoch + 1} of {config.rounds}, step"
        task.progress(
            ProgressEvent(stage, batch_index + 1, batch_count, {"loss": loss, **dev_metrics})
        )
        if is_epoch_end and state.should_stop(epoch, config.patience):
            epoch_count = epoch + 1
            break
    if not task.dev_docs:
        return []
    state.restore_best_weights()
    return [round(100 * f1, 2) for f1 in state.dev_scores[:epoch_count].tolist()]
