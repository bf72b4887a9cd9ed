"""Tagging with decision trees."""

import numpy as np

from onoma.core.artifact import ModelArtifact
from onoma.core.tagset import TagSet
from onoma.modeling.decoders.linear_chain import Lattice
from onoma.modeling.scorers.trees import load_forest
from onoma.taggers.feature_tagger import FeatureTagger
from onoma.taggers.token_tagger import TokenSpans, decode_best_spans
from onoma.text.tokenizer import TokenBatch


class TreeTagger(FeatureTagger):
    """Scores tags with a forest, and decodes them with the Viterbi algorithm.

    If the model has a second forest, the first detects unlabeled spans and the second labels them.
    """

    def __init__(self, artifact: ModelArtifact) -> None:
        super().__init__(artifact)
        self._label_forest = None
        self._decoding_tagset = self.tagset
        if "types_nodes" in artifact.arrays:
            span_column_count = len(self.featurizer.span_templates.conjunctions)
            self._label_forest = load_forest(artifact, "types", span_column_count, len(self.labels))
            self._decoding_tagset = TagSet(["any"])
        column_count = len(self.featurizer.templates.conjunctions)
        self._tag_forest = load_forest(artifact, "tags", column_count, len(self._decoding_tagset))
        self._constraints = self._decoding_tagset.build_constraints()

    def predict_spans(self, texts: list[str], tokens: TokenBatch) -> TokenSpans:
        """Decode the best spans, and label them with the second forest if there is one."""
        batch = self.featurizer(texts, tokens)
        scores = self._tag_forest.compute_scores(self.compute_features(batch))
        scores = self.apply_recall_bias(scores)
        lattice = Lattice(scores, self.compute_sequence_offsets(batch), self._constraints)
        spans = decode_best_spans(lattice, self._decoding_tagset)
        if self._label_forest is None:
            return spans
        span_features = self.compute_span_features(batch, spans.starts, spans.ends)
        label_scores = self._label_forest.compute_scores(span_features)
        best_probabilities = 1 / np.exp(label_scores - label_scores.max(1, keepdims=True)).sum(1)
        return spans._replace(
            labels=label_scores.argmax(1), probabilities=spans.probabilities * best_probabilities
        )
