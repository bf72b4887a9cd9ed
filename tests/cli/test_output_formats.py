"""An output has the format that its name implies."""

import json

import pytest

RECORD = json.dumps({"text": "Ask Ines.", "entities": [{"start": 4, "end": 8, "label": "PER"}]})


@pytest.mark.parametrize("name", ["out.json", "out.jsonl", "out.parquet"])
def test_summary_writes_named_format(cli, tmp_path, name):
    assert cli("summary", "--tagged", "-o", name, stdin=RECORD).returncode == 0
    if name.endswith(".parquet"):
        [actual] = pytest.importorskip("pyarrow.parquet").read_table(tmp_path / name).to_pylist()
    elif name.endswith(".json"):
        [actual] = json.loads((tmp_path / name).read_text())
    else:
        actual = json.loads((tmp_path / name).read_text())
    assert (actual["name"], actual["label"], actual["mentions"]) == ("Ines", "PER", 1)


@pytest.mark.parametrize(
    "arguments",
    [
        "tag -o out.XLSX",
        "redact -o out.docx",
        "convert - -o out.parquet.gz",
        "summary -o out.conll",
        "eval - --html out.pdf",
        "train - -o out.zip",
        "annotate - -o out.jsonl",
        "bootstrap - -o model --names out.json",
        "vectors train - -o out.csv",
    ],
)
def test_command_refuses_unsupported_suffix(cli, tmp_path, arguments):
    result = cli(*arguments.split(), stdin=RECORD)
    assert result.returncode == 1
    assert f"{arguments.split()[-1]}: " in result.stderr and "cannot" in result.stderr
    assert not list(tmp_path.iterdir())
