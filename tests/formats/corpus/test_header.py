"""Detection of a table's header and text column."""

import pytest

from formats.samples import ENTITIES, format_rows, list_entities
from onoma import Notice, OnomaError


def test_select_header_skips_title_lines(read_content):
    with pytest.warns(Notice, match="line 1: skipped a line above"):
        assert (
            list_entities(
                read_content("a.csv", "My export,\n,\nword,tag\n" + format_rows("{word},{tag}"))
            )
            == ENTITIES
        )
    with pytest.warns(Notice, match="line 1: skipped a line above"):
        (doc,) = read_content("b.csv", 'Notes;\n\nID; Text \n1;"a; b\nc"\n;\n')
    assert (doc.text, doc.meta) == ("a; b\nc", {"ID": "1"})


def test_find_text_column_needs_option_for_other_name(read_content):
    with pytest.raises(OnomaError, match=r"has: id, note.*`text_column`"):
        read_content("a.csv", "id,note\n1,Hi\n")
    assert read_content("a.csv", "id,note\n1,Hi\n", text_column="Note")[0].text == "Hi"
