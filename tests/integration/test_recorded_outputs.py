"""Stored models predict the spans and scores that were recorded with the release that saved them.

`stored/1/predictions.json.gz` holds the input texts and each model's output. It is never rewritten.
"""

import gzip
import json
from pathlib import Path

import pytest

import onoma
from onoma.core.artifact import write_artifact
from onoma.pretrained.loader import load_artifact

FORMAT_V1_DIRECTORY = Path(__file__).parents[1] / "stored" / "1"
RECORDING = json.loads(gzip.decompress((FORMAT_V1_DIRECTORY / "predictions.json.gz").read_bytes()))
SCORE_TOLERANCE = 2e-3  # floating-point sums differ slightly between processors


@pytest.fixture(scope="module")
def stored_bundled_model(tmp_path_factory):
    """The bundled model as the first release saved it: without the settings that came later."""
    artifact = load_artifact("bundled")
    del artifact.settings["decode_text"], artifact.settings["match_expressions"]
    directory = tmp_path_factory.mktemp("stored") / "bundled"
    write_artifact(artifact, directory)
    return directory


@pytest.mark.parametrize("name", RECORDING["models"])
def test_stored_model_predicts_recorded_entities(name, stored_bundled_model):
    recorded = RECORDING["models"][name]
    options = {
        option: stored_bundled_model if value == "bundled" else FORMAT_V1_DIRECTORY / value
        for option, value in recorded["options"].items()
    }

    docs = list(onoma.load(**options).pipe(RECORDING["texts"]))

    for doc, expected in zip(docs, recorded["entities"], strict=True):
        assert [[e.start, e.end, e.label] for e in doc.entities] == [row[:3] for row in expected]
        actual_scores = [entity.score for entity in doc.entities]
        assert actual_scores == pytest.approx([row[3] for row in expected], abs=SCORE_TOLERANCE)
        actual_clusters = [(entity.meta or {}).get("cluster") for entity in doc.entities]
        assert actual_clusters == [row[4] for row in expected]
