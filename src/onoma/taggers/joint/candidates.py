"""The (span, label, knowledge base entry) candidates among which the joint decoders choose."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from onoma.core.arrays import Array
from onoma.core.document import Doc, Entity
from onoma.linking.linker import NIL_ENTRY, EntityLinker
from onoma.linking.softmax_ranker import RankingOptions, hash_feature_templates, hash_word_list

MAX_ENTRIES_PER_SPAN = 3
DENSE_FEATURE_COUNT = 8
_NO_LABEL = -1


class SpanProposals(NamedTuple):
    """The spans of a batch that the base tagger considers possible, sorted by start and end.

    Attributes:
        docs: The texts, with one entity for each span under its most probable label.
        starts: int64, shape (spans,). First token indices.
        ends: int64, shape (spans,). Exclusive end token indices.
        probabilities: Shape (spans, labels).
        is_predicted: bool, shape (spans,). Whether the span is on the base tagger's best path.
    """

    docs: list[Doc]
    starts: Array
    ends: Array
    probabilities: Array
    is_predicted: Array


class JointCandidates(NamedTuple):
    """The candidates of a batch.

    Attributes:
        proposals: The spans.
        options: The features of each candidate. Its group is the index of its span.
        labels: Shape (candidates,). Label indices.
        entries: Shape (candidates,). Knowledge base entry indices, or `NIL_ENTRY`.
    """

    proposals: SpanProposals
    options: RankingOptions
    labels: Array
    entries: Array

    def list_entities(self) -> list[Entity]:
        """Return the entity of each span."""
        return [entity for doc in self.proposals.docs for entity in doc.entities]

    def compute_text_indices(self) -> Array:
        """Return the index of each span's text."""
        span_counts = [len(doc.entities) for doc in self.proposals.docs]
        return np.arange(len(span_counts)).repeat(span_counts)


def build_joint_candidates(proposals: SpanProposals, linker: EntityLinker) -> JointCandidates:
    """Combine each span with every label, and with its most probable entries and NIL.

    The features describe the span and its label, its link, and their conjunctions. Their order is
    that of the saved weights.
    """
    index = linker.index
    spans, entries, link_probabilities = linker.rank_candidates(proposals.docs)
    order = np.lexsort((-link_probabilities, spans))
    ranks = np.arange(len(spans)) - spans.searchsorted(spans)
    link_rows = np.sort(order[(ranks < MAX_ENTRIES_PER_SPAN) | (entries[order] == NIL_ENTRY)])
    label_count = proposals.probabilities.shape[1]
    spans, entries, link_probabilities = (
        column[link_rows].repeat(label_count) for column in (spans, entries, link_probabilities)
    )
    labels = np.tile(np.arange(label_count), len(link_rows))
    is_linked = entries != NIL_ENTRY

    label_probabilities = proposals.probabilities[spans, labels]
    outside_probabilities = 1 - proposals.probabilities.sum(1)[spans]
    log_probabilities = [
        np.log(probabilities.clip(1e-4, 1))
        for probabilities in (label_probabilities, outside_probabilities, link_probabilities)
    ]
    log_priors = np.log1p(index.priors[entries]) * is_linked
    lengths = (proposals.ends - proposals.starts)[spans]
    dense_features = [
        *log_probabilities,
        proposals.is_predicted[spans],
        is_linked,
        link_probabilities * is_linked,
        log_priors / 10,
        lengths * is_linked / 4,
    ]

    link_buckets = np.where(is_linked, 1 + (3 * link_probabilities).astype(int), 0)
    entry_words, word_offsets = index.words
    padded_words = np.append(entry_words, 0)
    last_entry_words, second_last_entry_words = (
        np.where(is_linked, padded_words[(word_offsets[entries + 1] - distance).clip(0)], 0)
        for distance in (1, 2)
    )
    last_span_words = hash_word_list(
        entity.text.lower().rpartition(" ")[2] for doc in proposals.docs for entity in doc.entities
    )[spans]
    templates = [
        (labels, link_buckets),
        (labels, link_buckets, lengths.clip(max=4)),
        (labels, link_buckets, log_probabilities[0].astype(int)),
        (labels, index.label_indices[entries] * is_linked, link_buckets),
        (labels, last_entry_words),
        (labels, second_last_entry_words),
        (labels, entries),
        (labels, log_priors.astype(int)),
        (labels, last_span_words, is_linked),
    ]
    options = RankingOptions(
        spans, hash_feature_templates(templates), np.column_stack(dense_features)
    )
    return JointCandidates(proposals, options, labels, entries)


def compute_gold_mask(
    candidates: JointCandidates, gold: Sequence[Doc], labels: Sequence[str], linker: EntityLinker
) -> Array:
    """Mark the correct candidates. NIL is correct for a span whose gold entry is no candidate.

    Args:
        candidates: The candidates of a batch.
        gold: The annotated documents of the batch.
        labels: The name of each label index.
        linker: The linker that the candidates were built with.

    Returns:
        A boolean mask of shape (candidates,).
    """
    spans = candidates.options.groups
    entries_by_id = linker.index.indices_by_id
    gold_by_span = {
        (text_index, *entity.span): (
            labels.index(entity.label),
            entries_by_id.get(str((entity.meta or {}).get("kb_id")), NIL_ENTRY),
        )
        for text_index, doc in enumerate(gold)
        for entity in doc.entities
        if entity.label in labels
    }
    text_indices = candidates.compute_text_indices().tolist()
    gold_rows = [
        gold_by_span.get((text_index, *entity.span), (_NO_LABEL, NIL_ENTRY))
        for text_index, entity in zip(text_indices, candidates.list_entities(), strict=True)
    ]
    gold_labels, gold_entries = np.array(gold_rows).reshape(-1, 2).T
    has_gold_entry = np.bincount(spans, candidates.entries == gold_entries[spans]) > 0
    gold_entries = np.where(has_gold_entry, gold_entries, NIL_ENTRY)
    return (candidates.labels == gold_labels[spans]) & (candidates.entries == gold_entries[spans])
