import datetime
import warnings

import pytest

import onoma
from office_samples import (
    NAME,
    SAMPLE_FACTORIES,
    append_paragraph,
    convert_with_libreoffice,
    create_workbook,
    find_secrets,
    format_field,
    read_members,
    replace_in_member,
    write_members,
)
from onoma.core.errors import InputError
from onoma.privacy.documents.files import redact_files

REDACTED_RUNS = ["The contract was signed by [PER]", "", " on behalf of the buyer."]


def redact_file(path, **options):
    """Return the path of the redacted file, and the notices."""
    output = path.with_name(f"safe{path.suffix}")
    redactor = onoma.Redactor(**{"style": "label", "policy": "identifiers", **options})
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        redact_files([path], output, redactor)
    return output, "\n".join(str(notice.message) for notice in notices)


def redact_sample(directory, suffix):
    return redact_file(SAMPLE_FACTORIES[suffix](directory / f"a.{suffix}"))


@pytest.mark.parametrize("suffix", SAMPLE_FACTORIES)
def test_redact_files_leaves_no_name_in_any_part(tmp_path, suffix):
    output, notices = redact_sample(tmp_path, suffix)
    assert find_secrets(output) == []
    for expected in ("an image", "the comments", "the document properties", "the targets of"):
        assert f"removed {expected}" in notices


@pytest.mark.parametrize("suffix", SAMPLE_FACTORIES)
def test_redact_files_leaves_no_dangling_reference(tmp_path, suffix):
    from lxml import etree

    members = read_members(redact_sample(tmp_path, suffix)[0])
    for name, content in members.items():
        directory, _, base_name = name.rpartition("/")
        relationships = etree.fromstring(members.get(f"{directory}/_rels/{base_name}.rels", "<a/>"))
        references = etree.fromstring(content).xpath("//@*[contains(namespace-uri(), 'relation')]")
        assert set(references) - {""} <= set(relationships.xpath("//@Id")), name


def test_prepare_docx_keeps_formatting_and_other_text(tmp_path):
    import docx

    output, notices = redact_sample(tmp_path, "docx")
    document = docx.Document(output)
    heading, paragraph = document.paragraphs[:2]
    assert (heading.text, heading.style.name) == ("Agreement", "Heading 1")
    assert paragraph.style.name == "RedactedStyle1"
    assert [run.text for run in paragraph.runs][:3] == REDACTED_RUNS
    assert paragraph.runs[0].bold
    actual = [cell.text for row in document.tables[0].rows for cell in row.cells]
    assert actual == ["Item", "Buyer", "SSN", "desk", "[PER]", "[NATIONAL_ID]"]
    assert document.sections[0].header.paragraphs[0].text == "Prepared for [PER]"
    assert {"Inserted by [PER].", "the profile", "write to her", "the author"} <= {
        paragraph.text for paragraph in document.paragraphs
    }
    assert (len(document.comments), len(document.inline_shapes)) == (0, 0)
    assert " PAGEREF Bookmark0 \\h " in document.element.xml
    assert "removed an embedded file" in notices
    assert "removed a part of an unknown type" in notices


@pytest.mark.parametrize(
    ("code", "is_kept"),
    [
        (" PAGE \\* MERGEFORMAT ", True),
        (' TOC \\o "1-3" \\h \\z \\u ', True),
        (" SEQ Figure \\* ARABIC ", True),
        (' DATE \\@ "d MMMM yyyy" ', True),
        (' HYPERLINK \\l "_Toc123456789" ', True),
        (" REF Holt \\h ", False),
        (" PAGE 4111 1111 1111 1111 ", False),
        (' INCLUDETEXT "C:\\\\Users\\\\mholt\\\\a.docx" ', False),
        (' XE "Holt, Mira" ', False),
    ],
)
def test_prepare_docx_keeps_only_fields_without_free_text(tmp_path, code, is_kept):
    import docx

    document = docx.Document()
    append_paragraph(document, format_field([code[:4], code[4:]], "result"))
    document.save(tmp_path / "a.docx")
    (paragraph,) = docx.Document(redact_file(tmp_path / "a.docx")[0]).paragraphs
    assert paragraph.text == "result"
    assert "".join(paragraph._p.xpath(".//w:instrText/text()")) == (code if is_kept else "")


@pytest.mark.parametrize("suffix", ["docx", "xlsx"])
def test_redact_files_uses_the_labels_of_a_form(tmp_path, suffix):
    import docx

    rows = [["Department", "sales"], ["Phone:", "5550104488"], ["Username", "zq7"]]
    path = tmp_path / f"a.{suffix}"
    if suffix == "xlsx":
        create_workbook(path, {"Sheet1": rows})
    else:
        document = docx.Document()
        for row, texts in zip(document.add_table(3, 2).rows, rows, strict=True):
            row.cells[0].text, row.cells[1].text = texts
        document.save(path)
    (doc,) = onoma.read(redact_file(path)[0])
    assert doc.text.split() == [
        "Department",
        "sales",
        "Phone:",
        "[PHONE]",
        "Username",
        "[USERNAME]",
    ]


def test_prepare_pptx_keeps_formatting_and_charts(tmp_path):
    import pptx

    first, second, hidden = pptx.Presentation(redact_sample(tmp_path, "pptx")[0]).slides
    runs = first.placeholders[1].text_frame.paragraphs[0].runs
    assert [run.text for run in runs] == REDACTED_RUNS
    assert runs[0].font.bold
    assert first.notes_slide.notes_text_frame.text == "Thank [PER] for the figures."
    table_frame, chart_frame = second.shapes
    actual = [cell.text for cell in table_frame.table.iter_cells()]
    assert actual == ["Buyer", "SSN", "[PER]", "[NATIONAL_ID]"]
    (plot,) = chart_frame.chart.plots
    assert list(plot.categories) == ["[PER]", "others"]
    assert plot.series[0].values == (12_000_000, 7_000_000.5)
    assert hidden.shapes.title.text == "Hidden slide about [PER]"


@pytest.mark.parametrize(
    ("action", "is_kept"), [("hlinkshowjump?jump=nextslide", True), ("macro?name=Holt", False)]
)
def test_prepare_pptx_keeps_only_navigation_actions(tmp_path, action, is_kept):
    path = SAMPLE_FACTORIES["pptx"](tmp_path / "a.pptx")
    link = f'><a:hlinkClick r:id="" action="ppaction://{action}"/></p:cNvPr>'
    replace_in_member(path, "ppt/slides/slide1.xml", 'name="Title 1"/>', f'name="Title 1"{link}')
    slide = read_members(redact_file(path, policy="all")[0])["ppt/slides/slide1.xml"].decode()
    assert (action in slide, "hlinkClick" in slide) == (is_kept, is_kept)


def test_prepare_xlsx_keeps_formatting_numbers_and_formulas(tmp_path):
    import openpyxl

    output, _ = redact_sample(tmp_path, "xlsx")
    workbook = openpyxl.load_workbook(output, rich_text=True)
    data, results, hidden = workbook
    *values, remark = (cell.value for cell in data[2])
    assert values == ["[PER]", "[NATIONAL_ID]", 12.5, datetime.datetime(2024, 5, 3)]
    assert [str(run) for run in remark] == [REDACTED_RUNS[0], REDACTED_RUNS[2]]
    assert remark[0].font.b
    assert data["C2"].font.b
    assert (data["A2"].comment, data["E3"].hyperlink) == (None, None)
    assert (hidden.title, hidden.sheet_state) == ("(PER)", "hidden")
    assert [cell.value for cell in hidden[2]] == ["[PER]", "[CREDIT_CARD]", 2]
    (table_name,) = data.tables
    (range_name,) = workbook.defined_names.keys() - {"Buyer"}
    assert [cell.value for cell in results["A"]][1:9] == [
        "=SUM(Sheet1!C2:C3)",
        "[PER]",
        '=COUNTIF(Sheet1!A:A,"[PER]")',
        f"='(PER)'!C2+{range_name}",
        f"=SUM({table_name}[amount])",
        "profile",
        "=MID(Sheet1!A2,7,3)",
        '=LEN("[PER]")',
    ]
    cached = openpyxl.load_workbook(output, data_only=True)["Sheet2"]
    assert (cached["A2"].value, cached["A8"].value) == (42.5, None)


def test_prepare_xlsx_judges_columns_by_name(tmp_path):
    import openpyxl

    rows = [["Staff list"], ["phone", "username", "total"], [5550104488, "zq7", 5550104499]]
    path = create_workbook(tmp_path / "a.xlsx", {"Sheet1": [[None, *row] for row in rows]})
    sheet = openpyxl.load_workbook(redact_file(path, keep="username")[0]).active
    assert [cell.value for cell in sheet[3]] == [None, "[PHONE]", "zq7", 5550104499]


def test_prepare_xlsx_keeps_table_columns_distinct_and_equal_to_their_cells(tmp_path):
    import openpyxl
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        columns = [{"header": NAME}, {"header": "Ngozi Okafor"}]
        sheet.add_table("A1:B2", {"columns": columns, "data": [[1, 2]]})
        sheet.write_formula("A4", f"=SUM(Table1[{NAME}])", None, 1)
    output, _ = redact_file(tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(output).active
    assert sheet.tables["Table1"].column_names == [cell.value for cell in sheet[1]]
    assert [cell.value for cell in sheet[1]] == ["[PER]", "[PER]_2"]
    assert sheet["A4"].value == "=SUM(Table1['[PER']])"


def test_prepare_xlsx_flattens_a_whole_group_of_shared_formulas(tmp_path):
    import openpyxl

    path = create_workbook(tmp_path / "a.xlsx", {"Sheet1": [["x"]]})
    cells = (
        '<row r="2"><c r="A2"><f t="shared" si="0" ref="A2:B2">\'[1]Holt\'!A1</f><v>1</v></c>'
        '<c><f t="shared" si="0"/><v>2</v></c></row></sheetData>'
    )
    replace_in_member(path, "xl/worksheets/sheet1.xml", "</sheetData>", cells)
    sheet = openpyxl.load_workbook(redact_file(path)[0]).active
    assert [cell.value for cell in sheet[2]] == [1, 2]


def test_prepare_xlsx_refuses_a_macro_sheet(tmp_path):
    path = create_workbook(tmp_path / "a.xlsx", {"Sheet1": [["x"]]})
    replace_in_member(path, "xl/_rels/workbook.xml.rels", "/worksheet", "/xlMacrosheet")
    with pytest.raises(InputError, match=r"a\.xlsx: the workbook has a macro or dialog sheet"):
        redact_file(path)
    assert not (tmp_path / "safe.xlsx").exists()


def test_redact_files_renames_a_part_and_drops_an_unreferenced_one(tmp_path):
    members = read_members(SAMPLE_FACTORIES["docx"](tmp_path / "a.docx"))
    members = {
        name.replace("footnotes.xml", "Holt.xml"): content.replace(b"footnotes.xml", b"Holt.xml")
        for name, content in members.items()
    }
    output, _ = redact_file(write_members(tmp_path / "a.docx", members | {"notes.xml": NAME}))
    assert find_secrets(output) == []
    assert "A footnote by [PER]." in onoma.read(output)[0].text


@pytest.mark.slow
@pytest.mark.parametrize("suffix", SAMPLE_FACTORIES)
def test_libreoffice_renders_the_redacted_file(tmp_path, suffix):
    import pypdfium2

    original = SAMPLE_FACTORIES[suffix](tmp_path / f"a.{suffix}")
    resaved = convert_with_libreoffice(original, suffix, tmp_path / "resaved")
    for path in (original, resaved):
        output, _ = redact_file(path)
        assert find_secrets(output) == []
        with pypdfium2.PdfDocument(
            convert_with_libreoffice(output, "pdf", tmp_path / "pdf")
        ) as pdf:
            text = " ".join(page.get_textpage().get_text_range() for page in pdf)
        assert "Boxed note for [PER]." in text
        assert "Holt" not in text
