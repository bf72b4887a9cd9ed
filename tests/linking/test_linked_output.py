import csv
import io

import pytest
from fastapi.testclient import TestClient

import onoma
from helpers import parse_marked_text
from onoma.server import create_app

KB = """id,name,aliases,label,description,prior,links
1,Mira Holt,M. J. Holt,Person,a chemist who studies enzymes,,
2,Mira Holt,,Person,a violinist with an orchestra,,
3,Velm,Velm City|Welm,LOC,,90,
4,Velm,,ORG,,10,
5,Arden,,LOC,,10,
6,Arden,,LOC,,9,7
7,Quillmore Rail Inc.,,ORG,,,
8,Depot 12,,LOC,,,
"""


TEXT = "Mira Holt, a violinist, visited Oslo. She said that Holt is her real name."


@pytest.fixture
def kb(tmp_path):
    (tmp_path / "kb.csv").write_text(KB)
    return tmp_path / "kb.csv"


@pytest.mark.filterwarnings("ignore::onoma.Notice")
@pytest.mark.parametrize(
    "format",
    ["jsonl", "csv", "parquet", "prodigy", "labelstudio", "spacy", "brat", "pubtator", "webanno"],
)
def test_links_and_clusters_round_trip_through_formats(format, kb, tmp_path):
    doc = onoma.load(coref=True, kb=kb)(TEXT)
    suffix = {
        "spacy": ".spacy",
        "parquet": ".parquet",
        "csv": ".csv",
        "brat": "",
        "webanno": "",
    }.get(format, ".txt")
    onoma.write(doc, path := tmp_path / f"out{suffix}", format)
    first, location, repeated = (entity.meta or {} for entity in onoma.read(path)[0].entities)
    assert first["kb_id"] == repeated["kb_id"] == "2" and location.get("kb_id") is None
    assert format in ("pubtator", "webanno") or first["cluster"] == repeated[
        "cluster"
    ] != location.get("cluster")


def test_html_and_server_show_links_and_clusters(kb, cli):
    assert (
        'data-label="PER #0 → 2"'
        in cli("tag", "--coref", "--kb", kb, "-t", TEXT, "--to", "html").stdout
    )
    client = TestClient(create_app(onoma.load(coref=True, kb=kb)), base_url="http://localhost")
    response = client.post("/tag", json={"text": TEXT}).json()
    assert response["entities"][0]["kb_id"] == "2" and response["mentions"][0]["text"] == "She"


def test_summary_groups_mentions_and_escapes_names(cli, tmp_path):
    docs = [
        parse_marked_text("Mira Holt met Holt", "Mira Holt", "Holt"),
        parse_marked_text("MIRA HOLT, =1+<b>", "MIRA HOLT", "=1+<b>/X"),
    ]
    onoma.write(docs, tmp_path / "a.jsonl")
    first, second = csv.DictReader(io.StringIO(cli("summary", "a.jsonl", "--tagged").stdout))
    assert [*first.values()][:5] == [
        "Mira Holt",
        "PER",
        "3",
        "2",
        "Mira Holt (1); Holt (1); MIRA HOLT (1)",
    ]
    assert second["name"] == "'=1+<b>"
    cli("summary", "a.jsonl", "--tagged", "-o", "a.html")
    assert "=1+&lt;b&gt;" in (tmp_path / "a.html").read_text()
    assert "Oslo,LOC,1,1" in cli("summary", "-t", TEXT, "--labels", "loc").stdout


def test_parquet_round_trip_adds_no_empty_links(tmp_path):
    docs = [onoma.Doc("Bo left.", [onoma.Entity(0, 2, "PER")])]
    onoma.write(docs, tmp_path / "a.parquet")
    assert onoma.read(tmp_path / "a.parquet") == docs
