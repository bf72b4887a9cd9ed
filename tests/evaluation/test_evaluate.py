"""Breakdowns, alignment and reports of an evaluation."""

import json

import pytest

import onoma
from onoma import Doc, Entity, OnomaError


def build_corpus(*spans, text="Mira Holt Bank of Velm"):
    return [Doc(text, [Entity(*span) for span in spans])]


def test_evaluate_groups_nested_and_seen_names_after_label_map():
    gold, predicted = (
        build_corpus((10, 22, "ORG"), (18, 22, "LOC")),
        build_corpus((18, 22, "GPE"), (0, 4, "DATE")),
    )
    scores = onoma.evaluate(
        gold,
        predicted,
        label_map={"GPE": "LOC", "DATE": None},
        seen=build_corpus((0, 4, "X"), text="Velm"),
    )
    recalls = {name: counts.recall for name, counts in scores.groups.items()}
    assert recalls == {"outer spans": 0, "nested spans": 1, "seen names": 1, "unseen names": 0}
    assert scores.precision == 1


def test_evaluate_accepts_only_white_space_differences():
    gold = build_corpus((0, 4, "PER"), text="Mira's desk.") + build_corpus(
        (0, 4, "LOC"), text="Velm."
    )
    assert (
        onoma.evaluate(
            gold, build_corpus((0, 4, "PER"), (15, 19, "LOC"), text="Mira 's desk .\nVelm .")
        ).f1
        == 1
    )
    for text in ("Mira's desk.", "Mira's desk. Oslo.", "Mira's desk. Velm. More"):
        with pytest.raises(OnomaError, match="The texts differ"):
            onoma.evaluate(gold, [Doc(text)])


def test_eval_command_reads_conlleval_input_and_writes_report(cli, tmp_path):
    (tmp_path / "a.txt").write_text("<script> B-X B-X\nb O O\n\nc B-X B-Y\nd O O\n")
    scores = json.loads(cli("eval", "a.txt", "--json", "--interval", "--html", "r.html").stdout)
    assert (scores["precision"], scores["recall"], scores["f1"], scores["mode"]) == (
        0.5,
        0.5,
        0.5,
        "exact",
    )
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "Wrong type (1)" in page and "<script" not in page and "http" not in page


def test_eval_command_compares_model_with_predictions(cli, tmp_path):
    (tmp_path / "gold.conll").write_text("Mira B-PER\nHolt I-PER\nsaid O\n\n" * 40)
    (tmp_path / "other.jsonl").write_text('{"text": "Mira Holt said"}\n' * 40)
    scores = json.loads(cli("eval", "gold.conll", "--against", "other.jsonl", "--json").stdout)
    assert scores["f1"] == scores["difference"]["gain"] == 1 and scores["difference"]["p"] < 0.01
