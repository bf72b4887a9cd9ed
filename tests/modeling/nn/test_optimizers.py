import torch

from onoma.modeling.nn.optimizers import Muon


def test_muon_matches_torch_implementation():
    torch.manual_seed(0)
    actual = torch.zeros(12, 5, requires_grad=True)
    expected = torch.zeros(12, 5, requires_grad=True)
    optimizers = (
        Muon([actual], 0.1, 0.1),
        torch.optim.Muon([expected], 0.1, adjust_lr_fn="match_rms_adamw"),
    )

    for _ in range(3):
        actual.grad = expected.grad = torch.randn(12, 5)
        for optimizer in optimizers:
            optimizer.step()

    assert (actual - expected).norm() < 0.05 * expected.norm()
