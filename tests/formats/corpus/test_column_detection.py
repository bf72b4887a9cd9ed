"""Selection of the tag columns."""

import pytest

from formats.samples import ENTITIES, format_rows, list_entities
from onoma import Notice, OnomaError


def test_detect_layout_nests_layers_and_refuses_duplicate_columns(read_content):
    nested = "Bank B-ORG O\nof I-ORG O\nVelm I-ORG B-LOC\n"
    with pytest.warns(Notice, match="`column=2`"):
        assert list_entities(read_content("a.conll", nested)) == [
            ("Bank of Velm", "ORG"),
            ("Velm", "LOC"),
        ]
    with pytest.raises(OnomaError, match=r"columns 2 and 3.*`column="):
        read_content("b.conll", format_rows("{word} {tag} {tag}"))
    assert (
        list_entities(read_content("b.conll", format_rows("{word} O {tag}"), column=3)) == ENTITIES
    )


def test_detect_layout_accepts_part_of_speech_column(read_content):
    assert list_entities(read_content("a.conll", "a DT O\nb DT O\n", column=2)) == [
        ("a", "DT"),
        ("b", "DT"),
    ]
