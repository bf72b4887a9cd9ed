"""WebAnno TSV 3, which INCEpTION also uses. A file is one document; offsets are UTF-16 units."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from onoma.core.document import Doc, Entity, Span
from onoma.formats.base import InputFile, OutputFile, check_unicode
from onoma.formats.corpus.offset_units import build_utf16_decoder, build_utf16_encoder
from onoma.formats.corpus.token_alignment import TokenizedDocument

_ENTITY_LAYER = "de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity"
_ROW = re.compile(r"\d+-\d+(\.\d+)?\t(\d{1,10})-(\d{1,10})\t([^\t]*)\t?(.*)", re.DOTALL)
_VALUE = re.compile(r"((?:\\.|[^\\|\[])+)(?:\[(\d+)\])?")
"""A value in a cell, and the id that joins the rows of one annotation."""
_CELL_ESCAPES = {"\t": "t", "\n": "n", "\r": "r"}
_TEXT_ESCAPES = _CELL_ESCAPES | {"\f": "f", "\b": "b"}
_UNESCAPES = {letter: character for character, letter in _TEXT_ESCAPES.items()}
_FIRST_FEATURE_COLUMN = 4
_MAX_SENTENCE_GAP = 10_000


class _FeatureColumn(NamedTuple):
    layer: str
    feature: str

    @property
    def short_layer(self) -> str:
        return self.layer.rpartition(".")[2]


class _WebAnnoRow(NamedTuple):
    is_token: bool
    """False for a subtoken, which follows its token."""
    start: int
    end: int
    text: str
    cells: list[str]

    def parse_cell(self, index: int | None) -> list[tuple[str, str]]:
        """Return the escaped value and the id of each annotation in a feature column."""
        if index is None or index >= len(self.cells):
            return []
        return _VALUE.findall(self.cells[index].strip())


@dataclass
class _WebAnnoSentence:
    line: int
    text_lines: list[str] = field(default_factory=list)
    rows: list[_WebAnnoRow] = field(default_factory=list)


def _escape_cell(text: str) -> str:
    pattern = r"->|[\\\[\]|_;*\t\n\r]"
    return re.sub(pattern, lambda match: "\\" + _CELL_ESCAPES.get(match[0], match[0]), text)


def _unescape_cell(text: str) -> str:
    return re.sub(r"\\(->|[\\\[\]|_;*tnr])", lambda match: _UNESCAPES.get(match[1], match[1]), text)


def _escape_sentence(text: str) -> str:
    """Escape a `#Text=` line as INCEpTION's `Escaping.escapeText` does."""
    pattern = r"[\\\x00-\x0a\x0c-\x1f]"
    return re.sub(pattern, lambda match: "\\" + _TEXT_ESCAPES.get(match[0], match[0]), text)


def _unescape_sentence(text: str) -> str:
    """Undo `_escape_sentence`, and the cell escapes that other writers also use in this line."""
    pattern = r"\\(->|[\\\[\]|_;*tnrfb\x00-\x07\x0e-\x1f])"
    return re.sub(pattern, lambda match: _UNESCAPES.get(match[1], match[1]), text)


def _count_utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _build_separator(length: int) -> str:
    """Return the white space that stands in for the unrecorded text between two sentences."""
    return "\n".rjust(length) if length else ""


def _parse_file(source: InputFile) -> tuple[list[_FeatureColumn], list[_WebAnnoSentence]]:
    columns: list[_FeatureColumn] = []
    sentences = [_WebAnnoSentence(1)]
    for number, line in enumerate(source.iterate_lines(), 1):
        line = line.rstrip("\r\n")
        if line.startswith("#T_SP="):
            layer, *features = line.strip().removeprefix("#T_SP=").split("|")
            columns += [_FeatureColumn(layer, feature) for feature in features or [""]]
        elif line.startswith("#Text="):
            if sentences[-1].rows or not sentences[-1].text_lines:
                sentences.append(_WebAnnoSentence(number))
            sentences[-1].text_lines.append(_unescape_sentence(line.removeprefix("#Text=")))
        elif match := _ROW.fullmatch(line):
            subtoken_number, start, end, text, cells = match.groups()
            row = _WebAnnoRow(
                not subtoken_number, int(start), int(end), _unescape_cell(text), cells.split("\t")
            )
            sentences[-1].rows.append(row)
        elif line.strip() and line[0] != "#":
            message = f"{line[:60]!r} is not a row such as 1-2<tab>5-9<tab>Holt<tab>PER. Fix it."
            raise source.make_error(number, message)
    return columns, [item for item in sentences if item.rows and item.rows[0].is_token]


def _select_label_column(columns: list[_FeatureColumn], source: InputFile) -> int | None:
    """Return the index in `columns` of the entity labels, or None if the file has none."""
    names = [f"{column.short_layer}.{column.feature}" for column in columns]
    if source.column is None:
        candidates = [
            i
            for i, (layer, _) in enumerate(columns)
            if layer == _ENTITY_LAYER or "dkpro" not in layer
        ]
    else:
        candidates = [
            i
            for i, name in enumerate(names)
            if str(source.column).lower() in (name.lower(), str(i + _FIRST_FEATURE_COLUMN))
        ]
    for pattern in (r"NamedEntity\.", r"(?i)entit.*\.", r"(?i)\.(?:value|label|type)$"):
        candidates = [i for i in candidates if re.search(pattern, names[i])] or candidates
    if len(candidates) == 1 or source.text_only or not (candidates or source.column):
        return next(iter(candidates), None)
    choices = ", ".join(f"{i} ({name})" for i, name in enumerate(names, _FIRST_FEATURE_COLUMN))
    raise source.make_error(
        0, f"the entities may be in these columns: {choices}. Choose with `column`."
    )


def _locate_rows(sentence: _WebAnnoSentence, source: InputFile) -> tuple[str, list[Span]]:
    """Return the sentence's text, and the span of each row in it."""
    text = "\n".join(sentence.text_lines)
    convert, sentence_start = build_utf16_decoder(text), sentence.rows[0].start
    spans = [
        (convert(row.start - sentence_start), convert(row.end - sentence_start))
        for row in sentence.rows
    ]
    if all(
        0 <= start <= end <= len(text) and text[start:end] == row.text
        for (start, end), row in zip(spans, sentence.rows, strict=True)
    ):
        return text, spans
    source.add_notice(
        sentence.line, "built a sentence from its tokens, which its text does not match"
    )
    words, spans = [], []
    declared_start, token_start, token_end = 0, 0, -1
    for row in sentence.rows:
        if row.is_token:
            words.append(row.text)
            declared_start, token_start = row.start, token_end + 1
            token_end = token_start + len(row.text)
        start = min(token_start + max(row.start - declared_start, 0), token_end)
        spans.append((start, min(start + len(row.text), token_end)))
    return " ".join(words), spans


def _collect_entities(
    rows: list[tuple[Span, _WebAnnoRow]], columns: list[_FeatureColumn], source: InputFile
) -> list[Entity]:
    """Join the annotations in `rows`, each with its span in the document, into entities."""
    label_index = _select_label_column(columns, source)
    link_column = _FeatureColumn(_ENTITY_LAYER, "identifier")
    is_linked = link_column in columns and columns[label_index or 0].layer == _ENTITY_LAYER
    link_index = columns.index(link_column) if is_linked else None
    source.unread_counts["other columns"] += len(columns) - len({label_index, link_index} - {None})
    entities: dict[str | int, Entity] = {}
    for (start, end), row in rows:
        kb_ids = {annotation_id: value for value, annotation_id in row.parse_cell(link_index)}
        for value, annotation_id in row.parse_cell(label_index):
            if value == "_":
                continue
            label = columns[label_index or 0].short_layer if value == "*" else value
            kb_id = kb_ids.get(annotation_id, "*")
            meta = None if kb_id in "*_" else {"kb_id": _unescape_cell(kb_id)}
            entity = entities.get(
                annotation_id, Entity(start, end, _unescape_cell(label), meta=meta)
            )
            entities[annotation_id or len(entities)] = entity._replace(end=max(entity.end, end))
    return source.deduplicate_entities(0, list(entities.values()))


def read_webanno(source: InputFile) -> Iterator[Doc]:
    """Read one document, with the entities of one span layer."""
    columns, sentences = _parse_file(source)
    parts, tokens = [], []
    located_rows: list[tuple[Span, _WebAnnoRow]] = []
    offset = utf16_offset = 0
    for sentence in sentences:
        text, spans = _locate_rows(sentence, source)
        gap = sentence.rows[0].start - utf16_offset
        gap = gap if 0 <= gap <= _MAX_SENTENCE_GAP else 1
        parts += [_build_separator(gap), text]
        offset += gap
        rows = [
            ((offset + start, offset + end), row)
            for (start, end), row in zip(spans, sentence.rows, strict=True)
        ]
        located_rows += rows
        tokens.append([(start, end) for (start, end), row in rows if row.is_token and start < end])
        offset += len(text)
        utf16_offset += gap + _count_utf16_units(text)
    entities = _collect_entities(located_rows, columns, source)
    yield Doc("".join(parts), entities, {}, list(filter(None, tokens)), None, source.get_origin(0))


def _format_document(doc: Doc, target: OutputFile) -> str:
    check_unicode(doc)
    tokenized = TokenizedDocument(doc, target)
    convert = build_utf16_encoder(doc.text)
    labels: list[list[str]] = [[] for _ in tokenized.tokens]
    links: list[list[str]] = [[] for _ in tokenized.tokens]
    for number, entity in enumerate(tokenized.entities, 1):
        kb_id = _escape_cell(str((entity.meta or {}).get("kb_id") or "")) or "*"
        for i in range(entity.start, entity.end):
            labels[i].append(f"{_escape_cell(entity.label)}[{number}]")
            links[i].append(f"{kb_id}[{number}]")
    is_linked = any((entity.meta or {}).get("kb_id") is not None for entity in tokenized.entities)
    features = {"identifier": links, "value": labels} if is_linked else {"value": labels}
    lines = ["#FORMAT=WebAnno TSV 3.3", f"#T_SP={'|'.join([_ENTITY_LAYER, *features])}", ""]
    previous_end = 0
    for number, (start_index, end_index) in enumerate(tokenized.sentences, 1):
        start, end = tokenized.tokens[start_index][0], tokenized.tokens[end_index - 1][1]
        is_restorable = doc.text[previous_end:start] == _build_separator(start - previous_end)
        target.loss_counts["the kind of white space between sentences"] += not is_restorable
        lines.append("")
        lines += [f"#Text={_escape_sentence(line)}" for line in doc.text[start:end].split("\n")]
        for i in range(start_index, end_index):
            token_start, token_end = tokenized.tokens[i]
            cells = [
                f"{number}-{i - start_index + 1}",
                f"{convert(token_start)}-{convert(token_end)}",
                _escape_cell(tokenized.words[i]),
                *("|".join(values[i]) or "_" for values in features.values()),
            ]
            lines.append("\t".join(cells) + "\t")
        previous_end = end
    return "\n".join(lines) + "\n"


def write_webanno(docs: Iterable[Doc], target: OutputFile) -> None:
    """Write a .tsv file for each document."""
    documents = (
        (doc, {".tsv": _format_document(doc, target)})
        for doc in target.track_metadata_losses(docs, "kb_id")
    )
    target.write_document_files(documents, ".tsv")
