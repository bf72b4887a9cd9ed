"""The learner of linear models: CRFs, perceptrons, maximum entropy models and SVMs."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.config import DropoutRate, PositiveInt
from onoma.core.errors import ConfigError
from onoma.core.hashing import Vocabulary, hash_string
from onoma.modeling.scorers.semi_markov import enumerate_segments
from onoma.taggers.label_consistency import find_consistency_sites
from onoma.taggers.semi_crf import MAX_SEGMENT_LENGTH
from onoma.training.data.encoded_corpus import EncodedCorpus
from onoma.training.data.featurized_corpus import FeaturizedCorpus, Split, build_vocabulary
from onoma.training.learners.base import Learner, TrainingResult, TrainingTask
from onoma.training.learners.linear_objective import (
    LinearObjective,
    LinearWeights,
    SemiMarkovObjective,
)
from onoma.training.losses import LOSS_FUNCTIONS
from onoma.training.optimizers.averaged_sgd import AveragedSGDOptimizer
from onoma.training.optimizers.lbfgs import LBFGSOptimizer

_MIN_SAVED_WEIGHT = 0.02
"""A feature whose weights all have a smaller magnitude is pruned from the model."""
_HISTORY_KEY = hash_string("history")
_DEFAULT_BLOCK_NORM = 1.5
_BLOCK_NORMS = {"pretrained states": 2.0}
"""The expected L2 norm of a block of dense inputs after scaling, where it is not the default."""
_DENSE_SAMPLE_SIZE = 20_000
_OBJECTIVE_BY_DECODER = {"segment": "crf", "beam": "softmax"}


@dataclass(frozen=True)
class LinearLearner(Learner):
    """Trains a linear model on sparse features and dense inputs.

    Attributes:
        objective: The loss function.
        optimiser: Averaged AdaGrad, averaged SGD with a constant rate, or L-BFGS.
        decoder: Viterbi, semi-Markov Viterbi, beam search with a history of two tags, or Gibbs
            sampling for label consistency.
        rounds: The maximum number of epochs.
        rate: The learning rate of the stochastic optimizers.
        l1: The L1 penalty, for L-BFGS only.
        l2: The L2 penalty.
        dropout: The fraction of features that is masked in training.
        margin: The score by which the gold tag must exceed the others in training.
        min_count: The minimum frequency of a feature.
        consistency: For the Gibbs decoder, the weight of the label disagreement penalties.
    """

    accepts_dense_features = True

    objective: Literal["crf", "perceptron", "softmax", "hinge"] = "crf"
    optimiser: Literal["adagrad", "averaged", "lbfgs"] = "adagrad"
    decoder: Literal["chain", "segment", "beam", "gibbs"] = "chain"
    rounds: PositiveInt = 30
    rate: float = 0.3
    l1: float = 0.0
    l2: float = 0.0
    dropout: DropoutRate = 0.0
    margin: float = 0.0
    min_count: int = 1
    consistency: float = 0.3

    def __post_init__(self) -> None:
        required_objective = _OBJECTIVE_BY_DECODER.get(self.decoder, self.objective)
        if self.objective != required_objective:
            raise ConfigError(
                f'The {self.decoder} decoder needs objective = "{required_objective}".'
            )
        if self.optimiser == "lbfgs" and (self.dropout or self.objective == "perceptron"):
            raise ConfigError(
                "L-BFGS needs a smooth loss. Set dropout = 0, and an objective other than "
                '"perceptron".'
            )
        if self.l1 and self.optimiser != "lbfgs":
            raise ConfigError('An L1 penalty needs optimiser = "lbfgs".')

    @property
    def supports_self_training(self) -> bool:
        """Whether the model is a linear chain."""
        return self.decoder == "chain"

    def fit(self, task: TrainingTask) -> TrainingResult:
        """Optimize the weights of the recipe's features."""
        data, splits = task.featurize()
        vocabulary, features = data.build_vocabulary(self.min_count)
        if self.decoder == "beam":
            corpus = data.corpus
            boundary_tag = len(corpus.tagset)
            previous_tags = corpus.shift_within_sequences(corpus.tags, boundary_tag)
            second_previous_tags = corpus.shift_within_sequences(previous_tags, boundary_tag)
            history_keys = _compute_history_keys(second_previous_tags, previous_tags)
            features = np.hstack([features, vocabulary.add(history_keys)])
        objective = self._create_objective(data, vocabulary, features)
        return TrainingResult(*self._fit_splits(task, data, splits, objective, vocabulary))

    def _fit_splits(
        self,
        task: TrainingTask,
        data: FeaturizedCorpus,
        splits: list[Split],
        objective: LinearObjective,
        vocabulary: Vocabulary,
    ) -> list[ModelArtifact]:
        """Train a model for each split, starting from the weights of the previous one."""
        optimizer = self._create_optimizer(objective, task.seed)
        return [
            self._build_artifact(
                data, objective, vocabulary, optimizer.fit(split, self.rounds, task.progress)
            )
            for split in splits
        ]

    def _create_optimizer(
        self, objective: LinearObjective, seed: int
    ) -> LBFGSOptimizer | AveragedSGDOptimizer:
        if self.optimiser == "lbfgs":
            return LBFGSOptimizer(objective, self.l1, self.l2)
        return AveragedSGDOptimizer(
            objective, seed, self.rate, self.l2, self.dropout, adaptive=self.optimiser == "adagrad"
        )

    def _create_objective(
        self, data: FeaturizedCorpus, vocabulary: Vocabulary, features: Array
    ) -> LinearObjective:
        # Span features extend the vocabulary, so they are indexed before its size is read.
        span_features = (
            _index_span_features(data, vocabulary) if self.decoder == "segment" else None
        )
        arguments = (
            data.corpus,
            len(vocabulary),
            features,
            *_prepare_dense_inputs(data),
            LOSS_FUNCTIONS[self.objective],
            self.margin,
        )
        if span_features is None:
            return LinearObjective(*arguments)
        return SemiMarkovObjective(*arguments, span_features)

    def _build_artifact(
        self,
        data: FeaturizedCorpus,
        objective: LinearObjective,
        vocabulary: Vocabulary,
        weights: LinearWeights,
    ) -> ModelArtifact:
        state_count = weights.sparse.shape[1] + 1  # the tags and the sequence boundary
        magnitudes = np.abs(weights.sparse).max(1)
        is_saved = magnitudes >= min(_MIN_SAVED_WEIGHT, magnitudes.max())
        is_saved[0] = True
        keys = vocabulary.keys[is_saved]
        dense_weights = np.ascontiguousarray(weights.dense.T * objective.scale)
        arrays = {
            "weights": weights.sparse[is_saved].astype(np.float16),
            "bias": -dense_weights @ objective.center,
            "transitions": weights.transitions,
        }
        if dense_weights.size:
            arrays["dense"] = dense_weights
        if isinstance(objective, SemiMarkovObjective):
            # Saved names: "steps" are the segment transitions, "longest" is the maximum length.
            arrays["steps"] = weights.transitions
            arrays["transitions"] = np.zeros((state_count, state_count), np.float32)
            max_length = objective.span_features.shape[1]
            return data.build_artifact("segments", keys, arrays, longest=max_length)
        if self.decoder == "beam":
            tag_pairs = np.indices((state_count, state_count)).reshape(2, -1)
            history_weights = weights.sparse[vocabulary.lookup(_compute_history_keys(*tag_pairs))]
            arrays["history"] = history_weights.sum(1).reshape(state_count, state_count, -1)
        if self.decoder == "gibbs":
            arrays["penalties"] = self.consistency * _estimate_consistency_penalties(data.corpus)
        return data.build_artifact("linear", keys, arrays)


def _compute_history_keys(second_previous_tags: Array, previous_tags: Array) -> Array:
    """Return the feature keys of the previous tag and of the previous two tags; shape (n, 2)."""
    tag_pairs = ((second_previous_tags + 1) << 20) + previous_tags
    return _HISTORY_KEY + np.column_stack([previous_tags, tag_pairs]) * 0x9E3779B1


def _prepare_dense_inputs(data: FeaturizedCorpus) -> tuple[Array, Array, Array]:
    """Return the dense inputs, their means, and the scales that give each block its target norm."""
    dense = data.concatenate_dense_inputs()
    if dense is None:
        empty = np.zeros(0, np.float32)
        return np.zeros((len(data.corpus.tags), 0), np.int8), empty, empty
    block_widths = data.featurizer.block_widths
    widths = list(block_widths.values())
    sample = dense[:: len(dense) // _DENSE_SAMPLE_SIZE + 1].astype(np.float32)
    block_variances = np.split(sample.var(0), np.cumsum(widths)[:-1])
    scales = [
        _BLOCK_NORMS.get(name, _DEFAULT_BLOCK_NORM) / np.sqrt(variances.sum() + len(variances))
        for name, variances in zip(block_widths, block_variances, strict=True)
    ]
    return dense, sample.mean(0), np.repeat(scales, widths).astype(np.float32)


def _index_span_features(data: FeaturizedCorpus, vocabulary: Vocabulary) -> Array:
    """Add the gold entities' span features to `vocabulary`, and look them up for every segment."""
    if data.corpus.allowed_tags is not None:
        raise ConfigError("The segment decoder needs full labels. Choose another recipe.")
    starts, ends, _ = data.corpus.spans
    max_length = min(int(np.percentile(ends - starts, 99.7, method="higher")), MAX_SEGMENT_LENGTH)
    gold_vocabulary, _ = build_vocabulary(data.iterate_span_keys(starts, ends), min_count=2)
    vocabulary.add(gold_vocabulary.keys)
    key_batches = (
        data.featurizer.compute_span_keys(batch, *enumerate_segments(len(batch.values), max_length))
        for _, batch in data.batches
    )
    features = np.concatenate([vocabulary.lookup(keys) for keys in key_batches])
    return features.reshape(len(data.corpus.tags), max_length, features.shape[1])


def _estimate_consistency_penalties(corpus: EncodedCorpus) -> Array:
    """Return the log frequency of each label pair on mentions of a name, relative to agreement."""
    starts, ends, labels = corpus.spans
    site_starts, _, site_pairs = find_consistency_sites(starts, ends, corpus.context)
    site_labels = np.pad(labels + 1, (0, len(site_starts) - len(labels)))
    counts = np.ones((len(corpus.tagset.labels) + 1,) * 2)
    np.add.at(counts, tuple(site_labels[site_pairs].T), 1)
    counts += counts.T
    agreement = np.sqrt(counts.diagonal())
    penalties = np.log(counts / agreement / agreement[:, None]).clip(max=0)
    return penalties.astype(np.float32)
