"""In-place redaction of PDF, which replaces each page by an image of its redacted rendering."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import closing
from typing import IO

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from onoma.formats.base import InputFile
from onoma.formats.documents.line_wraps import DELETED, is_sentence_continued, unwrap_lines
from onoma.formats.documents.pdf import UNMAPPED_CHARACTER, find_unreadable_cause, open_pdf
from onoma.privacy.documents.pdf_painting import paint_page
from onoma.privacy.documents.plan import FileWriter, RedactionPlan, report_removal
from onoma.privacy.documents.raster_pdf import RasterPage, write_raster_pdf
from onoma.privacy.replacements import Replacement

_UNKNOWN_CHARACTER = "\ufffd"


def prepare_pdf(source: InputFile, plan: RedactionPlan) -> FileWriter:
    """Prepare a file. Properties, links, comments, bookmarks and attachments are left out.

    Raises:
        UnreadableDocumentError: The file is encrypted or damaged, or all its pages are scans.
    """
    data = source.read_bytes()
    page_texts: list[str] = []
    unreadable_causes: dict[int, str] = {}
    with open_pdf(data, source) as pdf:
        for index, page in enumerate(_iterate_flattened_pages(pdf)):
            page_texts.append(_read_characters(page))
            if cause := find_unreadable_cause(page, page_texts[-1]):
                unreadable_causes[index] = cause
        for index in range(pdf.count_attachments()):
            report_removal(source, f"the attachment {pdf.get_attachment(index).get_name()}")
    if len(unreadable_causes) == len(page_texts) and not any(map(str.strip, page_texts)):
        raise source.make_unreadable_error(f"{unreadable_causes[0]}. Run OCR on it first.")
    for index, cause in unreadable_causes.items():
        source.add_notice(0, f"page {index + 1} has lost its content, as {cause}")
    source.add_notice(0, "removed any properties, links, comments, bookmarks and pattern fills")

    runs = [unwrap_lines(text).replace(DELETED, "") for text in page_texts]
    for index, next_run in enumerate(runs[1:]):
        runs[index] += " " if is_sentence_continued(runs[index], next_run) else "\n\n"
    planned = plan.add_runs(runs)

    def generate_pages(pdf: pdfium.PdfDocument) -> Iterator[RasterPage]:
        offset = 0
        for index, page in enumerate(_iterate_flattened_pages(pdf)):
            text, end = page_texts[index], offset + len(runs[index])
            if index in unreadable_causes and UNMAPPED_CHARACTER.search(text):
                text = ""
                for item in page.get_objects(max_depth=1):
                    pdfium_c.FPDFPageObj_SetIsActive(item, False)
            yield paint_page(
                page, text, _map_to_page(planned.replacements, offset, end, text), source
            )
            offset = end

    def write_pdf(stream: IO[bytes]) -> None:
        with open_pdf(data, source) as pdf:
            write_raster_pdf(generate_pages(pdf), stream)

    return write_pdf


def _iterate_flattened_pages(pdf: pdfium.PdfDocument) -> Iterator[pdfium.PdfPage]:
    """Yield each page with its form fields and visible annotations merged into its content."""
    pdf.init_forms()
    for index in range(len(pdf)):
        page = pdf[index]
        if pdfium_c.FPDFPage_GetAnnotCount(page):
            pdfium_c.FPDFPage_Flatten(page, pdfium_c.FLAT_NORMALDISPLAY)
            page.close()
            page = pdf[index]
        with closing(page):
            yield page


def _read_characters(page: pdfium.PdfPage) -> str:
    """Return one character for each character index, which `get_text_range` does not promise."""
    with closing(page.get_textpage()) as text_page:
        handle = text_page.raw
        characters = []
        for index in range(text_page.count_chars()):
            code = pdfium_c.FPDFText_GetUnicode(handle, index)
            is_valid = 0 < code < 0x110000 and not 0xD800 <= code < 0xE000
            if is_valid and pdfium_c.FPDFText_HasUnicodeMapError(handle, index) != 1:
                characters.append(chr(code))
            else:
                characters.append(_UNKNOWN_CHARACTER)
    return "".join(characters)


def _map_to_page(
    replacements: list[Replacement], offset: int, end_offset: int, text: str
) -> list[Replacement]:
    """Convert the replacements between two offsets of the document to a page's characters."""
    indices = [index for index, item in enumerate(unwrap_lines(text)) if item != DELETED]
    first = bisect_left(replacements, offset + 1, key=lambda item: item.end)
    last = bisect_left(replacements, end_offset, key=lambda item: item.start)
    page_replacements = []
    for start, end, stand_in, label in replacements[first:last]:
        page_start, page_end = max(start - offset, 0), min(end - offset, len(indices))
        if page_start < page_end:
            span = indices[page_start], indices[page_end - 1] + 1
            page_replacements.append(Replacement(*span, stand_in if start >= offset else "", label))
    return page_replacements
