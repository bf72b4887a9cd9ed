"""The states of a bidirectional language model, as inputs of another model."""

import numpy as np

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.modeling.features.batch_inputs import SequenceBatch
from onoma.modeling.features.context_attributes import TokenContext
from onoma.modeling.features.subword_hashing import hash_subwords
from onoma.modeling.onnx_session import OnnxGraph

LANGUAGE_MODEL_KIND = "language"
SUBWORD_BUCKET_COUNT = 1 << 15


def build_sentence_batch(context: TokenContext) -> SequenceBatch:
    """Build the language model's input: sentences whose words are hashed subword features."""
    token_indices = np.arange(len(context.exact_keys))
    subword_rows, _ = hash_subwords(
        context.tokens, token_indices, context.folded_keys, SUBWORD_BUCKET_COUNT
    )
    return SequenceBatch(context, context.opens, subword_rows)


class LanguageModelFeatures:
    """Has the interface of `LookupTable`, with dense inputs and no attribute columns."""

    column_count = 0

    def __init__(self, artifact: ModelArtifact) -> None:
        self._artifact = artifact
        self._graph = OnnxGraph(artifact, "states")
        self.width = artifact.get_setting("width", int)

    def __call__(self, context: TokenContext) -> tuple[Array, Array]:
        """Return an int64 array of shape (tokens, 0), and int8 states of shape (tokens, width).

        Raises:
            CorruptModelError: The graph's output does not have the saved width.
        """
        states = build_sentence_batch(context).run_network(self._graph)
        if states.shape[1:] != (self.width,):
            raise self._artifact.make_corrupt_error(
                f"the states of its language model do not have the width {self.width}"
            )
        return np.zeros((len(states), 0), np.int64), (127 * states).round().astype(np.int8)
