"""Markdown, which is read as the page that it renders to."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from onoma.core.document import Doc
from onoma.core.files import join_lines
from onoma.formats.base import InputFile
from onoma.formats.documents.html_page import extract_html_segments
from onoma.formats.documents.segments import Segment, build_document
from onoma.formats.unsupported import check_unannotated

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(\w.*?)\n\1[ \t]*(?:\n|\Z)", re.DOTALL)
# Without this, the footnote `[^1]: Holt` would be a link definition, which is not rendered.
_FOOTNOTE_LABEL = re.compile(r"\[\^[^\]\s]{1,40}\]:?")
_RENDERER = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])


def read_markdown(source: InputFile) -> Iterator[Doc]:
    """Read a file as one document, with its front matter last."""
    if not source.format and not source.text_only:
        check_unannotated(source)
    text = join_lines(source.iterate_lines(), source.name)
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    properties: list[Segment] = []
    if match := _FRONT_MATTER.match(text):
        properties.append((match[2], {"part": "properties"}))
        text = text[match.end() :]
    markup = _RENDERER.render(_FOOTNOTE_LABEL.sub("", text))
    yield build_document(extract_html_segments(markup, source) + properties, source)
