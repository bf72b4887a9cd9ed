"""Convert the trained network to an onoma model, and calibrate it on the dev corpora."""

import logging
from dataclasses import replace
from itertools import accumulate

import numpy as np

from model_building.open_types.examples import Corpora, SpanExample
from model_building.open_types.network import OpenTypeNetwork
from onoma.core.artifact import ModelArtifact
from onoma.core.document import Doc, Entity
from onoma.modeling.features.type_prompt import PromptEncoder
from onoma.modeling.nn.dynamic_quantization import quantize_graph
from onoma.modeling.nn.onnx_export import export_onnx
from onoma.taggers.open_type import OPEN_TYPE_KIND, OpenTypeTagger, replace_types
from onoma.training.calibration import fit_platt_scaling

DEFAULT_TYPES = ["person", "organization", "location"]
THRESHOLDS = [0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7]
logger = logging.getLogger(__name__)


def export_model(network: OpenTypeNetwork, tokenizer_json: str) -> ModelArtifact:
    """Return `network` as an uncalibrated model with int8 weights."""
    encoder = PromptEncoder(tokenizer_json)
    inputs = encoder.build_input([*map(encoder.encode_text, DEFAULT_TYPES)], ["Ann", "left", "."])
    graph = export_onnx(network, {name: np.array([ids]) for name, ids in inputs._asdict().items()})
    return ModelArtifact(
        OPEN_TYPE_KIND,
        {"labels": DEFAULT_TYPES, "threshold": THRESHOLDS[0]},
        {"tokenizer": np.frombuffer(tokenizer_json.encode(), np.uint8)},
        {"encoder": quantize_graph(graph, lambda _, __: True).SerializeToString()},
    )


def _convert_to_doc(example: SpanExample) -> Doc:
    offsets = [0, *accumulate(len(word) + 1 for word in example.words)]
    entities = {
        Entity(offsets[span.start], offsets[span.end] - 1, span.types[0]) for span in example.spans
    }
    return Doc(" ".join(example.words), sorted(entities))


def _filter_entities(docs: list[Doc], threshold: float) -> list[Doc]:
    return [
        doc.with_entities([entity for entity in doc.entities if (entity.score or 0) > threshold])
        for doc in docs
    ]


def compute_f1(gold: list[Doc], predicted: list[Doc]) -> float:
    """Return the micro F1 of exact matches, from 0 to 100."""
    expected, actual = (
        {(index, *entity[:3]) for index, doc in enumerate(docs) for entity in doc.entities}
        for docs in (gold, predicted)
    )
    return 200 * len(expected & actual) / (len(expected) + len(actual))


def calibrate_model(model: ModelArtifact, dev_corpora: Corpora) -> ModelArtifact:
    """Return `model` with the threshold of the best mean dev F1, and with Platt scaling."""
    results = {}
    for name, examples in dev_corpora.items():
        gold = [*map(_convert_to_doc, examples)]
        types = sorted({entity.label for doc in gold for entity in doc.entities})
        results[name] = gold, list(OpenTypeTagger(replace_types(model, types)).pipe(gold))
    mean_scores = {}
    for threshold in THRESHOLDS:
        scores = {
            name: round(compute_f1(gold, _filter_entities(predicted, threshold)), 1)
            for name, (gold, predicted) in results.items()
        }
        mean_scores[threshold] = sum(scores.values()) / len(scores)
        logger.info("threshold %.2f: dev F1 %.1f %s", threshold, mean_scores[threshold], scores)
    threshold = max(THRESHOLDS, key=mean_scores.__getitem__)
    gold = [doc for docs, _ in results.values() for doc in docs]
    predicted = [doc for _, docs in results.values() for doc in _filter_entities(docs, threshold)]
    settings = {"threshold": threshold, "calibration": fit_platt_scaling(gold, predicted)}
    return replace(model, settings=model.settings | settings)
