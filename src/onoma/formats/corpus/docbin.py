"""spaCy's DocBin. Overlapping entities are stored in the span group "sc".

Both directions work on the DocBin's arrays, which is faster than building spaCy documents.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import spacy.tokens
import srsly
from numpy.typing import NDArray
from spacy.attrs import ENT_IOB, ENT_KB_ID, ENT_TYPE, ORTH, SENT_START
from spacy.strings import StringStore
from spacy.vocab import Vocab

from onoma.core.document import Doc, Entity, filter_overlaps_by_length
from onoma.core.errors import OutputError
from onoma.core.files import STDIO_PATH, translate_write_errors, write_atomically
from onoma.formats.base import InputFile, OutputFile, check_unicode
from onoma.formats.corpus.jsonl import encode_json
from onoma.formats.corpus.token_alignment import TokenizedDocument

_SPAN_GROUP = "sc"
_DOCUMENT_META_KEY = "onoma"
_ENTITY_META_KEY = "onoma_entities"
_TOKEN_ATTRIBUTES = (ENT_IOB, ENT_TYPE, ENT_KB_ID, SENT_START)
_INSIDE, _OUTSIDE, _BEGIN = 1, 2, 3
_NOT_SENTENCE_START = 2**64 - 1  # -1 as uint64
_EMPTY_MSGPACK_ARRAY = b"\x90"


class _StringCache(dict[int, str]):
    """Maps spaCy's hashes to strings, faster than a `StringStore` on repeated keys."""

    def __init__(self, strings: Iterable[str]) -> None:
        self._store = StringStore(strings)

    def __missing__(self, key: int) -> str:
        return self.setdefault(key, self._store[key])


def _decode_document(
    rows: NDArray[np.uint64], spaces: NDArray[np.bool], attributes: list[int], strings: _StringCache
) -> Doc:
    """Decode `rows` of shape (tokens, attributes), and the flag for a space after each token."""
    words = [strings[key] for key in rows[:, 0].tolist()]
    spaces = spaces.ravel()
    word_pairs = zip(words, spaces.tolist(), strict=True)
    text = "".join([word + " " if has_space else word for word, has_space in word_pairs])
    lengths = np.array([*map(len, words)], np.int64)
    ends = (lengths + spaces).cumsum() - spaces
    tokens = list(zip((ends - lengths).tolist(), ends.tolist(), strict=True))
    iob_states, labels, kb_ids, sentence_flags = (
        rows[:, attributes.index(attribute)] if attribute in attributes else np.zeros_like(lengths)
        for attribute in _TOKEN_ATTRIBUTES
    )
    first_indices = ((iob_states == _BEGIN) & (labels != 0)).nonzero()[0]
    boundaries = np.append((iob_states != _INSIDE).nonzero()[0], len(words))
    last_indices = boundaries[boundaries.searchsorted(first_indices, "right")] - 1
    entities = []
    columns = first_indices, last_indices, labels[first_indices], kb_ids[first_indices]
    for first, last, label, kb_id in zip(*(column.tolist() for column in columns), strict=True):
        start, end = tokens[first][0], tokens[last][1]
        meta = {"kb_id": strings[kb_id]} if kb_id else None
        entities.append(Entity(start, end, strings[label], text[start:end], None, meta))
    sentence_starts = (sentence_flags == 1).nonzero()[0].tolist()
    sentences = (
        [span for span, word in zip(tokens[i:j], words[i:j], strict=True) if word.strip()]
        for i, j in pairwise(sorted({0, *sentence_starts, len(words)}))
    )
    return Doc(text, entities, {}, list(filter(None, sentences)))


def _add_span_groups(doc: Doc, spacy_doc: Any, source: InputFile) -> Doc:
    """Add the spans of the group "sc", or of the only group if `doc` has no entities."""
    for name, group in spacy_doc.spans.items():
        if name == _SPAN_GROUP or (len(spacy_doc.spans) == 1 and not doc.entities):
            existing_keys = {entity.key for entity in doc.entities}
            keys = ((span.start_char, span.end_char, span.label_ or name) for span in group)
            additions = [Entity(*key) for key in keys if key not in existing_keys]
            doc = doc.with_entities(source.deduplicate_entities(0, doc.entities + additions))
        else:
            source.unread_counts[f"spans in the group {name}"] += len(group)
    return doc


def _read_documents(source: InputFile) -> Iterator[Doc]:
    docbin = spacy.tokens.DocBin().from_disk(str(source.path))
    strings = _StringCache(docbin.strings)
    has_span_groups = any(len(groups) > len(_EMPTY_MSGPACK_ARRAY) for groups in docbin.span_groups)
    spacy_docs = docbin.get_docs(Vocab())
    for i, (rows, spaces) in enumerate(zip(docbin.tokens, docbin.spaces, strict=True)):
        doc = _decode_document(rows, spaces, docbin.attrs, strings)
        doc.origin = source.get_origin(0)
        serialized = docbin.user_data[i]
        user_data = srsly.msgpack_loads(serialized, use_list=False) if serialized else {}
        if _DOCUMENT_META_KEY in user_data:
            doc.meta = srsly.json_loads(user_data[_DOCUMENT_META_KEY])
        if has_span_groups:
            doc = _add_span_groups(doc, next(spacy_docs), source)
        if _ENTITY_META_KEY in user_data:
            items = srsly.json_loads(user_data[_ENTITY_META_KEY])
            meta_by_key = {(*key,): meta for *key, meta in items}
            doc.entities = [
                entity._replace(meta=meta_by_key.get(entity.key, entity.meta))
                for entity in doc.entities
            ]
        yield doc


def read_docbin(source: InputFile) -> Iterator[Doc]:
    """Read the documents of a DocBin, with their entities and one span group."""
    try:
        yield from _read_documents(source)
    except (ValueError, KeyError, TypeError, IndexError, OSError, AttributeError) as error:
        cause = str(error).partition("\n")[0][:100]
        raise source.make_error(0, f"not a valid DocBin file ({cause}). Export it again.") from None


def _insert_whitespace_tokens(
    text: str, tokenized: TokenizedDocument
) -> tuple[list[str], list[bool], NDArray[np.int64]]:
    """Return spaCy's words and space flags, and the index among them of each original token.

    spaCy makes a token of any white space other than one space after a word.
    """
    words: list[str] = []
    spaces: list[bool] = []
    indices, position = [], 0
    spans = [*tokenized.tokens, (len(text), 0)]  # The sentinel flushes trailing white space.
    for (start, end), word in zip(spans, [*tokenized.words, ""], strict=True):
        if position < start and words and text[position] == " ":
            spaces[-1] = True
            position += 1
        if position < start:
            words.append(text[position:start])
            spaces.append(False)
        indices.append(len(words))
        words.append(word)
        spaces.append(False)
        position = end
    return words[:-1], spaces[:-1], np.array(indices)


def _add_document(
    docbin: Any, doc: Doc, intern_string: Callable[[str], int], target: OutputFile
) -> None:
    """Do what `DocBin.add` does, without its slow loop over the tokens."""
    tokenized = TokenizedDocument(doc, target)
    words, spaces, indices = _insert_whitespace_tokens(doc.text, tokenized)
    rows = np.zeros((len(words), len(docbin.attrs)), np.uint64)
    word_hashes, iob_states, labels, kb_ids, sentence_flags = (
        rows[:, docbin.attrs.index(attribute)] for attribute in (ORTH, *_TOKEN_ATTRIBUTES)
    )
    word_hashes[:] = [*map(intern_string, words)]
    iob_states[:] = _OUTSIDE
    sentence_flags[:] = _NOT_SENTENCE_START
    sentence_flags[:1] = 1
    sentence_flags[indices[[start for start, _ in tokenized.sentences[1:]]]] = 1

    def encode_entity(entity: Entity) -> tuple[int, int, int, int]:
        kb_id = str((entity.meta or {}).get("kb_id") or "")
        start, end = indices[entity.start], indices[entity.end - 1] + 1
        return start, end, intern_string(entity.label), intern_string(kb_id)

    flat_entities = filter_overlaps_by_length(tokenized.entities)
    for start, end, label, kb_id in map(encode_entity, flat_entities):
        iob_states[start:end] = _INSIDE
        iob_states[start] = _BEGIN
        labels[start:end] = label
        kb_ids[start:end] = kb_id
    span_groups = _EMPTY_MSGPACK_ARRAY
    if len(flat_entities) < len(tokenized.entities):
        vocabulary = Vocab(strings=[entity.label for entity in tokenized.entities])
        spacy_doc = spacy.tokens.Doc(vocabulary, words, spaces)
        spacy_doc.spans[_SPAN_GROUP] = [
            spacy.tokens.Span(spacy_doc, start, end, label, kb_id=kb_id)
            for start, end, label, kb_id in map(encode_entity, tokenized.entities)
        ]
        span_groups = spacy_doc.spans.to_bytes()
    entity_meta = [(*entity.key, dict(entity.meta)) for entity in doc.entities if entity.meta]
    metadata = {_DOCUMENT_META_KEY: doc.meta, _ENTITY_META_KEY: entity_meta}
    user_data = {key: encode_json(value) for key, value in metadata.items() if value}
    docbin.tokens.append(rows)
    docbin.spaces.append(np.array(spaces, bool)[:, None])
    docbin.flags.append({"has_unknown_spaces": False})
    docbin.cats.append({})
    docbin.span_groups.append(span_groups)
    docbin.user_data.append(srsly.msgpack_dumps(user_data))


def write_docbin(docs: Iterable[Doc], target: OutputFile) -> None:
    """Write one DocBin, with document and entity metadata in its user data."""
    if target.path == STDIO_PATH:
        raise OutputError("The spaCy format is binary. Name a file with `path`.")
    docbin = spacy.tokens.DocBin(list(_TOKEN_ATTRIBUTES), store_user_data=True)
    string_store = StringStore()

    @cache
    def intern_string(string: str) -> int:
        docbin.strings.add(string)
        return string_store.add(string)

    for doc in docs:
        target.loss_counts["scores"] += sum(entity.score is not None for entity in doc.entities)
        check_unicode(doc)
        try:
            _add_document(docbin, doc, intern_string, target)
        except UnicodeEncodeError:
            raise OutputError(
                f"{doc.origin or 'A document'}: a label or field has an unpaired surrogate, which "
                "the spaCy format cannot store. Remove it, or write JSONL."
            ) from None
    with translate_write_errors(target.path), write_atomically(target.path) as temporary_path:
        docbin.to_disk(temporary_path)
