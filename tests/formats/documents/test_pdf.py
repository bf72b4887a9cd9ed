"""Extraction of the text of PDF files."""

import io

import pytest
from PIL import Image
from pypdf import PdfWriter
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

import onoma
from onoma.formats.base import UnreadContentNotice
from onoma.formats.documents.segments import split_segments

FULL_LINE = "The committee met and heard a very long statement from"


def build_pdf(*pages, **options):
    """Return a PDF. A page is a list of lines, or None for a scan."""
    stream = io.BytesIO()
    canvas = Canvas(stream, **options)
    for setter in (canvas.setTitle, canvas.setAuthor, canvas.setSubject):
        setter("")
    for lines in pages:
        if lines is None:
            canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 0, 0, 595, 842)
        for index, line in enumerate(lines or ()):
            canvas.drawString(72, 750 - 14 * index, line)
        canvas.showPage()
    canvas.save()
    return stream.getvalue()


def test_read_pdf_joins_names_across_lines_and_pages(tmp_path, bundled):
    first_page = [f"{FULL_LINE} Mira", f"Holt. {FULL_LINE} Alexan-", f"der Brandt. {FULL_LINE} Tom"]
    (tmp_path / "a.pdf").write_bytes(build_pdf(first_page, ["Reed and from Olga Petrova."]))
    doc = bundled(onoma.read(tmp_path / "a.pdf")[0])
    assert [(entity.text, entity.meta["location"]["page"]) for entity in doc.entities] == [
        ("Mira Holt", 1),
        ("Alexander Brandt", 1),
        ("Tom Reed", 1),
        ("Olga Petrova", 2),
    ]


def test_read_pdf_reads_annotations_properties_and_attachments(tmp_path):
    stream = io.BytesIO()
    canvas = Canvas(stream)
    canvas.drawString(72, 750, "Body")
    canvas.linkURL("mailto:ana@example.org", (0, 0, 9, 9))
    canvas.textAnnotation("Ask Tom", (20, 20, 40, 40))
    canvas.acroForm.textfield(name="name", value="Ines Duarte", x=72, y=500)
    canvas.save()
    writer = PdfWriter(clone_from=stream)
    writer.metadata = {"/Author": "Olga Petrova"}
    writer.add_attachment("inner.pdf", build_pdf([], ["Olu Bello"]))
    writer.write(tmp_path / "a.pdf")
    assert list(split_segments(onoma.read(tmp_path / "a.pdf")[0])) == [
        ("Body", {"page": 1}),
        ("ana@example.org", {"page": 1, "part": "link"}),
        ("Ask Tom", {"page": 1, "part": "comment"}),
        ("Ines Duarte", {"page": 1, "part": "form field"}),
        ("Olga Petrova", {"part": "properties"}),
        ("Olu Bello", {"attachment": "inner.pdf", "page": 2}),
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (build_pdf(None), "scan"),
        (build_pdf(["Ana"], encrypt="secret"), "encrypted"),
        (build_pdf(["Ana"])[:300], "damaged"),
        (b"", "damaged"),
    ],
    ids=["scan", "encrypted", "truncated", "empty"],
)
def test_read_pdf_reports_unreadable_file(tmp_path, data, cause):
    (tmp_path / "bad.pdf").write_bytes(data)
    with pytest.raises(onoma.InputError, match=rf"bad\.pdf: .*{cause}"):
        onoma.read(tmp_path / "bad.pdf")
    (tmp_path / "good.pdf").write_bytes(build_pdf(["Ana"]))
    with pytest.warns(UnreadContentNotice, match=rf"bad\.pdf: .*{cause}"):
        assert [doc.text for doc in onoma.read(tmp_path)] == ["Ana"]


def test_read_pdf_reports_scanned_pages_but_not_blank_ones(tmp_path):
    (tmp_path / "a.pdf").write_bytes(build_pdf(["Ana"], None, [], None))
    with pytest.warns(UnreadContentNotice, match=r"a\.pdf, page 2, 4: it is a scan"):
        assert onoma.read(tmp_path / "a.pdf")[0].text == "Ana"


def test_tag_writes_output_and_fails_after_scanned_page(tmp_path, cli):
    (tmp_path / "a.pdf").write_bytes(build_pdf(["Mira Holt left."], None))
    result = cli("tag", "a.pdf", "-o", "out.jsonl")
    assert (result.returncode, "a.pdf, page 2" in result.stderr) == (1, True)
    assert onoma.read(tmp_path / "out.jsonl")[0].entities[0].meta == {"location": {"page": 1}}
