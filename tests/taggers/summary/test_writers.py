"""The summary as a table, JSON and Parquet."""

import csv
import json

import pyarrow.parquet as pq
import pytest

import onoma
from onoma import Doc, Entity
from onoma.taggers.summary.writers import write_summary

COLUMNS = ["name", "label", "mentions", "documents", "variants", "where", "occurs_with", "contexts"]


def summarize_text(text="Ines saw Oslo.", **entity_meta):
    entities = [
        Entity(0, 4, "PER", meta={"location": {"page": 2}}),
        Entity(9, 13, "LOC", meta=entity_meta),
    ]
    return onoma.summarise([Doc(text, entities, {"file": "a.pdf"})])


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def test_write_summary_appends_neighbors_and_contexts_to_csv(tmp_path):
    write_summary(summarize_text(), tmp_path / "a.csv")
    expected = ["Ines", "PER", "1", "1", "Ines (1)", "a.pdf (1)", "Oslo (1)"]
    expected.append("“Ines saw Oslo.” (a.pdf, page 2)")
    assert list(read_rows(tmp_path / "a.csv")[0].items()) == list(
        zip(COLUMNS, expected, strict=True)
    )


def test_write_summary_escapes_formulas_in_csv(tmp_path):
    write_summary(summarize_text("=1+1 saw =2+2"), tmp_path / "a.csv")
    assert not any(cell[0] == "=" for row in read_rows(tmp_path / "a.csv") for cell in row.values())


def test_write_summary_marks_a_truncated_cell(tmp_path):
    docs = (Doc("Ines", [Entity(0, 4, "PER")], {"id": f"{i:0100}"}) for i in range(400))
    write_summary(onoma.summarise(docs), tmp_path / "a.csv")
    actual = read_rows(tmp_path / "a.csv")[0]["where"]
    assert 29_000 < len(actual) < 32_767 and actual.endswith(" (1); and more")


@pytest.mark.parametrize("link", [{}, {"kb_id": "Q1"}])
def test_write_summary_gives_same_records_in_json_and_parquet(tmp_path, link):
    for name in ("a.json", "a.parquet"):
        write_summary(summarize_text(**link), tmp_path / name)
    expected = json.loads((tmp_path / "a.json").read_bytes())
    assert expected[0]["occurs_with"] == [{"name": "Oslo", "label": "LOC", **link, "count": 1}]
    assert expected[0]["contexts"] == [
        {"quote": "Ines saw Oslo.", "document": "a.pdf", "file": "a.pdf", "location": {"page": 2}}
    ]
    actual = pq.read_table(tmp_path / "a.parquet").to_pylist()
    for record in actual:
        for context in record["contexts"]:
            context["location"] = json.loads(context["location"])
    assert actual == expected


def test_write_summary_keeps_parquet_columns_without_entities(tmp_path):
    write_summary([], tmp_path / "a.parquet")
    assert pq.read_table(tmp_path / "a.parquet").column_names == COLUMNS


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.html", "a.parquet"])
def test_write_summary_escapes_lone_surrogate(tmp_path, name):
    path = tmp_path / name
    write_summary(summarize_text("Ines \ud800\ud800\ud800 Oslo."), path)
    content = str(pq.read_table(path).to_pylist()) if "parquet" in name else path.read_text("utf-8")
    assert "\\ud800" in content
