"""Product quantization of word vectors, for the embedding table of a convolutional tagger."""

import numpy as np

from onoma.core.arrays import Array
from onoma.modeling.features.quantized_vectors import QuantizedVectors, compute_entry_keys
from onoma.modeling.features.subword_hashing import (
    CASE_LOWER,
    CASE_TITLE,
    CASE_UPPER,
    hash_subwords,
)
from onoma.text.characters import CHARACTER_CLASSES, DIGIT, LOWER
from onoma.text.tokenizer import TokenBatch, tokenize
from onoma.text.word_hashing import hash_words
from onoma.vectors.base import Vectors
from onoma.vectors.cooccurrence import cluster_k_means
from onoma.vectors.matrices import l2_normalize

MAX_ROW_COUNT = 340_000
MAX_SUBSPACE_COUNT = 47
"""A row takes one byte for each subspace, one for the word's frequency, and four for its key."""
_MAX_SUBSPACE_SIZE = 5
_CASE_MASK = 3
"""The bits of an entry key that hold the letter case."""
_MAX_FREQUENT_CODE = 170
"""In the bundled vectors, the frequency code of about the 20,000th most frequent word."""
_MIN_FREQUENT_FRACTION = 0.7


def _select_entries(words: list[str]) -> dict[int, int]:
    """Return the frequency rank, by entry key, of the single-token words that get a row."""
    tokens = tokenize(words)
    ranks = np.flatnonzero(np.diff(tokens.token_offsets) == 1)
    token_indices = tokens.token_offsets[ranks]
    folded_keys = hash_words(tokens)[1]
    cases = hash_subwords(tokens, token_indices, folded_keys, 2)[1]
    keys = compute_entry_keys(folded_keys[token_indices], cases)
    rank_by_key: dict[int, int] = {}
    for key, rank in zip(keys.tolist(), ranks.tolist(), strict=True):
        rank_by_key.setdefault(key, rank)

    def compute_penalized_rank(key: int) -> float:
        """Penalize words that are unlikely to be names, and case variants of other words."""
        rank = rank_by_key[key]
        case, caseless_key = key & _CASE_MASK, key & ~_CASE_MASK
        if not words[rank].isalpha():
            return rank * 8
        if case == CASE_UPPER and rank_by_key.get(caseless_key | CASE_TITLE, rank) < rank:
            return rank * (2 if len(words[rank]) <= 4 else 30)
        best_rank = min(rank_by_key.get(caseless_key | variant, rank) for variant in range(3))
        return rank * (1.5 if case == CASE_LOWER else 1) * (2 if best_rank < rank else 1)

    selected_keys = sorted(rank_by_key, key=compute_penalized_rank)[: MAX_ROW_COUNT - 1]
    return {key: rank_by_key[key] for key in selected_keys}


def _quantize_subspace(subvectors: Array) -> tuple[Array, Array]:
    """Return each row's code and each code's centroid. Code 0 is reserved for unknown words."""
    codes = cluster_k_means(subvectors, 255, 0) + 1
    sums = np.zeros((256, subvectors.shape[1]))
    np.add.at(sums, codes, subvectors)
    cluster_sizes = np.bincount(codes, minlength=256).clip(1)[:, None]
    return codes, sums / cluster_sizes / (subvectors.std(0) + 1e-6) ** 0.5


def product_quantize(vectors: Vectors) -> QuantizedVectors:
    """Compress word vectors to one byte for each subspace.

    Args:
        vectors: Vectors whose words are in order of descending frequency. A last subspace
            encodes each word's rank.

    Returns:
        The sorted entry keys, the uint8 codes (rows, subspaces), and the int8 codebook
        (subspaces, 256, subspace size). Row 0 stands for unknown words.
    """
    rank_by_key = _select_entries(vectors.words)
    keys = np.array([*rank_by_key], np.uint32)
    ranks = np.array([*rank_by_key.values()])
    rows = l2_normalize(np.asarray(vectors.array[ranks]))
    rows -= rows.mean(0)
    subspace_size = min(max(rows.shape[1] // MAX_SUBSPACE_COUNT, 1), _MAX_SUBSPACE_SIZE)
    subspace_count = min(MAX_SUBSPACE_COUNT, rows.shape[1] // subspace_size)

    # The leading principal axes go to the subspaces in order, and the remaining ones in reverse
    # order, which balances the subspaces' variances.
    principal_axes = np.linalg.eigh(rows.T @ rows)[1][:, ::-1]
    axis_indices = np.arange(subspace_count * subspace_size).reshape(subspace_size, subspace_count)
    axis_indices[1:] = axis_indices[1:, ::-1].copy()
    codes = np.zeros((len(ranks), subspace_count + 1), np.uint8)
    codebook = np.zeros((subspace_count + 1, 256, subspace_size))
    for subspace, indices in enumerate(axis_indices.T):
        subvectors = rows @ principal_axes[:, indices]
        codes[:, subspace], codebook[subspace] = _quantize_subspace(subvectors)
    used_centroids = codebook[np.abs(codebook).any(2)]
    codebook *= 30 / (used_centroids.std() + 1e-9)

    # The last subspace is a thermometer code of the log rank, whose first value means "known".
    codes[:, -1] = 1 + 254 * np.log1p(ranks / 30) / np.log1p(len(vectors) / 30)
    levels = np.linspace(subspace_size, 0.2, 255)[:, None] - np.arange(subspace_size)
    codebook[-1, 1:] = 127 * levels.clip(0, 1)
    codebook[-1, 1:, 0] = 127
    order = np.argsort(keys)
    return QuantizedVectors(
        np.append(np.uint32(0), keys[order]),
        np.pad(codes[order], ((1, 0), (0, 0))),
        codebook.round().clip(-127, 127).astype(np.int8),
    )


def mark_frequent_words(
    vectors: QuantizedVectors, tokens: TokenBatch, token_indices: Array
) -> Array:
    """Test which tokens are frequent words in the language of `vectors`.

    Args:
        vectors: The result of `product_quantize`.
        tokens: Tokenized texts.
        token_indices: The tokens to test, int64 (selected,).

    Returns:
        bool (selected,).
    """
    folded_keys = hash_words(tokens)[1]
    cases = hash_subwords(tokens, token_indices, folded_keys, 2)[1]
    frequency_codes = vectors.codes[vectors.lookup_rows(folded_keys[token_indices], cases), -1]
    return ((frequency_codes > 0) & (frequency_codes <= _MAX_FREQUENT_CODE)).any(1)


def covers_language(vectors: QuantizedVectors, tokens: TokenBatch) -> bool:
    """Return whether most tokens that start with a letter are frequent words in `vectors`."""
    initial_classes = CHARACTER_CLASSES[tokens.code_points[tokens.starts]]
    word_indices = np.flatnonzero((initial_classes >= LOWER) & (initial_classes < DIGIT))
    frequent_count = mark_frequent_words(vectors, tokens, word_indices).sum()
    return bool(frequent_count >= _MIN_FREQUENT_FRACTION * len(word_indices))
