"""CoNLL-U, with entities in the MISC column."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice

from onoma.core.csv_dialect import NumberedRow
from onoma.core.document import Doc, Entity, Span
from onoma.core.files import open_text_output
from onoma.core.tag_schemes import OUTSIDE_TAG
from onoma.formats.base import InputFile, OutputFile
from onoma.formats.corpus.column_detection import parse_untyped_tag, transpose_rows
from onoma.formats.corpus.token_alignment import (
    TokenizedDocument,
    convert_to_character_offsets,
    decode_bracket_entities,
    decode_tag_entities,
    normalize_tag,
)
from onoma.formats.corpus.token_rows import LOOKAHEAD_ROW_COUNT

_TAG_KEYS = ("ne", "ner", "name")
_FALLBACK_TAG_KEY = re.compile(r"(?:named_?)?entity|(?:ner?_?)?(?:tag|label)|bio|iob2?")
_BARE_LABEL = re.compile(r"[^\W\d_][\w.-]*")
_TYPED_TAG = re.compile(r"[BI]-[A-Z]{2,}")
_ROW_ID = re.compile(r"(\d{1,6})(?:([-.])(\d{1,6}))?")
_NEWDOC = re.compile(r"# ?newdoc(?: id ?= ?(.*))?")
_ESCAPES = {" ": "s", "\t": "t", "\r": "r", "\n": "n", "|": "p", "\\": "\\"}
_UNESCAPES = {letter: character for character, letter in _ESCAPES.items()}


def _escape_spaces(spaces: str) -> str:
    return "".join(
        "\\" + _ESCAPES.get(character, f"u{ord(character):04X}")
        if character <= "\uffff"
        else character
        for character in spaces
    )


def _unescape_spaces(value: str) -> str:
    def decode_escape(match: re.Match[str]) -> str:
        return chr(int(match[1], 16)) if match[1] else _UNESCAPES.get(match[2], match[0])

    return re.sub(r"\\(?:u([0-9a-fA-F]{4})|(.))", decode_escape, value)


@lru_cache(1 << 12)
def _parse_tag(misc: str) -> str:
    """Return the entity tag in a MISC cell, which may have a key, as in NE=B-PER, or none."""
    fallback = None
    for item in misc.split("|"):
        key, separator, value = item.partition("=")
        key, value = (key.lower(), value) if separator else ("", item)
        if key in _TAG_KEYS or (not key and value.isupper()):
            if tag := parse_untyped_tag(value):
                return tag
            if _BARE_LABEL.fullmatch(value) and (key != "name" or value.isupper()):
                fallback = fallback or f"I-{value}"
        elif not key or _FALLBACK_TAG_KEY.fullmatch(key):
            fallback = fallback or normalize_tag(value)
    return fallback or OUTSIDE_TAG


def _check_tag_column(lines: list[str], source: InputFile) -> None:
    """Refuse a file whose entity tags are in another column than MISC."""
    rows = [line.rstrip().split("\t") for line in lines if line[:1].isdecimal()]
    if source.text_only or any(_parse_tag(cells[-1]) != OUTSIDE_TAG for cells in rows):
        return
    for number, column in enumerate(transpose_rows(rows)[3:9], 4):
        if OUTSIDE_TAG in column and any(map(_TYPED_TAG.fullmatch, set(column))):
            raise source.make_error(
                0,
                f"its tags are in column {number}, not in MISC. "
                f"Read it with `format=conll` and `column={number}`.",
            )


class _ConlluDocumentBuilder:
    """Reconstructs one document's text from its sentences' tokens and spacing attributes."""

    def __init__(self, line: int, meta: dict[str, str]) -> None:
        self._line = line
        self._meta = meta
        self._parts: list[str] = []
        self._length = 0
        self._separator = ""  # Precedes the next token.
        self._is_separator_explicit = False
        self._sentences: list[list[Span]] = []
        self._tags: list[list[str]] = []
        self._token_entities: list[tuple[list[Span], list[Entity]]] = []

    def start_paragraph(self) -> None:
        if self._separator and not self._is_separator_explicit:
            self._separator = "\n\n"

    def _append_token(self, form: str, misc: dict[str, str]) -> Span:
        prefix = self._separator + _unescape_spaces(misc.get("spacesbefore", ""))
        self._parts += [prefix, form]
        self._length += len(prefix) + len(form)
        self._is_separator_explicit = "spacesafter" in misc
        if self._is_separator_explicit:
            self._separator = _unescape_spaces(misc["spacesafter"])
        else:
            self._separator = "" if misc.get("spaceafter") == "No" else " "
        return self._length - len(form), self._length

    def add_sentence(self, rows: list[NumberedRow], source: InputFile) -> None:
        word_spans: list[Span] = []
        bracket_cells: list[str] = []
        tags: list[str] = []
        # The current multiword token: its last word id, its span, and its unassigned suffix.
        last_word_id, token_span, remainder = 0, (0, 0), ""
        for line, cells in rows:
            if len(cells) != 10 or not (row_id := _ROW_ID.fullmatch(cells[0])) or not cells[1]:
                raise source.make_error(
                    line, "not a CoNLL-U row, which has a number and nine more cells. Fix it."
                )
            attributes = (item.partition("=") for item in cells[9].split("|"))
            misc = {key.lower(): value for key, _, value in attributes}
            form = cells[1]
            if row_id[2] == "-":
                last_word_id, remainder = int(row_id[3]), form
                token_span = self._append_token(form, misc)
            elif not row_id[2]:  # An id such as 2.1 is an empty node, which has no text.
                if int(row_id[1]) > last_word_id:
                    word_spans.append(self._append_token(form, misc))
                elif remainder.startswith(form):
                    start = token_span[1] - len(remainder)
                    word_spans.append((start, start + len(form)))
                    remainder = remainder[len(form) :]
                elif remainder:  # The word is not a substring, as "dem" in "zum".
                    word_spans.append((token_span[1] - len(remainder), token_span[1]))
                else:
                    word_spans.append(token_span)
                bracket_cells.append(misc.get("entity", ""))
                tags.append(_parse_tag(cells[9]))
        entities = decode_tag_entities(tags) + decode_bracket_entities(bracket_cells)
        self._token_entities.append((word_spans, entities))
        disjoint_indices = [
            i for i, (start, _) in enumerate(word_spans) if not i or start >= word_spans[i - 1][1]
        ]
        if disjoint_indices:
            self._sentences.append([word_spans[i] for i in disjoint_indices])
            self._tags.append([tags[i] for i in disjoint_indices])

    def build_documents(self, source: InputFile) -> list[Doc]:
        """Return the document, or none if it has no token."""
        if not self._sentences:
            return []
        text = "".join(self._parts) + (self._separator if self._is_separator_explicit else "")
        entities = [
            entity
            for word_spans, token_entities in self._token_entities
            for entity in convert_to_character_offsets(word_spans, token_entities, text)
        ]
        # Mentions in bracket notation, which have a cluster in `meta`, are not in the tags.
        tags = None if any(entity.meta for entity in entities) else self._tags
        origin = source.get_origin(self._line)
        return [Doc(text, entities, self._meta, self._sentences, tags, origin)]


def read_conllu(source: InputFile) -> Iterator[Doc]:
    """Read a document for each `# newdoc` or, without any, for each sentence."""
    lines = source.iterate_lines()
    head = list(islice(lines, LOOKAHEAD_ROW_COUNT))
    _check_tag_column(head[:2000], source)
    has_document_markers = any(map(_NEWDOC.match, head))
    builder = _ConlluDocumentBuilder(1, {})
    rows: list[NumberedRow] = []
    for number, line in enumerate(chain(head, lines, ["", "# newdoc"]), 1):
        line = line.rstrip()
        marker = _NEWDOC.match(line)
        if line and line[0] != "#":
            rows.append((number, line.split("\t")))
        elif rows and (marker or not line):
            builder.add_sentence(rows, source)
            annotated_count = sum({*cells[2:9]} != {"_"} for _, cells in rows)
            source.unread_counts["words' other columns"] += annotated_count
            rows = []
        if marker or not (has_document_markers or line):
            yield from builder.build_documents(source)
            meta = {"id": marker[1]} if marker and marker[1] else {}
            builder = _ConlluDocumentBuilder(number + 1, meta)
        elif line.startswith("# newpar"):
            builder.start_paragraph()


def _format_sentences(doc: Doc, number: int, target: OutputFile) -> Iterator[str]:
    """Yield the lines of the document that has this `number`."""
    tokenized = TokenizedDocument(doc, target)
    tokens = tokenized.tokens
    if not tokens:
        target.loss_counts["documents without a token"] += 1
        return
    tags = tokenized.encode_tags()
    starts = [*(start for start, _ in tokens), len(doc.text)]
    document_id = " ".join(str(doc.meta.get("id", "")).split())
    yield f"# newdoc id = {document_id}\n" if document_id else "# newdoc\n"
    for sentence_number, (start, end) in enumerate(tokenized.sentences, 1):
        text = " ".join(doc.text[starts[start] : tokens[end - 1][1]].split())
        yield f"# sent_id = {number}-{sentence_number}\n# text = {text}\n"
        for i in range(start, end):
            target.loss_counts["a | in a label"] += "|" in tags[i]
            misc = [f"NE={tags[i].replace('|', '/')}"]
            gap = doc.text[tokens[i][1] : starts[i + 1]]
            default_gap = "" if i + 1 == len(tags) else " "
            if gap != default_gap:
                misc.append(f"SpacesAfter={_escape_spaces(gap)}" if gap else "SpaceAfter=No")
            if i == 0 and starts[0]:
                misc.append(f"SpacesBefore={_escape_spaces(doc.text[: starts[0]])}")
            cells = [str(i - start + 1), tokenized.words[i], *"_" * 7, "|".join(misc)]
            yield "\t".join(cells) + "\n"
        yield "\n"


def write_conllu(docs: Iterable[Doc], target: OutputFile) -> None:
    """Write tags as `NE=` attributes, with the spacing attributes that restore the exact text."""
    with open_text_output(target.path) as stream:
        for number, doc in enumerate(target.track_metadata_losses(docs, "id"), 1):
            stream.writelines(_format_sentences(doc, number, target))
