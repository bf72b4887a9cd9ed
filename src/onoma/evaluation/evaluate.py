"""Evaluation of a tagger, or of its predictions, against gold documents."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from operator import eq
from typing import Protocol

from onoma.core.document import Doc, relabel_document
from onoma.core.errors import ConfigError, InputError, emit_notice, make_unknown_name_error
from onoma.core.files import PathLike, open_text_output
from onoma.core.tag_schemes import get_tag_scheme
from onoma.evaluation.aggregation import ScoringInput, aggregate_scores, count_matches, get_name_key
from onoma.evaluation.modes import SCORING_MODES
from onoma.evaluation.scores import Scores
from onoma.evaluation.tag_views import (
    decode_strict_entities,
    detect_tag_scheme,
    split_entities_by_token,
)

LabelMap = Mapping[str, str | None]
_MIN_BOOTSTRAP_DOCUMENT_COUNT = 30


class Predictor(Protocol):
    """The part of `onoma.Tagger` that evaluation uses."""

    labels: tuple[str, ...]
    broader: Mapping[str, str]

    def pipe(self, texts: Iterable[str | Doc]) -> Iterator[Doc]:
        """Tag the texts, in order."""


def evaluate(
    gold: Iterable[Doc],
    predicted: Predictor | Iterable[Doc],
    mode: str = "exact",
    *,
    scheme: str | None = None,
    label_map: LabelMap | None = None,
    seen: Iterable[Doc] | None = None,
    interval: bool = False,
    against: Predictor | Iterable[Doc] | None = None,
    html: PathLike | None = None,
) -> Scores:
    """Score a tagger, or documents that are already tagged.

    Args:
        gold: The documents with the correct entities.
        predicted: A tagger, or its predictions on the same texts.
        mode: exact, conlleval, strict, token, muc, or semeval- with strict, exact, partial or type.
        scheme: The tag scheme that strict mode enforces. Default: that of the gold tags.
        label_map: New names for the labels of both sides. None drops a label.
        seen: Training data, to score the names that occur in it and the other names separately.
        interval: Add a 95% confidence interval for F1.
        against: A second tagger or its predictions, for a paired test.
        html: The path of a report to write, with the errors in context.

    Returns:
        The micro-averaged scores, with those of each label and group.

    Raises:
        ConfigError: `mode` or `scheme` is unknown, or `scheme` is set outside strict mode.
        InputError: `gold` has no entity, or the predictions have other texts.
    """
    mode = mode.lower()
    if mode not in SCORING_MODES:
        raise make_unknown_name_error("mode", mode, SCORING_MODES)
    if scheme and mode != "strict":
        raise ConfigError("Only the strict mode uses `scheme`. Add `mode=strict`.")
    label_map = label_map or {}
    gold = [relabel_document(doc, label_map) for doc in gold] if label_map else list(gold)
    if not any(doc.entities for doc in gold):
        raise InputError("The gold data marks no entity. Check the file and its format.")
    scheme = scheme or (detect_tag_scheme(gold) if mode == "strict" else "")
    predictions = get_predictions(gold, predicted, label_map)
    inputs = _build_scoring_inputs(gold, predictions, mode, scheme)
    seen_names = None
    if seen is not None:
        seen_names = {get_name_key(entity) for doc in seen for entity in doc.entities}
    scores = aggregate_scores(inputs, mode, seen_names)
    scores = replace(scores, mode=f"{mode} {scheme.lower()}".strip())
    if mode == "conlleval":
        scores = replace(scores, accuracy=_compute_tag_accuracy(gold, predictions))
    if interval or against is not None:
        from onoma.evaluation.significance import compare_paired_scores, compute_confidence_interval

        if len(gold) < _MIN_BOOTSTRAP_DOCUMENT_COUNT:
            emit_notice(
                f"Documents are resampled, and {len(gold)} are too few for a reliable interval."
            )
        counts = count_matches(inputs, mode)
        scores = replace(scores, interval=compute_confidence_interval(counts))
        if against is not None:
            baseline = get_predictions(gold, against, label_map)
            baseline_inputs = _build_scoring_inputs(gold, baseline, mode, scheme)
            difference = compare_paired_scores(counts, count_matches(baseline_inputs, mode))
            scores = replace(scores, difference=difference)
    if html is not None:
        from onoma.evaluation.html_report import render_report

        with open_text_output(html) as stream:
            stream.writelines(render_report(scores, inputs))
    return scores


def get_predictions(
    gold: list[Doc], predicted: Predictor | Iterable[Doc], label_map: LabelMap
) -> Sequence[Doc]:
    """Return a predicted document for each gold document, with the same text.

    Args:
        gold: The gold documents.
        predicted: A tagger to run on `gold`, or existing predictions to align with it.
        label_map: New names of predicted labels. None drops a label.

    Raises:
        InputError: The texts of `predicted` differ from those of `gold` by more than white space.
    """
    if not isinstance(predicted, Iterable):
        gold_labels = {entity.label for doc in gold for entity in doc.entities}
        label_map = _infer_label_map(gold_labels, predicted, label_map)
        predicted = predicted.pipe(gold)
    docs = [relabel_document(doc, label_map) for doc in predicted] if label_map else list(predicted)
    if [doc.text for doc in gold] == [doc.text for doc in docs]:
        return docs
    from onoma.evaluation.alignment import align_predictions

    return align_predictions(gold, docs)


def _infer_label_map(gold_labels: set[str], tagger: Predictor, overrides: LabelMap) -> LabelMap:
    """Map the labels of a general-purpose model to themselves, their broader labels, or None."""
    if not tagger.broader:
        return overrides
    label_map: dict[str, str | None] = {}
    for label in tagger.labels:
        candidates = (name for name in (label, tagger.broader.get(label)) if name in gold_labels)
        label_map[label] = overrides.get(label, next(candidates, None))
    if renamed := [f"{old} as {new}" for old, new in label_map.items() if new not in (old, None)]:
        emit_notice(f"Scoring {', '.join(renamed)}.")
    if dropped := [old for old, new in label_map.items() if new is None]:
        emit_notice(f"Not scoring {', '.join(dropped)}, which the gold data does not mark.")
    if missing := sorted(gold_labels - set(label_map.values())):
        emit_notice(
            f"The model has no {', '.join(missing)}. Rename labels with `label_map=OLD=NEW`."
        )
    return label_map


def _build_scoring_inputs(
    gold: list[Doc], predictions: Sequence[Doc], mode: str, scheme: str
) -> list[ScoringInput]:
    pairs = zip(gold, predictions, strict=True)
    if mode == "strict":
        rules = get_tag_scheme(scheme)
        return [
            (
                decode_strict_entities(doc, rules),
                decode_strict_entities(prediction, rules),
                doc.text,
            )
            for doc, prediction in pairs
        ]
    if mode == "token":
        from onoma.text.sentence_splitter import split_sentences

        inputs: list[ScoringInput] = []
        for doc, prediction in pairs:
            tokens = list(chain.from_iterable(doc.sentences or split_sentences(doc.text)))
            gold_entities = split_entities_by_token(doc, tokens)
            inputs.append((gold_entities, split_entities_by_token(prediction, tokens), doc.text))
        return inputs
    return [(doc.entities, prediction.entities, doc.text) for doc, prediction in pairs]


def _compute_tag_accuracy(gold: Sequence[Doc], predictions: Sequence[Doc]) -> float | None:
    """Return the fraction of equal tags, or None unless both sides have equally many tags."""
    gold_tags, predicted_tags = (
        [tag for doc in docs for tags in doc.tags or () for tag in tags]
        for docs in (gold, predictions)
    )
    if not gold_tags or len(gold_tags) != len(predicted_tags):
        return None
    return sum(map(eq, gold_tags, predicted_tags, strict=True)) / len(gold_tags)
