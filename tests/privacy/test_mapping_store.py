import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import onoma
from onoma import InputError, OutputError, Redactor

STORED_MAPPING = Path(__file__).parents[1] / "stored" / "mapping-1.json"


def test_mapping_file_continues_numbering(tagger, tmp_path):
    path = tmp_path / "names.json"
    assert onoma.redact("a@b.no", tagger, mapping=path) == "[EMAIL-1]"
    assert onoma.redact("c@d.no, a@b.no", tagger, mapping=path) == "[EMAIL-2], [EMAIL-1]"
    assert Redactor(tagger, mapping=path).restore("[EMAIL-2]") == "c@d.no"


@pytest.mark.parametrize("exists", [False, True])
def test_mapping_file_is_private(tagger, tmp_path, exists):
    path = tmp_path / "names.json"
    if exists:
        path.touch(0o644)
    onoma.redact("a@b.no \ud800", tagger, mapping=path)
    assert path.stat().st_mode & 0o777 == 0o600


def test_mapping_file_is_shared_safely(tagger, tmp_path):
    path = tmp_path / "names.json"

    def redact_addresses(worker):
        redactor = Redactor(tagger, mapping=path)
        return {redactor.redact(text): text for text in (f"u{worker}x{i}@b.no" for i in range(10))}

    with ThreadPoolExecutor(4) as executor:
        pairs = [
            pair for result in executor.map(redact_addresses, range(4)) for pair in result.items()
        ]
    assert len(dict(pairs)) == 40
    redactor = Redactor(tagger, mapping=path)
    assert all(redactor.restore(pseudonym) == text for pseudonym, text in pairs)


def test_mapping_file_survives_failed_write(tagger, tmp_path, monkeypatch):
    path = tmp_path / "names.json"
    redactor = Redactor(tagger, mapping=path)
    redactor.redact("a@b.no")
    expected = path.read_bytes()

    def fail_sync(descriptor):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OutputError, match="No space"):
        patch.setattr("os.fsync", fail_sync)
        redactor.redact("c@d.no")
    assert path.read_bytes() == expected
    assert redactor.redact("c@d.no") == "[EMAIL-2]"
    assert "c@d.no" in path.read_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{", "", "not a mapping"),
        ('"version": 1', '"version": 2', "Upgrade onoma"),
        ('"number": 1', '"number": "1"', "entry 1 is invalid"),
        ('"[EMAIL-1]"', '"[PER-1]"', "repeats a name or a stand-in"),
        ('"reserved"', '"other"', "is invalid"),
    ],
)
def test_mapping_file_is_validated(tagger, tmp_path, old, new, message):
    path = tmp_path / "names.json"
    path.write_text(content := STORED_MAPPING.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        onoma.redact("a@b.no", tagger, mapping=path)
    assert path.read_text() == content


def test_stored_mapping_opens(tagger, tmp_path):
    path = shutil.copy(STORED_MAPPING, tmp_path)
    redactor = Redactor(tagger, mapping=path)
    assert redactor.export_mapping() == json.loads(STORED_MAPPING.read_text())
    actual = redactor.restore("[PER-1], [PER-1.2], [EMAIL-1], [PER-2], Vicki Faulkner")
    assert actual == "Mira Holt, Holt, mira@example.org, [PER-2], Mira Holt"
    actual = redactor.redact(onoma.Doc("Mira Holt, Mira@example.org", meta={"name": "Bo Li"}))
    assert (actual.text, actual.meta) == ("[PER-1], [EMAIL-1.2]", {"name": "[PER-3]"})
