"""PDF: the text of the pages, then annotations, form fields, properties and attachments."""

import ctypes
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import pairwise
from typing import IO, Any
from urllib.parse import unquote

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from onoma.core.document import Doc
from onoma.formats.base import InputFile
from onoma.formats.documents.attachments import read_attachment
from onoma.formats.documents.line_wraps import (
    DELETED,
    WRAPPED_HYPHEN,
    is_sentence_continued,
    unwrap_lines,
)
from onoma.formats.documents.segments import CONTINUATION, Segment, build_document

MAX_SCAN_CHARACTER_COUNT = 100
"""A page that is mostly an image and has at most this much text, such as a stamp, is a scan."""
UNMAPPED_CHARACTER = re.compile("[\x01\x03-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
"""Matches what PDFium returns for a glyph that its font does not map to Unicode."""
_MIN_SCAN_AREA_FRACTION = 0.5
_MIN_UNMAPPED_FRACTION = 0.2
_UNMAPPED_SAMPLE_LENGTH = 300
_PROPERTY_NAMES = ("Title", "Author", "Subject", "Keywords")
_ENCRYPTION_ERRORS = (pdfium_c.FPDF_ERR_PASSWORD, pdfium_c.FPDF_ERR_SECURITY)
_PDFIUM_LOCK = threading.RLock()
"""PDFium is not thread-safe, even for different documents."""


@contextmanager
def open_pdf(content: IO[bytes] | bytes, source: InputFile) -> Iterator[pdfium.PdfDocument]:
    """Open the `content` of `source`, and hold the lock on PDFium.

    Raises:
        UnreadableDocumentError: The file is encrypted, or PDFium fails here or in the body.
    """
    try:
        with _PDFIUM_LOCK, pdfium.PdfDocument(content) as pdf:
            if pdf.get_formtype() == pdfium_c.FORMTYPE_XFA_FULL:
                raise source.make_unreadable_error("this is an XFA form. Print it to a new PDF.")
            yield pdf
    except pdfium.PdfiumError as error:
        raise source.make_unreadable_error(
            "the file is encrypted. Save a copy without a password."
            if error.err_code in _ENCRYPTION_ERRORS
            else "the file is damaged, or is not a PDF. Copy or export it again."
        ) from None


def find_unreadable_cause(page: pdfium.PdfPage, text: str) -> str | None:
    """Return why `text` is not the content that `page` shows, or None if it is."""
    sample = text[:_UNMAPPED_SAMPLE_LENGTH]
    if len(UNMAPPED_CHARACTER.findall(sample)) > _MIN_UNMAPPED_FRACTION * len(sample):
        return "its fonts do not map to Unicode"
    if len(text) > MAX_SCAN_CHARACTER_COUNT:
        return None
    image_area, has_graphics = 0.0, False
    for item in page.get_objects([pdfium_c.FPDF_PAGEOBJ_IMAGE, pdfium_c.FPDF_PAGEOBJ_PATH]):
        if item.type == pdfium_c.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = measure_bounds(item)
            image_area += (right - left) * (top - bottom)
        # A blank page can have a rectangle as its background.
        has_graphics |= not 0 <= pdfium_c.FPDFPath_CountSegments(item) <= 5
    is_covered = image_area > _MIN_SCAN_AREA_FRACTION * page.get_width() * page.get_height()
    if is_covered or (has_graphics and not text.strip()):
        return "it is a scan or a drawing, without text"
    return None


def measure_bounds(item: pdfium.PdfObject) -> tuple[float, float, float, float]:
    """Return the left, bottom, right and top of an object, in the coordinates of its page."""
    bounds = item.get_bounds()
    while item := item.container:
        bounds = item.get_matrix().on_rect(*bounds)
    return bounds


def read_pdf(source: InputFile) -> Iterator[Doc]:
    """Read a file as one document.

    Raises:
        UnreadableDocumentError: The file is encrypted or damaged, or all its pages are scans.
    """
    page_texts: list[str] = []
    other_segments: list[Segment] = []
    unread_pages: dict[str, list[int]] = {}
    with source.open_binary() as stream, open_pdf(stream, source) as pdf:
        pdf.init_forms()
        for number in range(1, len(pdf) + 1):
            with closing(pdf[number - 1]) as page:
                text = page.get_textpage().get_text_range().replace("\ufffe", WRAPPED_HYPHEN)
                if cause := find_unreadable_cause(page, text):
                    unread_pages.setdefault(cause, []).append(number)
                page_texts.append(unwrap_lines(text).replace(DELETED, "").strip())
                for index in range(pdfium_c.FPDFPage_GetAnnotCount(page)):
                    other_segments += _extract_annotation(page, number, index, source)
        other_segments += _extract_document_parts(pdf, source)
    for cause, numbers in unread_pages.items():
        if len(numbers) == len(page_texts) and not any(page_texts):
            raise source.make_unreadable_error(f"{cause}. Run OCR on it first.")
        source.add_unread_part(
            {"page": ", ".join(map(str, numbers))}, f"{cause}. Run OCR on the file first."
        )
    page_segments: list[Segment] = [
        (text + CONTINUATION if is_sentence_continued(text, next_text) else text, {"page": number})
        for number, (text, next_text) in enumerate(pairwise([*page_texts, ""]), 1)
    ]
    yield build_document(page_segments + other_segments, source)


def _get_string(function: Callable[..., int], *arguments: Any, encoding: str = "utf-16-le") -> str:
    """Call a PDFium function that fills a buffer, after asking it for the size."""
    size = function(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    pointer = ctypes.cast(buffer, function.argtypes[-2])  # type: ignore[attr-defined]
    function(*arguments, pointer, size)
    return buffer.raw.decode(encoding, "replace").rstrip("\0").replace("\r", "\n")


def _extract_annotation(
    page: pdfium.PdfPage, number: int, index: int, source: InputFile
) -> list[Segment]:
    annotation = pdfium_c.FPDFPage_GetAnnot(page, index)
    try:
        subtype = pdfium_c.FPDFAnnot_GetSubtype(annotation)
        if subtype == pdfium_c.FPDF_ANNOT_POPUP:
            return []
        if subtype == pdfium_c.FPDF_ANNOT_LINK:
            action = pdfium_c.FPDFLink_GetAction(pdfium_c.FPDFAnnot_GetLink(annotation))
            uri = _get_string(pdfium_c.FPDFAction_GetURIPath, page.pdf, action, encoding="utf-8")
            scheme, _, target = uri.partition(":")
            is_contact = scheme.lower() in ("mailto", "tel")
            return [(unquote(target), {"page": number, "part": "link"})] if is_contact else []
        if subtype == pdfium_c.FPDF_ANNOT_WIDGET and page.formenv:
            value = _get_string(pdfium_c.FPDFAnnot_GetFormFieldValue, page.formenv, annotation)
            return [(value, {"page": number, "part": "form field"})] if value != "Off" else []
        segments: list[Segment] = [
            (
                _get_string(pdfium_c.FPDFAnnot_GetStringValue, annotation, key),
                {"page": number, "part": "comment"},
            )
            for key in (b"T", b"Contents")
        ]
        if handle := pdfium_c.FPDFAnnot_GetFileAttachment(annotation):
            segments += _extract_attachment(pdfium.PdfAttachment(handle, page.pdf), source)
        return segments
    finally:
        pdfium_c.FPDFPage_CloseAnnot(annotation)


def _extract_document_parts(pdf: pdfium.PdfDocument, source: InputFile) -> Iterator[Segment]:
    for name in _PROPERTY_NAMES:
        yield _get_string(pdfium_c.FPDF_GetMetaText, pdf, name.encode()), {"part": "properties"}
    for index in range(pdf.count_attachments()):
        yield from _extract_attachment(pdf.get_attachment(index), source)


def _extract_attachment(attachment: pdfium.PdfAttachment, source: InputFile) -> list[Segment]:
    name = attachment.get_name()
    try:
        data = bytes(attachment.get_data())
    except pdfium.PdfiumError:
        source.add_unread_part({"attachment": name}, "it is empty or damaged. Attach it again.")
        return []
    return read_attachment(source, name, data)
