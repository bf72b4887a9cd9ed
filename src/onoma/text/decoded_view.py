"""A view of a text without its encodings, with a map from its offsets to the source's.

The view has no HTML tags, character references, percent-encoding, JSON escapes, full-width forms,
ligatures, soft hyphens, zero-width characters or hyphenated line wraps. The values of HTML
attributes follow the rest of the text as separate paragraphs, so they are still read.
"""

# ruff: noqa: SIM905

import html
import json
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from html.entities import html5
from typing import NamedTuple

from onoma.core.document import Entity, Span, filter_overlaps_by_length

MAX_ENCODING_DEPTH = 3
"""How many nested encodings are removed. `&amp;shy;` has three."""

_INLINE_TAGS = frozenset(
    "a abbr b bdi bdo big cite code del dfn em font i ins kbd mark nobr q s samp small span strike "
    "strong time tt u var wbr".split()
)
_LINE_TAGS = frozenset("br img input label sub sup td th".split())
_BLOCK_TAGS = frozenset(
    "article aside blockquote body button caption center col colgroup dd details div dl dt "
    "fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html iframe legend li "
    "link main meta nav noscript ol option p pre script section select style summary table tbody "
    "textarea tfoot thead title tr ul".split()
)
_PROSE_ATTRIBUTES = frozenset("alt aria-label content title value".split())
_LAYOUT_ATTRIBUTES = frozenset(
    "align bgcolor border cellpadding cellspacing charset class color colspan dir face height "
    "http-equiv lang method rel role rowspan size style target type valign width xmlns".split()
)
_COMPOUND_SUFFIXES = frozenset(
    "area backed based born bound built controlled educated era led like listed made owned "
    "registered related run speaking sponsored style wide year".split()
)
"""After a line wrap, the hyphen before these words belongs to the text, as in `Oslo-based`."""

# Each pattern starts with a literal or a character class, which `re` scans for quickly.
# An attribute needs a value here, so that `<Mark Holt>` and `a <b and c> d` are not tags.
_ATTRIBUTE = r"""([\w:.-]++)\s*+=\s*+(?:"([^"<]*+)"|'([^'<]*+)'|([^\s"'<>]++))"""
_FLAG_ATTRIBUTE = r"(?:async|checked|defer|disabled|hidden|nowrap|readonly|required|selected)\b"
_TAG = rf"</?([A-Za-z][A-Za-z0-9]*+)(?:\s++(?:{_ATTRIBUTE}|{_FLAG_ATTRIBUTE}))*+\s*+/?>"
_CHARACTER_REFERENCE = r"&(?:#[0-9]{1,7};?|#[xX][0-9A-Fa-f]{1,6};?|[A-Za-z][A-Za-z0-9]{1,31};)"
_PERCENT_ESCAPE = (
    r"%(?i:[2-6][0-9a-f]|7[0-9a-e]|0[9ad]|[cd][0-9a-f]%[89ab][0-9a-f]"
    r"|e[0-9a-f](?:%[89ab][0-9a-f]){2}|f[0-4](?:%[89ab][0-9a-f]){3})"
)
_JSON_ESCAPE = (
    r"\\(?:u[dD][89abAB][0-9A-Fa-f]{2}\\u[dD][c-fC-F][0-9A-Fa-f]{2}"
    r'|u(?![dD][89a-fA-F])[0-9A-Fa-f]{4}|[nrt"/\\])'
)
_WINDOWS_PATH = r"\b[A-Z]:\\(?![nrt\\])|\b[A-Z]:\\[nrt][a-z]+\\|\\[A-Zac-eg-mo-qsv-z]"
_LINE_WRAP = r"\n(?:(?<=\w[-@]\n)|(?<=\w[-@]\r\n))[ \t]{0,16}(\w++)"
_INVISIBLE = "\xad\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff"
_COMPATIBILITY_FORMS = "\ufb00-\ufb06\uff01-\uff5e\U0001d400-\U0001d7ff"
_SPACES_AND_DASHES = "\xa0\u2000-\u200a\u202f\u3000\u2010-\u2013\u2212"
_NATIVE_DIGITS = "\u0660-\u0669\u06f0-\u06f9\u0966-\u096f\u09e6-\u09ef\u0e50-\u0e59"
_ASCII_BYTES = bytes(range(128))
_FIRST_JOINING_SCRIPT = "\u0590"
"""From Hebrew on, zero-width characters are part of the spelling, or separate words."""

_compile = cache(re.compile)  # Clean text never pays for compiling a pattern.


class _Edit(NamedTuple):
    """A replacement of `text[start:end]`."""

    start: int
    end: int
    replacement: str


class _OffsetMap:
    """Builds a text from pieces of a source, and maps its offsets back."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.is_identity = True
        self._length = 0
        self._offsets: list[int] = []
        self._source_spans: list[Span] = []

    def append_piece(self, piece: str, source_start: int, source_end: int) -> None:
        """Append the decoded form of a source span."""
        self.is_identity &= (source_start, source_end) == (self._length, self._length + len(piece))
        if piece:
            self.pieces.append(piece)
            self._offsets.append(self._length)
            self._source_spans.append((source_start, source_end))
            self._length += len(piece)

    def locate_character(self, offset: int) -> Span:
        """Return the source span that the character at `offset` was decoded from."""
        index = bisect_right(self._offsets, offset) - 1
        start, end = self._source_spans[index]
        if end - start != len(self.pieces[index]):
            return start, end
        start += offset - self._offsets[index]
        return start, start + 1


class DecodedView:
    """A decoded text. `decode_text` creates it.

    Attributes:
        source: The original text.
        text: The decoded text.
        preserves_offsets: Whether only single characters were replaced, each by one character.
    """

    def __init__(self, source: str, text: str, offset_maps: list[_OffsetMap]) -> None:
        self.source = source
        self.text = text
        self._offset_maps = [item for item in offset_maps if not item.is_identity]
        self.preserves_offsets = not self._offset_maps

    def to_source_span(self, start: int, end: int) -> Span:
        """Map a non-empty span of `text` to the span of `source` that it was decoded from.

        The result is empty if the span covers only text that the view inserted.
        """
        for offset_map in reversed(self._offset_maps):
            first, last = offset_map.locate_character(start), offset_map.locate_character(end - 1)
            start, end = min(first[0], last[0]), max(first[1], last[1])
            if start == end:
                return 0, 0
        return start, end

    def to_source_entities(self, entities: Iterable[Entity]) -> list[Entity]:
        """Map sorted entities of `text` to `source`. Those that come to overlap are filtered."""
        if self.preserves_offsets:
            return [
                entity
                if self.source.startswith(entity.text, entity.start) and entity.text
                else entity._replace(text=self.source[entity.start : entity.end])
                for entity in entities
            ]
        mapped = []
        for entity in entities:
            start, end = self.to_source_span(entity.start, entity.end)
            if start < end:
                mapped.append(Entity(start, end, entity.label, self.source[start:end], *entity[4:]))
        return filter_overlaps_by_length(mapped)


def decode_text(text: str, thorough: bool = False) -> DecodedView | None:
    """Remove the encodings from a text.

    Args:
        text: The source text.
        thorough: Also convert spaces, dashes and digits to ASCII, for pattern matching, and read
            every HTML attribute that can hold data, such as `href`, rather than only prose.

    Returns:
        The view, or None if `text` has no encoding.
    """
    decoded = text
    offset_maps: list[_OffsetMap] = []
    while len(offset_maps) < MAX_ENCODING_DEPTH and (edits := _find_edits(decoded, thorough)):
        offset_maps.append(_apply_edits(decoded, edits, thorough))
        decoded = "".join(offset_maps[-1].pieces)
    return DecodedView(text, decoded, offset_maps) if offset_maps else None


def predict_decoded(
    texts: list[str], predict: Callable[[list[str]], list[list[Entity]]], thorough: bool = False
) -> list[list[Entity]]:
    """Call `predict` on the decoded texts, and map its entities back to `texts`."""
    views = [decode_text(text, thorough) for text in texts]
    if not any(views):
        return predict(texts)
    decoded = [view.text if view else text for view, text in zip(views, texts, strict=True)]
    return [
        view.to_source_entities(entities) if view else entities
        for view, entities in zip(views, predict(decoded), strict=True)
    ]


def _find_edits(text: str, thorough: bool) -> list[_Edit]:
    """Find the outermost encodings. A substring test is far cheaper than a pattern search."""
    edits: list[_Edit] = []
    if "<" in text:
        edits += _find_tags(text)
    if "&" in text:
        edits += _find_character_references(text)
    if "%" in text:
        edits += _find_percent_escapes(text)
    if "\\" in text:
        edits += _find_json_escapes(text)
    if "\n" in text:
        edits += _find_line_wraps(text)
    if not text.isascii():
        edits += _find_special_characters(text, thorough)
    return edits


def _apply_edits(text: str, edits: list[_Edit], thorough: bool) -> _OffsetMap:
    offset_map = _OffsetMap()
    attributes: list[tuple[str, Span]] = []
    position = 0
    for start, end, replacement in sorted(edits):
        if start >= position:  # An edit inside a tag is found again in the attribute's paragraph.
            offset_map.append_piece(text[position:start], position, start)
            offset_map.append_piece(replacement, start, end)
            position = end
            if text[start] == "<":
                attributes += _find_attributes(text, start, end, thorough)
    offset_map.append_piece(text[position:], position, len(text))
    for name, (start, end) in attributes:
        offset_map.append_piece(f"\n\n{name}: " if thorough else "\n\n", start, start)
        offset_map.append_piece(text[start:end], start, end)
    return offset_map


def _choose_separator(text: str, start: int, end: int) -> str:
    """Return what replaces invisible markup: a space in `Mira<wbr>Holt`, else nothing."""
    return " " if text[start - 1 : start].islower() and text[end : end + 1].isupper() else ""


def _find_tags(text: str) -> Iterator[_Edit]:
    run_start = run_end = 0
    for match in _compile(_TAG).finditer(text):
        name = match[1].lower()
        start, end = match.span()
        if name in _INLINE_TAGS:
            run_start = run_start if start == run_end else start
            run_end = end
            yield _Edit(start, end, _choose_separator(text, run_start, end))
        elif name in _LINE_TAGS:
            yield _Edit(start, end, "\n")
        elif name in _BLOCK_TAGS:
            yield _Edit(start, end, "\n\n")


def _find_attributes(text: str, start: int, end: int, thorough: bool) -> Iterator[tuple[str, Span]]:
    """Yield the name and the value's span of each attribute of a tag that should be read."""
    matches = list(_compile(rf"(?<=\s){_ATTRIBUTE}").finditer(text, start, end))
    values = {match[1].lower(): match[match.lastindex or 0] for match in matches}
    for match in matches:
        name = match[1].lower()
        if name in _PROSE_ATTRIBUTES or (thorough and name not in _LAYOUT_ATTRIBUTES):
            if name in ("value", "content"):  # As in <input name="ssn" value="...">.
                name = values.get("name", name)[:40]
            elif name == "name":  # It names a field, not a person.
                name = "field"
            yield name, match.span(match.lastindex or 0)


def _find_character_references(text: str) -> Iterator[_Edit]:
    for match in _compile(_CHARACTER_REFERENCE).finditer(text):
        if match[0][1] == "#" or match[0][1:] in html5:
            yield _Edit(*match.span(), html.unescape(match[0]))


def _find_percent_escapes(text: str) -> Iterator[_Edit]:
    for match in _compile(_PERCENT_ESCAPE).finditer(text):
        if character := bytes.fromhex(match[0].replace("%", "")).decode(errors="ignore"):
            yield _Edit(*match.span(), character)


def _find_json_escapes(text: str) -> Iterator[_Edit]:
    # In `CORP\tom` and `C:\Users\nina`, the letter after the backslash starts a word.
    is_json = '"' in text and not _compile(_WINDOWS_PATH).search(text.replace("\\\\", "/"))
    for match in _compile(_JSON_ESCAPE).finditer(text):
        start, end = match.span()
        if match[0][1] == "\\":  # Decoding it would form a new escape in the next pass.
            continue
        if is_json or match[0][1] not in "nrt" or not text[end : end + 1].islower():
            yield _Edit(start, end, json.loads(f'"{match[0]}"'))


def _find_line_wraps(text: str) -> Iterator[_Edit]:
    for match in _compile(_LINE_WRAP).finditer(text):
        start = match.start() - (text[match.start() - 1] == "\r")
        is_split_word = (
            text[start - 1] == "-"
            and text[start - 2].islower()
            and match[1].islower()
            and match[1] not in _COMPOUND_SUFFIXES
        )
        yield _Edit(start - 1 if is_split_word else start, match.start(1), "")


def _find_special_characters(text: str, thorough: bool) -> Iterator[_Edit]:
    visible = _COMPATIBILITY_FORMS + (_SPACES_AND_DASHES + _NATIVE_DIGITS if thorough else "")
    pattern = f"[{_INVISIBLE}{visible}](?:(?<=[{_INVISIBLE}])([{_INVISIBLE}]*+))?"
    # Searching only the non-ASCII characters first is several times faster.
    non_ascii = text.encode(errors="ignore").translate(None, _ASCII_BYTES).decode()
    if not _compile(pattern).search(non_ascii):
        return
    for match in _compile(pattern).finditer(text):
        start, end = match.span()
        if match[1] is None:
            if (replacement := _convert_to_ascii(match[0])) != match[0]:
                yield _Edit(start, end, replacement)
        elif "\xad" in match[0]:
            yield _Edit(*_include_line_breaks(text, start, end), "")
        elif max(text[start - 1 : start], text[end : end + 1]) < _FIRST_JOINING_SCRIPT:
            yield _Edit(start, end, _choose_separator(text, start, end))


@cache
def _convert_to_ascii(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    if unicodedata.category(character) == "Pd" or character == "\u2212":
        return "-"
    return unicodedata.normalize("NFKC", character)


def _include_line_breaks(text: str, start: int, end: int) -> Span:
    """Extend a soft hyphen over the line break after it, and then over one before it."""
    if not (match := _compile(r"\r?\n[ \t]{0,16}(?=\w)").match(text, end)):
        return start, end
    prefix = text[max(start - 2, 0) : start]
    return start - (2 if prefix == "\r\n" else prefix.endswith("\n")), match.end()
