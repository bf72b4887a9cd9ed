"""Comprehend's annotations and CAS XMI."""

import pytest

import onoma
from onoma.core.errors import OnomaError

HEADER = "File, Line, Begin Offset, End Offset, Type\n"
XMI = (
    '<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" xmlns:cas="http:///uima/cas.ecore" '
    'xmlns:ner="http:///de/tudarmstadt/ukp/dkpro/core/api/ner/type.ecore" '
    'xmlns:custom="http:///webanno/custom.ecore">{}<cas:Sofa sofaString="🙂 Kyoto"/></xmi:XMI>'
)


def test_read_comprehend_keeps_lines_without_entities(tmp_path):
    (tmp_path / "texts.txt").write_bytes(b"No names\r\nTo Kyoto\r\n")
    (tmp_path / "spans.csv").write_text(f"{HEADER}texts.txt, 1, 3, 8, LOC\n")
    docs = onoma.read(tmp_path / "spans.csv")
    actual = [(doc.text, [entity.text for entity in doc.entities]) for doc in docs]
    assert actual == [("No names", []), ("To Kyoto", ["Kyoto"])]


@pytest.mark.parametrize(
    ("row", "message"),
    [("../outside.txt,0", "not in the directory"), ("texts.txt,1", "has no line")],
)
def test_read_comprehend_refuses_a_missing_text(tmp_path, row, message):
    directory = tmp_path / "export"
    directory.mkdir()
    for path in (tmp_path / "outside.txt", directory / "texts.txt"):
        path.write_text("To Kyoto\n")
    (directory / "spans.csv").write_text(f"{HEADER}{row},3,8,LOC\n")
    with pytest.raises(OnomaError, match=f"line 2: .*{message}"):
        onoma.read(directory / "spans.csv")


def test_read_xmi_counts_utf16_units(tmp_path):
    path = tmp_path / "text.xmi"
    path.write_text(XMI.format('<ner:NamedEntity begin="3" end="8" value="LOC"/>'), "utf-8")
    assert [entity[:4] for entity in onoma.read(path)[0].entities] == [(2, 7, "LOC", "Kyoto")]


def test_read_xmi_refuses_a_custom_layer(tmp_path):
    path = tmp_path / "text.xmi"
    path.write_text(XMI.format('<custom:City begin="3" end="8"/>'), "utf-8")
    with pytest.raises(OnomaError, match="custom layer City"):
        onoma.read(path)
