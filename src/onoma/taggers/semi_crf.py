"""Tagging with a semi-Markov CRF."""

from onoma.core.artifact import ModelArtifact
from onoma.modeling.decoders.semi_markov import compute_segment_marginals, find_best_segments
from onoma.modeling.scorers.linear import compute_sparse_scores
from onoma.modeling.scorers.semi_markov import compute_segment_scores, enumerate_segments
from onoma.taggers.linear import LinearTagger
from onoma.taggers.token_tagger import TokenSpans
from onoma.text.tokenizer import TokenBatch

MAX_SEGMENT_LENGTH = 64


class SemiCRFTagger(LinearTagger):
    """A linear model that also scores whole spans, and decodes sequences of segments."""

    def __init__(self, artifact: ModelArtifact) -> None:
        super().__init__(artifact)
        self._max_length = artifact.get_setting("longest", int)
        state_count = len(self.labels) + 2
        transitions = artifact.get_float_array("steps", state_count, state_count)
        self._segment_transitions = transitions.astype(float)
        if not 1 <= self._max_length <= MAX_SEGMENT_LENGTH:
            raise artifact.make_corrupt_error(
                f"the setting 'longest' is {self._max_length}, not from 1 to {MAX_SEGMENT_LENGTH}"
            )

    def predict_spans(self, texts: list[str], tokens: TokenBatch) -> TokenSpans:
        """Decode the best segmentation, and return its entity segments."""
        batch = self.featurizer(texts, tokens)
        segments = enumerate_segments(len(tokens), self._max_length)
        span_scores = compute_sparse_scores(
            self.weights, self.compute_span_features(batch, *segments)
        )
        scores = compute_segment_scores(self.compute_scores(batch), span_scores)
        lattice = scores, self.compute_sequence_offsets(batch), self._segment_transitions
        starts, ends, labels = find_best_segments(*lattice)
        starts, ends, labels = (column[labels > 0] for column in (starts, ends, labels))
        marginals = compute_segment_marginals(*lattice)[1]
        probabilities = marginals[ends - 1, ends - starts - 1, labels]
        return TokenSpans(starts, ends, labels - 1, probabilities.astype(float))
