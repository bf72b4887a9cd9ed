"""brat standoff: `x.txt` holds the text, and `x.ann` in the same directory the annotations."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from onoma.core.document import Doc, Entity, Span
from onoma.core.errors import InputError
from onoma.core.files import STDIO_PATH, join_lines, read_lines
from onoma.formats.base import InputFile, OutputFile
from onoma.formats.corpus.offset_units import detect_offset_unit

_ENTITY_LINE = re.compile(
    r"(T\S*)\s+(\S+) (\d{1,10} \d{1,10}(?:;\d{1,10} \d{1,10})*)(?:\s(.*))?", re.DOTALL
)
_REFERENCE_LINE = re.compile(r"N\S*\s+Reference (T\S*) ([^\s:]+):(\S+)")
_COREFERENCE_LINE = re.compile(r"\*\s+Coreference (.*)")
_OTHER_ANNOTATION_LINE = re.compile(r"(?:[REAMN#]\S*|\*)\s")
_TEXT_LINE = re.compile(r"[^\r\n\v\f\x1c-\x1e\x85\u2028\u2029]+")
_DEFAULT_DATABASE = "KB"
"""The database name of a reference whose id is the whole `kb_id`."""


class _TextBoundAnnotation(NamedTuple):
    label: str
    fragments: list[Span]
    quote: str
    meta: dict[str, Any]


def _parse_annotations(path: Path, source: InputFile) -> list[_TextBoundAnnotation]:
    annotations = []
    meta_by_id: dict[str, dict[str, Any]] = defaultdict(dict)
    cluster_count = 0
    for number, line in enumerate(read_lines(path, source.encoding), 1):
        if match := _ENTITY_LINE.fullmatch(line.strip("\r\n")):
            offsets = list(map(int, re.split("[ ;]", match[3])))
            fragments = sorted(zip(offsets[::2], offsets[1::2], strict=True))
            annotations.append(
                _TextBoundAnnotation(match[2], fragments, match[4] or "", meta_by_id[match[1]])
            )
        elif match := _REFERENCE_LINE.match(line):
            entity_id, database, entry = match.groups()
            kb_id = unquote(entry) if database == _DEFAULT_DATABASE else f"{database}:{entry}"
            meta_by_id[entity_id]["kb_id"] = kb_id
        elif match := _COREFERENCE_LINE.match(line):
            for entity_id in match[1].split():
                meta_by_id[entity_id]["cluster"] = cluster_count
            cluster_count += 1
        elif _OTHER_ANNOTATION_LINE.match(line):
            source.unread_counts["relations, events, attributes and notes"] += 1
        elif line.strip():
            message = f"{line.strip()[:60]!r} is not a span. Write it as T1<tab>PER 0 4<tab>Mira."
            raise source.make_error(number, message)
    return annotations


def read_brat(source: InputFile) -> Iterator[Doc]:
    """Read one document from the pair of files to which `source` belongs."""
    if source.path == STDIO_PATH:
        raise InputError("brat keeps a document in two files. Name the .ann file or its directory.")
    annotation_path = Path(source.path).with_suffix(".ann")
    text_path = annotation_path.with_suffix(".txt")
    if not text_path.is_file():
        raise InputError(
            f"{annotation_path}: its text, {text_path.name}, is not beside it. Copy it there."
        )
    source.name = str(annotation_path)
    text = join_lines(read_lines(text_path, source.encoding), str(text_path))
    annotations = _parse_annotations(annotation_path, source)
    quoted_spans = [(annotation.fragments, annotation.quote) for annotation in annotations]
    try:
        convert = detect_offset_unit(text, quoted_spans, partial(source.add_notice, 0))
    except InputError as error:
        raise source.make_error(0, error) from None
    entities = []
    for annotation in annotations:
        fragments = [[convert(start), convert(end)] for start, end in annotation.fragments]
        meta = dict(annotation.meta)
        if any(text[left[1] : right[0]].strip() for left, right in pairwise(fragments)):
            source.add_notice(0, 'read a span with a gap as one entity, with its "fragments"')
            meta["fragments"] = fragments
        end = max(end for _, end in fragments)
        entities.append(Entity(fragments[0][0], end, annotation.label, meta=meta or None))
    yield Doc(text, source.deduplicate_entities(0, entities), origin=source.get_origin(0))


def _split_fragments(text: str, entity: Entity) -> list[Span]:
    """Return the entity's fragments, split at line ends, which a brat span cannot contain."""
    stored = (entity.meta or {}).get("fragments")
    is_valid = isinstance(stored, list) and all(
        isinstance(fragment, list) and [*map(type, fragment)] == [int, int] for fragment in stored
    )
    fragments = stored if stored and is_valid else [entity.span]
    return [
        line.span() for start, end in fragments for line in _TEXT_LINE.finditer(text, start, end)
    ]


def _format_annotations(doc: Doc, target: OutputFile) -> str:
    entity_lines: list[str] = []
    reference_lines: list[str] = []
    clusters = defaultdict(list)
    for entity in doc.entities:
        fragments = _split_fragments(doc.text, entity)
        label = "_".join(entity.label.split())
        is_exact = fragments and (fragments[0][0], fragments[-1][1]) == entity.span
        target.loss_counts["spaces in a label"] += label != entity.label
        target.loss_counts["line ends at an entity boundary"] += not is_exact
        if not fragments:
            continue
        entity_id = f"T{len(entity_lines) + 1}"
        offsets = ";".join(f"{start} {end}" for start, end in fragments)
        text = " ".join(doc.text[start:end] for start, end in fragments)
        entity_lines.append(f"{entity_id}\t{label} {offsets}\t{text}\n")
        meta = entity.meta or {}
        if meta.get("kb_id") is not None:
            entry = quote(str(meta["kb_id"]), safe=":/()", errors="replace")
            reference = f"Reference {entity_id} {_DEFAULT_DATABASE}:{entry}"
            reference_lines.append(f"N{len(reference_lines) + 1}\t{reference}\t{text}\n")
        if "cluster" in meta:
            clusters[str(meta["cluster"])].append(entity_id)
    cluster_lines = [f"*\tCoreference {' '.join(ids)}\n" for ids in clusters.values() if ids[1:]]
    return "".join(entity_lines + reference_lines + cluster_lines)


def write_brat(docs: Iterable[Doc], target: OutputFile) -> None:
    """Write a .txt and an .ann file for each document."""
    documents = (
        (doc, {".txt": doc.text, ".ann": _format_annotations(doc, target)})
        for doc in target.track_metadata_losses(docs, "fragments", "kb_id", "cluster")
    )
    target.write_document_files(documents, ".ann")
