"""Records with an array of tokens: Hugging Face rows, token spans, and spaCy 2's training files."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from onoma.core.document import Doc, Entity, Origin
from onoma.core.errors import InputError
from onoma.core.tag_schemes import OUTSIDE_TAG
from onoma.formats.base import InputFile, OutputFile
from onoma.formats.corpus.dialects import DIALECTS
from onoma.formats.corpus.jsonl import write_json_records
from onoma.formats.corpus.span_records import find_span_field
from onoma.formats.corpus.span_shapes import find_span_lists, parse_span
from onoma.formats.corpus.token_alignment import (
    TaggedSentence,
    TokenizedDocument,
    assemble_document,
    decode_tag_entities,
    normalize_tag,
)

_TAG_FIELDS = ("ner_tags", "ner", "tags", "labels")
_TOKEN_DIALECTS = {dialect.text: dialect for dialect in DIALECTS if dialect.unit == "token"}


def _find_token_field(record: Mapping[str, Any]) -> str | None:
    names = (*_TOKEN_DIALECTS, "tokens", "words")
    return next((name for name in names if isinstance(record.get(name), list)), None)


def find_tag_field(names: Iterable[str], source: InputFile) -> str | None:
    """Return the one of `names` that is `source.column` or, without that, a usual tag field."""
    candidates = _TAG_FIELDS if source.column is None else (str(source.column),)
    return next((name for name in candidates if name in names), None)


def _detect_tag_field(record: Mapping[str, Any], source: InputFile) -> str | None:
    """Return the field of the tags: by its name, or else because all its values are tags."""
    field = find_tag_field(record, source)
    if field or source.column is not None or source.text_only:
        return field
    fields = [
        name
        for name, values in record.items()
        if name != _find_token_field(record)
        and "chunk" not in name
        and isinstance(values, list)
        and values
        if all(isinstance(value, str) and normalize_tag(value) for value in values)
    ]
    if len(fields) > 1:
        raise InputError(
            f"the fields {', '.join(fields)} all hold tags. Choose one, as in `column={fields[0]}`."
        )
    return fields[0] if fields else None


def is_token_record(record: Mapping[str, Any], text_field: str, source: InputFile) -> bool:
    """Return whether `record` is to be read from its tokens instead of from `text_field`."""
    if text_field not in record:
        return bool(_find_token_field(record)) or isinstance(record.get("paragraphs"), list)
    if source.text_only or "entities" in record or not (field := _find_token_field(record)):
        return False
    if field in _TOKEN_DIALECTS and _TOKEN_DIALECTS[field].spans in record:
        return True
    tag_field = _detect_tag_field(record, source) or ""
    tags = record.get(tag_field)
    if not isinstance(tags, list) or not all(isinstance(tag, str | int) for tag in tags):
        return False
    # `tags` and `labels` of another length may classify the whole text.
    return len(tags) == len(record[field]) or (bool(tags) and tag_field not in ("tags", "labels"))


def _parse_tag(value: Any, source: InputFile) -> str:
    if type(value) is int:
        if not source.tag_names or not 0 <= value < len(source.tag_names):
            raise InputError(
                f"the tag {value} is a number, and its name is not in the file. Give the names in "
                "the order of the dataset's features, as in `tag_names=O,B-PER,I-PER`."
            )
        value = source.tag_names[value]
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{value!r:.40} is not a tag such as O, B-PER or I-PER. Fix it.")
    return normalize_tag(value) or (OUTSIDE_TAG if value == "-" else f"I-{value}")


def _parse_sentence(words: Any, tags: Any, text: Any, source: InputFile) -> TaggedSentence:
    if not all(isinstance(word, str) for word in words):
        raise InputError('the tokens are not all strings. Write them as ["Mira", "left"].')
    words = [word.strip() for word in words]
    text = text if isinstance(text, str) else None
    if tags is None or source.text_only:
        return TaggedSentence(words, [], None, text)
    if not isinstance(tags, list) or len(tags) != len(words):
        raise InputError(f"the {len(words)} tokens do not have as many tags. Give each token one.")
    normalized_tags = [_parse_tag(tag, source) for tag in tags]
    return TaggedSentence(words, decode_tag_entities(normalized_tags), normalized_tags, text)


def _parse_spacy2_paragraph(paragraph: Any, source: InputFile, origin: Origin) -> Doc:
    sentences = []
    try:
        for sentence in paragraph["sentences"]:
            words = [token["orth"] for token in sentence["tokens"]]
            tags = [token.get("ner", OUTSIDE_TAG) for token in sentence["tokens"]]
            sentences.append(_parse_sentence(words, tags, None, source))
    except KeyError, TypeError, AttributeError:
        raise InputError(
            'its "paragraphs" do not hold "sentences" of "tokens" as in spaCy 2. '
            'Write each record as {"text": "..."}.'
        ) from None
    return assemble_document(sentences, origin)


def _parse_token_spans(items: Any, words: list[str], is_inclusive: bool) -> list[Entity]:
    """Parse spans whose offsets are token indices, and verify them against `words`."""
    entities = []
    for item in items if isinstance(items, list) else [items]:
        for entity in parse_span(item):
            end = entity.end + 1 if is_inclusive else entity.end
            covered = "".join(" ".join(words[entity.start : end]).split())
            quote = "".join(entity.text.split())
            if not 0 <= entity.start < end <= len(words) or quote not in ("", covered):
                raise InputError(
                    f"the span {entity.start}-{entity.end} does not fit the tokens. Count tokens "
                    f"from 0, with the end {'included' if is_inclusive else 'excluded'}."
                )
            entities.append(entity._replace(end=end))
    return entities


def parse_token_record(record: dict[str, Any], source: InputFile, origin: Origin) -> list[Doc]:
    """Parse a record for which `is_token_record` holds. Its unused fields become metadata."""
    token_field = _find_token_field(record)
    if not token_field:
        return [_parse_spacy2_paragraph(item, source, origin) for item in record["paragraphs"]]
    tag_field = _detect_tag_field(record, source)
    span_field = find_span_field(record)
    words = record.pop(token_field)
    text = record.pop(origin.field, None)
    dialect = _TOKEN_DIALECTS.get(token_field)
    if dialect and dialect.spans in record:
        tag_field = span_field = dialect.spans
        if source.text_only:
            del record[span_field]
    elif not (tag_field or span_field):
        span_lists = (
            spans for name, value in record.items() for spans in find_span_lists(value, (name,))
        )
        span_field = next((spans.path[0] for spans in span_lists if spans.items), None)
    if source.column is not None and not tag_field:
        raise InputError(f"it has no field {source.column!r}. Name that of the tags with `column`.")
    if source.text_only or not span_field or (tag_field and tag_field != span_field):
        tags = record.pop(tag_field) if tag_field and not source.text_only else None
        return [assemble_document([_parse_sentence(words, tags, text, source)], origin, record)]
    sentence = _parse_sentence(words, None, text, source)
    is_inclusive = dialect is not None and dialect.end == "inclusive"
    entities = _parse_token_spans(record.pop(span_field), words, is_inclusive)
    return [assemble_document([sentence._replace(entities=entities)], origin, record)]


def _build_records(doc: Doc, target: OutputFile) -> Iterator[dict[str, Any]]:
    target.count_entity_losses(doc)
    tokenized = TokenizedDocument(doc, target)
    words, tags = tokenized.words, tokenized.encode_tags()
    if not doc.sentences or len(tokenized.sentences) <= 1:
        yield {**doc.meta, "text": doc.text, "tokens": words, "ner_tags": tags}
        return
    target.loss_counts["documents, which became a row for each sentence"] += 1
    for start, end in tokenized.sentences:
        text = doc.text[tokenized.tokens[start][0] : tokenized.tokens[end - 1][1]]
        yield {**doc.meta, "text": text, "tokens": words[start:end], "ner_tags": tags[start:end]}


def write_token_records(docs: Iterable[Doc], target: OutputFile) -> None:
    """Write Hugging Face rows: one per sentence if the input gave sentences, else per document."""
    write_json_records((record for doc in docs for record in _build_records(doc, target)), target)
