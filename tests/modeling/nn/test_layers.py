from functools import partial

import numpy as np
import pytest
import torch

from onoma.core.ragged import build_padded_index
from onoma.modeling.nn.layers import (
    AuxiliaryLMLoss,
    DilatedEncoder,
    PaddedIndex,
    RecurrentEncoder,
    SentenceConvolution,
    WindowEncoder,
)


def create_index(*lengths):
    return PaddedIndex(*map(torch.from_numpy, build_padded_index(np.array(lengths))))


@pytest.mark.parametrize(
    ("create_encoder", "expected"),
    [
        (partial(WindowEncoder, 4, 8, 2, "hardtanh"), range(13, 18)),
        (partial(SentenceConvolution, 4, 4000, 1, "tanh"), range(3, 28)),
        (partial(DilatedEncoder, 4, 32, 1, 0), range(10, 21)),
        (partial(DilatedEncoder, 4, 32, 2, 0), range(6, 25)),
        (partial(RecurrentEncoder, 4, 8, "elman", "forward"), range(3, 16)),
        (partial(RecurrentEncoder, 4, 8, "gru", "backward"), range(15, 28)),
        (partial(RecurrentEncoder, 4, 8, "lstm", "twice"), range(3, 28)),
    ],
)
def test_encoder_has_expected_receptive_field(create_encoder, expected):
    torch.manual_seed(0)
    items = torch.randn(60, 4, requires_grad=True)

    create_encoder().eval()(items, create_index(3, 25, 32))[15].sum().backward()

    assert items.grad.any(1).nonzero()[:, 0].tolist() == list(expected)


def test_recurrent_encoder_matches_bidirectional_torch_lstm():
    encoder = RecurrentEncoder(3, 5, "lstm", "both")
    reference = torch.nn.LSTM(3, 5, bidirectional=True)
    for cell, suffix in zip(encoder.cells, ("", "_reverse"), strict=True):
        weights = {name + suffix: weight for name, weight in cell.state_dict().items()}
        reference.load_state_dict(weights, strict=False)
    items = torch.randn(9, 3)
    expected = torch.cat([reference(sequence)[0] for sequence in items.split([2, 6, 1])])

    actual = encoder(items, create_index(2, 6, 1))

    assert torch.allclose(actual, expected, atol=1e-6)


def test_dilated_encoder_outputs_every_iteration_with_shared_weights():
    single_pass = DilatedEncoder(4, 8, iterations=1, dropout=0)
    triple_pass = DilatedEncoder(4, 8, iterations=3, dropout=0)
    triple_pass.load_state_dict(single_pass.state_dict())
    items = torch.randn(5, 4)

    outputs = triple_pass(items, create_index(5))

    assert outputs.shape == (15, 8)
    assert torch.equal(outputs[:5], single_pass(items, create_index(5)))


def test_auxiliary_lm_loss_targets_next_and_previous_word():
    lm_loss = AuxiliaryLMLoss(8, 3, 4)
    lm_loss.predictors = torch.nn.ModuleList([torch.nn.Identity()] * 2)
    next_and_previous_classes = torch.tensor([[2, 0], [3, 1], [0, 2], [0, 0]])
    states = 30 * torch.eye(4)[next_and_previous_classes].flatten(1)

    assert lm_loss(states, torch.tensor([0, 1, 2, 1]), create_index(3, 1)) < 1e-6
