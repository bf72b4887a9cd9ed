"""Records with a text and an array of spans: onoma's own, doccano's, Prodigy's and similar."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import chain, repeat
from typing import Any

from onoma.core.document import Doc, Entity, Origin
from onoma.core.errors import InputError, OnomaError
from onoma.formats.base import InputFile, OutputFile
from onoma.formats.corpus.dialects import ANNOTATOR, DIALECTS, match_path
from onoma.formats.corpus.jsonl import encode_json, write_json_records
from onoma.formats.corpus.offset_units import align_entities, build_utf16_encoder, trim_whitespace
from onoma.formats.corpus.span_shapes import (
    SpanList,
    find_span_lists,
    get_label_key,
    identify_dialect,
    is_flat_span,
    parse_native_spans,
    parse_span,
)
from onoma.formats.corpus.token_alignment import TokenizedDocument

SPAN_FIELDS = ("entities", "spans", "label", "labels", "annotations", "entity_mentions", "ents")
_PREDICTION_FIELD = re.compile(
    r"(?i)(?:^|[._])(?:pred|predicted|predictions?|suggestions?)(?:$|[._])"
)
_TOKEN_TAG = re.compile(r"O|[BI]-.+")
_TEXT_URL = re.compile(r"(?:/data/(?:upload|local-files)/|(?:https?|s3|gs|azure-blob)://)\S+")
_ANNOTATOR_PATHS = [dialect.spans for dialect in DIALECTS if ANNOTATOR in dialect.spans]


def find_span_field(record: Mapping[str, Any]) -> str | None:
    """Return the field that holds an array of spans, as opposed to one of class labels."""
    if "entities" in record:
        return "entities"
    array_fields = [name for name in SPAN_FIELDS if isinstance(record.get(name), list)]
    for name in array_fields:
        if any(isinstance(item, list | dict) for item in record[name]):
            return name
    return next((name for name in array_fields if not record[name]), None)


def select_annotation(
    annotations: Mapping[str, list[Entity]], source: InputFile
) -> list[Entity] | None:
    """Return the entities of `source.annotator`, or else those on which all annotators agree.

    Returns:
        The entities, or None if the text has no such annotation.

    Raises:
        InputError: The annotators disagree. The message has no file location.
    """
    if source.annotator is not None:
        return annotations.get(str(source.annotator))
    variants = {frozenset(entity.key for entity in entities) for entities in annotations.values()}
    if len(variants) > 1:
        raise InputError(
            f"the annotators {', '.join(annotations)} disagree. "
            f"Choose one, as in `annotator={next(iter(annotations))}`."
        )
    return next(iter(annotations.values()), None)


def check_inline_text(text: str, entities: list[Entity]) -> None:
    """Raise `InputError` if `text` is the URL of the annotated text instead of that text."""
    if _TEXT_URL.fullmatch(text) and any(
        text[entity.start : entity.end] not in (entity.text, text) for entity in entities
    ):
        raise InputError(
            f"the text is the address {text[:80]!r}, and the spans refer to that file's content. "
            "Replace the address with the content."
        )


def _find_in_field(record: dict[str, Any], field: str) -> list[SpanList]:
    """Return the span lists in a field. One that has a span field's name must be readable."""
    value = record[field]
    users, statuses = record.get(f"{field}.users"), record.get(f"{field}.status")
    if isinstance(value, list) and isinstance(users, list) and len(users) == len(value):
        # Argilla's flat export has parallel arrays of responses, users and statuses.
        statuses = chain(statuses if isinstance(statuses, list) else [], repeat(None))
        value = [
            {"value": response, "user_id": user, "status": status}
            for response, user, status in zip(value, users, statuses, strict=False)
        ]
        return list(find_span_lists(value, (field,)))
    span_lists = list(find_span_lists(value, (field,)))
    has_objects = isinstance(value, list) and any(isinstance(item, list | dict) for item in value)
    if not span_lists and field in (*SPAN_FIELDS, "ner", "annotation") and has_objects:
        return [SpanList((field,), value)]
    if not span_lists and value and isinstance(value, dict) and field in ("ner", "ents", "spans"):
        return [SpanList((field,), [value])]
    if not span_lists and value and field == "entities":
        if isinstance(value, list):
            return [SpanList((field,), value)]
        raise InputError(f'"{field}" is not a list. Write it as [{{"start", "end", "label"}}].')
    return span_lists


def _select_span_lists(record: dict[str, Any], source: InputFile) -> list[SpanList] | None:
    """Return the span lists that are the record's annotation, or None if it awaits one."""
    if source.text_only:
        return _find_in_field(record, "entities") if "entities" in record else []
    for field in (str(source.column), "entities", "spans"):
        if field in record and (field != "spans" or record[field] or "_task_hash" in record):
            return _find_in_field(record, field)
    span_lists = {field: _find_in_field(record, field) for field in record}
    fields = [field for field, lists in span_lists.items() if any(spans.items for spans in lists)]
    annotated = [field for field in fields if not _PREDICTION_FIELD.search(field)]
    if not annotated:  # Argilla has a field for annotations beside that for predictions.
        for field in record:
            if field == "annotation" or field.endswith("responses"):
                is_pending = not span_lists[field] or (field != "annotation" and not record[field])
                is_argilla = bool(fields) or record.get("status") in ("pending", "Default")
                return None if is_pending and is_argilla else span_lists[field]
    fields = annotated or fields or [field for field in SPAN_FIELDS if record.get(field) == []][:1]
    if len(fields) > 1 and "annotation_id" not in record:  # Label Studio has a field per tag.
        raise InputError(
            f"the fields {', '.join(fields)} all hold spans. "
            f"Choose one, as in `column={fields[0]}`."
        )
    return [spans for field in fields for spans in span_lists[field]]


def _parse_entities(
    text: str, spans: SpanList, items: list[Any], source: InputFile, line: int
) -> list[Entity]:
    """Parse `items`, which are among `spans`, and align them to `text`."""
    dialect = identify_dialect(spans)
    entities = [entity for item in items for entity in parse_span(item)]
    label_key = get_label_key(items[0])
    if label_key == "labels":
        check_inline_text(text, entities)
    is_per_token = label_key == "entity" or spans.path[-1] in ("tokens", "words")
    if is_per_token and all(_TOKEN_TAG.fullmatch(entity.label) for entity in entities):
        raise InputError(
            f"{spans.path[-1]!r} has tags of tokens, such as {entities[0].label}, instead of "
            'entities. Export grouped entities, or arrays of "tokens" and "ner_tags".'
        )
    if label_key == "entity_group":  # Subword tokenizers include the space before a word.
        entities = [trim_whitespace(text, entity) for entity in entities]
    elif not any(entity.text for entity in entities) and any(entity.meta for entity in entities):
        hinted = [entity for item in items for entity in parse_span(item, with_hint=True)]
        if all(entity.text for entity in hinted):
            with suppress(InputError):
                return align_entities(text, hinted, dialect, source, line)
    return align_entities(text, entities, dialect, source, line)


def _read_entities(
    text: str, lists: list[SpanList], source: InputFile, line: int
) -> list[Entity] | None:
    """Return the entities, or None if `source.annotator` did not annotate the record."""
    annotations: dict[str, list[Entity]] = {}
    for spans in lists:
        annotator = spans.annotator
        for pattern in _ANNOTATOR_PATHS:
            if match_path(pattern, spans.path):
                annotator = spans.path[pattern.split(".").index(ANNOTATOR)]
        if annotator:
            annotations.setdefault(annotator, [])
        items_by_user: dict[str, list[Any]] = {}
        for item in spans.items:
            fields = item if isinstance(item, dict) else {}
            if fields.get("answer") in ("reject", "ignore"):
                source.add_notice(line, "skipped a span whose answer is not accept")
            else:
                items_by_user.setdefault(str(fields.get("user", annotator)), []).append(item)
        for user, items in items_by_user.items():
            annotations.setdefault(user, []).extend(
                _parse_entities(text, spans, items, source, line)
            )
    paths = list(
        dict.fromkeys(spans.path for spans in lists if spans.items and not spans.annotator)
    )
    if "" in annotations and len(paths) > len({path[0] for path in paths}):
        raise InputError(
            f"it has spans at several paths ({', '.join(map('.'.join, paths[:5]))}). "
            'Move those to be read into one "entities" array.'
        )
    entities = (
        annotations.get("", [])
        if "" in annotations or not annotations
        else select_annotation(annotations, source)
    )
    return source.deduplicate_entities(line, entities) if entities and len(lists) > 1 else entities


def _check_flat_span(record: dict[str, Any], text: str) -> None:
    """Raise `InputError` if the record's own fields are the offsets and label of one span."""
    if is_flat_span(record, len(text)):
        raise InputError(
            "its fields hold the offsets and the label of a single span. Give each text one "
            'record, with its spans in an "entities" array.'
        )


def parse_span_record(record: dict[str, Any], source: InputFile, origin: Origin) -> list[Doc]:
    """Parse a record whose text is in `origin.field`. Its unused fields become metadata."""
    text = record.pop(origin.field)
    if not isinstance(text, str):
        excerpt = encode_json(text)[:40]
        raise InputError(f'"{origin.field}" is {excerpt}. Make it a string, which may be empty.')
    if "text" in record:
        record["input_text"] = record.pop("text")
    is_prodigy = "_task_hash" in record or ("spans" in record and "entities" not in record)
    if is_prodigy and not source.text_only:
        if record.pop("answer", "accept") != "accept":
            source.add_notice(origin.line, "skipped a record whose answer is not accept")
            return []
        record.pop("tokens", None)
    native = parse_native_spans(text, record.get("entities"))
    if native is not None and source.column is None:
        del record["entities"]
        return [Doc(text, source.deduplicate_entities(origin.line, native), record, origin=origin)]
    try:
        lists = _select_span_lists(record, source)
        entities = None if lists is None else _read_entities(text, lists, source, origin.line)
        if entities is None and not source.text_only:
            source.add_notice(origin.line, "skipped a record that is not annotated")
            return []
        if not lists and not source.text_only and "entities" not in record:
            _check_flat_span(record, text)
        consumed = {"entities", *(spans.path[0] for spans in lists or ())}
        meta = {key: value for key, value in record.items() if key not in consumed}
        return [Doc(text, entities or [], meta, origin=origin)]
    except OnomaError:
        if not source.text_only:
            raise
        record["input_entities"] = record.pop("entities")
        return [Doc(text, [], record, origin=origin)]


def serialize_entity(entity: Entity) -> dict[str, Any]:
    """Return the JSON object of an entity, with its metadata as further keys."""
    start, end, label, text, score, meta = entity
    fields = {"start": start, "end": end, "label": label, "text": text, "score": score}
    if score is None:
        del fields["score"]
    # The standard keys come first, and take precedence over metadata of the same name.
    return {**fields, **meta, **fields} if meta else fields


def serialize_document(doc: Doc) -> dict[str, Any]:
    """Return the JSON object of a document: its metadata, "text" and "entities"."""
    return {**doc.meta, "text": doc.text, "entities": list(map(serialize_entity, doc.entities))}


def write_jsonl(docs: Iterable[Doc], target: OutputFile) -> None:
    """Write onoma's own records, which keep scores and all metadata."""
    write_json_records(map(serialize_document, docs), target)


def _filter_metadata(doc: Doc, target: OutputFile, *reserved_keys: str) -> dict[str, Any]:
    """Return `doc.meta` without the format's `reserved_keys`, which are counted as lost."""
    target.loss_counts["fields whose names the format uses"] += len(doc.meta.keys() & reserved_keys)
    return {key: value for key, value in doc.meta.items() if key not in reserved_keys}


def _build_doccano_record(doc: Doc, target: OutputFile) -> dict[str, Any]:
    target.count_entity_losses(doc)
    convert = build_utf16_encoder(doc.text)
    spans = [[convert(entity.start), convert(entity.end), entity.label] for entity in doc.entities]
    return {**_filter_metadata(doc, target, "label"), "text": doc.text, "label": spans}


def write_doccano(docs: Iterable[Doc], target: OutputFile) -> None:
    """Write doccano's records, whose offsets count UTF-16 units."""
    write_json_records((_build_doccano_record(doc, target) for doc in docs), target)


def _build_prodigy_record(doc: Doc, target: OutputFile) -> dict[str, Any]:
    text, tokenized = doc.text, TokenizedDocument(doc, target)
    tokens = [
        {
            "text": text[start:end],
            "start": start,
            "end": end,
            "id": i,
            "ws": text[end : end + 1].isspace(),
        }
        for i, (start, end) in enumerate(tokenized.tokens)
    ]
    spans = []
    for entity in tokenized.entities:
        start, end = tokenized.tokens[entity.start][0], tokenized.tokens[entity.end - 1][1]
        fields = serialize_entity(entity._replace(start=start, end=end, text=text[start:end]))
        spans.append({**fields, "token_start": entity.start, "token_end": entity.end - 1})
    meta = _filter_metadata(doc, target, "tokens", "spans", "answer")
    return {**meta, "text": text, "tokens": tokens, "spans": spans, "answer": "accept"}


def write_prodigy(docs: Iterable[Doc], target: OutputFile) -> None:
    """Write Prodigy's accepted tasks, with tokens and token-aligned spans."""
    write_json_records((_build_prodigy_record(doc, target) for doc in docs), target)
