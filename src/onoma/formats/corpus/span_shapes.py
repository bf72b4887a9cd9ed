"""Recognition of spans by their shape, anywhere in a record and under any dialect's key names."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from onoma.core.document import Entity
from onoma.core.errors import InputError
from onoma.formats.corpus.dialects import (
    DIALECTS,
    NATIVE_DIALECT,
    Dialect,
    match_path,
    normalize_key,
)
from onoma.formats.corpus.jsonl import encode_json


def _collect_keys(index: int, synonyms: str) -> list[str]:
    """Return the normalized keys of one role: those of `DIALECTS`, then `synonyms`."""
    keys = [
        dialect.keys[index]
        for dialect in DIALECTS
        if dialect.keys and dialect.keys[0] != dialect.keys[1]
    ]
    return list(dict.fromkeys([*map(normalize_key, keys), *synonyms.split()]))


_START_KEYS = _collect_keys(0, "begin charstart startindex startidx startpos startposition from")
_END_KEYS = _collect_keys(1, "stop charend endindex endidx endpos endposition to")
_LABEL_KEYS = _collect_keys(2, "tag class labelname classname")
_PAIR_KEYS = ("span", "pos", "offsets", "offset", "position", "indices")
_QUOTE_KEYS = list(
    dict.fromkeys(normalize_key(dialect.quote) for dialect in DIALECTS if dialect.is_quote_exact)
)
_HINT_KEYS = [dialect.quote for dialect in DIALECTS if not dialect.is_quote_exact]
_CONSUMED_KEYS = {"text", "score", "token_start", "token_end", "user"}
_SEGMENT_FIELDS = {"tokens", "words", "sentences", "sents", "paragraphs", "segments", "chunks"}
_IGNORED_FIELDS = {"relations", "input_entities"}
_MAX_DEPTH = 8


class SpanKeys(NamedTuple):
    """The key that has each role in a span object, or None."""

    start: str | None
    end: str | None
    label: str | None
    pair: str | None
    quote: str | None
    hint: str | None


class SpanList(NamedTuple):
    """An array of spans, the keys that lead to it, and the annotator that the record names."""

    path: tuple[str, ...]
    items: list[Any]
    annotator: str = ""


@lru_cache(256)
def _resolve_keys(keys: tuple[str, ...]) -> SpanKeys:
    originals = {normalize_key(key): key for key in reversed(keys)}
    roles = _START_KEYS, _END_KEYS, _LABEL_KEYS, _PAIR_KEYS, _QUOTE_KEYS, _HINT_KEYS
    return SpanKeys(
        *(next((originals[key] for key in role if key in originals), None) for role in roles)
    )


def parse_offset(value: Any) -> int | None:
    """Return `value` as an integer, also if it was saved as a decimal or a string."""
    if isinstance(value, str) and value.isdecimal() and len(value) < 12:
        return int(value)
    return int(value) if type(value) in (int, float) and value % 1 == 0 else None


def _read_offsets(fields: dict[str, Any], keys: SpanKeys) -> tuple[int, int] | None:
    if keys.end and (keys.start or normalize_key(keys.label) == "displayname"):
        # Google's JSON omits a start offset of 0.
        start, end = parse_offset(fields.get(keys.start or "", 0)), parse_offset(fields[keys.end])
        if start is None or end is None:
            return None
        return start, start + end if keys.end.lower() == "length" else end
    pair = fields.get(keys.pair or "")
    match [*map(parse_offset, pair)] if isinstance(pair, list) else None:
        case [int(start), int(end)]:
            return start, end
    return None


def _flatten_span(item: Any, depth: int = 0) -> list[dict[str, Any]]:
    """Return `item` as flat objects with offsets: none if it has none, several for fragments."""
    if isinstance(item, list | tuple):
        match item:
            case [str(label), int(start), int(end), *_]:
                return [{"start": start, "end": end, "label": label}]
            case [start, end, label, *_] if None not in map(parse_offset, (start, end)):
                return [{"start": start, "end": end, "label": label}]
    if not isinstance(item, dict) or depth > 2:
        return []
    keys = _resolve_keys(tuple(item))
    if _read_offsets(item, keys):
        return [item]
    if not depth and not keys.label:
        return []
    for key, value in item.items():  # The label is here and the offsets are nested.
        outer = {name: other for name, other in item.items() if name != key}
        children = value if isinstance(value, list) else [value]
        merged = [{**outer, **child} for child in children if isinstance(child, dict)]
        if spans := [span for child in merged for span in _flatten_span(child, depth + 1)]:
            return spans
    return []


def parse_span(item: Any, *, with_hint: bool = False) -> list[Entity]:
    """Parse one span into an entity for each of its labels, with the offsets as written.

    Args:
        item: An object, or an array of start, end and label.
        with_hint: Also take the entity's text from a key whose value may be normalized.

    Raises:
        InputError: `item` lacks offsets or a label.
    """
    entities = []
    for fields in _flatten_span(item) or [{}]:
        keys = _resolve_keys(tuple(fields))
        offsets, labels = _read_offsets(fields, keys), fields.get(keys.label or "")
        labels = labels if isinstance(labels, list) else [labels]
        quote, score = fields.get(keys.quote or "") or "", fields.get("score", fields.get("Score"))
        if not (
            offsets
            and labels
            and all(type(label) in (str, int) and str(label).strip() for label in labels)
            and isinstance(quote, str)
            and isinstance(score, int | float | None)
        ):
            raise InputError(
                f"{encode_json(item)[:80]} is not an entity. "
                'Write it as {"start": 0, "end": 4, "label": "PER"}.'
            )
        if with_hint and not quote and isinstance(hint := fields.get(keys.hint or ""), str):
            quote = hint
        offset_keys = (keys.start, keys.end) if keys.end else (keys.pair,)
        consumed = {*_CONSUMED_KEYS, *offset_keys, keys.label, keys.quote, "Score"}
        meta = {key: value for key, value in fields.items() if key not in consumed}
        entities += [Entity(*offsets, str(label), quote, score, meta or None) for label in labels]
    return entities


def parse_native_spans(text: str, items: Any) -> list[Entity] | None:
    """Parse spans that are exactly as onoma writes them, or return None. This is the fast path."""
    if type(items) is not list:
        return None
    try:
        entities = [Entity(**item) for item in items]
        is_native = all(
            type(start) is type(end) is int
            and 0 <= start < end <= len(text)
            and text[start:end] == quote
            and label.strip()
            and (score is None or type(score) is float)
            and meta is None
            for start, end, label, quote, score, meta in entities
        )
    except TypeError, AttributeError:
        return None
    return entities if is_native else None


def get_label_key(item: Any) -> str | None:
    """Return the key of a span's label, or None if `item` is not a labeled span."""
    return next((_resolve_keys(tuple(span)).label for span in _flatten_span(item)), None)


def is_flat_span(record: dict[str, Any], text_length: int) -> bool:
    """Return whether `record` itself has a label and offsets within a text of `text_length`."""
    keys = _resolve_keys(tuple(record))
    span = _read_offsets(record, keys) if keys.label else None
    return span is not None and 0 <= span[0] < span[1] <= text_length


def _has_span_shape(item: Any, field: str) -> bool:
    if isinstance(item, list | tuple):  # An array of numbers alone is a vector or a box.
        return any(isinstance(value, str) for value in item[:3]) and bool(_flatten_span(item))
    if field.lower() in _SEGMENT_FIELDS:  # `type` and `tag` are not entity labels there.
        return normalize_key(get_label_key(item)) in ("entitylabel", "label", "entity")
    if _flatten_span(item):
        return True
    # Offsets under unknown names: the caller reports them instead of dropping them.
    fields = item if isinstance(item, dict) else {}
    names = [str(key) for key, value in fields.items() if type(value) is int]
    return all(
        any(
            re.search(role, name, re.I) and not re.search("time|date|year", name, re.I)
            for name in names
        )
        for role in ("start|begin", "end|stop|len")
    )


def _decode_cell(cell: str) -> Any:
    """Return the array in a string of JSON or of a Python literal, as tables hold them."""
    if re.match(r"\s*\[\s*[\[{(]", cell):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                return parse(cell)
    return None


def find_span_lists(value: Any, path: tuple[str, ...], annotator: str = "") -> Iterator[SpanList]:
    """Yield the arrays in `value` that hold spans or are empty. `path` leads to `value`."""
    if len(path) > _MAX_DEPTH or path[-1] in _IGNORED_FIELDS:
        return
    if isinstance(value, str) and len(path) == 1:
        value = _decode_cell(value)
    if isinstance(value, dict):
        yield from _find_in_object(value, path, annotator)
    elif isinstance(value, list):
        if not value or any(_has_span_shape(item, path[-1]) for item in value):
            yield SpanList(path, value, annotator)
            return
        for number, child in enumerate(value, 1):
            if isinstance(child, dict):
                yield from find_span_lists(child, path, annotator)
            elif isinstance(child, list):  # An array of spans for each annotator.
                yield from find_span_lists(child, (*path, "[]"), str(number))


def _find_in_object(
    value: dict[str, Any], path: tuple[str, ...], annotator: str
) -> Iterator[SpanList]:
    keys = _resolve_keys(tuple(value))
    columns = {key: column for key, column in value.items() if isinstance(column, list)}
    if keys.start in columns and keys.end in columns:  # An array for each key.
        lengths = {len(column) for column in columns.values()}
        rows = [
            dict(zip(columns, row, strict=False)) for row in zip(*columns.values(), strict=False)
        ]
        yield SpanList(path, rows if len(lengths) == 1 else [value], annotator)
    elif keys.label and _read_offsets(value, keys):
        yield SpanList(path, [value], annotator)
    elif value.get("status") not in ("discarded", "draft"):
        annotator = str(value.get("user_id") or annotator)
        for key, child in value.items():
            yield from find_span_lists(child, (*path, str(key)), annotator)


def identify_dialect(spans: SpanList) -> Dialect:
    """Return the dialect that has the path and keys of `spans`, or else onoma's own."""
    first, path = spans.items[0], spans.path
    fields = next(iter(_flatten_span(first)), {}) if isinstance(first, dict) else {}
    keys = tuple(fields)
    if isinstance(first, dict) and "points" in first:
        path = (*path, "points")
    return _match_dialect(path, keys)


@lru_cache(256)
def _match_dialect(path: tuple[str, ...], keys: tuple[str, ...]) -> Dialect:
    present = set(map(normalize_key, keys))
    for dialect in DIALECTS:
        required = set(map(normalize_key, dialect.keys[1:]))
        has_keys = required <= present and bool(required) == bool(present)
        if has_keys and dialect.unit != "token" and match_path(dialect.spans, path):
            return dialect
    return NATIVE_DIALECT
