"""Rendering of a PDF page without its pictures, with stand-ins painted over its entities."""

import math
import re
from collections.abc import Iterable, Sequence
from ctypes import c_float, c_uint
from functools import cache

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c
from PIL import Image, ImageDraw, ImageFont

from onoma.formats.base import InputFile
from onoma.formats.documents.line_wraps import WRAPPED_HYPHEN
from onoma.formats.documents.pdf import UNMAPPED_CHARACTER, measure_bounds
from onoma.privacy.documents.plan import report_removal
from onoma.privacy.documents.raster_pdf import Box, RasterPage
from onoma.privacy.replacements import Replacement

DOTS_PER_INCH = 150
MAX_PAGE_PIXELS = 25_000_000
"""A larger page is rendered at a lower resolution."""
_MAX_FORM_DEPTH = 200
_MAX_CORNER_FRACTION = 0.16
"""How far a circle is from its bounding box, as a fraction of its diameter."""
_MIN_FRAME_POINTS = 30
_PATTERN_COLOR = [191, 191, 191]
"""What PDFium reports as the color of a tiling pattern."""
_MIN_FONT_PIXELS = 7
_MIN_VISIBLE_CONTRAST = 24
_WORD = re.compile(rf"[^\s{WRAPPED_HYPHEN}\0]+{WRAPPED_HYPHEN}?")


def paint_page(
    page: pdfium.PdfPage, text: str, replacements: Sequence[Replacement], source: InputFile
) -> RasterPage:
    """Render a redacted page.

    Args:
        page: The page, whose pictures are deactivated.
        text: One character for each of the page's character indices.
        replacements: The spans of `text` to paint over, sorted.
        source: Receives a notice of each removal.
    """
    _remove_pictures(page, source)
    area = page.get_width() * page.get_height()
    scale = min(DOTS_PER_INCH / 72, math.sqrt(MAX_PAGE_PIXELS / max(area, 1)))
    bitmap = page.render(scale, may_draw_forms=False, draw_annots=False)
    image = bitmap.to_pil().convert("RGB")
    geometry = _TextGeometry(page, bitmap, text)
    luminance = image.convert("L")
    words: list[tuple[str, Box]] = []
    hidden_boxes: list[tuple[Box, str]] = []
    position = 0
    for start, end, stand_in, _ in [*replacements, Replacement(len(text), len(text), "", "")]:
        for match in _WORD.finditer(text, position, start):
            box = geometry.measure_word(*match.span())
            word = UNMAPPED_CHARACTER.sub("", match[0]).replace(WRAPPED_HYPHEN, "-")
            if word and _is_visible(luminance, box):
                words.append((word + " " * text[match.end() : match.end() + 1].isspace(), box))
        if boxes := geometry.measure_lines(start, end):
            widest_box = max(boxes, key=lambda box: box[2] - box[0])
            hidden_boxes += ((box, stand_in if box is widest_box else "") for box in boxes)
            if stand_in.strip() and _is_visible(luminance, widest_box):
                words.append((stand_in + " " * text[end : end + 1].isspace(), widest_box))
        position = end
    _erase_unmapped_glyphs(image, text, geometry, source)
    _paint_boxes(image, hidden_boxes)
    return RasterPage(image, scale, words)


def _is_visible(luminance: Image.Image, box: Box) -> bool:
    """Check that a word left a mark, so that white or covered text stays out of the text layer."""
    left, top = max(box[0], 0), max(box[1], 0)
    right, bottom = min(box[2], luminance.width), min(box[3], luminance.height)
    margin = (bottom - top) // 4
    if left >= right or top >= bottom:
        return False
    darkest, lightest = luminance.crop((left, top + margin, right, bottom - margin)).getextrema()
    return lightest - darkest >= _MIN_VISIBLE_CONTRAST  # type: ignore[operator]


class _TextGeometry:
    """Measures spans of a page's text in the pixels of its bitmap."""

    def __init__(self, page: pdfium.PdfPage, bitmap: pdfium.PdfBitmap, text: str) -> None:
        self._text = text
        self._text_page = page.get_textpage()
        self._converter = bitmap.get_posconv(page)

    def _measure_character(self, index: int, is_loose: bool) -> Box:
        left, bottom, right, top = self._text_page.get_charbox(index, loose=is_loose)
        x0, y0 = self._converter.to_bitmap(left, top)
        x1, y1 = self._converter.to_bitmap(right, bottom)
        return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)

    def measure_word(self, start: int, end: int) -> Box:
        """Return the box from the first to the last character of a word."""
        return _unite_boxes(self._measure_character(index, True) for index in (start, end - 1))

    def measure_lines(self, start: int, end: int) -> list[Box]:
        """Return boxes that cover every glyph of a span: one for each run of adjacent glyphs."""
        boxes: list[Box] = []
        for index in range(start, end):
            if not self._text[index].isspace():
                box = _unite_boxes(self._measure_character(index, flag) for flag in (True, False))
                if boxes and _is_adjacent(boxes[-1], box):
                    box = _unite_boxes([boxes.pop(), box])
                boxes.append(box)
        return boxes


def _unite_boxes(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def _is_adjacent(line: Box, box: Box) -> bool:
    height = box[3] - box[1]
    is_level = line[1] < (box[1] + box[3]) / 2 < line[3]
    return is_level and box[0] - line[2] < 2 * height and line[0] - box[2] < 2 * height


@cache
def _load_font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _paint_boxes(image: Image.Image, boxes: list[tuple[Box, str]]) -> None:
    draw = ImageDraw.Draw(image)
    for (left, top, right, bottom), _ in boxes:
        draw.rectangle((left - 1, top - 1, right + 1, bottom + 1), "black")
    for (left, top, right, bottom), label in boxes:
        size = min(int(0.75 * (bottom - top)), 200)
        if label.strip("█ ") and size >= _MIN_FONT_PIXELS:
            size = min(size, int(size * (right - left) / max(_load_font(size).getlength(label), 1)))
            if size >= _MIN_FONT_PIXELS:
                center = (left + right) / 2, (top + bottom) / 2
                draw.text(center, label.replace("\n", " "), "white", _load_font(size), "mm")


def _erase_unmapped_glyphs(
    image: Image.Image, text: str, geometry: _TextGeometry, source: InputFile
) -> None:
    """Paint over glyphs whose characters are unknown. A single one is a bullet or a symbol."""
    draw = ImageDraw.Draw(image)
    for match in re.finditer(f"(?:{UNMAPPED_CHARACTER.pattern} ?){{2,}}", text):
        report_removal(source, "text in a font without a Unicode mapping")
        for box in geometry.measure_lines(*match.span()):
            draw.rectangle(box, "gray")


def _remove_pictures(page: pdfium.PdfPage, source: InputFile) -> None:
    """Deactivate images, and paths that can be a signature or the outlines of letters."""
    kinds = [pdfium_c.FPDF_PAGEOBJ_IMAGE, pdfium_c.FPDF_PAGEOBJ_PATH]
    removed_kinds = set()
    for item in page.get_objects(kinds, max_depth=_MAX_FORM_DEPTH):
        if item.type == pdfium_c.FPDF_PAGEOBJ_IMAGE or not _is_rule_or_frame(item):
            if not pdfium_c.FPDFPageObj_SetIsActive(item, False):
                raise pdfium.PdfiumError("Failed to deactivate a page object.")
            removed_kinds.add(item.type)
        else:
            _remove_pattern_fill(item)
    for kind in sorted(removed_kinds):
        is_image = kind == pdfium_c.FPDF_PAGEOBJ_IMAGE
        report_removal(source, "the images of a page" if is_image else "the drawings of a page")


def _remove_pattern_fill(path: pdfium.PdfObject) -> None:
    """Replace a tiling pattern, which can hold an image or text, by the color reported for it."""
    channels = [c_uint() for _ in range(4)]
    if pdfium_c.FPDFPageObj_GetFillColor(path, *channels):
        color = [channel.value for channel in channels]
        if color[:3] == _PATTERN_COLOR:
            pdfium_c.FPDFPageObj_SetFillColor(path, *color)


def _is_rule_or_frame(path: pdfium.PdfObject) -> bool:
    """Check for a line, a grid, or a closed shape near its bounding box, such as a bullet."""
    count = pdfium_c.FPDFPath_CountSegments(path)
    if count <= 2:
        return True
    x, y = c_float(), c_float()
    points: list[tuple[float, float]] = []
    subpath_count, is_rectilinear = 0, True
    for index in range(count):
        segment = pdfium_c.FPDFPath_GetPathSegment(path, index)
        pdfium_c.FPDFPathSegment_GetPoint(segment, x, y)
        if not points or pdfium_c.FPDFPathSegment_GetType(segment) == pdfium_c.FPDF_SEGMENT_MOVETO:
            subpath_count += 1
        elif min(abs(x.value - points[-1][0]), abs(y.value - points[-1][1])) > 0.01:
            is_rectilinear = False
        points.append((x.value, y.value))
    left, bottom, right, top = measure_bounds(path)
    is_large = max(right - left, top - bottom) >= _MIN_FRAME_POINTS
    if is_rectilinear and is_large:
        return True
    if not is_rectilinear and subpath_count == 1 and math.dist(points[0], points[-1]) > 0.01:
        return False
    xs, ys = zip(*points, strict=True)
    left, bottom, right, top = min(xs), min(ys), max(xs), max(ys)
    margin = _MAX_CORNER_FRACTION * min(right - left, top - bottom)
    return subpath_count <= (2 if is_large else 1) and all(
        min(x - left, right - x, y - bottom, top - y) <= margin for x, y in points
    )
