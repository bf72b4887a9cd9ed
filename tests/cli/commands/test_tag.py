"""`onoma tag`, and the input and output handling that it shares with other commands."""

import gzip
import json
import os
import pty
import subprocess
import sys

import pytest

from onoma.core.native.loader import supports_precompiled

TEXT = "Ngozi Okafor joined Siemens in Munich on 3 May."
ENTITY_TEXTS = ["Ngozi Okafor", "Siemens", "Munich", "3 May"]


def parse_records(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.split("\n") if line]


def get_entity_texts(record):
    for entity in record["entities"]:
        assert record["text"][entity["start"] : entity["end"]] == entity["text"]
    return [entity["text"] for entity in record["entities"]]


def test_tag_reads_text_option_and_standard_input(cli):
    (actual,) = parse_records(cli("tag", "-t", TEXT))
    assert get_entity_texts(actual) == ENTITY_TEXTS
    assert list(actual["entities"][0]) == ["start", "end", "label", "text", "score"]
    assert parse_records(cli("tag", stdin=TEXT)) == [actual]


def test_tag_reads_directory_of_mixed_formats(cli, tmp_path):
    directory = tmp_path / "in"
    directory.mkdir()
    (directory / "a.txt").write_bytes(b"\xef\xbb\xbfHi.\r\n" + TEXT.encode())
    (directory / "b.txt.gz").write_bytes(gzip.compress(TEXT.encode()))
    (directory / "c.JSONL").write_text(json.dumps({"id": 7, "text": TEXT}) + "\n\n")
    (directory / "d.png").write_bytes(b"\x89PNG")
    result = cli("tag", "in")
    plain, gzipped, jsonl = parse_records(result)
    assert (
        get_entity_texts(plain)
        == get_entity_texts(gzipped)
        == get_entity_texts(jsonl)
        == ENTITY_TEXTS
    )
    assert (plain["text"], gzipped["file"], jsonl["id"]) == (f"Hi.\r\n{TEXT}", "in/b.txt.gz", 7)
    assert "d.png" in result.stderr


def test_tag_filters_by_label_and_score(cli):
    assert (
        get_entity_texts(*parse_records(cli("tag", "-t", TEXT, "--labels", "per, Loc")))
        == ENTITY_TEXTS[::2]
    )
    assert (
        get_entity_texts(*parse_records(cli("tag", "-t", "Holt rose.", "--min-score", "0.99")))
        == []
    )
    assert "Did you mean 'PER'" in cli("tag", "-t", TEXT, "--labels", "PERS").stderr


def test_tag_escapes_html(cli):
    page = cli("tag", "-t", f"<script>x</script> {TEXT}", "--to", "html").stdout
    assert "<script>" not in page and "&lt;" in page and ">3 May</mark>" in page


def test_tag_colors_terminal_output_and_escapes_control_characters():
    controller, terminal = pty.openpty()
    env = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    command = [sys.executable, "-m", "onoma", "tag", "-t", f"\x1b[2J {TEXT}"]
    subprocess.run(command, stdout=terminal, env=env, check=True)
    actual = os.read(controller, 9999).decode()
    assert "mSiemens \x1b[1mORG" in actual and "\x1b[2J" not in actual


def test_convert_uses_utf8_under_any_locale(cli, tmp_path):
    (tmp_path / "a.conll").write_bytes("\ufeffÅsa\tB-PER\n\n".encode())
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert get_entity_texts(*parse_records(cli("convert", "a.conll", env=env))) == ["Åsa"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", None, "a.txt: no such file"),
        ("a.txt", b"fine\nCaf\xe9", "a.txt, line 2: the bytes are not utf-8"),
        ("a.jsonl", b'{"text": "a"}\n{"text": ', "a.jsonl, line 2: not valid JSON"),
        ("a.jsonl", b'{"text": "a"}\n{"id": 1}', 'a.jsonl, line 2: no "text" field'),
        ("a.jsonl", b'{"text": null}', 'a.jsonl, line 1: "text" is null'),
        ("a.jsonl", b'{"text": "a"}\n' + b"[" * 99999, "line 2: the JSON nests too deep"),
        ("a.txt.gz", gzip.compress(b"a" * 99)[:-9], "a.txt.gz: not a complete gzip file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_tag_reports_invalid_input_and_keeps_existing_output(cli, tmp_path, name, content, message):
    if content:
        (tmp_path / name).write_bytes(content)
    (tmp_path / "out.jsonl").write_text("old")
    result = cli("tag", name, "-o", "out.jsonl")
    assert result.returncode == 1 and message in result.stderr and result.stderr.count("\n") == 1
    assert (tmp_path / "out.jsonl").read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} <= {name, "out.jsonl"}


def test_tag_exits_silently_on_closed_pipe(tmp_path):
    (tmp_path / "a.jsonl").write_text((json.dumps({"text": TEXT}) + "\n") * 5000)
    command = f'"{sys.executable}" -m onoma tag a.jsonl | head -1'
    result = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert result.stderr == "" and get_entity_texts(json.loads(result.stdout)) == ENTITY_TEXTS


def test_load_imports_no_heavy_library():
    code = "import sys, onoma; onoma.load()('Oslo'); print({'torch', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_tag_writes_no_onnx_runtime_telemetry(cli, tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    result = cli("tag", "-t", "Oslo", env={"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)})
    expected = [] if supports_precompiled() else ["onoma"]
    assert not result.stderr and [path.name for path in tmp_path.iterdir()] == expected
