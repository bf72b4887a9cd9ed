"""Office files with a name in every location that can hold text, and checks of their content."""

import datetime
import html
import io
import re
import shutil
import subprocess
import zipfile

import pytest

NAME = "Mira Holt"
SECRET_PATTERN = re.compile(r"(?i)mira|holt|4111 ?1111|078.?05.?1120")
SPLIT_RUNS = ("The contract was signed by Mi", "ra Ho", "lt on behalf of the buyer.")
_RELATIONSHIP_TYPE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_WORD_NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    f'xmlns:r="{_RELATIONSHIP_TYPE}" xmlns:v="urn:schemas-microsoft-com:vml" '
    'xmlns:o="urn:schemas-microsoft-com:office:office"'
)


def create_image():
    """Return a PNG file that has the name in its metadata."""
    from PIL import Image, PngImagePlugin

    metadata, stream = PngImagePlugin.PngInfo(), io.BytesIO()
    metadata.add_text("Author", NAME)
    Image.new("RGB", (40, 40), "red").save(stream, "PNG", pnginfo=metadata)
    return io.BytesIO(stream.getvalue())


def read_members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_members(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def replace_in_member(path, name, old, new):
    members = read_members(path)
    assert old.encode() in members[name]
    members[name] = members[name].replace(old.encode(), new.encode(), 1)
    return write_members(path, members)


def find_secrets(path):
    """Return each planted secret in the raw bytes, a member's name, its markup or its text."""
    contents = {"raw": path.read_bytes().decode("latin-1")}
    for name, content in read_members(path).items():
        assert name.endswith((".xml", ".rels")), name
        markup = html.unescape(content.decode())
        contents[name] = name + markup + re.sub("<[^>]*>", "", markup)
    return [
        (name, text[max(match.start() - 60, 0) : match.end() + 20])
        for name, text in contents.items()
        for match in SECRET_PATTERN.finditer(text)
    ]


def convert_with_libreoffice(path, suffix, output_directory):
    """Return the file that LibreOffice saves `path` as, or skip the test without LibreOffice."""
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    # Creating a profile is slow, so all tests share one in the parent of their `tmp_path`.
    profile = f"-env:UserInstallation={(output_directory.parents[1] / 'libreoffice').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", suffix, "--outdir"]
    subprocess.run([*command, output_directory, path], check=True, capture_output=True, timeout=300)
    return output_directory / f"{path.stem}.{suffix}"


def _format_run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def format_field(code_pieces, result):
    """Return the runs of a complex field whose code is split into `code_pieces`."""
    codes = "".join(
        f'<w:r><w:instrText xml:space="preserve">{piece}</w:instrText></w:r>'
        for piece in code_pieces
    )
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end")
    )
    return begin + codes + separate + _format_run(result) + end


def append_paragraph(document, content):
    """Append a paragraph with the given markup to a python-docx document."""
    from docx.oxml import parse_xml

    document.element.body.sectPr.addprevious(parse_xml(f"<w:p {_WORD_NAMESPACES}>{content}</w:p>"))


def _add_word_part(document, name, content_type, kind, content):
    from docx.opc.packuri import PackURI
    from docx.opc.part import Part

    part = Part(PackURI(name), content_type, content.encode(), document.part.package)
    return document.part.relate_to(part, f"{_RELATIONSHIP_TYPE}/{kind}")


def _append_hidden_paragraphs(document):
    change = f'w:id="90" w:author="{NAME}"'
    link = document.part.relate_to(
        "https://example.org/u/mholt", f"{_RELATIONSHIP_TYPE}/hyperlink", is_external=True
    )
    embedded = _add_word_part(
        document, "/word/embeddings/a.bin", "application/octet-stream", "oleObject", NAME
    )
    contents = [
        f"<w:del {change}><w:r><w:delText>Deleted by {NAME}</w:delText></w:r></w:del>"
        f"<w:ins {change}>{_format_run(f'Inserted by {NAME}.')}</w:ins>",
        f"<w:r><w:rPr><w:vanish/><w:rPrChange {change}><w:rPr/></w:rPrChange></w:rPr>"
        f"<w:t>Hidden text about {NAME}.</w:t></w:r>",
        f'<w:hyperlink r:id="{link}" w:tooltip="{NAME}">{_format_run("the profile")}</w:hyperlink>',
        format_field([' HYPERLINK "mailto:mi', 'ra@example.org" '], "write to her"),
        f"<w:fldSimple w:instr=' AUTHOR \"{NAME}\" '>{_format_run('the author')}</w:fldSimple>",
        '<w:bookmarkStart w:id="1" w:name="Mira_Holt"/><w:bookmarkEnd w:id="1"/>'
        f'<w:hyperlink w:anchor="Mira_Holt">{_format_run("see above")}</w:hyperlink>'
        + format_field([" PAGEREF Mira_Holt \\h "], "1"),
        f'<w:sdt><w:sdtPr><w:alias w:val="{NAME}"/><w:tag w:val="mholt"/><w:dropDownList>'
        f'<w:listItem w:displayText="{NAME}" w:value="MiraHolt"/></w:dropDownList></w:sdtPr>'
        f"<w:sdtContent>{_format_run('Choose')}</w:sdtContent></w:sdt>",
        f'{_format_run("Before the box, ")}<w:r><w:pict><v:rect alt="Photo of {NAME}" '
        'o:gfxdata="Holt" style="width:200pt;height:30pt"><v:textbox><w:txbxContent>'
        f"<w:p>{_format_run(f'Boxed note for {NAME}.')}</w:p></w:txbxContent></v:textbox></v:rect>"
        f"</w:pict></w:r>{_format_run('after the box.')}",
        f'<w:r><w:object><o:OLEObject Type="Embed" r:id="{embedded}"/></w:object></w:r>',
        f'<!-- {NAME} --><x:owner xmlns:x="urn:example" name="Holt">Holt</x:owner>'
        f'{_format_run("Notes follow.")}<w:r><w:footnoteReference w:id="2"/></w:r>'
        '<w:r><w:endnoteReference w:id="2"/></w:r>',
    ]
    for content in contents:
        append_paragraph(document, content)


def create_docx(path):
    import docx

    document = docx.Document()
    document.add_heading("Agreement", 1)
    paragraph = document.add_paragraph(style=document.styles.add_style(NAME, 1))
    for index, text in enumerate(SPLIT_RUNS):
        paragraph.add_run(text).bold = index == 0
    document.add_comment(paragraph.runs[-1], f"Ask {NAME} about it.", author=NAME, initials="MH")
    table = document.add_table(2, 3, style="Table Grid")
    texts = ["Item", "Buyer", "SSN", "desk", NAME, "078051120"]
    for cell, text in zip([cell for row in table.rows for cell in row.cells], texts, strict=True):
        cell.text = text
    document.add_picture(create_image())._inline.docPr.set("descr", f"Photo of {NAME}")
    document.sections[0].header.paragraphs[0].text = f"Prepared for {NAME}"
    document.sections[0].footer.paragraphs[0].text = f"Copy of {NAME}"
    _append_hidden_paragraphs(document)
    word_type = "application/vnd.openxmlformats-officedocument.wordprocessingml"
    for kind in ("footnote", "endnote"):
        note = f'<w:{kind} w:id="2"><w:p>{_format_run(f"A {kind} by {NAME}.")}</w:p></w:{kind}>'
        content = f"<w:{kind}s {_WORD_NAMESPACES}>{note}</w:{kind}s>"
        _add_word_part(
            document, f"/word/{kind}s.xml", f"{word_type}.{kind}s+xml", f"{kind}s", content
        )
    _add_word_part(document, "/customXml/item9.xml", "application/xml", "customXml", "<a>Holt</a>")
    _add_word_part(document, "/word/Holt.dat", "application/octet-stream", "unknown", NAME)
    properties = document.core_properties
    properties.author = properties.title = properties.last_modified_by = NAME
    document.save(path)
    variables = f'<w:docVars><w:docVar w:name="a" w:val="{NAME}"/></w:docVars></w:settings>'
    replace_in_member(path, "word/settings.xml", "</w:settings>", variables)
    members = read_members(path)
    members["docProps/thumbnail.jpeg"] = create_image().getvalue()
    return write_members(path, members)


def create_pptx(path):
    import pptx
    from pptx.chart.data import CategoryChartData
    from pptx.enum.chart import XL_CHART_TYPE
    from pptx.opc.package import Part
    from pptx.opc.packuri import PackURI
    from pptx.util import Inches

    def get_bounds(*inches):
        return map(Inches, inches)

    presentation = pptx.Presentation()
    layout = presentation.slide_layouts[1]
    layout.name = NAME
    slide = presentation.slides.add_slide(layout)
    slide.shapes.title.text = "Agreement"
    for index, text in enumerate(SPLIT_RUNS):
        run = slide.placeholders[1].text_frame.paragraphs[0].add_run()
        run.text, run.font.bold = text, index == 0
    run.hyperlink.address = "https://example.org/u/mholt"
    slide.notes_slide.notes_text_frame.text = f"Thank {NAME} for the figures."
    slide.shapes.add_picture(create_image(), *get_bounds(8, 6))
    group = slide.shapes.add_group_shape()
    box = group.shapes.add_textbox(*get_bounds(1, 5, 5, 1))
    box.text_frame.text, box.name = f"Boxed note for {NAME}.", NAME
    box._element.nvSpPr.cNvPr.set("descr", f"Quote from {NAME}")
    master_box = slide.shapes.add_textbox(*get_bounds(1, 6.5, 5, 0.5))
    master_box.text_frame.text = f"Template of {NAME}"
    presentation.slide_master.shapes._spTree.insert(2, master_box._element)
    namespace = 'xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main"'
    content_type = "application/vnd.openxmlformats-officedocument.presentationml"
    for owner, kind, content in [
        (slide, "comments", f'<p:cmLst {namespace}><p:cm authorId="0" idx="1"><p:pos x="1" y="1"/>'
         f"<p:text>Ask {NAME} about it.</p:text></p:cm></p:cmLst>"),
        (presentation, "commentAuthors", f'<p:cmAuthorLst {namespace}><p:cmAuthor id="0" '
         f'name="{NAME}" initials="MH" lastIdx="1" clrIdx="0"/></p:cmAuthorLst>'),
    ]:  # fmt: skip
        uri, package = PackURI(f"/ppt/{kind}.xml"), presentation.part.package
        part = Part(uri, f"{content_type}.{kind}+xml", package, content.encode())
        owner.part.relate_to(part, f"{_RELATIONSHIP_TYPE}/{kind}")

    slide = presentation.slides.add_slide(presentation.slide_layouts[6])
    table = slide.shapes.add_table(2, 2, *get_bounds(1, 0.5, 6, 1)).table
    for cell, text in zip(table.iter_cells(), ["Buyer", "SSN", NAME, "078051120"], strict=True):
        cell.text = text
    data = CategoryChartData()
    data.categories = [NAME, "others"]
    data.add_series(f"Sales of {NAME}", (12_000_000, 7_000_000.5))
    slide.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, *get_bounds(1, 2, 6, 4), data)
    slide.shapes.add_ole_object(io.BytesIO(NAME.encode()), "Package", *get_bounds(8, 6))

    slide = presentation.slides.add_slide(presentation.slide_layouts[5])
    slide.shapes.title.text = f"Hidden slide about {NAME}"
    slide._element.set("show", "0")
    presentation.core_properties.author = NAME
    presentation.save(path)
    return path


def create_xlsx(path):
    import xlsxwriter

    with xlsxwriter.Workbook(path) as workbook:
        workbook.set_properties({"author": NAME, "company": NAME})
        workbook.set_custom_property("owner", NAME)
        bold = workbook.add_format({"bold": True})
        sheet = workbook.add_worksheet("Sheet1")
        sheet.set_column(0, 6, 18)
        columns = ["buyer", "code", "amount", "day", "remark"]
        sheet.add_table("A1:E3", {"name": "Mira_Holt", "columns": [{"header": c} for c in columns]})
        sheet.write_column("A2", [NAME, "Ngozi Okafor"])
        sheet.write("B2", 78051120, workbook.add_format({"num_format": "000\\-00\\-0000"}))
        sheet.write_column("C2", [12.5, 30], bold)
        day_format = workbook.add_format({"num_format": "yyyy-mm-dd"})
        sheet.write_datetime("D2", datetime.date(2024, 5, 3), day_format)
        sheet.write_rich_string("E2", bold, SPLIT_RUNS[0], SPLIT_RUNS[1], bold, SPLIT_RUNS[2])
        sheet.write_url("E3", "https://example.org/u/mholt", string="profile", tip=NAME)
        sheet.write_comment("A2", f"Ask {NAME} about it.", {"author": NAME})
        sheet.data_validation(
            "A2", {"validate": "list", "source": [NAME, "nobody"], "input_message": f"Ask {NAME}"}
        )
        rule = {"type": "text", "criteria": "containing", "value": NAME, "format": bold}
        sheet.conditional_format("A2:A3", rule)
        sheet.set_header("&LPrepared for &BMira&B Holt&R&P")
        sheet.set_footer(f"&CCopy of {NAME}")
        sheet.insert_image("E8", "a.png", {"image_data": create_image(), "description": NAME})
        sheet.insert_textbox("A5", f"Boxed note for {NAME}.", {"description": f"From {NAME}"})
        chart = workbook.add_chart({"type": "column"})
        chart.add_series({"categories": "=Sheet1!$A$2:$A$3", "values": "=Sheet1!$C$2:$C$3"})
        chart.set_title({"name": f"Sales of {NAME}"})
        sheet.insert_chart("A12", chart)

        sheet = workbook.add_worksheet("Sheet2")
        sheet.set_column(0, 0, 30)
        sheet.write("A1", "result")
        for row, (formula, value) in enumerate([
            ("=SUM(Sheet1!C2:C3)", 42.5),
            ("=Sheet1!A2", NAME),
            (f'=COUNTIF(Sheet1!A:A,"{NAME}")', 1),
            (f"='{NAME}'!C2+MiraHolt", 4),
            ("=SUM(Mira_Holt[amount])", 42.5),
            ('=HYPERLINK("https://example.org/u/mholt","profile")', "profile"),
            ("=MID(Sheet1!A2,7,3)", "olt"),
            ('=LEN("Mi"&"ra Holt")', 9),
        ], 1):  # fmt: skip
            sheet.write_formula(row, 0, formula, None, value)
        sheet.write("A10", 3, workbook.add_format({"num_format": f'0 "for {NAME}"'}))

        sheet = workbook.add_worksheet(NAME)
        sheet.write_row("A1", ["owner", "card", "count"])
        sheet.write_row("A2", [NAME, 4111111111111111, 2])
        sheet.hide()
        workbook.define_name("MiraHolt", f"='{NAME}'!$C$2")
        workbook.define_name("Buyer", f'="{NAME}"')
    _add_pivot_cache(path)
    return replace_in_member(path, "xl/sharedStrings.xml", "</sst>", "<si><t>Holt</t></si></sst>")


def _add_pivot_cache(path):
    relationship = f'Type="{_RELATIONSHIP_TYPE}/pivotCacheDefinition" Target="pivot.xml"'
    replace_in_member(
        path,
        "xl/_rels/workbook.xml.rels",
        "</Relationships>",
        f'<Relationship Id="rId99" {relationship}/></Relationships>',
    )
    caches = '<pivotCaches><pivotCache cacheId="1" r:id="rId99"/></pivotCaches></workbook>'
    replace_in_member(path, "xl/workbook.xml", "</workbook>", caches)
    cache = (
        '<pivotCacheDefinition xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main" '
        f'refreshedBy="{NAME}"><cacheFields><cacheField name="a"><sharedItems><s v="{NAME}"/>'
        "</sharedItems></cacheField></cacheFields></pivotCacheDefinition>"
    )
    write_members(path, read_members(path) | {"xl/pivot.xml": cache})


def create_workbook(path, sheets, hidden_names=()):
    """Write the rows of each sheet with openpyxl."""
    import openpyxl

    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden_names else "visible"
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


SAMPLE_FACTORIES = {"docx": create_docx, "pptx": create_pptx, "xlsx": create_xlsx}
