"""The coreference metrics MUC, B-cubed and CEAF. As in CoNLL-2012, singletons are not scored."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from onoma.core.document import Doc, Span
from onoma.core.errors import InputError
from onoma.evaluation.evaluate import Predictor

_METRIC_NAMES = ("MUC", "B-cubed", "CEAF")


class CoreferenceScore(NamedTuple):
    """The precision, recall and F1 of one metric, each from 0 to 1."""

    precision: float
    recall: float
    f1: float


def extract_clusters(doc: Doc) -> list[set[Span]]:
    """Return the mention spans of each cluster that has at least two.

    Args:
        doc: Its mentions are its entities and `meta["mentions"]`, each with a `cluster` field.
    """
    spans_by_cluster = defaultdict(set)
    for entity in doc.entities:
        spans_by_cluster[(entity.meta or {}).get("cluster")].add(entity.span)
    for mention in doc.meta.get("mentions") or ():
        spans_by_cluster[mention["cluster"]].add((mention["start"], mention["end"]))
    spans_by_cluster.pop(None, None)
    return [spans for spans in spans_by_cluster.values() if len(spans) > 1]


def _count_metric_terms(gold: list[set[Span]], predicted: list[set[Span]]) -> list[list[float]]:
    """Return, for each metric, the numerator and denominator of precision and then of recall."""
    from scipy.optimize import linear_sum_assignment  # Slow to import, and tagging needs none.

    cluster_indices = {span: j for j, cluster in enumerate(predicted) for span in cluster}
    overlaps = np.zeros((len(gold), len(predicted)))
    for i, cluster in enumerate(gold):
        indices = [cluster_indices[span] for span in cluster if span in cluster_indices]
        np.add.at(overlaps[i], indices, 1)
    gold_sizes = np.array([*map(len, gold)])
    predicted_sizes = np.array([*map(len, predicted)])
    link_count = (overlaps - 1).clip(0).sum()
    similarities = 2 * overlaps / (gold_sizes[:, None] + predicted_sizes)
    total_similarity = similarities[linear_sum_assignment(similarities, maximize=True)].sum()
    precision_sum = (overlaps**2 / predicted_sizes).sum()
    recall_sum = (overlaps**2 / gold_sizes[:, None]).sum()
    return [
        [link_count, (predicted_sizes - 1).sum(), link_count, (gold_sizes - 1).sum()],
        [precision_sum, predicted_sizes.sum(), recall_sum, gold_sizes.sum()],
        [total_similarity, len(predicted), total_similarity, len(gold)],
    ]


def score_clusters(pairs: Iterable[tuple[Doc, Doc]]) -> dict[str, CoreferenceScore]:
    """Score pairs of a gold and a predicted document by each metric, and by their mean."""
    totals = np.zeros((len(_METRIC_NAMES), 4))
    for gold, predicted in pairs:
        totals += _count_metric_terms(extract_clusters(gold), extract_clusters(predicted))
    precision, recall = (totals[:, ::2] / totals[:, 1::2].clip(1)).T
    f1 = 2 * precision * recall / (precision + recall).clip(1e-12)
    table = np.column_stack([precision, recall, f1])
    rows = dict(zip(_METRIC_NAMES, table, strict=True)) | {"CoNLL": table.mean(0)}
    return {name: CoreferenceScore(*row.tolist()) for name, row in rows.items()}


def evaluate_coref(
    gold: Sequence[Doc], predicted: Predictor | Iterable[Doc]
) -> dict[str, CoreferenceScore]:
    """Score predicted coreference clusters against gold ones.

    Args:
        gold: Documents whose mentions have a `cluster` field.
        predicted: A tagger that resolves coreference, or its predictions on the same texts.

    Returns:
        The precision, recall and F1 of "MUC", "B-cubed", "CEAF", and their mean, "CoNLL".

    Raises:
        InputError: The texts differ, or `gold` has no cluster of two mentions.
    """
    if not isinstance(predicted, Iterable):
        predicted = predicted.pipe(Doc(doc.text) for doc in gold)
    predictions = list(predicted)
    if [doc.text for doc in gold] != [doc.text for doc in predictions]:
        raise InputError("The predictions have other texts than the gold data. Tag the same file.")
    if not any(map(extract_clusters, gold)):
        raise InputError(
            'No two mentions of the gold data share a cluster. Give each a field "cluster".'
        )
    return score_clusters(zip(gold, predictions, strict=True))
