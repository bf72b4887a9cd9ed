import re

import pytest

import onoma
from office_samples import (
    NAME,
    SAMPLE_FACTORIES,
    SPLIT_RUNS,
    append_paragraph,
    convert_with_libreoffice,
    create_image,
    create_workbook,
    read_members,
    replace_in_member,
    write_members,
)
from onoma import Entity
from onoma.core.errors import InputError, Notice
from onoma.formats.base import UnreadableDocumentError, UnreadContentNotice
from onoma.formats.io import stream_documents

pytestmark = pytest.mark.filterwarnings("ignore:.*skipped an embedded object")
MAIN_PARTS = {"docx": "word/document.xml", "pptx": "ppt/slides/slide1.xml"}
MAIN_PARTS["xlsx"] = "xl/worksheets/sheet1.xml"


def read_texts(path, **options):
    return list(stream_documents([path], text_only=True, **options))


def locate_names(doc):
    """Return the location of each occurrence of the planted name, as a tuple of its values."""
    entities = [Entity(*match.span(), "PER") for match in re.finditer(NAME, doc.text)]
    located = doc.with_entities(entities).entities
    return [tuple((entity.meta or {}).get("location", {}).values()) for entity in located]


@pytest.mark.parametrize(
    ("suffix", "expected"),
    [
        (
            "docx",
            [()] * 4
            + [("text box",), ("header",), ("footer",), ("footnote",), ("endnote",), ("comment",)],
        ),
        (
            "pptx",
            [
                (1,),
                (1,),
                (1, "notes"),
                (1, "comment"),
                (1, "master"),
                (2,),
                *[(2, "chart")] * 2,
                (3,),
            ],
        ),
        (
            "xlsx",
            [("Sheet1", "A2"), ("Sheet1", "E2"), ("Sheet2", "A3"), (NAME, "A2")]
            + [("Sheet1", part) for part in ("header", "footer", "text box", "chart", "chart")]
            + [("Sheet1", "A2", "comment")],
        ),
    ],
)
def test_reader_locates_a_name_in_every_part(tmp_path, suffix, expected):
    (doc,) = read_texts(SAMPLE_FACTORIES[suffix](tmp_path / f"a.{suffix}"))
    assert "".join(SPLIT_RUNS) in doc.text
    assert locate_names(doc) == expected


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["ods", "xls"])
def test_read_xlsx_reads_other_workbook_formats(tmp_path, suffix):
    path = create_workbook(tmp_path / "a.xlsx", {"A": [["id", "text"], [1, "Bo Li left."]]})
    (doc,) = onoma.read(convert_with_libreoffice(path, suffix, tmp_path / "converted"))
    assert (doc.text, doc.meta) == ("Bo Li left.", {"id": "1"})


def save_paragraphs(path, *contents):
    import docx

    document = docx.Document()
    for content in contents:
        append_paragraph(document, content)
    document.save(path)
    return path


def test_read_docx_accepts_tracked_changes(tmp_path):
    path = save_paragraphs(
        tmp_path / "a.docx",
        "<w:pPr><w:rPr><w:del/></w:rPr></w:pPr><w:r><w:t>Mi</w:t></w:r>",
        "<w:del><w:r><w:tab/><w:delText>l</w:delText></w:r></w:del>"
        "<w:moveFrom><w:r><w:t>moved</w:t></w:r></w:moveFrom>"
        "<w:ins><w:r><w:t>ra</w:t></w:r></w:ins>",
    )
    assert onoma.read(path)[0].text == "Mira"


def test_read_docx_converts_special_characters(tmp_path):
    content = (
        '<w:pPr><w:tabs><w:tab w:val="left" w:pos="9"/></w:tabs></w:pPr><w:r><w:t>Ann</w:t>'
        "<w:noBreakHyphen/><w:t>Ma</w:t><w:softHyphen/><w:t>rie</w:t><w:tab/><w:t>a</w:t><w:br/>"
        "<w:t>b</w:t></w:r>"
    )
    assert onoma.read(save_paragraphs(tmp_path / "a.docx", content))[0].text == "Ann-Marie\ta\nb"


def test_read_docx_reads_the_strict_variant(tmp_path):
    path = save_paragraphs(tmp_path / "a.docx", "<w:r><w:t>Bo Li</w:t></w:r>")
    transitional = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    strict = "http://purl.oclc.org/ooxml/wordprocessingml/main"
    replace_in_member(path, "word/document.xml", transitional, strict)
    assert onoma.read(path)[0].text == "Bo Li"


def test_read_docx_reports_a_scanned_body(tmp_path):
    import docx

    document = docx.Document()
    document.add_picture(create_image())
    document.save(tmp_path / "a.docx")
    with pytest.warns(UnreadContentNotice, match=r"a\.docx: the body has images and no text"):
        onoma.read(tmp_path / "a.docx")


def test_read_pptx_reports_a_slide_that_is_a_picture(tmp_path):
    import pptx

    presentation = pptx.Presentation()
    slide = presentation.slides.add_slide(presentation.slide_layouts[6])
    slide.shapes.add_picture(create_image(), 0, 0)
    presentation.save(tmp_path / "a.pptx")
    with pytest.warns(UnreadContentNotice, match=r"a\.pptx, slide 1: it has images and no text"):
        onoma.read(tmp_path / "a.pptx")


def test_read_xlsx_reads_a_table_like_csv(tmp_path):
    entities = '[{"start": 0, "end": 5, "label": "PER"}]'
    rows = [[], [None, "id", "Text", "entities"], [], [None, 7, "Bo Li left.", entities]]
    path = create_workbook(tmp_path / "a.xlsx", {"About": [["Read me"]], "Q1": rows})
    with pytest.warns(Notice, match="skipped the sheet 'About'"):
        (doc,) = onoma.read(path)
    assert (doc.text, doc.meta) == ("Bo Li left.", {"id": "7"})
    (entity,) = doc.with_entities(doc.entities).entities
    assert entity.meta == {"location": {"sheet": "Q1", "cell": "C4"}}


def test_read_xlsx_reads_a_table_of_tokens(tmp_path):
    rows = [["token", "tag"], ["Bo", "B-PER"], ["Li", "I-PER"], ["left", "O"]]
    (doc,) = onoma.read(create_workbook(tmp_path / "a.xlsx", {"A": rows}))
    assert [(entity.text, entity.label) for entity in doc.entities] == [("Bo Li", "PER")]


def test_read_xlsx_adds_a_document_for_the_other_sheets(tmp_path):
    sheets = {"A": [["text", "id"], ["Bo Li left.", 1]], "B": [["buyer"], [NAME]]}
    path = create_workbook(tmp_path / "a.xlsx", sheets)
    row, remainder = read_texts(path)
    assert (row.text, locate_names(remainder)) == ("Bo Li left.", [("B", "A2")])
    with pytest.warns(Notice, match="skipped the sheet 'A'"):
        assert [doc.text for doc in read_texts(path, text_column="buyer")] == [NAME]
    (whole,) = read_texts(path, reads_all_cells=True)
    assert whole.text.split("\n\n") == ["text", "id", "Bo Li left.", "1", "buyer", NAME]


def test_read_xlsx_names_the_sheet_in_errors(tmp_path):
    path = create_workbook(tmp_path / "a.xlsx", {"Q1": [["a", "b"], ["x", "y"]]})
    with pytest.raises(InputError, match=r"a\.xlsx, sheet Q1: no column is called 'notes'"):
        read_texts(path, text_column="notes")


def add_doctype(path, part):
    (path.parent / "secret.txt").write_text("secret")
    doctype = f'?><!DOCTYPE a [<!ENTITY e SYSTEM "{(path.parent / "secret.txt").as_uri()}">]>'
    replace_in_member(path, part, "?>", doctype)


def truncate_part(path, part):
    members = read_members(path)
    write_members(path, members | {part: members[part][: len(members[part]) // 3]})


DAMAGES = {
    "empty": (lambda path, part: path.write_bytes(b""), "damaged"),
    "truncated": (lambda path, part: path.write_bytes(path.read_bytes()[:3000]), "damaged"),
    "bad-offset": (
        lambda path, part: path.write_bytes(path.read_bytes()[:-6] + b"\0\0\0\x7f\0\0"),
        "damaged",
    ),
    "encrypted": (lambda path, part: path.write_bytes(b"\xd0\xcf\x11\xe0" + bytes(999)), "encrypt"),
    "no-parts": (lambda path, part: write_members(path, {"a.txt": "a"}), "no main part"),
    "truncated-part": (truncate_part, "damaged"),
    "doctype": (lambda path, part: add_doctype(path, "_rels/.rels"), "DOCTYPE"),
    "expands": (lambda path, part: write_members(path, {part: bytes(51_000_000)}), "expands to"),
}


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("suffix", SAMPLE_FACTORIES)
def test_reader_refuses_an_unreadable_file_by_name(tmp_path, suffix, damage):
    path = SAMPLE_FACTORIES[suffix](tmp_path / f"a.{suffix}")
    apply_damage, expected = DAMAGES[damage]
    apply_damage(path, MAIN_PARTS[suffix])
    with pytest.raises(UnreadableDocumentError, match=rf"a\.{suffix}: .*{expected}"):
        read_texts(path)


def test_reader_refuses_a_file_with_the_wrong_suffix(tmp_path):
    with pytest.raises(UnreadableDocumentError, match="holds a workbook, not a document"):
        read_texts(create_workbook(tmp_path / "a.docx", {"A": [["x"]]}))
