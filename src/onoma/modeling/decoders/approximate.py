"""Approximate decoders for second-order tag histories and for long-range dependencies."""

import math

import numpy as np

from onoma.core.arrays import (
    Array,
    Float32Array3D,
    Float32Matrix,
    Float64Matrix,
    Float64Vector,
    Int64Matrix,
    Int64Vector,
)
from onoma.core.hashing import HASH_MULTIPLIER, mix_hash
from onoma.core.native.kernel import kernel

GIBBS_SWEEP_COUNT = 60


def run_beam_search(
    scores: Array, offsets: Array, history: Array, constraints: Array, beam_width: int
) -> tuple[Array, Array]:
    """Decode a locally normalized second-order model with beam search.

    The tag distribution of a token is the softmax of
    `scores[token] + history[second previous tag, previous tag]`.

    Args:
        scores: float32, shape (tokens, tags).
        offsets: int64, shape (sequences + 1,). The sequence boundaries.
        history: float32, shape (tags + 1, tags + 1, tags). Index `tags` is the sequence start.
        constraints: float64, shape (tags + 1, tags + 1), as from `TagSet.build_constraints`.
        beam_width: Number of hypotheses kept at each token.

    Returns:
        The best tag of each token and its log probability, both of shape (tokens,).
    """
    tags, backpointers = np.zeros((2, len(scores), beam_width), np.int64)
    path_scores = np.full((len(scores), beam_width), -np.inf)
    path = np.empty(len(scores), np.int64)
    log_probabilities = np.empty(len(scores))
    logits = np.empty(scores.shape[1])
    _search_beam(
        scores,
        offsets,
        history,
        constraints,
        tags,
        backpointers,
        path_scores,
        logits,
        path,
        log_probabilities,
    )
    return path, log_probabilities


@kernel
def _search_beam(  # noqa: C901
    scores: Float32Matrix,
    offsets: Int64Vector,
    history: Float32Array3D,
    constraints: Float64Matrix,
    tags: Int64Matrix,
    backpointers: Int64Matrix,
    path_scores: Float64Matrix,
    logits: Float64Vector,
    path: Int64Vector,
    log_probabilities: Float64Vector,
) -> None:
    tag_count = boundary = scores.shape[1]
    beam_width = tags.shape[1]
    for sequence in range(len(offsets) - 1):
        start, end = offsets[sequence], offsets[sequence + 1]
        for token in range(start, end):
            for hypothesis in range(beam_width if token > start else 1):
                previous_tag, second_previous_tag, prefix_score = boundary, boundary, 0.0
                if token > start:
                    previous_tag, prefix_score = (
                        tags[token - 1, hypothesis],
                        path_scores[token - 1, hypothesis],
                    )
                if token > start + 1:
                    second_previous_tag = tags[token - 2, backpointers[token - 1, hypothesis]]
                max_logit, normalizer = -math.inf, 0.0
                for tag in range(tag_count):
                    logits[tag] = (
                        scores[token, tag] + history[second_previous_tag, previous_tag, tag]
                    )
                    max_logit = logits[tag] if logits[tag] > max_logit else max_logit
                for tag in range(tag_count):
                    normalizer += math.exp(logits[tag] - max_logit)
                prefix_score -= max_logit + math.log(normalizer)
                for tag in range(tag_count):
                    new_score = prefix_score + logits[tag] + constraints[previous_tag, tag]
                    new_score += constraints[tag, boundary] if token == end - 1 else 0.0
                    rank = beam_width
                    while rank and new_score > path_scores[token, rank - 1]:
                        rank -= 1
                    for i in range(beam_width - 1, rank, -1):
                        path_scores[token, i], tags[token, i] = (
                            path_scores[token, i - 1],
                            tags[token, i - 1],
                        )
                        backpointers[token, i] = backpointers[token, i - 1]
                    if rank < beam_width:
                        path_scores[token, rank], tags[token, rank] = new_score, tag
                        backpointers[token, rank] = hypothesis
        rank = 0
        for token in range(end - 1, start - 1, -1):
            path[token], log_probabilities[token] = tags[token, rank], path_scores[token, rank]
            rank = backpointers[token, rank]
            log_probabilities[token] -= path_scores[token - 1, rank] if token > start else 0.0


def run_gibbs_sampling(
    scores: Array, pairs: Array, penalties: Array, seeds: Array
) -> tuple[Array, Array]:
    """Label the sites of a pairwise Markov random field by Gibbs sampling with annealing.

    Args:
        scores: float32, shape (sites, labels). The unary scores.
        pairs: int64, shape (pairs, 2). The sites that depend on each other.
        penalties: float32, shape (labels, labels). The symmetric score of each pair's labels.
        seeds: int64, shape (sites,). A site's random numbers depend on its seed only.

    Returns:
        The label of each site, and its probability given the labels of the other sites.
    """
    edges = np.vstack([pairs, pairs[:, ::-1]])
    edges = edges[edges[:, 0].argsort(kind="stable")]
    neighbor_offsets = edges[:, 0].searchsorted(np.arange(len(scores) + 1))
    labels = scores.argmax(1)
    probabilities = np.empty(len(scores))
    logits = np.empty(scores.shape[1])
    _sample_labels(
        scores,
        neighbor_offsets,
        edges[:, 1].copy(),
        penalties,
        seeds,
        logits,
        labels,
        probabilities,
    )
    return labels, probabilities


@kernel
def _sample_labels(
    scores: Float32Matrix,
    neighbor_offsets: Int64Vector,
    neighbors: Int64Vector,
    penalties: Float32Matrix,
    seeds: Int64Vector,
    logits: Float64Vector,
    labels: Int64Vector,
    probabilities: Float64Vector,
) -> None:
    for sweep in range(GIBBS_SWEEP_COUNT + 2):
        temperature = 1 - sweep / GIBBS_SWEEP_COUNT if sweep < GIBBS_SWEEP_COUNT else 0.0
        for site in range(len(scores)):
            best_score, normalizer = -math.inf, 0.0
            for label in range(len(logits)):
                logits[label] = scores[site, label]
                for edge in range(neighbor_offsets[site], neighbor_offsets[site + 1]):
                    logits[label] += penalties[label, labels[neighbors[edge]]]
                key = mix_hash(
                    mix_hash(mix_hash(mix_hash(HASH_MULTIPLIER, seeds[site]), sweep), label),
                    HASH_MULTIPLIER,
                )
                gumbel = -math.log(-math.log(((key & 0xFFFFFF) + 0.5) / 0x1000000))
                if logits[label] + temperature * gumbel > best_score:
                    best_score, labels[site] = logits[label] + temperature * gumbel, label
            for label in range(len(logits)):
                normalizer += math.exp(logits[label] - logits[labels[site]])
            probabilities[site] = 1 / normalizer
