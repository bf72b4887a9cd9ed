"""Conversion of the predictions of gazetteers and other taggers to token attributes."""

from collections.abc import Sequence

import numpy as np

from onoma.core.arrays import Array
from onoma.core.document import Entity, filter_overlaps_by_length
from onoma.core.tagset import TagSet, get_tag_types
from onoma.modeling.features.context_attributes import TokenContext
from onoma.text.tokenizer import TokenBatch


def align_entities_to_tokens(
    tokens: TokenBatch, entities: Sequence[Sequence[Entity]], labels: Sequence[str]
) -> tuple[Array, Array, Array]:
    """Convert entities to non-overlapping token spans. A partly covered token counts as covered.

    Args:
        tokens: The tokens of a batch.
        entities: The entities of each text.
        labels: The known labels.

    Returns:
        The start tokens, exclusive end tokens and label indices, with -1 for an unknown label.
    """
    index_by_label = {label: i for i, label in enumerate(labels)}
    spans = [
        (text_offset + entity.start, text_offset + entity.end, index_by_label.get(entity.label, -1))
        for text_offset, text_entities in zip(tokens.text_offsets.tolist(), entities, strict=False)
        for entity in filter_overlaps_by_length(text_entities)
    ]
    starts, ends, label_indices = np.array(spans, np.int64).reshape(-1, 3).T
    token_ends = tokens.starts.searchsorted(ends)
    token_starts = np.maximum(
        tokens.ends.searchsorted(starts, "right"), np.append(0, token_ends)[:-1]
    )
    is_nonempty = token_starts < token_ends
    return token_starts[is_nonempty], token_ends[is_nonempty], label_indices[is_nonempty]


def encode_entity_tags(
    tokens: TokenBatch, entities: Sequence[Sequence[Entity]], labels: Sequence[str]
) -> Array:
    """Encode the entities of each text as `TagSet(labels)` IDs of shape (tokens,)."""
    return TagSet(labels).encode(*align_entities_to_tokens(tokens, entities, labels), len(tokens))


def compute_majority_labels(tags: Array, context: TokenContext) -> Array:
    """Return the most frequent label, from 1, of each token's word in its text, or 0 if none."""
    labels = get_tag_types(tags)
    label_count = labels.max() + 1
    (entity_tokens,) = labels.nonzero()
    pairs, counts = np.unique(
        context.word_group_ids[entity_tokens] * label_count + labels[entity_tokens],
        return_counts=True,
    )
    pairs = pairs[np.lexsort((counts, pairs // label_count))]
    most_frequent = pairs[np.diff(pairs // label_count, append=-1) != 0]
    label_by_group = np.zeros(len(tags), np.int64)
    label_by_group[most_frequent // label_count] = most_frequent % label_count
    return label_by_group[context.word_group_ids]
