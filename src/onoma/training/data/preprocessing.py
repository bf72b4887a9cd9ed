"""Validation, chunking and splitting of labeled documents."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, compress, pairwise

import numpy as np

from onoma.core.batching import WINDOW_CHARACTERS
from onoma.core.document import Doc, filter_overlaps_by_length
from onoma.core.errors import InputError, emit_notice
from onoma.text.sentence_splitter import split_sentences
from onoma.text.tokenizer import tokenize
from onoma.training.data.encoded_corpus import UNKNOWN_LABEL

MAX_LABELS = 200
DEV_FRACTION = 0.1
MAX_DEV_CHARACTERS = 150_000
MIN_ENTITY_COUNT = 40
"""With fewer entities, no dev set is held out."""
MIN_DOCUMENT_COUNT = 20
"""Fewer documents are chunked, so that some chunks can be held out."""
FOLD_COUNT = 3
_SINGLETON_NOTICE_ENTITY_COUNT = 100
"""In a corpus with more entities, a label that occurs once is probably a typo."""
_SAMPLE_PREFIX_CHARACTERS = 2000


def collect_labels(docs: Sequence[Doc]) -> list[str]:
    """Return the sorted entity labels of `docs`, without `UNKNOWN_LABEL`."""
    return sorted({entity.label for doc in docs for entity in doc.entities} - {UNKNOWN_LABEL})


def validate_labels(docs: Sequence[Doc], supports_nesting: bool = False) -> None:
    """Check that `docs` can be trained on, and emit notices for suspect or unusable entities.

    Raises:
        InputError: There are fewer than two entities, or more than `MAX_LABELS` labels.
    """
    counts = Counter(
        entity.label
        for doc in docs
        for entity in doc.entities
        if entity.label != UNKNOWN_LABEL and entity.text.strip()
    )
    source = docs[0].origin.file if docs and docs[0].origin else "The training data"
    if not counts:
        raise InputError(
            f"{source}: it marks no entity, so there is nothing to learn. Check that it is the "
            "labelled file, and select its tag column with `column`."
        )
    if len(counts) > MAX_LABELS:
        raise InputError(
            f"{source}: it has {len(counts):,} labels, such as {min(counts)!r}, and the limit is "
            f"{MAX_LABELS}. If that is not a label, select the tag column with `column`."
        )
    if counts.total() == 1:
        raise InputError(
            f"{source}: it marks just one entity, of type {min(counts)}, which is too few to "
            "train on. Label more, or select the tag column with `column`."
        )
    if counts.total() > _SINGLETON_NOTICE_ENTITY_COUNT:
        for label in (label for label, count in counts.items() if count == 1):
            doc = next(doc for doc in docs if any(entity.label == label for entity in doc.entities))
            emit_notice(
                f"{doc.origin or source}: the label {label!r} is used just once. If it is a typo, "
                "fix it, or rename it with `label_map`."
            )
    if not supports_nesting:
        _warn_of_overlaps(docs)


def _warn_of_overlaps(docs: Sequence[Doc]) -> None:
    count = sum(len(doc.entities) - len(filter_overlaps_by_length(doc.entities)) for doc in docs)
    if count:
        emit_notice(
            f"{count:,} entities overlap a longer one, and are not learned. "
            "The recipe spans learns nested entities."
        )


def chunk_document(doc: Doc, min_length: int) -> Iterator[Doc]:
    """Split a document at sentence starts outside entities, at least `min_length` apart."""
    entities = sorted(doc.entities, key=lambda entity: entity.start)
    entity_starts = [entity.start for entity in entities]
    max_ends = list(accumulate((entity.end for entity in entities), max, initial=0))
    boundaries = [0]
    for sentence in doc.sentences or split_sentences(doc.text):
        start = sentence[0][0]
        is_inside_entity = max_ends[bisect_left(entity_starts, start)] > start
        if start - boundaries[-1] >= min_length and not is_inside_entity:
            boundaries.append(start)
    for start, end in pairwise([*boundaries, len(doc.text)]):
        in_chunk = slice(bisect_left(entity_starts, start), bisect_left(entity_starts, end))
        chunk_entities = [
            entity._replace(start=entity.start - start, end=entity.end - start)
            for entity in entities[in_chunk]
        ]
        yield Doc(doc.text[start:end], chunk_entities, doc.meta, origin=doc.origin)


def chunk_long_documents(docs: Sequence[Doc], min_length: int) -> Iterator[Doc]:
    """Yield the documents, replacing those over twice `min_length` characters by their chunks."""
    for doc in docs:
        if len(doc.text) > 2 * min_length:
            yield from chunk_document(doc, min_length)
        else:
            yield doc


def chunk_documents(docs: Sequence[Doc]) -> list[Doc]:
    """Chunk long documents to fit a tagging window, and drop those without tokens.

    Emits a notice if entity boundaries fall inside tokens.
    """
    min_length = WINDOW_CHARACTERS // 2
    if len(docs) < MIN_DOCUMENT_COUNT:
        character_count = sum(len(doc.text) for doc in docs)
        min_length = min(min_length, character_count // (2 * MIN_DOCUMENT_COUNT) + 1)
    chunks = list(chunk_long_documents(docs, min_length))
    tokens = tokenize([chunk.text for chunk in chunks])
    boundaries = np.array(
        [
            (offset + entity.start, offset + entity.end)
            for offset, chunk in zip(tokens.text_offsets.tolist(), chunks, strict=False)
            for entity in chunk.entities
        ]
    ).ravel()
    in_token = tokens.starts.searchsorted(boundaries) > tokens.ends.searchsorted(
        boundaries, "right"
    )
    misaligned_count = in_token.reshape(-1, 2).any(1).sum()
    if misaligned_count:
        emit_notice(
            f"{misaligned_count:,} entities start or end inside a word, and are widened to the "
            "whole word."
        )
    return list(compress(chunks, np.diff(tokens.token_offsets)))


def split_train_dev(docs: Sequence[Doc], seed: int) -> tuple[list[Doc], list[Doc]]:
    """Split documents at random into a training set and a dev set.

    The dev set is empty if either set would have too few entities.
    """
    entity_counts, lengths = np.array([(len(doc.entities), len(doc.text)) for doc in docs]).T
    order = np.random.default_rng(seed).permutation(len(docs))
    max_dev_length = min(DEV_FRACTION * lengths.sum(), MAX_DEV_CHARACTERS)
    is_dev = np.zeros(len(docs), bool)
    is_dev[order] = lengths[order].cumsum() <= max_dev_length
    entity_count = entity_counts.sum()
    if entity_count < MIN_ENTITY_COUNT or not 0 < entity_counts[is_dev].sum() < entity_count / 2:
        return list(docs), []
    return list(compress(docs, ~is_dev)), list(compress(docs, is_dev))


def split_folds(docs: Sequence[Doc]) -> Iterator[tuple[list[Doc], list[Doc]]]:
    """Yield the training and test documents of `FOLD_COUNT` contiguous folds, in order.

    Folds without a test document are skipped.
    """
    for start, end in pairwise(np.linspace(0, len(docs), FOLD_COUNT + 1).astype(int)):
        if start < end:
            yield [*docs[:start], *docs[end:]], list(docs[start:end])


def sample_texts(docs: Sequence[Doc], character_count: int) -> list[str]:
    """Return prefixes of evenly spaced documents, of about `character_count` characters in all."""
    texts = [doc.text[:_SAMPLE_PREFIX_CHARACTERS] for doc in docs if doc.text.strip()]
    return texts[:: sum(map(len, texts)) // character_count + 1]
