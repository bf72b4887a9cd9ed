"""brat standoff."""

import pytest

import onoma
from formats.samples import list_keys
from onoma import Notice


def test_read_brat_accepts_either_line_end_count(read_content):
    text = {"a.txt": "Hi.\r\nMira left."}
    assert list_keys(read_content("a.ann", text | {"a.ann": "T1\tPER 5 9\tMira\n"})) == [
        (5, 9, "PER")
    ]
    with pytest.warns(Notice, match="line ends"):
        assert list_keys(read_content("a.txt", text | {"a.ann": "T1\tPER 4 8\tMira\n"})) == [
            (5, 9, "PER")
        ]


def test_brat_fragments_round_trip(read_content, tmp_path):
    files = {"a.txt": "Mira\r\nHolt", "a.ann": "T1\tPER 0 4;6 10\tMira Holt\n"}
    assert list_keys(read_content("a.ann", files)) == [(0, 10, "PER")]
    with pytest.warns(Notice, match="gap"):
        docs = read_content("a.ann", files | {"a.txt": "Mira&&Holt"})
    onoma.write(docs, tmp_path / "b.ann")
    assert (tmp_path / "b.ann").read_text() == files["a.ann"]
    with pytest.warns(Notice, match=r"fragments \(1\)"):
        onoma.write(docs, tmp_path / "b.jsonl", "doccano")
