"""Tagging with a linear model."""

import numpy as np

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.modeling.decoders.approximate import run_beam_search
from onoma.modeling.decoders.linear_chain import Lattice
from onoma.modeling.scorers.cached_linear import CachedLinearScorer
from onoma.modeling.scorers.linear import compute_dense_scores
from onoma.taggers.feature_tagger import FeatureTagger
from onoma.taggers.featurizer import FeatureBatch
from onoma.taggers.label_consistency import resample_consistent_labels
from onoma.taggers.token_tagger import PRUNING_MARGIN, TokenSpans, decode_best_spans
from onoma.text.tokenizer import TokenBatch

BEAM_WIDTH = 8


class LinearTagger(FeatureTagger):
    """Scores tags as sums of feature weights, and decodes them with the Viterbi algorithm.

    A model with a `history` array, which scores tag trigrams, uses beam search instead. One with
    `penalties` then resamples its labels for consistency.

    Attributes:
        weights: float32, shape (feature ids, tags).
        bias: float32, shape (tags,).
        dense_weights: float32, shape (tags, dense inputs), or None if there are no dense inputs.
        transitions: float64, shape (tags + 1, tags + 1), including the tag scheme's constraints.
        is_chain: Whether the model is a first-order chain, with neither history nor penalties.
    """

    def __init__(self, artifact: ModelArtifact) -> None:
        super().__init__(artifact)
        tag_count = len(self.tagset)
        state_count = tag_count + 1
        input_count = sum(self.featurizer.block_widths.values())
        self.weights = self.get_vocabulary_array("weights", tag_count)
        self.bias = artifact.get_float_array("bias", tag_count)
        self._sparse_scorer = CachedLinearScorer(
            self.featurizer.templates, self.vocabulary, self.weights
        )
        self.dense_weights = None
        if input_count:
            self.dense_weights = artifact.get_float_array("dense", tag_count, input_count)
        transitions = artifact.get_float_array("transitions", state_count, state_count)
        self.transitions = transitions + self.tagset.build_constraints()
        self._history = None
        if "history" in artifact.arrays:
            self._history = artifact.get_float_array("history", state_count, state_count, tag_count)
        self._penalties = None
        if "penalties" in artifact.arrays:
            class_count = len(self.labels) + 1
            self._penalties = artifact.get_float_array("penalties", class_count, class_count)
        self.is_chain = self._history is None and self._penalties is None

    def compute_scores(self, batch: FeatureBatch) -> Array:
        """Return the tag scores: float32, shape (tokens, tags)."""
        anchors = self.featurizer.compute_anchors(batch)
        scores = self._sparse_scorer(batch.context, batch.values, anchors) + self.bias
        if self.dense_weights is not None and batch.dense is not None:
            scores += compute_dense_scores(self.dense_weights, batch.dense)
        return self.apply_recall_bias(scores)

    def build_lattice(self, batch: FeatureBatch) -> Lattice:
        """Build the pruned first-order lattice of a batch."""
        offsets = self.compute_sequence_offsets(batch)
        return Lattice(self.compute_scores(batch), offsets, self.transitions, PRUNING_MARGIN)

    def predict_spans(self, texts: list[str], tokens: TokenBatch) -> TokenSpans:
        """Decode the best spans with the decoder that the model's arrays select."""
        batch = self.featurizer(texts, tokens)
        if self._history is not None:
            return self._decode_with_beam(batch, self._history)
        lattice = self.build_lattice(batch)
        spans = decode_best_spans(lattice, self.tagset)
        if self._penalties is None:
            return spans
        return resample_consistent_labels(
            spans, lattice.compute_marginals(), batch.context, self._penalties
        )

    def _decode_with_beam(self, batch: FeatureBatch, history: Array) -> TokenSpans:
        offsets = self.compute_sequence_offsets(batch)
        tags, log_probabilities = run_beam_search(
            self.compute_scores(batch), offsets, history, self.transitions, BEAM_WIDTH
        )
        starts, ends, labels = self.tagset.decode(tags)
        # The sums alternate between spans and the gaps after them.
        boundaries = np.column_stack([starts, ends]).ravel()
        sums = np.add.reduceat(np.append(log_probabilities, 0), boundaries)
        return TokenSpans(starts, ends, labels, np.exp(sums[::2]))
