"""Retraining of an annotation project's model."""

import subprocess
from random import Random

import pytest

import onoma
from onoma.formats.annotation_history import Decision
from onoma.training.active_learning.pool import open_project
from onoma.training.active_learning.retraining import build_retraining_command, refill_queue


@pytest.mark.slow
def test_retraining_queues_suggestions_and_doubts_wrong_label(tmp_path, corpus):
    gold = {doc.text: doc.entities for doc in corpus(400)}
    project = open_project(tmp_path / "project.sqlite", gold, ["PER", "LOC"])
    label_names = project.get_labels()
    label_ids = {name: label_id for label_id, name in label_names.items()}
    sentences = project.sample_open_sentences(85, Random(0))
    mislabeled_id = next(sentence.id for sentence in sentences if gold[sentence.text])
    for sentence in sentences:
        marks = tuple((*entity.span, label_ids[entity.label]) for entity in gold[sentence.text])
        decision = Decision("label", () if sentence.id == mislabeled_id else marks)
        project.append_decision(sentence.id, decision, str(sentence.id))
    subprocess.run(build_retraining_command(project, {}), check=True)
    queued = [sentence.to_document(label_names) for sentence in project.list_queued_sentences(30)]
    expected = [onoma.Doc(doc.text, gold[doc.text]) for doc in queued]
    assert onoma.evaluate(expected, queued).f1 > 0.7
    assert not {doc.text for doc in queued} & {sentence.text for sentence in sentences}
    assert project.get_curve()[0][0] == 85
    assert [sentence.id for sentence in project.list_sentences("doubted")] == [mislabeled_id]


@pytest.mark.parametrize(
    ("labels", "load_options", "expected"),
    [
        (["DRUG", "PER"], {}, [("Mira Holt", "PER"), ("ibuprofen", "DRUG")]),
        (["DRUG", "PER"], {"model": "bundled"}, [("Mira Holt", "PER")]),
        (["???", "PER"], {}, [("Mira Holt", "PER")]),
    ],
)
def test_refill_queue_suggests_new_labels_by_their_names(tmp_path, labels, load_options, expected):
    texts = ["Mira Holt took ibuprofen for her headache."]
    project = open_project(tmp_path / "project.sqlite", texts, labels)
    refill_queue(project, load_options)
    (sentence,) = project.list_queued_sentences(1)
    actual = sentence.to_document(project.get_labels()).entities
    assert [(entity.text, entity.label) for entity in actual] == expected
