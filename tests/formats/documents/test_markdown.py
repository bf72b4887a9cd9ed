"""Extraction of the text of Markdown."""

import pytest

from onoma.formats.documents.segments import split_segments


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_read_markdown_removes_markup(read_content, line_end):
    text = (
        "---\nauthor: Olu Bello\n---\n# Notes\n\n**Ana** Ruiz met [Tom\nReed](t.md).[^1]\n\n"
        "| Name |\n|---|\n| Ines |\n\n[^1]: Duarte\n"
    )
    assert list(split_segments(read_content("a.md", text.replace("\n", line_end))[0])) == [
        ("Notes\n\nAna Ruiz met Tom Reed.\n\nName\n\nInes\n\nDuarte", {}),
        ("author: Olu Bello", {"part": "properties"}),
    ]


def test_read_markdown_as_text_keeps_source(read_content):
    assert read_content("a.md", "**Ana**\n", format="text")[0].text == "**Ana**\n"
