"""Labeled documents as flat arrays of tokens and BIOES tags."""

from collections.abc import Collection, Sequence

import numpy as np

from onoma.core.arrays import Array
from onoma.core.document import Doc, filter_overlaps_by_length
from onoma.core.ragged import concatenate_ranges
from onoma.core.tagset import TagSet
from onoma.modeling.features.context_attributes import TokenContext
from onoma.modeling.features.stacking import align_entities_to_tokens
from onoma.text.tokenizer import tokenize

UNKNOWN_LABEL = "?"
"""The label of a span that may contain any entities, or none."""


def _crosses_boundary(starts: Array, ends: Array, sequence_offsets: Array) -> Array:
    """Return whether each token span covers more than one sequence."""
    first_sequences = sequence_offsets.searchsorted(starts, "right")
    return first_sequences != sequence_offsets.searchsorted(ends - 1, "right")


class EncodedCorpus:
    """The tokens and gold tags of documents, divided into the sequences that a decoder sees.

    Attributes:
        docs: The documents.
        tagset: The BIOES tags of the labels.
        context: The tokens and their context attributes.
        by_line: Whether each line is a sequence, which holds if no entity spans a line break.
        sequence_offsets: Each sequence's first token, then the token count; shape (sequences + 1,).
        sequence_documents: Each sequence's document index; shape (sequences,).
        spans: The start tokens, end tokens and label indices of the entities.
        tags: Each token's gold tag; shape (tokens,).
        allowed_tags: For partial annotations, a mask of the tags that each token may have, of shape
            (tokens, tags). None if `tags` is certain everywhere.
    """

    def __init__(
        self,
        docs: Sequence[Doc],
        labels: Sequence[str],
        annotated_labels: Sequence[Collection[str]] | None = None,
    ) -> None:
        """Tokenize and encode documents. Of overlapping entities, the longer is encoded.

        Args:
            docs: The labeled documents.
            labels: The labels to encode. A span with another label allows every tag.
            annotated_labels: For each document, the labels that are annotated exhaustively in it.
                None means all of `labels`.
        """
        self.docs = docs
        self.tagset = TagSet(labels)
        tokens = tokenize([doc.text for doc in docs])
        self.context = context = TokenContext(tokens)
        starts, ends, label_indices = align_entities_to_tokens(
            tokens, [filter_overlaps_by_length(doc.entities) for doc in docs], labels
        )
        has_label = label_indices >= 0
        crosses_line = _crosses_boundary(starts, ends, context.compute_sequence_offsets(True))
        crosses_paragraph = _crosses_boundary(starts, ends, context.compute_sequence_offsets(False))
        self.by_line = not (crosses_line & ~crosses_paragraph & has_label).any()
        self.sequence_offsets = context.compute_sequence_offsets(self.by_line)
        self.sequence_documents = context.text_indices[self.sequence_offsets[:-1]]

        is_known = has_label & ~_crosses_boundary(starts, ends, self.sequence_offsets)
        self.spans = starts[is_known], ends[is_known], label_indices[is_known]
        self.tags = self.tagset.encode(*self.spans, len(tokens))

        self.allowed_tags: Array | None = None
        if annotated_labels is not None or not is_known.all():
            self.allowed_tags = np.eye(len(self.tagset), dtype=bool)[self.tags]
            if annotated_labels is not None:
                is_unannotated = np.array(
                    [[label not in annotated for label in labels] for annotated in annotated_labels]
                )
                unannotated_tags = is_unannotated.repeat(4, 1)[context.text_indices]
                self.allowed_tags[:, 1:] |= unannotated_tags & (self.tags == 0)[:, None]
            self.allowed_tags[concatenate_ranges(starts[~is_known], ends[~is_known])] = True

    def get_token_indices(self, sequences: Array) -> tuple[Array, Array]:
        """Return the tokens of the given sequences, and the sequence offsets into that array."""
        starts = self.sequence_offsets[sequences]
        ends = self.sequence_offsets[sequences + 1]
        return concatenate_ranges(starts, ends), np.append(0, (ends - starts).cumsum())

    def get_labeled_token_indices(self, sequences: Array) -> Array:
        """Return the tokens of the given sequences whose tag is certain."""
        token_indices = self.get_token_indices(sequences)[0]
        return token_indices[self.get_known_tags(-1)[token_indices] >= 0]

    def get_known_tags(self, fill_value: int) -> Array:
        """Return each token's tag where it is certain, and `fill_value` elsewhere."""
        is_certain = True if self.allowed_tags is None else self.allowed_tags.sum(1) == 1
        return np.where(is_certain, self.tags, fill_value)

    def shift_within_sequences(self, values: Array, fill_value: int) -> Array:
        """Return the previous token's value for each token, or `fill_value` at a sequence start."""
        shifted = np.roll(values, 1)
        shifted[self.sequence_offsets[:-1]] = fill_value
        return shifted


def count_transitions(tags: Array, offsets: Array, tag_count: int) -> Array:
    """Count the tag bigrams of sequences.

    Returns:
        Counts by previous and next tag, of shape (tag_count + 1, tag_count + 1). The last row is
        for the start of a sequence, and the last column for its end.
    """
    size = tag_count + 1
    previous_tags = np.roll(tags, 1)
    previous_tags[offsets[:-1]] = tag_count
    cells = np.append(previous_tags * size + tags, tags[offsets[1:] - 1] * size + tag_count)
    return np.bincount(cells, minlength=size**2).reshape(size, -1)
