"""Feature induction for CRFs (McCallum, 2003): greedy addition of the features that gain most."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from onoma.core.arrays import Array
from onoma.core.hashing import Vocabulary
from onoma.core.progress import ProgressEvent, ignore_progress
from onoma.modeling.features.context_attributes import CONTEXT_ANCHORS
from onoma.modeling.features.templates import FeatureTemplates
from onoma.modeling.scorers.linear import scatter_add
from onoma.training.data.featurized_corpus import FeaturizedCorpus, Split, build_vocabulary
from onoma.training.learners.base import TrainingResult, TrainingTask
from onoma.training.learners.linear import LinearLearner
from onoma.training.learners.linear_objective import LinearObjective

_SAMPLE_TOKEN_COUNT = 12_000
_MAX_CONJUNCTION_COUNT = 250
_INTERMEDIATE_EPOCH_COUNT = 2
_SEQUENCES_PER_BATCH = 500


@dataclass(frozen=True)
class FeatureInductionLearner(LinearLearner):
    """Selects features among the recipe's templates and their pairwise conjunctions.

    Attributes:
        inductions: The number of induction iterations.
        added: The maximum number of features added in an iteration.
    """

    inductions: int = 8
    added: int = 3000

    @property
    def supports_self_training(self) -> bool:
        """False, because a semi-supervised method would repeat the induction in each round."""
        return False

    def fit(self, task: TrainingTask) -> TrainingResult:
        """Alternate between adding features and retraining, then train the final model."""
        data, splits = task.featurize()
        base_templates = list(dict.fromkeys(_format_templates(data.featurizer.templates)))
        conjunctions = map(" ".join, combinations(base_templates, 2))
        candidates = _parse_templates(data, [*base_templates, *conjunctions])
        candidate_names = _format_templates(candidates)

        train_sequences = splits[0].train
        token_indices = data.corpus.get_token_indices(train_sequences)[0]
        one_hot = np.eye(len(data.corpus.tagset), dtype=np.float32)[data.corpus.tags[token_indices]]
        residuals = one_hot.mean(0) - one_hot
        vocabulary = Vocabulary()
        selected_templates = dict.fromkeys(base_templates)
        iteration_count = max(self.inductions, 1)
        for iteration in range(1, iteration_count + 1):
            rng = np.random.default_rng([task.seed, iteration])
            keys, template_indices = _rank_features(
                data, candidates, token_indices, residuals, vocabulary, rng
            )
            for index in template_indices[: self.added]:
                if len(selected_templates) < len(base_templates) + _MAX_CONJUNCTION_COUNT:
                    selected_templates[candidate_names[index]] = None
            is_selected = [candidate_names[i] in selected_templates for i in template_indices]
            vocabulary.add(keys[is_selected][: self.added])
            templates = _parse_templates(data, list(selected_templates))
            features = _lookup_features(data, templates, vocabulary)
            objective = self._create_objective(data, vocabulary, features)
            metrics = {"features": len(vocabulary) - 1}
            task.progress(ProgressEvent("induction", iteration, iteration_count, metrics))
            if iteration < iteration_count:
                residuals = self._compute_residuals(objective, train_sequences, task.seed)

        artifacts = self._fit_splits(task, data, splits, objective, vocabulary)
        for artifact in artifacts:
            artifact.settings["features"] = list(selected_templates)
        return TrainingResult(*artifacts)

    def _compute_residuals(self, objective: LinearObjective, sequences: Array, seed: int) -> Array:
        """Train briefly, and return the gradient on each token's scores; shape (tokens, tags)."""
        optimizer = self._create_optimizer(objective, seed)
        split = Split(sequences, sequences[:0])
        weights = optimizer.fit(split, _INTERMEDIATE_EPOCH_COUNT, ignore_progress)
        batches = np.array_split(sequences, len(sequences) // _SEQUENCES_PER_BATCH + 1)
        return np.concatenate(
            [objective.compute_gradient(weights, batch).sparse[0][1] for batch in batches]
        )


def _format_templates(templates: FeatureTemplates) -> list[str]:
    return [" ".join(map(str, atoms)) for atoms in templates.conjunctions]


def _parse_templates(data: FeaturizedCorpus, templates: list[str]) -> FeatureTemplates:
    return FeatureTemplates(templates, data.featurizer.columns, ("", *CONTEXT_ANCHORS))


def _iterate_keys(
    data: FeaturizedCorpus, templates: FeatureTemplates, token_indices: Array
) -> Iterator[Array]:
    """Yield the feature keys of the given sorted tokens, batch by batch."""
    for offset, batch in data.batches:
        in_batch = slice(*token_indices.searchsorted([offset, offset + len(batch.values)]))
        anchors = data.featurizer.compute_anchors(batch)[token_indices[in_batch] - offset]
        yield templates.compute_keys(batch.values, batch.context.sentence_indices, anchors)


def _lookup_features(
    data: FeaturizedCorpus, templates: FeatureTemplates, vocabulary: Vocabulary
) -> Array:
    """Return each token's feature ids, compacted by dropping the columns of absent features."""
    batches = []
    for keys in _iterate_keys(data, templates, np.arange(len(data.corpus.tags))):
        ids = np.sort(vocabulary.lookup(keys))
        batches.append(ids[:, ids.any(0)])
    width = max(ids.shape[1] for ids in batches)
    padded = [np.pad(ids, ((0, 0), (0, width - ids.shape[1]))) for ids in batches]
    return np.ascontiguousarray(np.concatenate(padded))


def _rank_features(
    data: FeaturizedCorpus,
    templates: FeatureTemplates,
    token_indices: Array,
    residuals: Array,
    vocabulary: Vocabulary,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Return the keys and template indices of features outside `vocabulary`, by descending gain.

    The gain is that of one Newton step on the feature's weights with all other weights fixed. It
    is estimated by importance sampling of the tokens with large residuals.
    """
    magnitudes = np.abs(residuals).sum(1)
    probabilities = (magnitudes * _SAMPLE_TOKEN_COUNT / (magnitudes.sum() + 1e-9)).clip(max=1)
    is_sampled = rng.random(len(token_indices)) < probabilities
    key_batches = _iterate_keys(data, templates, token_indices[is_sampled])
    candidates, features = build_vocabulary(key_batches, min_count=2)
    residuals = residuals[is_sampled] / probabilities[is_sampled, None]
    gradients, curvatures = np.zeros((2, len(candidates), residuals.shape[1]), np.float32)
    scatter_add(gradients, features, residuals)
    scatter_add(curvatures, features, np.abs(residuals))
    gains = (gradients**2 / (curvatures + 1)).sum(1)
    gains[vocabulary.lookup(candidates.keys) != 0] = 0
    template_indices = np.zeros(len(candidates), np.int64)
    for column in reversed(range(features.shape[1])):
        template_indices[features[:, column]] = column
    # Dividing by the squared atom count ranks a conjunction after its parts unless it gains more.
    atom_counts = np.array([len(atoms) for atoms in templates.conjunctions])
    order = np.argsort(-gains / atom_counts[template_indices] ** 2, kind="stable")
    order = order[: np.count_nonzero(gains)]
    return candidates.keys[order], template_indices[order]
