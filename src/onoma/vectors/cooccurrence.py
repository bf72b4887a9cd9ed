"""Sparse matrices of word co-occurrence counts, their weighting, and their reduction."""

import warnings
from collections.abc import Iterable, Iterator

import numpy as np
from scipy.cluster.vq import kmeans2, vq
from scipy.sparse import coo_array, csr_array
from scipy.sparse.linalg import svds

from onoma.core.arrays import Array
from onoma.vectors.corpus import BOUNDARY_ID, RARE_WORD_ID, WordIdCorpus
from onoma.vectors.matrices import iterate_row_chunks

_K_MEANS_SAMPLE_SIZE = 30_000
_K_MEANS_ITERATION_COUNT = 8


def build_count_matrix(
    rows: Array, columns: Array, weights: Array | int, shape: tuple[int, int]
) -> csr_array:
    """Sum weights into a sparse matrix.

    Args:
        rows: Integer row indices, (entries,).
        columns: Integer column indices, (entries,).
        weights: The weight of each entry, or one for all. Entries may repeat.
        shape: The shape of the matrix.

    Returns:
        A matrix with the dtype of `weights`.
    """
    return coo_array((np.broadcast_to(weights, len(rows)), (rows, columns)), shape).tocsr()


def sum_matrices(matrices: Iterable[csr_array]) -> csr_array:
    """Return the sum of one or more sparse matrices of the same shape.

    Matrices of similar size are added first, so that no entry is copied many times.
    """
    stack: list[csr_array] = []
    for matrix in matrices:
        while stack and stack[-1].nnz <= 2 * matrix.nnz:
            matrix = stack.pop() + matrix
        stack.append(matrix)
    while len(stack) > 1:
        stack.append(stack.pop() + stack.pop())
    return stack[0]


def count_bigrams(corpus: WordIdCorpus) -> csr_array:
    """Return how often each id is followed by each id, as int64 (ids, ids)."""
    shape = len(corpus), len(corpus)
    return sum_matrices(
        build_count_matrix(ids[:-1], ids[1:], 1, shape) for ids in corpus.iterate_chunks()
    )


def _list_pairs_at_distance(ids: Array, distance: int) -> tuple[Array, Array]:
    """Return the left and right ids of pairs in a sequence, which may end at the next boundary."""
    sequence_indices = (ids == BOUNDARY_ID).cumsum()
    is_in_sequence = sequence_indices[distance - 1 : -1] == sequence_indices[:-distance]
    return ids[:-distance][is_in_sequence], ids[distance:][is_in_sequence]


def count_cooccurrences(corpus: WordIdCorpus, window: int) -> csr_array:
    """Return symmetric float32 counts (ids, ids), in which a pair adds 1 / its distance."""
    shape = len(corpus), len(corpus)
    distances = range(1, window + 1)

    def iterate_lower_triangles() -> Iterator[csr_array]:
        for chunk in corpus.iterate_chunks():
            ids = chunk[chunk != RARE_WORD_ID]
            pairs = [_list_pairs_at_distance(ids, distance) for distance in distances]
            weights = (1 / np.array(distances, np.float32)).repeat([len(x) for x, _ in pairs])
            left_ids, right_ids = np.hstack(pairs)
            low_ids, high_ids = np.minimum(left_ids, right_ids), np.maximum(left_ids, right_ids)
            is_word_pair = low_ids != BOUNDARY_ID
            yield build_count_matrix(
                high_ids[is_word_pair], low_ids[is_word_pair], weights[is_word_pair], shape
            )

    lower_triangle = sum_matrices(iterate_lower_triangles())
    return lower_triangle + lower_triangle.T


def count_positional_contexts(corpus: WordIdCorpus, window: int, context_count: int) -> csr_array:
    """Count the words at each offset around each word.

    Args:
        corpus: The text.
        window: The greatest offset on each side.
        context_count: Number of distinct context ids. Less frequent words count as rare.

    Returns:
        int64 (ids, 2 * window * context ids): a block of columns for each offset, first those to
        the right and then those to the left.
    """
    context_count = min(context_count, len(corpus))
    shape = len(corpus), 2 * window * context_count

    def iterate_chunk_counts() -> Iterator[csr_array]:
        for ids in corpus.iterate_chunks():
            pairs = [_list_pairs_at_distance(ids, distance) for distance in range(1, window + 1)]
            pairs += [pair[::-1] for pair in pairs]
            word_ids, context_ids = np.hstack(pairs)
            blocks = np.arange(2 * window, dtype=np.int32).repeat([len(x) for x, _ in pairs])
            context_ids = np.where(context_ids < context_count, context_ids, RARE_WORD_ID)
            yield build_count_matrix(word_ids, context_ids + context_count * blocks, 1, shape)

    return sum_matrices(iterate_chunk_counts())


def compute_positive_pmi(counts: csr_array) -> csr_array:
    """Return the positive pointwise mutual information of a count matrix, as float32."""
    entries = counts.tocoo()
    expected = counts.sum(1)[entries.row] * (counts.sum(0) / counts.sum())[entries.col]
    pmi = np.log(entries.data / expected).astype(np.float32)
    is_positive = pmi > 0
    return build_count_matrix(
        entries.row[is_positive], entries.col[is_positive], pmi[is_positive], counts.shape
    )


def apply_cca_scaling(counts: csr_array) -> csr_array:
    """Take square roots, and divide by the roots of their row and column sums, as in CCA."""
    roots = counts.astype(np.float32).sqrt()
    row_scales = (roots.sum(1) + 1) ** -0.5
    column_scales = (roots.sum(0) + 1) ** -0.5
    return roots.multiply(row_scales[:, None]).multiply(column_scales).tocsr()


def compute_truncated_svd(matrix: csr_array, size: int, seed: int) -> Array:
    """Project the rows of a matrix onto its leading singular vectors.

    Args:
        matrix: Floats of shape (rows, columns).
        size: Number of singular vectors.
        seed: Random seed of the iterative solver.

    Returns:
        U times S, as float32 (rows, size). Columns beyond the matrix's smaller side are zero.
    """
    if min(matrix.shape) <= 2 * size + 1:
        left_vectors, singular_values, _ = np.linalg.svd(matrix.toarray(), full_matrices=False)
    else:
        left_vectors, singular_values, _ = svds(matrix, size, tol=1e-2, random_state=seed)
    leading = np.argsort(-singular_values)[:size]
    projection = (left_vectors * singular_values)[:, leading].astype(np.float32)
    return np.pad(projection, ((0, 0), (0, size - projection.shape[1])))


def cluster_k_means(rows: Array, cluster_count: int, seed: int) -> Array:
    """Cluster vectors by k-means.

    Args:
        rows: (words, dimensions), by descending frequency. Centroids are fitted to the first rows.
        cluster_count: Number of clusters, which is reduced to about a quarter of the rows.
        seed: Random seed of the initial centroids.

    Returns:
        Each row's cluster index, int32 (words,).
    """
    sample = rows[:_K_MEANS_SAMPLE_SIZE].astype(np.float32)
    cluster_count = min(cluster_count, len(sample) // 4 + 1)
    with warnings.catch_warnings(action="ignore"):  # SciPy warns of empty clusters
        centroids, _ = kmeans2(
            sample, cluster_count, _K_MEANS_ITERATION_COUNT, minit="points", seed=seed
        )
    return np.concatenate(
        [vq(chunk.astype(np.float32), centroids)[0] for chunk in iterate_row_chunks(rows)]
    )
