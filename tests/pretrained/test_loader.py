"""Loading of a model together with lists, rules and a second model."""

import json

import pytest

import onoma


def test_load_prioritizes_rules_over_lists_over_model(cli, tmp_path):
    (tmp_path / "names.tsv").write_text("Siemens\tCLIENT\nMunich\tSITE\n")
    (tmp_path / "rules.jsonl").write_text('{"label": "HQ", "pattern": "Munich"}')
    text = "Ngozi Okafor joined Siemens in Munich."
    result = cli("tag", "--list", "names.tsv", "--rules", "rules.jsonl", "-t", text)
    actual = [entity["label"] for entity in json.loads(result.stdout)["entities"]]
    assert actual == ["PER", "CLIENT", "HQ"]


def test_load_rejects_threshold_without_slow_model():
    with pytest.raises(onoma.ConfigError, match=r"`sure`.*`slow`"):
        onoma.load(sure=0.5)
