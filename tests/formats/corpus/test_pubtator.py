"""Concept identifiers in PubTator."""

import pytest

import onoma


@pytest.mark.parametrize(
    ("cells", "expected"), [("-1", None), ("", None), ("D07\tflu|cold", {"kb_id": "D07"})]
)
def test_read_takes_kb_id_from_sixth_column(tmp_path, cells, expected):
    (tmp_path / "a.pubtator").write_text(f"5|t|flu\n5|a|\n5\t0\t3\tflu\tDisease\t{cells}\n")
    assert onoma.read(tmp_path / "a.pubtator")[0].entities[0].meta == expected
