"""The vectors, states and predictions of a trained network, as inputs of another model."""

from collections.abc import Sequence

import numpy as np

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.modeling.features.context_attributes import TokenContext
from onoma.modeling.features.subword_hashing import hash_subwords
from onoma.modeling.features.word_cache import WordCache
from onoma.modeling.scorers.convnet import ZERO_POINT, ConvNetScorer
from onoma.text.hangul import split_hangul
from onoma.text.tokenizer import TokenBatch

FEATURE_BLOCKS = ("vectors", "states", "tags")
"""A token's word vectors, its hidden state, and its tag probabilities."""
_CACHED_WORD_COUNT = 1 << 16


class ConvNetFeatures:
    """Computes blocks of int8 inputs for each token.

    Args:
        artifact: A model of kind "network".
        blocks: The names of the blocks to compute, from `FEATURE_BLOCKS`.

    Attributes:
        block_widths: The number of inputs in each of these blocks.
        vectors: The network's word vectors.
    """

    def __init__(self, artifact: ModelArtifact, blocks: Sequence[str]) -> None:
        self._scorer = ConvNetScorer(artifact)
        self.vectors = self._scorer.vectors
        widths = self._scorer.embedding_width, self._scorer.width, self._scorer.tag_count
        self.block_widths = {
            name: width
            for name, width in zip(FEATURE_BLOCKS, widths, strict=True)
            if name in blocks
        }
        self._splits_hangul = artifact.settings.get("split_hangul") is True
        self._vector_cache = WordCache(widths[0], np.int8, _CACHED_WORD_COUNT)

    def __call__(self, context: TokenContext) -> tuple[list[Array], Array]:
        """Compute the inputs of a batch.

        Returns:
            One int8 array of shape (tokens, width) for each block; and each token's best tag as
            int64, which is 0 if the only block is "vectors", since the network is then not run.
        """
        tokens = context.tokens

        def decode_vectors(token_indices: Array) -> Array:
            cases = hash_subwords(tokens, token_indices, context.folded_keys, 2)[1]
            return self._scorer.embed_words(tokens, token_indices, context.folded_keys, cases)

        blocks = {}
        best_tags = np.zeros(len(tokens), np.int64)
        if "vectors" in self.block_widths:
            blocks["vectors"] = self._vector_cache.get_or_compute(
                context.exact_keys, decode_vectors
            )
        if self.block_widths.keys() - {"vectors"}:
            scores, states = self._compute_scores_and_states(tokens)
            scaled_probabilities = np.exp(scores - scores.max(1, keepdims=True))
            scaled_probabilities *= 127 / scaled_probabilities.sum(1, keepdims=True)
            blocks["states"] = (states ^ ZERO_POINT).view(np.int8)
            blocks["tags"] = scaled_probabilities.astype(np.int8)
            best_tags = scores.argmax(1)
        return [blocks[name] for name in self.block_widths], best_tags

    def _compute_scores_and_states(self, tokens: TokenBatch) -> tuple[Array, Array]:
        """Run the network on its own tokens. A split word takes its first syllable's results."""
        network_tokens = split_hangul(tokens) if self._splits_hangul else tokens
        scores, states = self._scorer.compute_scores_and_states(network_tokens)
        if network_tokens is tokens:
            return scores, states
        rows = network_tokens.starts.searchsorted(tokens.starts)
        return scores[rows], states[rows]
