"""Read-only formats of stand-off annotations: Comprehend's CSV and UIMA's CAS XMI."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from onoma.core.csv_dialect import detect_delimiter, read_rows
from onoma.core.document import Doc, Entity, Origin
from onoma.core.errors import InputError
from onoma.core.files import STDIO_PATH, join_lines, read_lines
from onoma.formats.base import InputFile
from onoma.formats.corpus.dialects import NATIVE_DIALECT, normalize_key
from onoma.formats.corpus.offset_units import align_entities, build_utf16_decoder, convert_offsets
from onoma.formats.corpus.span_shapes import parse_span


def resolve_text_file(name: str, source: InputFile) -> Path:
    """Return the path of the text file `name` that the annotations in `source` refer to.

    Raises:
        InputError: The file is not in or below the directory of `source`.
    """
    directory = Path("." if source.path == STDIO_PATH else source.path).absolute()
    directory = (directory if source.path == STDIO_PATH else directory.parent).resolve()
    try:
        path = (directory / name).resolve()
        if path.is_relative_to(directory) and path.is_file():
            return path
    except OSError, ValueError:
        pass
    raise InputError(
        f"the text file {name[:80]!r} is not in the directory of the annotations. Copy it there."
    )


def read_comprehend(source: InputFile) -> Iterator[Doc]:
    """Read Comprehend's annotations: a document for each line of the text files that they name.

    Without a `Line` column, each text file is one document.
    """
    rows = (
        row
        for row in read_rows(source.iterate_lines(), source.name, detect_delimiter(source.head))
        if row[1]
    )
    header = [normalize_key(cell) for cell in next(rows, (0, []))[1]]
    texts: dict[str, list[str]] = {}
    spans: dict[tuple[str, int], tuple[int, list[Entity]]] = {}
    for line, cells in rows:
        fields = dict(zip(header, map(str.strip, cells), strict=False))
        name, index = fields.pop("file", ""), fields.pop("line", "0")
        try:
            if name not in texts:
                lines = read_lines(resolve_text_file(name, source), source.encoding)
                if "line" in header:
                    texts[name] = [text.rstrip("\r\n") for text in lines]
                else:
                    texts[name] = [join_lines(lines, name)]
            if not index.isdecimal() or len(index) > 12 or int(index) >= len(texts[name]):
                raise InputError(f"{name} has no line {index[:20]!r}. Count its lines from 0.")
            spans.setdefault((name, int(index)), (line, []))[1].extend(parse_span(fields))
        except InputError as error:
            raise source.make_error(line, error) from None
    for name, file_texts in texts.items():
        for number, text in enumerate(file_texts):
            line, entities = spans.get((name, number), (0, []))
            try:
                entities = align_entities(text, entities, NATIVE_DIALECT, source, line)
            except InputError as error:
                raise source.make_error(line, error) from None
            if text:
                yield Doc(text, entities, {"file": name}, origin=Origin(source.name, line))


def read_xmi(source: InputFile) -> Iterator[Doc]:
    """Read the named entity layer of a CAS XMI file, as INCEpTION and WebAnno export it."""
    try:
        root = ElementTree.fromstring(join_lines(source.iterate_lines(), source.name))
    except ElementTree.ParseError as error:
        raise source.make_error(0, f"not valid XML ({error}). Export it again.") from None
    texts = [element.attrib["sofaString"] for element in root if "sofaString" in element.attrib]
    if len(texts) != 1:
        raise source.make_error(
            0, f"it has {len(texts)} texts instead of 1. Export it as WebAnno TSV."
        )
    items = []
    for element in () if source.text_only else root:
        layer = element.tag.rpartition("}")[2]
        if layer == "NamedEntity":
            span = {"start": element.get("begin", "0"), "end": element.get("end")}
            link = {"kb_id": element.get("identifier")} if element.get("identifier") else {}
            items.append({**span, "label": element.get("value") or "ENTITY", **link})
        elif "end" in element.attrib and not re.search("/dkpro/|/uima/", element.tag):
            raise source.make_error(
                0, f"the custom layer {layer} cannot be read from XMI. Export it as WebAnno TSV."
            )
    try:
        entities = [entity for item in items for entity in parse_span(item)]
        entities = convert_offsets(entities, build_utf16_decoder(texts[0]))
        doc = Doc(texts[0], source.deduplicate_entities(0, entities), origin=source.get_origin(0))
    except InputError as error:
        raise source.make_error(0, error) from None
    yield doc
