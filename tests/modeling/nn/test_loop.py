import pytest
import torch

from onoma.core.errors import ConfigError
from onoma.modeling.nn.loop import train_steps


def test_train_steps_reports_loss_and_stops_on_divergence():
    network = torch.nn.Linear(2, 2)
    events = []

    def compute_loss(step):
        return network.weight.sum() * 0 + (0.5 if step == 0 else torch.inf)

    with pytest.raises(ConfigError, match=r"loss is inf at step 2\. .*currently 0\.1"):
        train_steps(network, compute_loss, 3, 0.1, events.append)

    assert [(event.step, event.total, event.metrics) for event in events] == [(1, 3, {"loss": 0.5})]
