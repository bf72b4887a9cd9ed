"""Grouping and parsing of token rows."""

import pytest

from formats.samples import format_rows, list_entities, list_keys
from onoma import Notice, OnomaError


def test_read_keeps_hash_sign_as_token(read_content):
    (doc,) = read_content("a.conll", "#\tO\n#velm\tB-LOC\n\n")
    assert (doc.text, list_entities([doc])) == ("# #velm", [("#velm", "LOC")])


def test_read_separates_adjacent_entities(read_content):
    assert list_keys(read_content("a.conll", "gave O\nMira B-PER\nTomas B-PER")) == [
        (5, 9, "PER"),
        (10, 15, "PER"),
    ]


def test_read_groups_by_sentence_and_document_ids(read_content):
    docs = read_content("a.csv", "doc_id,sentence_id,word,tag\n1,1,a,B-X\n1,2,b,I-X\n2,2,c,O\n")
    assert [doc.text for doc in docs] == ["a\nb", "c"] and len(list_entities(docs)) == 2


def test_read_uses_text_comment(read_content):
    (doc,) = read_content("a.iob2", "# text = Mira's.\n1\tMira\tB-PER\n2\t's\tO\n3\t.\tO\n")
    assert doc.text == "Mira's."


def test_read_tolerates_only_rare_invalid_tags(read_content):
    with pytest.raises(OnomaError, match=r"line 5: '-PER' is not a tag.*`lenient`"):
        read_content("a.conll", format_rows("{word} {tag}") + "x -PER\n")
    with pytest.raises(OnomaError, match="line 5: no tag in 'x'"):
        read_content("a.conll", format_rows("{word} {tag}") + "x\n")
    with pytest.warns(Notice, match="line 401: read a cell that holds no tag"):
        assert (
            len(
                list_entities(
                    read_content("a.conll", format_rows("{word} {tag}") * 100 + "x -PER\n")
                )
            )
            == 200
        )


def test_read_removes_position_suffixes(read_content):
    with pytest.warns(Notice, match="position"):
        docs = read_content("a.txt", "林0\tB-PER\n明1\tI-PER\n310\tO\n\n" * 9)
    assert docs[0].text == "林 明 3"
