"""In-place redaction of PDF."""

import io
import re
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader, PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject, StreamObject
from pypdf.generic import read_object as read_pdf_object
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

import onoma
from onoma.privacy.documents.files import redact_files

pytestmark = pytest.mark.filterwarnings("ignore::onoma.core.errors.Notice")
FULL_LINE = "The committee met and heard a very long statement from"
RED = (1, 0, 0)


def draw_lines(canvas, *lines):
    """Draw lines, with the text between asterisks in red."""
    text = canvas.beginText(72, 500)
    for line in lines:
        for index, piece in enumerate(line.split("*")):
            text.setFillColorRGB(*(RED if index % 2 else (0, 0, 0)))
            text.textOut(piece)
        text.textLine()
    canvas.drawText(text)


def build_pdf():
    """Return a file in which everything that must go is red, or is not on a page."""
    stream = io.BytesIO()
    canvas = Canvas(stream)
    canvas.beginForm("logo")
    canvas.drawImage(ImageReader(Image.new("RGB", (8, 8), "red")), 300, 100, 50, 50)
    canvas.endForm()
    canvas.setAuthor("Mira Holt")
    canvas.bookmarkPage("first")
    canvas.addOutlineEntry("Mira Holt", "first")
    canvas.linkURL("mailto:mira.holt@example.org", (0, 0, 9, 9))
    canvas.textAnnotation("Ask Mira Holt", (20, 20, 40, 40))
    canvas.acroForm.textfield(name="holt", value="Mira Holt", x=72, y=100)
    canvas.doForm("logo")
    canvas.setStrokeColorRGB(*RED)
    canvas.bezier(100, 200, 150, 260, 170, 150, 220, 230)
    canvas.setFillColorRGB(1, 1, 1)
    canvas.drawString(72, 700, "invisible words")
    draw_lines(
        canvas,
        f"{FULL_LINE} *Mira*",
        f"*Holt*. {FULL_LINE} *Alexan-*",
        f"*der Brandt*. {FULL_LINE} *Tom*",
    )
    canvas.showPage()
    canvas.setPageRotation(90)
    draw_lines(canvas, "*Reed* and paid with *4111 1111 1111 1111* for the café.")
    canvas.save()
    writer = PdfWriter(clone_from=stream)
    writer.add_attachment("holt.txt", b"Mira Holt")
    return writer


def redact_pdf(tmp_path, writer):
    writer.write(tmp_path / "a.pdf")
    redact_files(tmp_path / "a.pdf", tmp_path / "b.pdf")
    return PdfReader(tmp_path / "b.pdf", strict=True)


def count_red_pixels(image):
    pixels = np.asarray(image.convert("RGB"), int)
    return int((pixels[..., 0] - pixels[..., 1] > 40).sum())


def test_prepare_pdf_leaves_no_name_in_text_objects_or_pixels(tmp_path):
    reader = redact_pdf(tmp_path, build_pdf())
    text = " ".join(" ".join(page.extract_text() for page in reader.pages).split())
    assert f"{FULL_LINE} [PER]" in text
    assert "paid with [CREDIT_CARD] for the café." in text
    assert not re.search("Mira|Holt|Alexan|Brandt|Tom|Reed|4111|invisible", text)
    contents = [(tmp_path / "b.pdf").read_bytes()]
    for object_id in range(1, reader.trailer["/Size"]):
        if isinstance(item := reader.get_object(object_id), StreamObject):
            contents.append(item.get_data())
    for name in ("Mira", "Holt", "holt"):
        for encoded in (name.encode(), name.encode("utf-16-be").hex().encode()):
            assert not any(encoded in content for content in contents)
    assert (reader.metadata, reader.outline, dict(reader.attachments)) == (None, [], {})
    assert [count_red_pixels(page.images[0].image) for page in reader.pages] == [0, 0]


def test_prepare_pdf_removes_pattern_fill(tmp_path):
    writer = PdfWriter()
    page = writer.add_blank_page(200, 200)
    pattern, content = DecodedStreamObject(), DecodedStreamObject()
    entries = b"<</PatternType 1/PaintType 1/TilingType 1/BBox[0 0 9 9]/XStep 9/YStep 9>>\n"
    pattern.update(read_pdf_object(io.BytesIO(entries + b"endobj"), None))
    pattern.set_data(b"1 0 0 rg 0 0 5 5 re f")
    content.set_data(b"/Pattern cs /P scn 0 0 100 100 re f")
    patterns = DictionaryObject({NameObject("/P"): writer._add_object(pattern)})
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Pattern"): patterns})
    page.replace_contents(content)
    image = redact_pdf(tmp_path, writer).pages[0].images[0].image
    assert (count_red_pixels(image), len(image.getcolors())) == (0, 2)


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs Poppler")
def test_prepare_pdf_output_renders_in_poppler(tmp_path):
    redact_pdf(tmp_path, build_pdf())
    for name in "ab":
        command = ["pdftoppm", "-r", "40", "-png", f"{name}.pdf", name]
        assert not subprocess.run(command, cwd=tmp_path, capture_output=True).returncode
    for number in (1, 2):
        before, after = (Image.open(tmp_path / f"{name}-{number}.png") for name in "ab")
        assert np.allclose(before.size, after.size, atol=1)
        assert count_red_pixels(before) > 0 == count_red_pixels(after)


def test_prepare_pdf_refuses_scan(tmp_path):
    Image.new("L", (50, 50)).save(tmp_path / "a.pdf")
    with pytest.raises(onoma.InputError, match=r"a\.pdf: it is a scan"):
        redact_files(tmp_path / "a.pdf", tmp_path / "b.pdf")
    assert [path.name for path in tmp_path.iterdir()] == ["a.pdf"]
