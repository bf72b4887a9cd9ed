"""The label model of Lison et al. (2020): an HMM whose states are the true tags.

Each source emits one noisy tag per token, and abstains wherever it predicts no entity. The
parameters are estimated by expectation maximization.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from onoma.core.arrays import Array
from onoma.core.document import Entity
from onoma.core.tagset import TagSet, get_tag_types
from onoma.modeling.decoders.linear_chain import Lattice
from onoma.modeling.features.stacking import encode_entity_tags
from onoma.taggers.token_tagger import build_entities, decode_best_spans
from onoma.text.tokenizer import NEW_PARAGRAPH, tokenize
from onoma.training.data.encoded_corpus import count_transitions

_EM_ITERATIONS = 4
_EMISSION_SMOOTHING = 0.02
_INITIAL_OUTSIDE_VOTES = 0.28
"""The votes per source that the tag O has at initialization."""


def aggregate_votes(
    texts: Sequence[str],
    predictions: Sequence[Sequence[Sequence[Entity]]],
    labels: Sequence[str],
) -> list[list[Entity]]:
    """Infer the most probable entities from the predictions of several sources.

    Args:
        texts: The texts that the sources tagged.
        predictions: For each source, the entities of each text.
        labels: All labels that the sources predict.

    Returns:
        The entities of each text.
    """
    tokens, tagset = tokenize(texts), TagSet(labels)
    votes = np.array([encode_entity_tags(tokens, entities, labels) for entities in predictions])
    has_vote = votes.max(0) > 0
    if not has_vote.any():
        return [[] for _ in texts]
    # Tokens without a vote are O, so the first of each such run represents it.
    is_sequence_start = tokens.gaps == NEW_PARAGRAPH
    token_indices = np.flatnonzero(has_vote | np.roll(has_vote, 1) | is_sequence_start)
    sequence_starts = np.flatnonzero(is_sequence_start[token_indices])
    sequence_offsets = np.append(sequence_starts, len(token_indices))
    lattice = _fit_hmm(votes[:, token_indices], sequence_offsets, tagset)
    spans = decode_best_spans(lattice, tagset)
    spans = spans._replace(
        starts=token_indices[spans.starts], ends=token_indices[spans.ends - 1] + 1
    )
    return build_entities(list(texts), tokens, spans, tuple(labels))


def _fit_hmm(votes: Array, sequence_offsets: Array, tagset: TagSet) -> Lattice:
    """Fit the HMM to `votes`, of shape (sources, tokens), and return the tokens' lattice."""
    source_count, tag_count = len(votes), len(tagset)
    observations = _encode_votes(votes, tag_count)
    weights = _compute_source_weights(votes).repeat(tag_count)[:, None]
    vote_counts = observations @ (np.tile(np.eye(tag_count), (source_count, 1)) * weights)
    # A token may take only O, or a tag whose entity type has a vote there.
    tag_types = get_tag_types(np.arange(tag_count))
    is_allowed = (vote_counts @ (tag_types[:, None] == tag_types) > 0) | (tag_types == 0)
    vote_counts[:, 0] = _INITIAL_OUTSIDE_VOTES * weights.sum() / tag_count
    posteriors = vote_counts**2 / (vote_counts**2).sum(1, keepdims=True)
    transition_counts = count_transitions(vote_counts.argmax(1), sequence_offsets, tag_count)
    constraints = tagset.build_constraints()
    for _ in range(_EM_ITERATIONS):
        confusion = (observations.T @ posteriors).reshape(source_count, tag_count, tag_count)
        confusion = confusion + _EMISSION_SMOOTHING
        log_emissions = np.log(confusion / confusion.sum(1, keepdims=True)).reshape(-1, tag_count)
        scores = np.where(is_allowed, observations @ (log_emissions * weights), -np.inf)
        smoothed_counts = transition_counts + 1
        transitions = np.log(smoothed_counts / smoothed_counts.sum(1, keepdims=True)) + constraints
        lattice = Lattice(scores.astype(np.float32), sequence_offsets, transitions)
        posteriors = lattice.compute_marginals()
        transition_counts = lattice.compute_transition_counts()
    return lattice


def _encode_votes(votes: Array, tag_count: int) -> csr_array:
    """Return the votes one-hot, with shape (tokens, sources * `tag_count`)."""
    source_count, token_count = votes.shape
    columns = (votes.T + tag_count * np.arange(source_count)).ravel()
    row_offsets = np.arange(token_count + 1) * source_count
    shape = token_count, source_count * tag_count
    return csr_array((np.ones(len(columns), np.float32), columns, row_offsets), shape)


def _compute_source_weights(votes: Array) -> Array:
    """Weight the sources so that near-duplicates together count as one."""
    agreement_counts = np.array([((votes == row) & (row > 0)).sum(1) for row in votes], float)
    union_counts = np.array([((votes > 0) | (row > 0)).sum(1) for row in votes]).clip(1)
    return 1 / ((agreement_counts / union_counts) ** 8).sum(1).clip(1)
