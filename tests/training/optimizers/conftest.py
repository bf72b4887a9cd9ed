import numpy as np
import pytest

from onoma import Doc, Entity
from onoma.training.data.encoded_corpus import EncodedCorpus
from onoma.training.learners.linear_objective import LinearObjective, SemiMarkovObjective
from onoma.training.losses import LOSS_FUNCTIONS

DOCS = [
    Doc("a b c d", [Entity(0, 5, "X"), Entity(6, 7, "Y")]),
    Doc("e f g", [Entity(2, 5, "Y")]),
    Doc("h"),
]


@pytest.fixture
def create_objective():
    """Return a factory of objectives with random features on three sequences."""

    def create(loss_name, annotated_labels=None):
        rng = np.random.default_rng(0)
        arguments = {
            "corpus": EncodedCorpus(DOCS, "XY", annotated_labels),
            "feature_count": 6,
            "features": rng.integers(0, 6, (8, 3), np.int32),
            "dense": rng.integers(-9, 9, (8, 2), np.int8),
            "center": np.ones(2, np.float32),
            "scale": np.full(2, 0.1, np.float32),
            "margin": 0.5,
        }
        if loss_name == "segment":
            span_features = rng.integers(0, 6, (8, 3, 2), np.int32)
            return SemiMarkovObjective(**arguments, loss_function=None, span_features=span_features)
        return LinearObjective(**arguments, loss_function=LOSS_FUNCTIONS[loss_name])

    return create
