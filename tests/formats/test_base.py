"""Checks that several writers share."""

import pytest

import onoma
from formats.samples import DOC
from onoma import OnomaError


@pytest.mark.parametrize(
    "name", [pytest.param("b.spacy", marks=pytest.mark.slow), "b.parquet", "b.csv", "b.pubtator"]
)
def test_check_unicode_names_line_of_surrogate(tmp_path, name):
    (tmp_path / "a.jsonl").write_text('{"text": "fine"}\n{"text": "Olu \\udbff"}\n')
    with pytest.raises(OnomaError, match=r"a\.jsonl, line 2: .*U\+DBFF at offset 4"):
        onoma.write(onoma.read(tmp_path / "a.jsonl"), tmp_path / name)
    assert not (tmp_path / name).exists()


def test_write_document_files_keeps_existing_files(tmp_path):
    (tmp_path / "existing.txt").write_text("existing")
    for path in (tmp_path, tmp_path / "existing.ann"):
        with pytest.raises(OnomaError, match=r"would replace|another text"):
            onoma.write(DOC, path, "brat")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["existing"]
