import numpy as np

from onoma.modeling.scorers.trees import Forest
from onoma.training.learners.trees import compute_entropy, grow_tree


def test_grow_tree_splits_on_best_feature_and_fits_examples():
    rng = np.random.default_rng(0)
    features = (rng.integers(1, 9, (3000, 3)) + np.array([0, 10, 20])).astype(np.int32)
    classes = (features[:, 0] < 4).astype(int) + (features[:, 2] == 21)
    weights = np.eye(3, dtype=np.float32)[classes]

    def compute_split_entropy(feature):
        is_present = (features == feature).any(1)
        return sum(compute_entropy(weights[mask].sum(0)) for mask in (is_present, ~is_present))

    nodes, node_weights, _ = grow_tree(features, weights, compute_entropy, np.inf, 1.0)

    assert nodes[0, 1] == min(np.unique(features), key=compute_split_entropy)
    tree = Forest(np.zeros(1, np.int64), nodes, node_weights.astype(np.float32))
    assert np.array_equal(tree.compute_scores(features).argmax(1), classes)
