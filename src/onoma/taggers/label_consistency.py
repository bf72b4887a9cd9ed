"""Label consistency (Finkel et al., 2005): mentions of one name in a text tend to share a label."""

from collections import defaultdict

import numpy as np

from onoma.core.arrays import Array
from onoma.modeling.decoders.approximate import run_gibbs_sampling
from onoma.modeling.features.context_attributes import TokenContext
from onoma.taggers.token_tagger import TokenSpans

_MAX_NEIGHBORS = 8
"""The most sites of one name that a site is paired with, which keeps the pair count linear."""


def find_consistency_sites(
    starts: Array, ends: Array, context: TokenContext
) -> tuple[Array, Array, Array]:
    """Find the spans whose labels are sampled, and the pairs of them that should agree.

    The sites are the entities, followed by each capitalized word outside them that also starts or
    ends an entity in its text. Two sites are paired if one equals the other, or the other's first
    or last word.

    Args:
        starts: int64, shape (entities,). The first token index of each entity.
        ends: int64, shape (entities,). The exclusive end token indices.
        context: The tokens of the batch.

    Returns:
        The starts and ends of the sites, and site index pairs as int64 of shape (pairs, 2).
    """
    word_ids = context.word_group_ids
    bin_count = len(word_ids) + 1
    depth_changes = np.bincount(starts, None, bin_count) - np.bincount(ends, None, bin_count)
    is_in_entity = depth_changes.cumsum()[:-1] > 0
    is_boundary_word = np.isin(word_ids, word_ids[np.append(starts, ends - 1)])
    (untagged_tokens,) = (~is_in_entity & context.is_capitalized & is_boundary_word).nonzero()
    starts = np.append(starts, untagged_tokens)
    ends = np.append(ends, untagged_tokens + 1)

    word_id_list = word_ids.tolist()
    sites_by_name = defaultdict(list)
    for site, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
        sites_by_name[tuple(word_id_list[start:end])].append(site)
    pairs = [
        (site, neighbor)
        for name, sites in sites_by_name.items()
        for part in {name, name[:1], name[-1:]}
        for index, site in enumerate(sites)
        for neighbor in (
            sites[index + 1 : index + 1 + _MAX_NEIGHBORS]
            if part == name
            else sites_by_name.get(part, [])[:_MAX_NEIGHBORS]
        )
    ]
    return starts, ends, np.array(pairs, np.int64).reshape(-1, 2)


def resample_consistent_labels(
    spans: TokenSpans, marginals: Array, context: TokenContext, penalties: Array
) -> TokenSpans:
    """Resample the labels of the consistency sites with Gibbs sampling.

    Args:
        spans: The entities on the best path.
        marginals: Shape (tokens, tags). Tag 0 is O, and each label then has B, I, E and S.
        context: The tokens of the batch.
        penalties: Shape (labels + 1, labels + 1). The scores of paired labels; 0 is no entity.

    Returns:
        The sites that are labeled as entities.
    """
    starts, ends, pairs = find_consistency_sites(spans.starts, spans.ends, context)
    if not len(starts):
        return spans
    last_tokens = ends - 1
    label_probabilities = np.where(
        (ends - starts == 1)[:, None],
        marginals[starts, 4::4],
        np.minimum(marginals[starts, 1::4], marginals[last_tokens, 3::4]),
    )
    outside_probabilities = np.minimum(marginals[starts, 0], marginals[last_tokens, 0])
    probabilities = np.column_stack([outside_probabilities, label_probabilities])
    # Seeding by the position in the text makes the result independent of the batch.
    seeds = starts - context.tokens.token_offsets[context.text_indices[starts]]
    labels, sample_fractions = run_gibbs_sampling(
        np.log(probabilities + 1e-9), pairs, penalties, seeds
    )
    order = starts.argsort()
    order = order[labels[order] > 0]
    span_probabilities = sample_fractions * probabilities.sum(1)
    return TokenSpans(starts[order], ends[order], labels[order] - 1, span_probabilities[order])
