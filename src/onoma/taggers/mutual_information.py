"""The HMM of Zhou and Su (2002), which assumes mutual information independence.

It maximizes log P(tags) - sum of log P(tag) + sum of log P(tag | surrounding words).
"""

import numpy as np

from onoma.core.artifact import ModelArtifact
from onoma.modeling.decoders.linear_chain import Lattice
from onoma.modeling.scorers.witten_bell import estimate_distribution
from onoma.taggers.feature_tagger import FeatureTagger
from onoma.taggers.token_tagger import TokenSpans, decode_best_spans
from onoma.text.tokenizer import TokenBatch


class MutualInformationTagger(FeatureTagger):
    """Estimates P(tag | surrounding words) from counts. Each template backs off to the previous."""

    def __init__(self, artifact: ModelArtifact) -> None:
        super().__init__(artifact)
        state_count = len(self.tagset) + 1
        self._counts = self.get_vocabulary_array("counts", len(self.tagset)).clip(0)
        bigram_counts = artifact.get_float_array("pairs", state_count, state_count)
        bigram_counts = bigram_counts.clip(0).astype(float)
        prior = estimate_distribution(bigram_counts.sum(0), 1 / state_count)
        self._prior = prior[:-1].astype(np.float32)
        mutual_information = np.log(estimate_distribution(bigram_counts, prior) / prior)
        self._transitions = mutual_information + self.tagset.build_constraints()

    def predict_spans(self, texts: list[str], tokens: TokenBatch) -> TokenSpans:
        """Decode the best tag sequences with the Viterbi algorithm."""
        batch = self.featurizer(texts, tokens)
        probabilities = self._prior
        for features in self.compute_features(batch).T:
            probabilities = estimate_distribution(self._counts[features], probabilities)
        scores = self.apply_recall_bias(np.log(probabilities + np.float32(1e-30)))
        lattice = Lattice(scores, self.compute_sequence_offsets(batch), self._transitions)
        return decode_best_spans(lattice, self.tagset)
