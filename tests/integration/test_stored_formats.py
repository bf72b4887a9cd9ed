"""Files that an earlier release saved still open. Those in `stored` are never rewritten."""

import shutil
from pathlib import Path

import pytest

import onoma

FORMAT_V1_DIRECTORY = Path(__file__).parents[1] / "stored" / "1"
TEXT = "Mira Holt said that it rained in New Arden ."
PERSON, LOCATION = ("Mira Holt", "PER"), ("New Arden", "LOC")
LEARNED_KINDS = "linear", "segments", "hmm", "mutual", "trees", "neural", "combined"
LEARNED_KINDS += "network", "default", "joint", "transformer", "bytes"


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        *((kind, [PERSON, LOCATION]) for kind in LEARNED_KINDS),
        ("gazetteer", [PERSON]),
        ("cascade", [PERSON]),
        ("rules", [LOCATION]),
    ],
)
def test_load_format_v1_model_predicts_expected_entities(kind, expected):
    assert [
        (entity.text, entity.label)
        for entity in onoma.load(FORMAT_V1_DIRECTORY / kind)(TEXT).entities
    ] == expected


def test_load_format_v1_index_links_entities():
    doc = onoma.load(FORMAT_V1_DIRECTORY / "linear", kb=FORMAT_V1_DIRECTORY / "kb")(TEXT)
    assert [entity.meta["kb_id"] for entity in doc.entities] == ["P0", "L2"]


def test_load_format_v1_coreference_ranker_clusters_mentions():
    tagger = onoma.load(FORMAT_V1_DIRECTORY / "linear", coref=FORMAT_V1_DIRECTORY / "coreference")
    first, _, repeated = tagger(f"{TEXT} Mira Holt said so .").entities
    assert first.meta["cluster"] == repeated.meta["cluster"]


def test_read_format_v1_vectors_finds_neighbor():
    nearest = onoma.read_vectors(FORMAT_V1_DIRECTORY / "vectors.safetensors").neighbours("Oslo")[0]
    assert nearest == ("velm", pytest.approx(0.8423, abs=1e-3))


def test_read_schema_v1_project_returns_labeled_sentences(tmp_path):
    (doc,) = onoma.read(shutil.copy(FORMAT_V1_DIRECTORY / "project.sqlite", tmp_path))
    assert doc.text == "😀 Mira Holt left Velm."
    assert [(entity.text, entity.label) for entity in doc.entities] == [PERSON, ("Velm", "LOC")]
