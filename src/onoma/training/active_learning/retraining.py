"""Retraining of an annotation project's model. Run as a module, it retrains once."""

import json
import os
import subprocess
import sys
import threading
import warnings
from collections.abc import Iterable, Mapping, Sequence
from random import Random
from typing import Any, Literal, cast

from onoma.core.document import Doc, Entity, filter_overlaps_by_length
from onoma.core.errors import ConfigError
from onoma.formats.annotation_project import AnnotationProject, PoolSentence
from onoma.pretrained.base_model import select_base_model
from onoma.pretrained.catalog import ENGLISH_MODEL
from onoma.pretrained.loader import load, stack
from onoma.taggers.base import Tagger
from onoma.taggers.linear import LinearTagger
from onoma.training.active_learning.selection import select_uncertain_texts
from onoma.training.data.preprocessing import MIN_ENTITY_COUNT
from onoma.training.train import train

RETRAINING_INTERVAL = 5
"""The number of decisions after which the model is retrained."""
SAMPLE_SIZE = 5000
"""The number of open sentences that each new model ranks."""
QUEUE_SIZE = 200
MIN_DOUBT_SCORE = 0.7
"""The score from which a prediction that contradicts a decision is listed for review."""
_OPEN_TYPES_SAMPLE_SIZE = 100  # about three seconds of tagging
_MIN_TRAINING_ENTITIES = 4
_MIN_FOLD_ENTITIES = 20


def _load_open_types(labels: list[str], sample: Sequence[PoolSentence]) -> Tagger | None:
    """Load the open-type model for `labels`, unless it cannot read them or the text."""
    if not labels or select_base_model([Doc(row.text) for row in sample]) != ENGLISH_MODEL:
        return None
    try:
        return load(types=labels)
    except ConfigError:  # A project's labels may be any string, such as a word in another script.
        return None


def _count_entities(docs: Iterable[Doc]) -> int:
    return sum(len(doc.entities) for doc in docs)


def _with_entities(
    sentence: PoolSentence, entities: Iterable[Entity], label_names: Mapping[int, str]
) -> PoolSentence:
    """Return `sentence` with the non-overlapping `entities` that have a label of the project."""
    label_ids = {name: label_id for label_id, name in label_names.items()}
    selected = filter_overlaps_by_length(entity for entity in entities if entity.label in label_ids)
    return sentence._replace(marks=[(*entity.span, label_ids[entity.label]) for entity in selected])


def refill_queue(project: AnnotationProject, load_options: Mapping[str, Any]) -> None:
    """Queue the most useful open sentences with suggestions, and extend the learning curve.

    Args:
        project: The project.
        load_options: Select the tagger that makes suggestions until there are enough decisions.
            If they are empty, the open-type model finds the labels that the default model lacks.
    """
    initial_tagger = load(**load_options)
    docs = project.read_documents(report_conflicts=False)
    label_names = project.get_labels()
    sample = project.sample_open_sentences(SAMPLE_SIZE, Random())
    new_labels = [name for name in label_names.values() if name not in initial_tagger.labels]
    entity_count = _count_entities(docs)
    min_entity_count = _MIN_TRAINING_ENTITIES if new_labels else 4 * MIN_ENTITY_COUNT
    initial_sample_size = 5 * QUEUE_SIZE
    allows_open_types = not load_options and entity_count < MIN_ENTITY_COUNT
    if allows_open_types and (open_type_tagger := _load_open_types(new_labels, sample)):
        initial_tagger = stack(open_type_tagger, initial_tagger)
        min_entity_count, initial_sample_size = MIN_ENTITY_COUNT, _OPEN_TYPES_SAMPLE_SIZE
    if entity_count < min_entity_count or not sample:
        tagger = initial_tagger
        sample = sample[:initial_sample_size]
    else:
        tagger = train(docs)
        if tagger.dev_scores:
            project.add_curve_point(len(docs), tagger.dev_scores.f1)
        texts = [sentence.text for sentence in sample]
        indices = select_uncertain_texts(cast(LinearTagger, tagger), texts, QUEUE_SIZE)
        sample = [sample[index] for index in indices]
    predictions = tagger.pipe((sentence.text for sentence in sample), 1)
    queue = [
        _with_entities(sentence, doc.entities, label_names)
        for sentence, doc in zip(sample, predictions, strict=True)
    ]
    if tagger is initial_tagger:
        queue.sort(key=lambda sentence: not sentence.marks)
    project.replace_suggestions("queue", queue[:QUEUE_SIZE])


def find_doubted_documents(docs: Sequence[Doc]) -> list[tuple[int, Doc]]:
    """Find the annotations that a confident prediction contradicts, by 2-fold cross-validation.

    A model would reproduce the errors in its own training data, hence the folds.

    Returns:
        The index and the prediction of each such document, most confident first.
    """
    doubts = []
    for fold in range(2):
        training_docs = docs[1 - fold :: 2]
        if _count_entities(training_docs) < _MIN_FOLD_ENTITIES:
            continue
        indices = range(fold, len(docs), 2)
        predictions = train(list(training_docs)).pipe((docs[index].text for index in indices), 1)
        for index, predicted in zip(indices, predictions, strict=True):
            gold_keys = {entity.key for entity in docs[index].entities}
            score = max(
                (entity.score or 0 for entity in predicted.entities if entity.key not in gold_keys),
                default=0,
            )
            if score >= MIN_DOUBT_SCORE:
                doubts.append((score, index, predicted))
    doubts.sort(key=lambda doubt: -doubt[0])
    return [(index, predicted) for _, index, predicted in doubts]


def update_doubts(project: AnnotationProject) -> None:
    """Replace the project's list of the labeled sentences that the model doubts."""
    label_names = project.get_labels()
    sentences = project.list_sentences("labeled")[::-1]
    docs = [sentence.to_document(label_names) for sentence in sentences]
    doubted = [
        _with_entities(sentences[index], predicted.entities, label_names)
        for index, predicted in find_doubted_documents(docs)
    ]
    project.replace_suggestions("doubts", doubted)


def build_retraining_command(
    project: AnnotationProject, load_options: Mapping[str, Any]
) -> list[str]:
    """Return the command that retrains once. `load_options` select the initial tagger."""
    arguments = [str(project.path.resolve()), json.dumps(load_options)]
    return [sys.executable, "-P", "-m", __spec__.name, *arguments]


class RetrainingScheduler:
    """Runs `command` at once and then after every `RETRAINING_INTERVAL` changes, one at a time."""

    def __init__(self, command: Sequence[str]) -> None:
        self._command = command
        self._lock = threading.Lock()
        self._change_count = 0
        self._process = self._start_process()

    def _start_process(self) -> subprocess.Popen[bytes]:
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        return subprocess.Popen(self._command, env=environment, start_new_session=True)

    def record_changes(self, count: int) -> None:
        """Count changes to the project. The next `poll_status` starts a run that is due."""
        with self._lock:
            self._change_count += count

    def poll_status(self) -> Literal["training", "failed", "ready"]:
        """Start a run if one is due, and return the status, which reports a failed last run."""
        with self._lock:
            exit_code = self._process.poll()
            is_due = exit_code is not None and self._change_count >= RETRAINING_INTERVAL
            if is_due:
                self._process = self._start_process()
                self._change_count = 0
        if exit_code:
            return "failed"
        return "training" if is_due or exit_code is None else "ready"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    opened_project = AnnotationProject(sys.argv[1])
    refill_queue(opened_project, json.loads(sys.argv[2]))
    update_doubts(opened_project)
