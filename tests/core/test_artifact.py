import json
import pickle
import shutil
from dataclasses import replace

import numpy as np
import pytest

import onoma
from onoma import OnomaError
from onoma.core.artifact import ModelArtifact, write_artifact
from onoma.pretrained.catalog import CATALOG, ENGLISH_MODEL


@pytest.fixture
def model_directory(tmp_path):
    return shutil.copytree(CATALOG[ENGLISH_MODEL].directory, tmp_path / "model")


def test_bundled_model_is_under_25_mb():
    assert sum(path.stat().st_size for path in CATALOG[ENGLISH_MODEL].directory.iterdir()) < 25e6


def test_saved_copy_predicts_same_entities(bundled, tmp_path):
    bundled.save(tmp_path / "copy")
    assert onoma.load(tmp_path / "copy")("Mira Holt left Oslo.") == bundled("Mira Holt left Oslo.")


class MaliciousPayload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("name", ["", "manifest.json", "arrays.safetensors", "local.onnx"])
def test_load_rejects_pickle_without_executing_it(model_directory, tmp_path, name):
    target = model_directory / name if name else tmp_path / "model.bin"
    target.write_bytes(pickle.dumps(MaliciousPayload(tmp_path / "ran")))
    with pytest.raises(OnomaError, match=r"damaged|not an onoma model"):
        onoma.load(model_directory if name else target)
    assert not (tmp_path / "ran").exists()


def test_load_names_missing_file(model_directory):
    (model_directory / "words.onnx").unlink()
    with pytest.raises(OnomaError, match=r"words\.onnx cannot be read"):
        onoma.load(model_directory)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "Upgrade onoma"),
        ({"kind": "os"}, "no model of kind"),
        ({"settings": {}}, "is missing"),
        ({"crc32": {"../x": 1}}, "unknown file"),
    ],
)
def test_load_rejects_invalid_manifest(model_directory, change, message):
    path = model_directory / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(OnomaError, match=message):
        onoma.load(model_directory)


@pytest.mark.parametrize("name", ["spellings", "vectors.codes", "vectors.codebook"])
def test_load_validates_array_shapes(english_tagger, tmp_path, name):
    artifact = english_tagger.to_model()
    write_artifact(
        replace(artifact, arrays=artifact.arrays | {name: artifact.arrays[name][..., 1:]}),
        tmp_path / "m",
    )
    with pytest.raises(OnomaError, match="damaged"):
        onoma.load(tmp_path / "m")


def test_save_rejects_directory_with_other_files(english_tagger, model_directory):
    (model_directory / "notes.txt").write_text("mine")
    with pytest.raises(OnomaError, match="would delete"):
        english_tagger.save(model_directory)
    assert (model_directory / "notes.txt").read_text() == "mine"


def test_write_artifact_keeps_old_model_on_failure(model_directory, monkeypatch):
    def raise_disk_full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("pathlib.Path.write_bytes", raise_disk_full)
    with pytest.raises(OnomaError, match="No space"):
        write_artifact(ModelArtifact("network", {}, {"a": np.zeros(1)}), model_directory)
    assert onoma.load(model_directory).labels
    assert [path.name for path in model_directory.parent.iterdir()] == ["model"]
