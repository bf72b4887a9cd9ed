"""Learners of decision trees: a single deep tree, and AdaBoost over shallow trees.

scikit-learn has no confidence-rated boosting, and its splitter evaluates every sparse feature at
every node, so trees are grown here.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from onoma.core.arrays import Array
from onoma.core.config import PositiveInt
from onoma.core.errors import ConfigError
from onoma.core.hashing import Vocabulary
from onoma.core.progress import ProgressEvent
from onoma.modeling.scorers.linear import scatter_add
from onoma.modeling.scorers.trees import Forest
from onoma.modeling.scorers.witten_bell import estimate_distribution
from onoma.training.data.featurized_corpus import build_vocabulary
from onoma.training.learners.base import Learner, TrainingResult, TrainingTask

_BOOSTING_SAMPLE_SIZE = 8000
_SEARCH_BATCH_SIZE = 2000
_BOUNDARY_TARGETS = np.array([[0, 0, 0], [1, 0, 1], [0, 0, 1], [0, 1, 1], [1, 1, 1]], bool)
"""For O, B, I, E and S: whether the token starts a span, ends one, and lies in one."""


class _Histogram(NamedTuple):
    """The features of some examples, and the class weights of the examples that have each."""

    features: Vocabulary
    weights: Array


def compute_entropy(class_weights: Array) -> Array:
    """Return the entropy over the last axis, multiplied by the total weight."""
    total = class_weights.sum(-1)
    log_weights = np.log(class_weights + 1e-9)
    return total * np.log(total + 1e-9) - (class_weights * log_weights).sum(-1)


def _compute_boosting_normalizer(class_weights: Array) -> Array:
    """Return Z of Schapire and Singer (1999) for two classes."""
    return 2 * np.sqrt(class_weights[..., 0] * class_weights[..., 1])


def grow_tree(
    features: Array,
    weights: Array,
    compute_impurity: Callable[[Array], Array],
    max_depth: float,
    min_gain: float,
) -> tuple[Array, Array, Array]:
    """Grow a binary tree whose nodes test for the presence of a feature.

    Args:
        features: int32 feature ids; shape (examples, features).
        weights: float32 weights; shape (examples, classes).
        compute_impurity: Maps summed class weights to the impurity to minimize.
        max_depth: The maximum depth, which may be infinite.
        min_gain: A split must reduce the impurity by more than this.

    Returns:
        The nodes in the format of `Forest`, of shape (nodes, 3); their summed weights, of shape
        (nodes, classes); and the index of each node's parent.
    """
    nodes = [[0, 0, 0]]
    node_weights = [weights.sum(0, dtype=float)]
    parents = [0]
    stack: list[tuple[int, Array, int, _Histogram | None]] = [
        (0, np.arange(len(features)), 0, None)
    ]
    while stack:
        node, rows, depth, histogram = stack.pop()
        impurity = compute_impurity(node_weights[node])
        if depth == max_depth or impurity <= min_gain:
            continue
        histogram = histogram or _build_histogram(features[rows], weights[rows])
        absent_weights = (node_weights[node] - histogram.weights).clip(0)
        gains = impurity - compute_impurity(histogram.weights) - compute_impurity(absent_weights)
        best = 1 + gains[1:].argmax() if len(gains) > 1 else 0
        if not best or gains[best] <= min_gain:
            continue
        feature = int(histogram.features.keys[best])
        column = _find_column(features, rows, feature)
        is_present = features[rows, column] == feature
        nodes[node] = [column, feature, len(nodes)]
        present_rows = rows[is_present]
        absent_histogram = None
        # Subtracting a few examples from the parent's histogram is cheaper than counting the rest.
        if depth + 1 < max_depth and len(rows) > max(4 * len(present_rows), 1000):
            absent_histogram = _subtract_examples(
                histogram, features[present_rows], weights[present_rows]
            )
        children = (rows[~is_present], absent_histogram), (present_rows, None)
        for child_rows, child_histogram in children:
            stack.append((len(nodes), child_rows, depth + 1, child_histogram))
            nodes.append([0, 0, 0])
            node_weights.append(weights[child_rows].sum(0, dtype=float))
            parents.append(node)
    return np.array(nodes), np.array(node_weights), np.array(parents)


def _build_histogram(features: Array, weights: Array) -> _Histogram:
    vocabulary = Vocabulary()
    ids = vocabulary.add(features.astype(np.int64))
    sums = np.zeros((len(vocabulary), weights.shape[1]), np.float32)
    scatter_add(sums, ids, weights)
    return _Histogram(vocabulary, sums.astype(float))


def _subtract_examples(histogram: _Histogram, features: Array, weights: Array) -> _Histogram:
    sums = np.zeros(histogram.weights.shape, np.float32)
    scatter_add(sums, histogram.features.lookup(features.astype(np.int64)), weights)
    return _Histogram(histogram.features, (histogram.weights - sums).clip(0))


def _find_column(features: Array, rows: Array, feature: int) -> int:
    """Return the column of the first occurrence of `feature` in the given rows."""
    for start in range(0, len(rows), _SEARCH_BATCH_SIZE):
        columns = (features[rows[start : start + _SEARCH_BATCH_SIZE]] == feature).nonzero()[1]
        if len(columns):
            return int(columns[0])
    return 0


@dataclass(frozen=True)
class DecisionTreeLearner(Learner):
    """Grows one tree, in which a node's tag distribution backs off to its parent's.

    Attributes:
        min_count: The minimum frequency of a feature.
        min_gain: The minimum reduction in total entropy for a split.
    """

    min_count: int = 2
    min_gain: float = 3.0

    def fit(self, task: TrainingTask) -> TrainingResult:
        """Grow the tree, and smooth its distributions."""
        data, splits = task.featurize()
        corpus = data.corpus
        vocabulary, features = data.build_vocabulary(self.min_count)
        artifacts = []
        for split in splits:
            labeled = corpus.get_labeled_token_indices(split.train)
            one_hot = np.eye(len(corpus.tagset), dtype=np.float32)[corpus.tags[labeled]]
            nodes, tag_counts, parents = grow_tree(
                features[labeled], one_hot, compute_entropy, np.inf, self.min_gain
            )
            task.progress(ProgressEvent("tree", metrics={"nodes": len(nodes)}))
            probabilities = np.full(tag_counts.shape, 1 / tag_counts.shape[1])
            for node, parent in enumerate(parents):
                backoff = 0.99 * probabilities[parent] + 0.01 * probabilities[0]
                probabilities[node] = estimate_distribution(tag_counts[node], backoff)
            tree = Forest(np.zeros(1, np.int64), nodes, np.log(probabilities).astype(np.float32))
            artifacts.append(data.build_artifact("trees", vocabulary.keys, tree.to_arrays("tags")))
        return TrainingResult(*artifacts)


@dataclass(frozen=True)
class AdaBoostLearner(Learner):
    """Boosts start, end and inside classifiers to find spans, and one per label to type them.

    Attributes:
        rounds: The number of trees in each classifier.
        depth: The maximum depth of a tree.
        shrinkage: The factor on each tree's output.
        min_count: The minimum frequency of a token feature.
    """

    rounds: PositiveInt = 300
    depth: int = 4
    shrinkage: float = 1.0
    min_count: int = 3

    def fit(self, task: TrainingTask) -> TrainingResult:
        """Train the boundary classifiers on tokens, and the type classifiers on gold spans."""
        data, splits = task.featurize()
        if not data.featurizer.span_templates.conjunctions:
            raise ConfigError("The boosted learner needs span_features. Add some to the recipe.")
        corpus = data.corpus
        vocabulary, features = data.build_vocabulary(self.min_count)
        starts, ends, labels = corpus.spans
        span_vocabulary, span_ids = build_vocabulary(data.iterate_span_keys(starts, ends), 2)
        span_features = vocabulary.add(span_vocabulary.keys)[span_ids]
        boundary_targets = _BOUNDARY_TARGETS[np.where(corpus.tags, (corpus.tags - 1) % 4 + 1, 0)]
        boundaries_to_tags = (2 * _BOUNDARY_TARGETS.T - 1).astype(np.float32)
        artifacts = []
        for split in splits:
            labeled = corpus.get_labeled_token_indices(split.train)
            tag_forest = self._train_classifiers(features[labeled], boundary_targets[labeled], task)
            tag_forest = tag_forest._replace(values=tag_forest.values @ boundaries_to_tags)
            in_split = np.isin(starts, labeled)
            type_targets = labels[in_split, None] == np.arange(len(corpus.tagset.labels))
            type_forest = self._train_classifiers(span_features[in_split], type_targets, task)
            arrays = tag_forest.to_arrays("tags") | type_forest.to_arrays("types")
            artifacts.append(data.build_artifact("trees", vocabulary.keys, arrays))
        return TrainingResult(*artifacts)

    def _train_classifiers(self, features: Array, targets: Array, task: TrainingTask) -> Forest:
        """Train a binary classifier for each column of `targets`, as one multi-output forest."""
        roots, nodes, values = [], [], []
        node_count = 0
        output_count = targets.shape[1]
        for output in range(output_count):
            task.progress(ProgressEvent("classifier", output + 1, output_count))
            for tree in self._boost_trees(features, targets[:, output], task.seed):
                roots.append(node_count)
                nodes.append(tree.nodes + np.array([0, 0, node_count]))
                values.append(np.pad(tree.values, ((0, 0), (output, output_count - output - 1))))
                node_count += len(tree.nodes)
        return Forest(np.array(roots), np.concatenate(nodes), np.concatenate(values))

    def _boost_trees(self, features: Array, targets: Array, seed: int) -> Iterator[Forest]:
        """Yield the trees of real AdaBoost, each grown on examples sampled by weight."""
        rng = np.random.default_rng(seed)
        signs = np.where(targets, np.float32(1), np.float32(-1))
        one_hot = np.eye(2, dtype=np.float32)[targets.astype(int)]
        weights = np.ones(len(targets), np.float32)
        for _ in range(min(self.rounds, len(targets))):
            weights *= _BOOSTING_SAMPLE_SIZE / weights.sum()
            (rows,) = (rng.random(len(weights), np.float32) < weights).nonzero()
            sample_weights = one_hot[rows] * weights[rows, None].clip(1)
            nodes, node_weights, _ = grow_tree(
                features[rows], sample_weights, _compute_boosting_normalizer, self.depth, 1e-3
            )
            smoothed = node_weights + _BOOSTING_SAMPLE_SIZE / min(len(targets), 2000)
            values = 0.5 * self.shrinkage * np.log(smoothed[:, 1:] / smoothed[:, :1])
            tree = Forest(np.zeros(1, np.int64), nodes, values.astype(np.float32))
            yield tree
            weights *= np.exp(-signs * tree.compute_scores(features)[:, 0])
