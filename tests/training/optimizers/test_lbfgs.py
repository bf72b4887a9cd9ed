from functools import partial

import numpy as np
import pytest
from scipy import optimize

from onoma.training.losses import LOSS_FUNCTIONS
from onoma.training.optimizers import lbfgs
from onoma.training.optimizers.lbfgs import LBFGSOptimizer, minimize_owlqn


@pytest.mark.parametrize(
    ("loss_name", "annotated_labels"),
    [(name, None) for name in (*LOSS_FUNCTIONS, "segment")]
    + [(name, ["XY", "Y", "X"]) for name in LOSS_FUNCTIONS],
)
def test_compute_loss_gradient_matches_finite_differences(
    create_objective, loss_name, annotated_labels
):
    optimizer = LBFGSOptimizer(create_objective(loss_name, annotated_labels), l1=0, l2=0.1)
    compute_loss = partial(optimizer.compute_loss, sequences=np.arange(3))
    parameter_count = len(optimizer._flatten(optimizer._weights))
    point = np.random.default_rng(1).normal(0, 0.5, parameter_count).astype(np.float32)
    expected = [
        (compute_loss(point + delta)[0] - compute_loss(point - delta)[0]) / 2e-3
        for delta in np.eye(parameter_count, dtype=np.float32) * 1e-3
    ]

    _, actual = compute_loss(point)

    assert actual == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("l1", [0, 2.0])
def test_minimize_owlqn_matches_scipy(l1, monkeypatch):
    monkeypatch.setattr(lbfgs, "RELATIVE_TOLERANCE", 1e-12)
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(30, 12))
    targets = rng.normal(size=30)

    def compute_squared_error(weights):
        residuals = inputs @ weights - targets
        return (residuals**2).sum() / 2, inputs.T @ residuals

    def compute_penalized_error(parts):  # the weights' positive parts, then their negative parts
        return compute_squared_error(parts[:12] - parts[12:])[0] + l1 * parts.sum()

    bounds = [(0, None)] * 24
    parts = optimize.minimize(compute_penalized_error, np.zeros(24), bounds=bounds, tol=1e-14).x
    expected = parts[:12] - parts[12:]

    actual = minimize_owlqn(compute_squared_error, np.zeros(12), l1, 200)

    assert actual == pytest.approx(expected, abs=1e-3)
    assert (actual == 0).any() == bool(l1)
