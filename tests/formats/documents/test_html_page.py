"""Extraction of the text of HTML pages."""

import gzip

import pytest

import onoma
from onoma.formats.base import UnreadContentNotice
from onoma.formats.documents.html_page import MAX_OPEN_TAG_COUNT
from onoma.formats.documents.segments import split_segments


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<style>li {top: 0}</style><ul><li>Ana Ruiz<LI>Ren&eacute;e</ul>", "Ana Ruiz\n\nRenée"),
        ("<p>Ana\r\n\t <b>Ru</b>iz<script>let x</script>", "Ana Ruiz"),
        ("<a>Ana</a><a>Ruiz</a><sup>1</sup>", "Ana Ruiz 1"),
        ("Ana&nbsp;Ru&shy;iz <br> Lima", "Ana Ruiz\nLima"),
        ("<div>Ana<p>Ruiz</p>Lima</div>", "Ana\n\nRuiz\n\nLima"),
        ("<table><tr><td>Ana<td>Lima<tr><td>Olu</table>End", "Ana\n\nLima\n\nOlu\n\nEnd"),
        ("<pre>Ana\n<b\nid=x>Ruiz</b></pre>a\nb", "Ana\nRuiz\n\na b"),
        ("<p>&lt;p&gt; is a tag", "<p> is a tag"),
        ("", ""),
    ],
)
def test_read_html_extracts_visible_text(read_content, markup, expected):
    assert read_content("a.html", markup)[0].text == expected


def test_read_html_locates_text_outside_body(read_content):
    markup = (
        "<title>For Ana</title><meta name=author content='Olu Bello'><meta name=viewport content=x>"
        "<!-- ask Tom --><p title='Ines'>Write <a href='mailto:a%40example.org'>here</a>"
    )
    assert list(split_segments(read_content("a.html", markup)[0])) == [
        ("Write here", {}),
        ("For Ana", {"part": "title"}),
        ("Olu Bello", {"part": "properties"}),
        ("Ines", {"part": "attribute"}),
        ("a@example.org", {"part": "link"}),
        ("ask Tom", {"part": "comment"}),
    ]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.html", "<meta charset=windows-1252><p>Muñoz".encode("cp1252")),
        ("a.HTM", "<p>Muñoz".encode("utf-16")),
        ("a.html", "<p>Muñoz".encode("utf-8-sig")),
        ("a.html.gz", gzip.compress("<p>Muñoz".encode())),
        ("index", "<!DOCTYPE html><p>Muñoz".encode()),
    ],
)
def test_read_html_decodes_page(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    assert onoma.read(tmp_path / name)[0].text == "Muñoz"


def test_read_html_refuses_undeclared_encoding(tmp_path):
    (tmp_path / "a.html").write_bytes("<p>Muñoz".encode("cp1252"))
    with pytest.raises(onoma.InputError, match="`encoding=cp1252`"):
        onoma.read(tmp_path / "a.html")
    assert onoma.read(tmp_path / "a.html", encoding="cp1252")[0].text == "Muñoz"


def test_read_html_reports_page_without_text(read_content):
    with pytest.warns(UnreadContentNotice, match=r"a\.html: the page has only images"):
        read_content("a.html", "<img src=scan.png>")


def test_read_html_refuses_deep_nesting(read_content):
    with pytest.raises(onoma.InputError, match="nest more than"):
        read_content("a.html", "<div>" * (MAX_OPEN_TAG_COUNT + 1))
