"""The `onoma vectors` commands."""

import json
from xml.etree import ElementTree

import pytest

import onoma
from onoma import Doc

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def text_file(template_docs, tmp_path):
    onoma.write([*template_docs, Doc("$<b>$ " * 9)], tmp_path / "text.jsonl")


def test_vectors_commands_train_convert_and_query(cli, tmp_path):
    assert cli("vectors", "train", "text.jsonl", "--set", "size=20", "-o", "a.vec").returncode == 0
    assert cli("vectors", "convert", "a.vec", "-o", "a.bin").returncode == 0

    nearest = json.loads(cli("vectors", "neighbours", "a.bin", "Oslo", "-n", 4, "--json").stdout)
    assert {word for word, _ in nearest} == {"lagos", "lima", "quito", "riga"}
    result = cli("vectors", "neighbours", "a.bin", "zebra")
    assert result.returncode == 1
    assert "not among" in result.stderr

    answer = cli("vectors", "analogy", "a.bin", "oslo", "lima", "rice").stdout.split()[1]
    assert answer in ["bread", "beans", "fish", "eggs"]

    (tmp_path / "set.csv").write_text("Word 1;Word 2;Score\noslo;lima;9,5\noslo;rice;1\nx;y;2\n")
    assert "correlation 1.000, on 2 of 3" in cli("vectors", "eval", "a.bin", "set.csv").stdout

    cli("vectors", "plot", "a.bin", "--words", "oslo,<,$", "--near", 2, "-o", "a.svg")
    assert {"oslo", "<", "$"} <= {*ElementTree.parse(tmp_path / "a.svg").getroot().itertext()}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--method glov -o b", "Did you mean 'glove'"),
        ("--set size=0 -o b", "size cannot be 0"),
        ("--set min_count=9999 -o b", "too few"),
        ("--method brown -o b.vec", "cannot hold clusters"),
        ("-o nowhere/b", "cannot write"),
    ],
)
def test_vectors_train_reports_invalid_arguments(cli, tmp_path, arguments, message):
    result = cli("vectors", "train", "text.jsonl", *arguments.split())
    assert result.returncode == 1
    assert message in result.stderr
    assert not (tmp_path / "b").exists()
