"""MUC's inline SGML, and its IE-ER variant, which has `b_` and `e_` tags around an entity."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from onoma.core.document import Doc, Entity
from onoma.core.files import join_lines, open_text_output
from onoma.formats.base import InputFile, OutputFile, sort_entities

_TAG = re.compile(r"<(/?)([A-Za-z_][\w.-]*+)([^<>]*+)>")
_ENTITY_ELEMENT = re.compile(r"(?:([be])_)?(?:enamex|timex|numex)")
_ATTRIBUTE = re.compile(r"""\b(\w++)\s*+=\s*+(?:"([^"]*)"|'([^']*)'|(\S+))""")
_METADATA_ELEMENTS = ("docno", "docid", "doctype", "date_time", "storyid")
_ENTITY_ATTRIBUTES = ("status", "alt")
_ELEMENTS_BY_LABEL = {
    **dict.fromkeys(("DATE", "TIME", "DURATION"), "TIMEX"),
    **dict.fromkeys(("MONEY", "PERCENT", "QUANTITY", "MEASURE", "CARDINAL"), "NUMEX"),
}


def _unescape_text(text: str) -> str:
    return re.sub(r"&#?\w{1,32};", lambda reference: html.unescape(reference[0]), text)


class _OpenEntityTag(NamedTuple):
    line: int
    start: int
    attributes: dict[str, str]


class _MucElement:
    """The text and entities between two structural tags, such as `<TEXT>` and `</TEXT>`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.parts: list[str] = []
        self.entities: list[Entity] = []
        self.open_tags: list[_OpenEntityTag] = []
        self._length = 0

    def add_text(self, text: str) -> None:
        self.parts.append(text)
        self._length += len(text)

    def open_entity(self, tag: re.Match[str], line: int) -> None:
        attributes = {
            name.lower(): _unescape_text("".join(values))
            for name, *values in _ATTRIBUTE.findall(tag[3])
        }
        self.open_tags.append(_OpenEntityTag(line, self._length, attributes))

    def close_entity(self, tag: re.Match[str], line: int, source: InputFile) -> None:
        if not self.open_tags:
            raise source.make_error(line, f"{tag[0][:40]} has no start tag. Remove it, or add one.")
        _, start, attributes = self.open_tags.pop()
        label = attributes.pop("type", "") or tag[2].lower().removeprefix("e_").upper()
        if start < self._length:
            self.entities.append(Entity(start, self._length, label, meta=attributes or None))
        else:
            source.add_notice(line, "skipped an empty span")


class _MucDocumentBuilder:
    """Joins the elements of one `<DOC>`, with a blank line between them."""

    def __init__(self, line: int) -> None:
        self._line = line
        self._texts: list[str] = []
        self._entities: list[Entity] = []
        self._meta: dict[str, str] = {}
        self._next_offset = 0

    def add_element(self, element: _MucElement) -> None:
        text = "".join(element.parts)
        if element.name in _METADATA_ELEMENTS and not element.entities:
            self._meta[element.name] = text.strip()
        elif text.strip() or element.name == "text":
            offset = self._next_offset
            self._entities += [
                entity._replace(start=entity.start + offset, end=entity.end + offset)
                for entity in element.entities
            ]
            self._texts.append(text)
            self._next_offset += len(text) + len("\n\n")

    def build_documents(self, source: InputFile) -> list[Doc]:
        """Return the document, or none if it has no text element."""
        if not self._texts:
            return []
        text, origin = "\n\n".join(self._texts), source.get_origin(self._line)
        return [Doc(text, sort_entities(self._entities), self._meta, origin=origin)]


def read_muc(source: InputFile) -> Iterator[Doc]:
    """Read a document for each `<DOC>` element, or one for a file without any."""
    content = join_lines(source.iterate_lines(), source.name) + "<doc>"  # Ends the last document.
    builder, element = _MucDocumentBuilder(1), _MucElement("")
    line, position = 1, 0
    for tag in _TAG.finditer(content):
        name, is_end_tag = tag[2].lower(), bool(tag[1])
        entity_element = _ENTITY_ELEMENT.fullmatch(name)
        is_structural = not entity_element and not element.open_tags
        text = content[position : tag.start()]
        # A line end next to a structural tag is not part of the text.
        if position and not element.parts:
            text = re.sub(r"\A\r?\n", "", text)
        if is_structural and tag.end() < len(content) and text.endswith("\n"):
            text = text[:-1].removesuffix("\r")
        element.add_text(_unescape_text(text))
        line += content.count("\n", position, tag.end())
        position = tag.end()
        if entity_element and (is_end_tag or entity_element[1] == "e"):
            element.close_entity(tag, line, source)
        elif entity_element:
            element.open_entity(tag, line)
        elif is_structural:
            builder.add_element(element)
            element = _MucElement("" if is_end_tag else name)
            if name == "doc":
                yield from builder.build_documents(source)
                builder = _MucDocumentBuilder(line)
        elif name == "doc":
            message = "an entity tag opens here and never closes. Add its end tag."
            raise source.make_error(element.open_tags[-1].line, message)


def _escape_text(text: str) -> str:
    return html.escape(text, quote=False).replace("\r", "&#13;")


def _format_attributes(entity: Entity) -> str:
    meta = entity.meta or {}
    attributes = {"type": entity.label} | {
        name: value for name, value in meta.items() if name in _ENTITY_ATTRIBUTES
    }
    return "".join(
        f' {name.upper()}="{html.escape(str(value))}"' for name, value in attributes.items()
    )


def _generate_markup(doc: Doc, target: OutputFile) -> Iterator[str]:
    position = 0
    open_elements: list[tuple[int, str]] = []  # The end offset and the name of each.
    sentinel = Entity(len(doc.text), len(doc.text), "")
    for entity in [*sort_entities(doc.entities), sentinel]:
        while open_elements and open_elements[-1][0] <= entity.start:
            end, element = open_elements.pop()
            yield f"{_escape_text(doc.text[position:end])}</{element}>"
            position = end
        if open_elements and open_elements[-1][0] < entity.end:
            target.loss_counts["entities that partly overlap another"] += 1
            continue
        yield _escape_text(doc.text[position : entity.start])
        position = entity.start
        if entity is not sentinel:
            element = _ELEMENTS_BY_LABEL.get(entity.label, "ENAMEX")
            yield f"<{element}{_format_attributes(entity)}>"
            open_elements.append((entity.end, element))


def write_muc(docs: Iterable[Doc], target: OutputFile) -> None:
    """Write a `<DOC>` element for each document. Entities may nest, but not partly overlap."""
    with open_text_output(target.path) as stream:
        for doc in target.track_metadata_losses(docs, *_METADATA_ELEMENTS, *_ENTITY_ATTRIBUTES):
            stream.write("<DOC>\n")
            for name in _METADATA_ELEMENTS:
                if name in doc.meta:
                    value = _escape_text(str(doc.meta[name]))
                    stream.write(f"<{name.upper()}> {value} </{name.upper()}>\n")
            stream.write(f"<TEXT>\n{''.join(_generate_markup(doc, target))}\n</TEXT>\n</DOC>\n")
