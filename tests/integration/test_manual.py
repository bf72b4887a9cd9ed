"""The examples in the manual and in the commands' help run, and the manual's links resolve."""

import gzip
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer

import onoma
from helpers import FRAMES, PEOPLE, PLACES
from onoma.cli.main import create_command_line

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
PARSE_ONLY = re.compile(
    r"serve|annotate|sqlite|--ray|dslim|distill|--class|--translation|seeds|xml|--also|--start-from"
    r"|--recipe (transformer|lample)"
)
"""Commands that block, download or need a large corpus. Other tests run equivalent ones."""


def read_code_blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[name].read_text("utf-8"), re.S)


def list_commands(name):
    lines = (line for block in read_code_blocks(name, "sh") for line in block.splitlines())
    return [line for line in lines if re.search(r"(^| )onoma ", line)]


@pytest.fixture(scope="module")
def sample_directory(corpus, tmp_path_factory):
    """Create a directory with each file that the manual names."""
    directory = tmp_path_factory.mktemp("manual")
    docs = corpus(60, frames=[*FRAMES, "the king gave rice to a man , a woman and {PER} ."])
    ids = {name: str(i) for i, name in enumerate(PEOPLE + PLACES)}
    linked = [
        doc.with_entities(
            [
                entity._replace(meta={"kb_id": ids[entity.text], "cluster": 0})
                for entity in doc.entities
            ]
        )
        for doc in docs
    ]
    for name in ("my", "test", "labelled"):
        onoma.write(docs, directory / f"{name}.conll")
    for name in ("clusters", "test", "linked", "guesses", "more"):
        onoma.write(linked, directory / f"{name}.jsonl")
    onoma.write(docs, directory / "export.json", "labelstudio")
    drugs = corpus(60, frames=["{PER} took {DRUG} ."], DRUG=["Zolvex", "Trimadol"])
    onoma.write(drugs, directory / "drugs.jsonl")
    text, rows = "\n".join(doc.text for doc in docs), (directory / "my.conll").read_text("utf-8")
    (directory / "articles").mkdir()
    for name, content in {
        **dict.fromkeys(("article.txt", "letter.txt", "articles/a.txt"), text),
        **dict.fromkeys(("names.tsv", "firms.tsv"), "Velm Bank\tORG\nMira Holt\tPER\n"),
        "rules.jsonl": read_code_blocks("lists.md", "json")[0],
        "people.csv": "id,name\n" + "".join(f"{i},{name}\n" for name, i in ids.items()),
        "tickets.csv": "id,day,note\n1,Monday,Mira Holt called from Oslo\n",
        "train.conll": re.sub(r"(?m)^(.)(\S*)\s(\S+)$", add_part_of_speech, rows),
        "gold-and-guess.txt": "Mira B-PER B-PER\nleft O O\n",
        "wordsim353.txt": "man\twoman\t8\nking\trice\t1\nking\tman\t5\n",
        "questions-words.txt": ": family\nman king woman rice\n",
    }.items():
        (directory / name).write_text(content, "utf-8")
    (directory / "posts.jsonl.gz").write_bytes(gzip.compress(json.dumps({"text": text}).encode()))
    for name in ("model", "old", "new"):
        onoma.train(docs, "crf").save(directory / name)
    return directory


def add_part_of_speech(row):
    return f"{row[1]}{row[2]} {'NNP' if row[1].isupper() else 'NN'} {row[3]}"


def parse_command(line):
    """Fail if a command line has a command or an option that does not exist."""
    words = shlex.split(line.partition(" > ")[0], comments=True)
    command, words = (
        typer.main.get_command(create_command_line()),
        words[words.index("onoma") + 1 :],
    )
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    command.make_context("onoma", words)


@pytest.mark.slow
@pytest.mark.parametrize("name", [*filter(list_commands, PAGES)])
def test_manual_commands_succeed(name, sample_directory, tmp_path):
    shutil.copytree(sample_directory, tmp_path, dirs_exist_ok=True)
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for line in list_commands(name):
        if PARSE_ONLY.search(line):
            parse_command(line)
        else:
            result = subprocess.run(line, shell=True, cwd=tmp_path, env=env, capture_output=True)
            assert not result.returncode, (line, result.stderr.decode())


def test_command_help_has_valid_example():
    pending_commands = list(typer.main.get_command(create_command_line()).commands.values())
    for command in pending_commands:
        pending_commands += getattr(command, "commands", {}).values()
        example = re.search(r"Examples?:\s+(onoma .*)", command.help)
        assert example, command.name
        parse_command(example[1])


def test_api_reference_lists_every_public_name():
    documented_names = re.findall(r"^::: onoma\.(\w+)", PAGES["api.md"].read_text("utf-8"), re.M)
    assert sorted(documented_names) == sorted(onoma.__all__)


@pytest.mark.slow
def test_architecture_example_recipe_trains(corpus):
    recipe = tomllib.loads(read_code_blocks("architecture.md", "toml")[0])
    tagger = onoma.train(corpus(90), recipe, settings={"rounds": 4})
    assert onoma.evaluate(corpus(40, seed=1), tagger).f1 > 0.9


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::onoma.Notice")
@pytest.mark.parametrize("name", [name for name in PAGES if read_code_blocks(name, "python")])
def test_manual_python_examples_run(name, sample_directory, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(sample_directory, tmp_path, dirs_exist_ok=True))
    for code in read_code_blocks(name, "python"):
        exec(code, {})
        assert ("print(" in code) == bool(capsys.readouterr().out)


@pytest.mark.parametrize("name", PAGES)
def test_manual_links_resolve(name):
    for target, _, anchor in re.findall(
        r"\]\(([\w./-]+)(#([\w-]+))?\)", PAGES[name].read_text("utf-8")
    ):
        headings = re.findall(r"^#+ (.*)", (PAGES[name].parent / target).read_text("utf-8"), re.M)
        assert not anchor or anchor in (heading.lower().replace(" ", "-") for heading in headings)
