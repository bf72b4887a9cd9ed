"""HTML pages: the visible text, then the title, attributes, link targets and comments."""

# ruff: noqa: SIM905

import re
from collections.abc import Iterator
from urllib.parse import unquote

import regex
from selectolax.lexbor import LexborHTMLParser, LexborNode

from onoma.core.document import Doc
from onoma.core.files import join_lines
from onoma.formats.base import InputFile
from onoma.formats.documents.segments import Segment, build_document

BLOCK_TAGS = frozenset(
    "address article aside blockquote body button caption center dd details dialog div dl dt "
    "fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav "
    "noscript ol option p pre section select summary table td textarea th title tr ul".split()
)
"""The elements that start and end a paragraph."""
MAX_OPEN_TAG_COUNT = 20_000
"""Limit on the nesting of block elements, in which the time of HTML parsing is quadratic."""
_CONTAINER_TAGS = sorted(BLOCK_TAGS - set("caption dd dt hr li option p td th tr".split()))
_PROSE_ATTRIBUTES = ("alt", "title", "aria-label", "value")
_PROPERTY_NAME = re.compile(r"(?i)author|creator|description|keywords|title|publisher|byl")
_ATTRIBUTE_SELECTOR = (
    "[alt],[title],[aria-label],input[value],meta[content],a[href^='mailto:' i],a[href^='tel:' i]"
)

# Marking boundaries in the source is several times faster than visiting each element. A form feed
# is whitespace to the parser, so it is valid before any tag.
_PARAGRAPH_MARK, _LINE_MARK, _NODE_MARK = "\f", "\x01", "\x02"
_BLOCK_TAG = re.compile(rf"<(?=/?(?:p|{'|'.join(sorted(BLOCK_TAGS))})[\s/>])", re.I | re.ASCII)
_LINE_BREAK = re.compile(r"<br\b[^<>]*+>", re.I)
_PREFORMATTED = re.compile(r"<pre\b(?:[^<]++|<(?!/pre))*+", re.I)
_NEWLINE_OUTSIDE_TAG = re.compile(r"(<[^<>]*+>)|\n")
_MARK_BETWEEN_WORDS = regex.compile(rf"{_NODE_MARK}(?<=\p{{Ll}}.)(?=[\p{{Lu}}\d])")
_REPEATED_SPACE = re.compile("  +")
_COMMENT = re.compile(r"<!--(?!\[|<!)([^<>]*+)>")


def decode_html(source: InputFile) -> str:
    """Return the markup of a page, in `source.encoding` or else the encoding that it declares.

    Raises:
        InputError: The page cannot be read or decoded.
    """
    if source.encoding != "utf-8":
        return join_lines(source.iterate_lines(), source.name)
    data = source.read_bytes()
    try:
        markup = data.decode("utf-8-sig")
    except UnicodeError:
        check_nesting(data.decode("latin-1"), source)
        markup = LexborHTMLParser(data, encoding=True).html or ""
        markup = "\0" if markup.count("\ufffd") > data.count("\ufffd".encode()) else markup
    if "\0" in markup:
        raise source.make_unreadable_error(
            "the page is not UTF-8 text, and does not declare its encoding. "
            "Specify it, as in `encoding=cp1252`."
        )
    return markup


def check_nesting(markup: str, source: InputFile) -> None:
    """Raise `UnreadableDocumentError` if `markup` leaves too many container tags unclosed."""
    if markup.count("<") - markup.count("</") < MAX_OPEN_TAG_COUNT:
        return
    depth = 0
    for slash in re.findall(rf"(?i)<(/?)(?:{'|'.join(_CONTAINER_TAGS)})\b", markup):
        depth = max(depth - 1, 0) if slash else depth + 1
        if depth > MAX_OPEN_TAG_COUNT:
            raise source.make_unreadable_error(
                f"the elements nest more than {MAX_OPEN_TAG_COUNT:,} deep. Close their tags."
            )


def read_html(source: InputFile) -> Iterator[Doc]:
    """Read a page as one document."""
    markup = decode_html(source)
    segments = extract_html_segments(markup, source)
    if not segments[0][0] and re.search(r"(?i)<(?:img|script|i?frame|object|embed)\b", markup):
        source.add_unread_part(
            {}, "the page has only images, frames or scripts. Save it from a browser as text."
        )
    yield build_document(segments, source)


def extract_html_segments(markup: str, source: InputFile) -> list[Segment]:
    """Return the visible text of `markup`, and then its other texts, each with its `part`."""
    check_nesting(markup, source)
    tree = LexborHTMLParser(_mark_boundaries(markup))
    tree.strip_tags(["script", "style", "iframe", "noembed"], recursive=True)
    segments: list[Segment] = []
    if tree.head and (title := tree.head.css_first("title")):
        segments.append((" ".join(title.text().split()), {"part": "title"}))
    attributes = [
        item for node in tree.css(_ATTRIBUTE_SELECTOR) for item in _extract_attributes(node)
    ]
    attributes += ((text.removesuffix("--"), "comment") for text in _COMMENT.findall(markup))
    segments += (
        (" ".join(text.replace(_LINE_MARK, " ").split()), {"part": part})
        for text, part in dict.fromkeys(attributes)
    )
    return [(_extract_visible_text(tree.body) if tree.body else "", {}), *segments]


def _extract_attributes(node: LexborNode) -> Iterator[tuple[str, str]]:
    """Yield the text and the part name of each attribute that is written for people."""
    attributes = node.attributes
    if node.tag == "meta":
        if _PROPERTY_NAME.search(attributes.get("name") or attributes.get("property") or ""):
            yield attributes.get("content") or "", "properties"
        return
    scheme, _, target = (attributes.get("href") or "").partition(":")
    if scheme.lower() in ("mailto", "tel"):
        yield unquote(target), "link"
    if attributes.get("type") != "hidden":
        for name in _PROSE_ATTRIBUTES:
            if value := attributes.get(name):
                yield value, "attribute"


def _mark_boundaries(markup: str) -> str:
    def mark_lines(match: re.Match[str]) -> str:
        return _NEWLINE_OUTSIDE_TAG.sub(lambda item: item[1] or _LINE_MARK, match[0])

    markup = _LINE_BREAK.sub(_LINE_MARK, _PREFORMATTED.sub(mark_lines, markup))
    return _BLOCK_TAG.sub(f"{_PARAGRAPH_MARK}<", markup)


def _extract_visible_text(body: LexborNode) -> str:
    """Return paragraphs separated by blank lines, with whitespace collapsed as in a browser."""
    # In `<b>Mira</b><b>Holt</b>` and `Holt<sup>1</sup>`, only the markup separates the words.
    text = _MARK_BETWEEN_WORDS.sub(" ", body.text(separator=_NODE_MARK))
    text = text.replace(_NODE_MARK, "").replace("\xad", "")
    text = _REPEATED_SPACE.sub(" ", text.replace("\n", " ").replace("\t", " ").replace("\xa0", " "))
    if _LINE_MARK in text:
        text = "\n".join(line.strip(" ") for line in text.split(_LINE_MARK))
    return "\n\n".join(filter(None, map(str.strip, text.split(_PARAGRAPH_MARK))))
