"""CoNLL columns."""

import pytest

import onoma
from onoma import Doc, Entity


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("hay B\nfever I\nflu B\nor O\n", [("hay fever", "ENTITY"), ("flu", "ENTITY")]),
        ("flu B\n\nno O\ncough B\n", [("flu", "ENTITY"), ("cough", "ENTITY")]),
        ("Olu PER\n\nin O\nLima LOC\n. O\n", [("Olu", "PER"), ("Lima", "LOC")]),
        ("flu B-NP B\nis B-VP O\nback O O\n", [("flu", "ENTITY")]),
    ],
)
def test_read_keeps_untyped_and_unprefixed_tags(tmp_path, content, expected):
    (tmp_path / "a.conll").write_text(content)
    actual = [
        (entity.text, entity.label)
        for doc in onoma.read(tmp_path / "a.conll")
        for entity in doc.entities
    ]
    assert actual == expected


def test_is_conll_rejects_prose_with_o(tmp_path):
    expected = (
        "Group O is common\nType O blood\nVitamin O does not exist\nPlan O failed on Monday too\n"
    )
    (tmp_path / "a.txt").write_text(expected)
    assert [doc.text for doc in onoma.read(tmp_path / "a.txt")] == [expected]


def test_write_conll_keeps_white_space_out_of_columns(tmp_path):
    onoma.write(Doc("Mira\nleft\tVelm", [Entity(10, 14, "LOC")]), tmp_path / "a.conll")
    assert (
        tmp_path / "a.conll"
    ).read_text() == "-DOCSTART-\tO\n\nMira\tO\nleft\tO\nVelm\tB-LOC\n\n"
