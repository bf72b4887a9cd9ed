"""No command writes over a file that it reads."""

import json
import subprocess
import sys
from typing import Annotated, get_args

import pytest
import typer

from onoma import OnomaError
from onoma.cli.outputs import OutputPath, guard_outputs
from onoma.cli.registry import COMMANDS
from onoma.core.files import open_text_output, read_lines

FILE_NAMES = ["in.jsonl", "other.csv", "pair.txt", "pair.ann", "corpus/a.txt", "model/model.json"]


@pytest.fixture(autouse=True)
def input_files(tmp_path):
    for name in FILE_NAMES:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("original")
    (tmp_path / "symbolic.jsonl").symlink_to("in.jsonl")
    (tmp_path / "hard.jsonl").hardlink_to(tmp_path / "in.jsonl")
    (tmp_path / "corpus/link.csv").symlink_to("../other.csv")
    yield
    assert {(tmp_path / name).read_text() for name in FILE_NAMES} == {"original"}


@pytest.mark.parametrize(
    "arguments",
    [
        "tag in.jsonl -o in.jsonl",
        "tag in.jsonl -o symbolic.jsonl",
        "tag symbolic.jsonl -o hard.jsonl",
        "tag in.jsonl -o missing/../in.jsonl",
        "tag in.jsonl --list other.csv -o other.csv",
        "tag in.jsonl -m model -o model/model.json",
        "label pair.txt --rules in.jsonl -o in.jsonl",
        "summary in.jsonl --kb other.csv -o other.csv",
        "redact corpus -o corpus/a.txt",
        "redact corpus -o other.csv",
        "convert pair.ann -o pair.txt",
        "convert pair.txt -o pair.ann",
        "eval in.jsonl --pred other.csv --html other.csv",
        "train in.jsonl --add-to model -o model",
        "train in.jsonl --tagger pos=model -o model",
        "train corpus/a.txt -o corpus",
        "bootstrap corpus --seeds other.csv --names other.csv -o new",
        "annotate in.jsonl -o in.jsonl",
        "kb build corpus/a.txt -o corpus",
        "vectors convert pair.txt -o pair.txt",
    ],
)
def test_command_refuses_to_replace_input(cli, arguments):
    result = cli(*arguments.split())
    assert result.returncode == 1
    assert "writing this output would replace" in result.stderr


@pytest.mark.parametrize("redirection", ["-o in.jsonl < in.jsonl", "corpus >> corpus/a.txt"])
def test_command_refuses_redirected_input(tmp_path, redirection):
    command = f"'{sys.executable}' -m onoma tag {redirection}"
    result = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    assert "is also standard" in result.stderr


def test_command_replaces_earlier_output_only_outside_input_directory(cli):
    outputs = ["out.jsonl", "out.jsonl", "corpus/out.jsonl", "corpus/out.jsonl"]
    arguments = ["convert", "corpus", "--from", "text", "-o"]
    assert [cli(*arguments, output).returncode for output in outputs] == [0, 0, 0, 1]


def test_guard_outputs_protects_inputs_from_unmarked_option(tmp_path):
    def write_report(source: str, report: Annotated[str, typer.Option()]):
        with open_text_output(report) as stream:
            stream.write("report")

    with pytest.raises(OnomaError, match="also an input"):
        guard_outputs(write_report)(source=str(tmp_path), report=str(tmp_path / "in.jsonl"))


def test_guard_outputs_protects_file_that_no_argument_names(tmp_path):
    def copy_lines(output: Annotated[str, typer.Option(), OutputPath([".jsonl"])]):
        with open_text_output(output) as stream:
            stream.writelines(map(str.upper, read_lines(tmp_path / "in.jsonl")))

    with pytest.raises(OnomaError, match="also an input"):
        guard_outputs(copy_lines)(output=str(tmp_path / "hard.jsonl"))


@pytest.mark.parametrize("command", ["convert", "redact"])
@pytest.mark.parametrize("export_name", ["comprehend.csv", "azure.json"])
def test_command_refuses_to_replace_text_file_of_export(cli, tmp_path, command, export_name):
    span = {"category": "X", "offset": 0, "length": 8}
    document = {"location": "docs.txt", "entities": [{"labels": [span]}]}
    (tmp_path / "azure.json").write_text(json.dumps({"assets": {"documents": [document]}}))
    (tmp_path / "comprehend.csv").write_text(
        "File,Line,Begin Offset,End Offset,Type\ndocs.txt,0,0,8,X\n"
    )
    (tmp_path / "docs.txt").write_text("original")
    result = cli(command, export_name, "-o", "docs.txt", "--to", "jsonl")
    assert result.returncode == 1
    assert "docs.txt: this output is also an input" in result.stderr
    assert (tmp_path / "docs.txt").read_text() == "original"


@pytest.mark.parametrize("name", list(COMMANDS))
def test_command_marks_output_parameter(name):
    if annotation := COMMANDS.load(name).__annotations__.get("output"):
        assert isinstance(get_args(annotation)[-1], OutputPath)
