"""Tagging with a neural network whose head scores tags, spans or shift-reduce actions."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.modeling.decoders.linear_chain import Lattice
from onoma.modeling.decoders.semi_markov import decode_nested_segments
from onoma.modeling.decoders.shift_reduce import REDUCE, decode_greedy
from onoma.modeling.features.batch_inputs import InputFeed, SequenceBatch, mark_sequence_starts
from onoma.modeling.onnx_session import OnnxGraph
from onoma.taggers.feature_tagger import FeatureTagger
from onoma.taggers.featurizer import FeatureBatch
from onoma.taggers.token_tagger import PRUNING_MARGIN, TokenSpans, decode_best_spans
from onoma.text.tokenizer import TokenBatch

GraphsByName = Mapping[str, Callable[[InputFeed], list[Array]]]


class NeuralTagger(FeatureTagger):
    """Runs the graph "network", and decodes its output according to the setting `head`.

    Args:
        artifact: A model of kind "neural".
        graphs: Replace the artifact's ONNX graphs, as during training.
    """

    def __init__(self, artifact: ModelArtifact, graphs: GraphsByName | None = None) -> None:
        super().__init__(artifact)
        self._head = artifact.get_setting("head", str)
        self._by_document = artifact.get_setting("by_document", bool)
        graph_names = ["network", "step"] if self._head == "transition" else ["network"]
        self._graphs = graphs or {name: OnnxGraph(artifact, name) for name in graph_names}
        if self._head not in ("span", "transition"):
            state_count = len(self.tagset) + 1
            transitions = artifact.get_float_array("transitions", state_count, state_count)
            self._transitions = transitions + self.tagset.build_constraints()

    def predict_spans(self, texts: list[str], tokens: TokenBatch) -> TokenSpans:
        """Run the network, and decode its output."""
        batch = self.featurizer(texts, tokens)
        is_start = mark_sequence_starts(batch.context, self._by_document)
        inputs = SequenceBatch(batch.context, is_start, self.compute_features(batch), batch.dense)
        outputs = inputs.run_network(self._graphs["network"])
        if self._head == "span":
            return self._decode_nested_spans(outputs, batch)
        if self._head == "transition":
            return self._decode_actions(outputs, batch)
        return self._decode_tags(outputs, batch)

    def _validate_scores(self, scores: Array, rank: int, width: int) -> None:
        if scores.ndim != rank or scores.shape[-1] != width or scores.dtype != np.float32:
            raise self._artifact.make_corrupt_error("its labels do not match its weights")

    def _decode_tags(self, scores: Array, batch: FeatureBatch) -> TokenSpans:
        self._validate_scores(scores, 2, len(self.tagset))
        offsets = self.compute_sequence_offsets(batch)
        lattice = Lattice(
            self.apply_recall_bias(scores), offsets, self._transitions, PRUNING_MARGIN
        )
        return decode_best_spans(lattice, self.tagset)

    def _decode_nested_spans(self, scores: Array, batch: FeatureBatch) -> TokenSpans:
        self._validate_scores(scores, 3, len(self.labels) + 1)
        sentence_indices = batch.context.sentence_indices
        sentence_ends = sentence_indices.searchsorted(sentence_indices, "right")
        max_lengths = sentence_ends - np.arange(len(sentence_indices))
        return TokenSpans(*decode_nested_segments(self.apply_recall_bias(scores), max_lengths))

    def _decode_actions(self, token_states: Array, batch: FeatureBatch) -> TokenSpans:
        padded_states = np.pad(token_states, ((0, 1), (0, 0)))

        def score_actions(
            state: Any, last_actions: Array, moved_tokens: Array, front_tokens: Array
        ) -> tuple[Array, Array]:
            if state is None:
                state = np.zeros((len(last_actions), 3 * token_states.shape[1]), np.float32)
            feed = {
                "state": state,
                "last": last_actions,
                "moved": padded_states[moved_tokens],
                "front": padded_states[front_tokens],
            }
            next_state, scores = self._graphs["step"](feed)
            self._validate_scores(scores, 2, REDUCE + len(self.labels))
            return next_state, scores

        sentence_offsets = np.append(batch.context.opens.nonzero()[0], len(token_states))
        return TokenSpans(*decode_greedy(sentence_offsets, score_actions))
