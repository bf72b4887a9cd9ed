"""The optimizers of torch networks."""

from typing import Any

import torch
from torch import Tensor, nn

_NEWTON_SCHULZ_ITERATIONS = 5


def supports_bfloat16(device: torch.device) -> bool:
    """Return whether `device` has native bfloat16. Emulation is 30 times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _orthogonalize_matrix(matrix: Tensor) -> Tensor:
    """Approximate the nearest semi-orthogonal matrix by quintic Newton-Schulz iteration."""
    if supports_bfloat16(matrix.device):
        matrix = matrix.bfloat16()
    is_tall = matrix.shape[0] > matrix.shape[1]
    matrix = (matrix.T if is_tall else matrix) / (matrix.norm() + 1e-7)
    for _ in range(_NEWTON_SCHULZ_ITERATIONS):
        gram = matrix @ matrix.T
        polynomial = gram.addmm(gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix.T if is_tall else matrix


class Muon(torch.optim.Optimizer):
    """Orthogonalized Nesterov momentum (Jordan et al., 2024).

    `torch.optim.Muon` uses bfloat16 even where it is emulated.
    """

    def __init__(self, matrices: list[Any], learning_rate: float, weight_decay: float) -> None:
        """Optimize the given two-dimensional parameters."""
        super().__init__(matrices, {"lr": learning_rate})
        self._weight_decay = weight_decay

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        """Update each matrix that has a gradient, with a step scaled to match AdamW's."""
        learning_rate = self.param_groups[0]["lr"]
        for weight in self.param_groups[0]["params"]:
            if weight.grad is None:
                continue
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 0.05)
            update = _orthogonalize_matrix(weight.grad.lerp(momentum, 0.95))
            weight.mul_(1 - learning_rate * self._weight_decay)
            weight.sub_(update, alpha=0.2 * learning_rate * max(weight.shape) ** 0.5)


def create_optimizers(
    network: nn.Module, learning_rate: float, weight_decay: float, muon: bool
) -> list[torch.optim.Optimizer]:
    """Create optimizers that together cover the parameters of `network`.

    Args:
        network: The network. A linear layer whose name ends in "output" is an output layer.
        learning_rate: The learning rate of all optimizers.
        weight_decay: The decoupled weight decay of all optimizers.
        muon: Whether Muon updates the weights of hidden linear layers. AdamW updates the rest.
    """
    matrices = [
        module.weight
        for name, module in network.named_modules()
        if muon and isinstance(module, nn.Linear) and not name.endswith("output")
    ]
    matrix_ids = set(map(id, matrices))
    remaining = [parameter for parameter in network.parameters() if id(parameter) not in matrix_ids]
    adamw = torch.optim.AdamW(
        remaining, learning_rate, betas=(0.9, 0.99), weight_decay=weight_decay, fused=True
    )
    return [Muon(matrices, learning_rate, weight_decay), adamw] if matrices else [adamw]
