import bz2
from itertools import permutations
from xml.sax.saxutils import escape

import pytest

from helpers import parse_marked_text
from onoma.core.artifact import read_artifact
from onoma.linking.linker import EntityLinker
from onoma.linking.wikipedia import read_dump
from onoma.taggers.composite.linked import link_documents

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


def format_page(title, *texts, years=(2020,)):
    revisions = "".join(
        f"<revision><timestamp>{year}-01-01T00:00:00Z</timestamp><text>{escape(text)}</text>"
        "</revision>"
        for year, text in zip(years, texts, strict=True)
    )
    return f"<page><title>{title}</title><ns>0</ns>{revisions}</page>"


def read_pages(directory, *pages, case="first-letter"):
    (path := directory / "dump.xml").write_text(
        '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/"><siteinfo>'
        f'<case>{case}</case><namespaces><namespace key="0"/><namespace key="6">Datei</namespace>'
        '<namespace key="3">Benutzer Diskussion</namespace><namespace key="14">Kategorie'
        f"</namespace></namespaces></siteinfo>{''.join(pages)}</mediawiki>",
        "utf-8",
    )
    return {entry.id: entry for entry in read_dump(path)}


@pytest.fixture
def kb(tmp_path):
    (tmp_path / "kb.csv").write_text(KB)
    return tmp_path / "kb.csv"


@pytest.mark.parametrize(
    "target",
    [
        "Kategorie:Hafen",
        ":kategorie : Hafen",
        "Category: Ports",
        "User:Ann",
        "Benutzer_Diskussion:Ann",
        "Datei:Hafen.png|mini",
        "fr:Velm",
        "zh-min-nan:Velm",
    ],
)
def test_read_dump_ignores_links_outside_the_main_namespace(tmp_path, target):
    actual = read_pages(tmp_path, format_page("Velm", f"A port. [[{target}]] [[{target}]]"))
    assert [*actual] == ["Velm"]
    assert (actual["Velm"].links, actual["Velm"].description) == ((), "Velm A port.")


@pytest.mark.parametrize("title", ["Velm: The Return", "CSI:Velm", "Re:Velm"])
def test_read_dump_keeps_titles_with_a_colon(tmp_path, title):
    assert title in read_pages(tmp_path, format_page("Velm", f"[[{title}]] [[:{title}]]"))


@pytest.mark.parametrize("years", [*permutations([2005, 2012, 2024])])
def test_read_dump_uses_the_newest_revision(tmp_path, years):
    page = format_page("Velm", *(f"in {year}" for year in years), years=years)
    actual = read_pages(tmp_path, page, format_page("Arden", "a town", years=[2001]))
    assert [entry.description for entry in actual.values()] == ["Velm in 2024", "Arden a town"]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("{{Place name disambiguation}}", False),
        ("{{ Template:Human_name_disambiguation |Velm}}", False),
        ("{{disambig|geo}}", False),
        ("{{Begriffsklärung}}", False),
        ("__DISAMBIG__", False),
        ("{{Disambiguation needed|date=May 2020}}", True),
        ("{{Italic disambiguation}}", True),
        ("{{About|the port|other uses|Velm (disambiguation)}}", True),
        ("<!-- {{disambiguation}} -->", True),
    ],
)
def test_read_dump_drops_only_disambiguation_pages(tmp_path, markup, expected):
    pages = format_page("Velm", markup), format_page("Arden", "[[Velm]] and [[Velm]]")
    assert ("Velm" in read_pages(tmp_path, *pages)) == expected


def test_read_dump_respects_case_sensitive_titles(tmp_path):
    pages = format_page("velm", "a noun"), format_page("Velm", "a port")
    assert [*read_pages(tmp_path, *pages, case="case-sensitive")] == ["velm", "Velm"]


def test_kb_build_indexes_wikipedia_dump(cli, tmp_path):
    pages = {
        "Velm (city)": "<text>{{Box|a={{b}}}}'''Velm''' is a [[port]].</text>",
        "Welm": '<redirect title="Velm (city)"/><text>#REDIRECT [[Velm (city)]]</text>',
        "Mira Holt": "<text>She left [[welm|the Old Port]] [[File:x.png|y]].</text>",
    }
    body = "".join(
        f"<page><title>{title}</title><ns>0</ns>{content}</page>"
        for title, content in pages.items()
    )
    dump = bz2.compress(f'<mediawiki xmlns="urn:x">{body}</mediawiki>'.encode())
    (tmp_path / "a.xml.bz2").write_bytes(dump)
    assert cli("kb", "build", "a.xml.bz2", "-o", "index").stdout == "2 entries\n"
    names = ["Velm/LOC", "Welm/LOC", "Old Port/LOC"]
    (doc,) = link_documents(
        [parse_marked_text("Velm Welm Old Port", *names)],
        EntityLinker(read_artifact(tmp_path / "index")),
    )
    assert {entity.meta["kb_id"] for entity in doc.entities} == {"Velm (city)"}
    (tmp_path / "a.xml.bz2").write_bytes(dump[:-20])
    assert "not a complete XML dump" in cli("kb", "build", "a.xml.bz2", "-o", "index").stderr
