"""`--encoding` applies to every text file that a command reads."""

import json

import pytest


@pytest.mark.parametrize("command", ["tag", "label --list list.tsv"])
def test_encoding_applies_to_lists(cli, tmp_path, command):
    (tmp_path / "in.txt").write_text("We ate at Crêperie Noël.", "cp1252")
    (tmp_path / "list.tsv").write_text("Crêperie Noël\tSHOP\n", "cp1252")
    result = cli(*command.split(), "in.txt", "--list", "list.tsv", "--encoding", "cp1252")
    actual = [(item["text"], item["label"]) for item in json.loads(result.stdout)["entities"]]
    assert actual == [("Crêperie Noël", "SHOP")]


def test_encoding_applies_to_knowledge_base(cli, tmp_path):
    (tmp_path / "in.txt").write_text("We met Noël Lefèvre.", "cp1252")
    (tmp_path / "kb.csv").write_text("id,name\nP1,Noël Lefèvre\n", "cp1252")
    result = cli("tag", "in.txt", "--kb", "kb.csv", "--encoding", "cp1252")
    assert [item["kb_id"] for item in json.loads(result.stdout)["entities"]] == ["P1"]
