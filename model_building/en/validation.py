"""Evaluation and calibration of the student against gold labels, on dev data."""

import re
from collections import defaultdict

import numpy as np

from model_building.en.label_mapping import NAME_LABELS
from onoma import Doc, Entity, Tagger
from onoma.taggers.registry import create_tagger
from onoma.training.calibration import fit_platt_scaling
from onoma.training.learners.base import evaluate_exact

MIN_SCORE = 0.45
"""A span adds to the expected F1 if its probability is above about half of that F1."""
_NAME_CORE = re.compile(r"(?i:the\s+)?(.+?)(?:\s?['’]s?|\.)?", re.DOTALL)


def extract_name_cores(doc: Doc) -> Doc:
    """Keep only names, without the article, possessive or period on which corpora disagree."""
    matches = (
        (_NAME_CORE.fullmatch(doc.text, entity.start, entity.end), entity)
        for entity in doc.entities
    )
    cores = [
        Entity(*core.span(1), entity.label, score=entity.score)
        for core, entity in matches
        if entity.label in NAME_LABELS
    ]
    return doc.with_entities(cores)


def predict_name_cores(tagger: Tagger, dev: list[Doc]) -> tuple[list[Doc], list[Doc]]:
    """Return the name cores of the gold documents, and those of the predictions."""
    return [*map(extract_name_cores, dev)], [*map(extract_name_cores, tagger.pipe(dev))]


def format_dev_scores(tagger: Tagger, dev: list[Doc]) -> str:
    """Return the F1 on each dev source and their mean, as one line."""
    docs_by_source = defaultdict(list)
    for doc in dev:
        docs_by_source[doc.meta["source"]].append(doc)
    f1 = {
        name: 100 * evaluate_exact(*predict_name_cores(tagger, docs)).f1
        for name, docs in docs_by_source.items()
    }
    f1["mean"] = np.mean([*f1.values()])
    return ", ".join(f"{name} {value:.1f}" for name, value in f1.items())


def calibrate_student(student: Tagger, dev: list[Doc]) -> Tagger:
    """Fit Platt scaling to the gold labels of the openly licensed dev sets."""
    artifact, open_docs = student.to_model(), [doc for doc in dev if doc.meta["source"] != "news"]
    artifact.settings["calibration"] = [1, 0]
    artifact.settings["calibration"] = fit_platt_scaling(
        *predict_name_cores(create_tagger(artifact), open_docs)
    )
    artifact.settings["least"] = MIN_SCORE
    artifact.settings |= {"decode_text": True, "match_expressions": True}
    return create_tagger(artifact)
