"""Training corpora that read their text once, and then stream it from a temporary file."""

import json
import re
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, pairwise

import numpy as np

from onoma.core.arrays import Array
from onoma.core.batching import WINDOW_CHARACTERS, batch_documents
from onoma.core.errors import InputError
from onoma.core.hashing import Vocabulary
from onoma.modeling.features.context_attributes import TokenContext
from onoma.text.tokenizer import tokenize

BOUNDARY_ID = 0
"""The id before and after each sequence."""
RARE_WORD_ID = 1
"""The id of every word below `min_count`."""
FIRST_WORD_ID = 2
"""The id of the most frequent word."""
CHUNK_SIZE = 1 << 19
"""A chunk ends at the first sequence boundary after this many ids."""
_MIN_VOCABULARY_SIZE = 3
_TEXT_WINDOW = re.compile(
    rf"\S.{{0,{WINDOW_CHARACTERS - 1}}}(?!\S)|\S{{1,{WINDOW_CHARACTERS}}}", re.DOTALL
)


class RecordSpool:
    """A read-only sequence of byte strings, stored in a temporary file."""

    def __init__(self, records: Iterable[bytes]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._offsets = [0]
        for record in records:
            self._offsets.append(self._offsets[-1] + self._file.write(record))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: int) -> bytes:
        self._file.seek(self._offsets[index])
        return self._file.read(self._offsets[index + 1] - self._offsets[index])

    def __iter__(self) -> Iterator[bytes]:
        return map(self.__getitem__, range(len(self)))


class TextCorpus:
    """Unlabeled texts that can be iterated repeatedly.

    A text longer than `WINDOW_CHARACTERS` is split at whitespace into several documents.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        windows = (match[0] for text in texts for match in _TEXT_WINDOW.finditer(text))
        self._spool = RecordSpool(
            json.dumps([doc.text for doc in docs]).encode() for docs in batch_documents(windows)
        )

    def iterate_batches(self) -> Iterator[tuple[list[str], TokenContext]]:
        """Yield each batch of texts with its tokens. Batches without tokens are skipped."""
        for texts in map(json.loads, self._spool):
            tokens = tokenize(texts)
            if len(tokens):
                yield texts, TokenContext(tokens)

    def find_most_frequent_keys(self, key_count: int) -> Array:
        """Return the int64 case-folded hashes of the `key_count` most frequent words."""
        vocabulary = Vocabulary()
        counts = np.zeros(0, np.int64)
        for _, context in self.iterate_batches():
            ids = vocabulary.add(context.folded_keys)
            counts = np.pad(counts, (0, len(vocabulary) - len(counts)))
            counts += np.bincount(ids, minlength=len(vocabulary))
        return vocabulary.keys[1:][np.argsort(-counts[1:], kind="stable")[:key_count]]

    def iterate_word_sequences(self, lower: bool, by_document: bool = False) -> Iterator[list[str]]:
        """Yield the words of each sentence.

        Args:
            lower: Whether to convert the words to lower case.
            by_document: Whether to yield the words of each document instead.
        """
        for _, context in self.iterate_batches():
            words = context.tokens.get_words(np.arange(len(context.tokens)))
            if lower:
                words = [*map(str.lower, words)]
            sequence_indices = context.text_indices if by_document else context.sentence_indices
            starts = np.flatnonzero(np.diff(sequence_indices, prepend=-1))
            yield from (words[start:end] for start, end in pairwise([*starts, len(words)]))


class WordIdCorpus:
    """Word sequences as int32 ids, with `BOUNDARY_ID` around each sequence.

    Its length is the number of distinct ids. Iterating over it yields the original sequences.

    Attributes:
        words: The words that reach `min_count`, by descending count. The id of `words[i]` is
            `FIRST_WORD_ID + i`.
        rare_words: The other words, by descending count.
        counts: int64 (ids,), the number of occurrences of each id.
    """

    def __init__(self, sequences: Iterable[list[str]], min_count: int) -> None:
        # The spool holds raw ids, in order of first occurrence, since counts are not yet known.
        raw_id_by_word: dict[str, int] = defaultdict(count(FIRST_WORD_ID).__next__)
        self._spool = RecordSpool(_encode_chunks(sequences, raw_id_by_word))
        self._word_by_raw_id = np.array(["", "", *raw_id_by_word], object)
        raw_counts = np.zeros(len(self._word_by_raw_id), np.int64)
        for record in self._spool:
            raw_counts += np.bincount(np.frombuffer(record, np.int32), minlength=len(raw_counts))

        ranking = FIRST_WORD_ID + np.argsort(-raw_counts[FIRST_WORD_ID:], kind="stable")
        frequent_ids = ranking[raw_counts[ranking] >= min_count]
        if len(frequent_ids) < _MIN_VOCABULARY_SIZE:
            raise InputError(
                f"Only {len(frequent_ids)} words occur at least {min_count} times in the text, "
                "which is too few to train on. Provide more text."
            )
        self.words: list[str] = self._word_by_raw_id[frequent_ids].tolist()
        self.rare_words: list[str] = self._word_by_raw_id[ranking[len(frequent_ids) :]].tolist()
        self._id_by_raw_id = np.full(len(raw_counts), RARE_WORD_ID, np.int32)
        self._id_by_raw_id[BOUNDARY_ID] = BOUNDARY_ID
        self._id_by_raw_id[frequent_ids] = FIRST_WORD_ID + np.arange(len(frequent_ids))
        self.counts = np.bincount(self._id_by_raw_id, raw_counts).astype(np.int64)

    def __len__(self) -> int:
        return len(self.counts)

    def __iter__(self) -> Iterator[list[str]]:
        for record in self._spool:
            raw_ids = np.frombuffer(record, np.int32)
            yield from split_at_boundaries(self._word_by_raw_id[raw_ids].tolist(), raw_ids)

    def iterate_chunks(self, rng: np.random.Generator | None = None) -> Iterator[Array]:
        """Yield int32 ids in chunks that start and end with `BOUNDARY_ID`; shuffled by `rng`."""
        for index in rng.permutation(len(self._spool)) if rng else range(len(self._spool)):
            yield self._id_by_raw_id[np.frombuffer(self._spool[index], np.int32)]


def split_at_boundaries(words: list[str], ids: Array) -> Iterator[list[str]]:
    """Yield the slices of `words` that lie between the positions where `ids` has `BOUNDARY_ID`."""
    boundaries = np.flatnonzero(ids == BOUNDARY_ID).tolist()
    return (words[start + 1 : end] for start, end in pairwise(boundaries))


def _encode_chunks(sequences: Iterable[list[str]], id_by_word: dict[str, int]) -> Iterator[bytes]:
    chunk = [BOUNDARY_ID]
    for words in sequences:
        chunk += map(id_by_word.__getitem__, words)
        chunk.append(BOUNDARY_ID)
        if len(chunk) >= CHUNK_SIZE:
            yield np.array(chunk, np.int32).tobytes()
            chunk = [BOUNDARY_ID]
    if len(chunk) > 1:
        yield np.array(chunk, np.int32).tobytes()
