"""The character n-grams of fastText (Bojanowski et al., 2017), and its model file."""

import mmap
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import IO, Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from onoma.core.arrays import Array, Int32Vector, Int64Vector, UInt8Vector
from onoma.core.native.kernel import kernel
from onoma.vectors.matrices import RaggedRows, iterate_row_chunks

FASTTEXT_MAGIC = struct.pack("<i", 793712314)
HIERARCHICAL_SOFTMAX_LOSS, NEGATIVE_SAMPLING_LOSS = 1, 2
SKIPGRAM_MODEL = 2

_FORMAT_VERSION = 12
_FILE_HEADER = struct.Struct("<4si")  # magic, version
_ARGUMENTS = struct.Struct("<12id")
_DICTIONARY_HEADER = struct.Struct("<3i2q")  # entries, words, labels, tokens, pruned n-grams
_ENTRY_TAIL = struct.Struct("<xqb")  # the word's terminator, its count, and 0 for "not a label"
_MATRIX_HEADER = struct.Struct("<?2q")  # is quantized, rows, columns
_NOT_PRUNED = -1
_END_OF_SENTENCE = b"</s>"
_MAX_NGRAM_LENGTH = 1000
_BATCH_WORD_COUNT = 512
_FNV_OFFSET_BASIS, _FNV_PRIME = 2166136261, 16777619


class FastTextArguments(NamedTuple):
    """The training arguments in a model file, in the file's order."""

    size: int
    window: int
    epochs: int
    min_count: int
    negative: int
    word_ngram_length: int
    loss: int
    model: int
    bucket_count: int
    min_ngram_length: int
    max_ngram_length: int
    learning_rate_update_interval: int
    sample: float


def encode_word(word: str) -> bytes:
    """Encode a word as UTF-8, and escape what a model file cannot hold."""
    return word.encode("utf-8", "backslashreplace").replace(b"\0", rb"\x00")


def compute_input_rows(
    words: Sequence[bytes],
    first_row: int | None,
    vocabulary_size: int,
    arguments: FastTextArguments,
) -> RaggedRows:
    """List the rows of the input matrix whose mean is each word's vector.

    Args:
        words: Encoded words.
        first_row: The row of `words[0]`, if `words` are consecutive words of the vocabulary.
            None for out-of-vocabulary words, which have only their n-grams' rows.
        vocabulary_size: Number of word rows, which precede the n-gram buckets.
        arguments: The n-gram lengths and the number of buckets.

    Returns:
        The int32 rows of each word.
    """
    marked_words = [b"" if word == _END_OF_SENTENCE else b"<%s>" % word for word in words]
    word_offsets = np.cumsum([0, *map(len, marked_words)], dtype=np.int64)
    content = np.frombuffer(b"".join(marked_words), np.uint8)
    min_length = max(arguments.min_ngram_length, 1)
    max_length = arguments.max_ngram_length if arguments.bucket_count else 0
    rows = np.empty(len(content) * max(max_length - min_length + 1, 0), np.int32)
    offsets = np.zeros(len(words) + 1, np.int64)
    _hash_ngrams(
        content, word_offsets, min_length, max_length, arguments.bucket_count, offsets, rows
    )
    rows = rows[: offsets[-1]] + vocabulary_size
    if first_row is None:
        return RaggedRows(offsets, rows)
    word_rows = first_row + np.arange(len(words))
    return RaggedRows(offsets + np.arange(len(offsets)), np.insert(rows, offsets[:-1], word_rows))


@kernel
def _hash_ngrams(
    content: UInt8Vector,
    word_offsets: Int64Vector,
    min_length: int,
    max_length: int,
    bucket_count: int,
    bucket_offsets: Int64Vector,
    buckets: Int32Vector,
) -> None:
    """Write the bucket of each character n-gram of each UTF-8 word, by 32-bit FNV-1a."""
    count = 0
    for word in range(len(word_offsets) - 1):
        word_start, word_end = word_offsets[word], word_offsets[word + 1]
        for start in range(word_start, word_end):
            if content[start] & 0xC0 == 0x80:  # a continuation byte
                continue
            digest, length = _FNV_OFFSET_BASIS, 0
            for end in range(start + 1, word_end + 1):
                byte = int(np.int64(content[end - 1]))
                if byte >= 0x80:  # fastText sign-extends each byte
                    byte |= 0xFFFFFF00
                digest = ((digest ^ byte) * _FNV_PRIME) & 0xFFFFFFFF
                if end < word_end and content[end] & 0xC0 == 0x80:
                    continue
                length += 1
                if length > max_length:
                    break
                is_lone_marker = length == 1 and (start == word_start or end == word_end)
                if length >= min_length and not is_lone_marker:
                    buckets[count] = digest % bucket_count
                    count += 1
        bucket_offsets[word + 1] = count


@dataclass(frozen=True, eq=False)
class FastTextModel:
    """An unsupervised fastText model.

    Attributes:
        arguments: The training arguments.
        words: The vocabulary, encoded.
        counts: Each word's count in the training text.
        token_count: Number of tokens in the training text.
        input_matrix: float32 (words + buckets, size).
        output_matrix: float32 (words, size). It is kept only to be saved.
    """

    arguments: FastTextArguments
    words: list[bytes]
    counts: list[int]
    token_count: int
    input_matrix: Array
    output_matrix: Array

    def iterate_vocabulary_vectors(self) -> Iterator[Array]:
        """Yield the vectors of `words` in batches, float32 (batch, size)."""
        for start in range(0, len(self.words), _BATCH_WORD_COUNT):
            yield self._average_rows(self.words[start : start + _BATCH_WORD_COUNT], start)

    def iterate_unknown_vectors(self, words: Sequence[str]) -> Iterator[Array]:
        """Yield the vectors of out-of-vocabulary words in batches; zero if one has no n-gram."""
        for batch in batched(map(encode_word, words), _BATCH_WORD_COUNT, strict=False):
            yield self._average_rows(batch, None)

    def _average_rows(self, words: Sequence[bytes], first_row: int | None) -> Array:
        offsets, rows = compute_input_rows(words, first_row, len(self.words), self.arguments)
        row_counts = np.diff(offsets)
        weights = (1 / row_counts.clip(1)).astype(np.float32).repeat(row_counts)
        averaging = csr_array((weights, np.arange(len(rows)), offsets), (len(words), len(rows)))
        # SciPy would copy the whole of a mapped matrix that is not aligned, so gather first.
        return averaging @ self.input_matrix[rows]

    def write(self, stream: IO[bytes]) -> None:
        """Write the model in fastText's `.bin` format."""
        word_count = len(self.words)
        stream.write(_FILE_HEADER.pack(FASTTEXT_MAGIC, _FORMAT_VERSION))
        stream.write(_ARGUMENTS.pack(*self.arguments))
        stream.write(
            _DICTIONARY_HEADER.pack(word_count, word_count, 0, self.token_count, _NOT_PRUNED)
        )
        for word, count in zip(self.words, self.counts, strict=True):
            stream.write(word + _ENTRY_TAIL.pack(count, 0))
        for matrix in (self.input_matrix, self.output_matrix):
            stream.write(_MATRIX_HEADER.pack(False, *matrix.shape))
            for rows in iterate_row_chunks(matrix):
                stream.write(rows.astype("<f4").tobytes())


def parse_fasttext_model(content: mmap.mmap) -> FastTextModel:
    """Parse a `.bin` file. The model's matrices are views of `content`.

    Raises:
        NotImplementedError: The model is supervised or quantized, or its format is newer.
        ValueError: The file is truncated or inconsistent.
    """
    _, version = _read_fields(content, _FILE_HEADER)
    if version > _FORMAT_VERSION:
        raise NotImplementedError(f"its format version is {version}")
    arguments = FastTextArguments(*_read_fields(content, _ARGUMENTS))
    entry_count, word_count, label_count, token_count, pruned_count = _read_fields(
        content, _DICTIONARY_HEADER
    )
    if label_count > 0 or pruned_count >= 0:
        raise NotImplementedError("it is a supervised or quantized model")
    if entry_count != word_count or min(word_count, arguments.size) < 1:
        raise ValueError(f"its header declares {word_count:,} words of size {arguments.size:,}")
    if arguments.bucket_count < 0 or arguments.max_ngram_length > _MAX_NGRAM_LENGTH:
        raise ValueError("its header declares invalid n-gram settings")

    words, counts = [], []
    for _ in range(word_count):
        words.append(content.read(max(content.find(b"\0") - content.tell(), 0)))
        counts.append(_read_fields(content, _ENTRY_TAIL)[0])
    input_matrix = _read_matrix(content, arguments.size)
    output_matrix = _read_matrix(content, arguments.size)
    if len(input_matrix) != word_count + arguments.bucket_count or content.read(1):
        raise ValueError("its matrices do not match its header")
    return FastTextModel(arguments, words, counts, token_count, input_matrix, output_matrix)


def _read_fields(content: mmap.mmap, layout: struct.Struct) -> tuple[Any, ...]:
    packed = content.read(layout.size)
    if len(packed) < layout.size:
        raise ValueError("it ends before its matrices do")
    return layout.unpack(packed)


def _read_matrix(content: mmap.mmap, size: int) -> Array:
    is_quantized, row_count, column_count = _read_fields(content, _MATRIX_HEADER)
    if is_quantized or row_count < 0 or column_count != size:
        raise ValueError("its matrices do not match its header")
    start = content.tell()
    end = start + 4 * row_count * size
    if end > len(content):
        raise ValueError("it ends before its matrices do")
    content.seek(end)
    return np.frombuffer(content, "<f4", row_count * size, start).reshape(row_count, size)
