"""Platt scaling of entity scores."""

from collections.abc import Sequence

import numpy as np

from onoma.core.arrays import Array
from onoma.core.document import Doc
from onoma.taggers.base import Tagger
from onoma.taggers.registry import create_tagger
from onoma.training.learners.base import TrainingResult, evaluate_exact
from onoma.training.optimizers.lbfgs import minimize_owlqn

_IDENTITY = 1.0, 0.0
"""The slope and intercept that leave scores unchanged."""
_MIN_SLOPE = 0.05
_MIN_PROBABILITY = 5e-5


def fit_platt_scaling(gold: Sequence[Doc], predicted: Sequence[Doc]) -> list[float]:
    """Fit a logistic regression from the log odds of an entity's score to its correctness.

    An L2 prior on the identity keeps scores almost unchanged when there is little data.

    Args:
        gold: Annotated documents.
        predicted: The same documents with predicted, scored entities.

    Returns:
        The slope and the intercept, as the manifest setting "calibration" stores them.
    """
    examples = []
    for gold_doc, predicted_doc in zip(gold, predicted, strict=True):
        gold_keys = {entity.key for entity in gold_doc.entities}
        examples += [(entity.score, entity.key in gold_keys) for entity in predicted_doc.entities]
    scores, is_correct = np.array(examples, float).reshape(-1, 2).T
    scores = scores.clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
    inputs = np.column_stack([np.log(scores / (1 - scores)), np.ones(len(scores))])
    prior_mean = np.array(_IDENTITY)

    def compute_loss(parameters: Array) -> tuple[float, Array]:
        logits = inputs @ parameters
        deviation = parameters - prior_mean
        loss = (np.logaddexp(0, logits) - is_correct * logits).sum() + 2 * deviation @ deviation
        probabilities = np.exp(-np.logaddexp(0, -logits))
        return loss, (probabilities - is_correct) @ inputs + 4 * deviation

    slope, intercept = minimize_owlqn(compute_loss, prior_mean, l1=0, max_iterations=50)
    return [round(max(float(slope), _MIN_SLOPE), 3), round(float(intercept), 3)]


def calibrate_and_load(result: TrainingResult, dev_docs: Sequence[Doc]) -> Tagger:
    """Create the tagger of a training result, with calibrated scores and `dev_scores`.

    Both come from the model that was not trained on `dev_docs`, and carry over to the refitted one.
    """
    dev_scores = None
    calibration = list(_IDENTITY)
    if dev_docs:
        predictions = list(create_tagger(result.artifact).pipe(dev_docs))
        dev_scores = evaluate_exact(dev_docs, predictions)
        calibration = fit_platt_scaling(dev_docs, predictions)
    artifact = result.refitted_artifact or result.artifact
    artifact.settings["calibration"] = calibration
    tagger = create_tagger(artifact)
    tagger.dev_scores = dev_scores
    return tagger
