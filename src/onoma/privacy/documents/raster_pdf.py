"""Writing of a PDF that holds only page images and an invisible, searchable text layer.

The file is written directly, one page at a time, so it contains nothing from any other file.
"""

import zlib
from collections.abc import Iterable
from typing import IO, NamedTuple

from PIL import Image, ImageChops

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels from the top left corner of a page image."""

_CATALOG_ID, _PAGES_ID, _FONT_ID = 1, 2, 3
_GLYPH_WIDTH = 0.5
_UNICODE_RANGES = b"".join(
    b"1 beginbfrange <%02X00> <%02XFF> <%02X00> endbfrange\n" % (high, high, high)
    for high in (*range(0xD8), *range(0xE0, 0x100))
)
_UNICODE_MAP = (
    b"/CIDInit /ProcSet findresource begin 12 dict begin begincmap /CMapName /Identity-UCS def\n"
    b"/CMapType 2 def 1 begincodespacerange <0000> <FFFF> endcodespacerange\n%b"
    b"endcmap CMapName currentdict /CMap defineresource pop end end" % _UNICODE_RANGES
)


class RasterPage(NamedTuple):
    """A page to write.

    Attributes:
        image: The rendered page, in RGB.
        scale: Pixels per point.
        words: The text layer: each word, with any space after it, and its box.
    """

    image: Image.Image
    scale: float
    words: list[tuple[str, Box]]


class _ObjectWriter:
    """Writes numbered objects, and then their cross-reference table."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._position = stream.write(b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n")
        self._offsets: dict[int, int] = {}
        self._last_id = _FONT_ID

    def write_object(self, body: bytes, object_id: int | None = None) -> int:
        if object_id is None:
            object_id = self._last_id = self._last_id + 1
        self._offsets[object_id] = self._position
        self._position += self._stream.write(b"%d 0 obj\n%b\nendobj\n" % (object_id, body))
        return object_id

    def write_stream(self, data: bytes, entries: bytes = b"") -> int:
        data = zlib.compress(data, 3)
        return self.write_object(
            b"<<%b/Filter/FlateDecode/Length %d>>\nstream\n%b\nendstream"
            % (entries, len(data), data)
        )

    def write_trailer(self) -> None:
        size = self._last_id + 1
        self._stream.write(b"xref\n0 %d\n0000000000 65535 f \n" % size)
        for object_id in range(1, size):
            self._stream.write(b"%010d 00000 n \n" % self._offsets[object_id])
        self._stream.write(
            b"trailer\n<</Size %d/Root %d 0 R>>\nstartxref\n%d\n%%%%EOF\n"
            % (size, _CATALOG_ID, self._position)
        )


def write_raster_pdf(pages: Iterable[RasterPage], stream: IO[bytes]) -> None:
    """Write `pages`, consuming them one at a time."""
    writer = _ObjectWriter(stream)
    _write_font(writer)
    references = [b"%d 0 R" % _write_page(page, writer) for page in pages]
    writer.write_object(
        b"<</Type/Pages/Count %d/Kids[%b]>>" % (len(references), b" ".join(references)), _PAGES_ID
    )
    writer.write_object(b"<</Type/Catalog/Pages %d 0 R>>" % _PAGES_ID, _CATALOG_ID)
    writer.write_trailer()


def _write_font(writer: _ObjectWriter) -> None:
    """Write a font without glyphs, whose character codes are UTF-16 units."""
    descriptor_id = writer.write_object(
        b"<</Type/FontDescriptor/FontName/Invisible/Flags 32/FontBBox[0 -200 500 800]"
        b"/ItalicAngle 0/Ascent 800/Descent -200/CapHeight 700/StemV 80>>"
    )
    descendant_id = writer.write_object(
        b"<</Type/Font/Subtype/CIDFontType2/BaseFont/Invisible/DW %d/FontDescriptor %d 0 R"
        b"/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>>>"
        % (1000 * _GLYPH_WIDTH, descriptor_id)
    )
    writer.write_object(
        b"<</Type/Font/Subtype/Type0/BaseFont/Invisible/Encoding/Identity-H"
        b"/DescendantFonts[%d 0 R]/ToUnicode %d 0 R>>"
        % (descendant_id, writer.write_stream(_UNICODE_MAP)),
        _FONT_ID,
    )


def _write_image(image: Image.Image, writer: _ObjectWriter) -> int:
    """Write an image in color, or in 16 shades if it is gray, which compresses far better."""
    red, green, blue = image.split()
    if any(ImageChops.difference(red, other).getbbox() for other in (green, blue)):
        data, color_entries = image.tobytes(), b"/ColorSpace/DeviceRGB/BitsPerComponent 8"
    else:
        data = red.point(lambda value: value >> 4).convert("P").tobytes("raw", "P;4")
        color_entries = b"/ColorSpace/DeviceGray/BitsPerComponent 4"
    entries = b"/Type/XObject/Subtype/Image/Width %d/Height %d" % image.size
    return writer.write_stream(data, entries + color_entries)


def _write_page(page: RasterPage, writer: _ObjectWriter) -> int:
    image, scale, words = page
    image_id = _write_image(image, writer)
    width, height = image.width / scale, image.height / scale
    operations = [b"q %.2f 0 0 %.2f 0 0 cm /Image Do Q BT 3 Tr /Text 1 Tf" % (width, height)]
    for word, box in words:
        left, top, right, bottom = (coordinate / scale for coordinate in box)
        stretch = (right - left) / (len(word.rstrip()) * _GLYPH_WIDTH)
        baseline = height - bottom + 0.2 * (bottom - top)
        operations.append(
            b"%.2f 0 0 %.2f %.2f %.2f Tm <%b> Tj"
            % (
                stretch,
                bottom - top,
                left,
                baseline,
                word.encode("utf-16-be", "replace").hex().encode(),
            )
        )
    content_id = writer.write_stream(b"\n".join([*operations, b"ET"]))
    return writer.write_object(
        b"<</Type/Page/Parent %d 0 R/MediaBox[0 0 %.2f %.2f]/Contents %d 0 R"
        b"/Resources<</XObject<</Image %d 0 R>>/Font<</Text %d 0 R>>>>>>"
        % (_PAGES_ID, width, height, content_id, image_id, _FONT_ID)
    )
