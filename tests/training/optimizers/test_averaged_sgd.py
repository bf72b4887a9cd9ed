import numpy as np
import pytest

from onoma.core.progress import ignore_progress
from onoma.training.data.featurized_corpus import Split
from onoma.training.optimizers.averaged_sgd import AveragedSGDOptimizer


def test_fit_returns_mean_of_perceptron_weights(create_objective):
    weight_history = []

    class RecordingOptimizer(AveragedSGDOptimizer):
        def _apply_gradient(self, gradient):
            super()._apply_gradient(gradient)
            weight_history.append(self._weights.sparse.copy())

    optimizer = RecordingOptimizer(
        create_objective("perceptron"), seed=0, learning_rate=1.0, l2=0, dropout=0, adaptive=False
    )

    actual = optimizer.fit(Split(np.arange(3), np.arange(0)), 4, ignore_progress).sparse

    assert actual.any()
    assert actual == pytest.approx(np.mean(weight_history, 0), abs=1e-5)
