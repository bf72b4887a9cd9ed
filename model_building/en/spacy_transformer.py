"""spaCy's pipeline `en_core_web_trf` in int8, with the hidden state of each token.

spaCy's own loader needs a library that current torch cannot import.
"""

import io
import json
import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
import transformers
from srsly import msgpack_loads
from tokenizers import Regex, pre_tokenizers

from model_building.en.gold_corpora import LabeledSpan
from onoma.core.artifact import ModelArtifact
from onoma.core.parallel import map_parallel
from onoma.modeling.features.wordpiece_windows import PieceWindow, PieceWindower
from onoma.modeling.nn.dynamic_quantization import quantize_graph
from onoma.modeling.nn.onnx_export import export_onnx
from onoma.modeling.onnx_session import OnnxGraph
from onoma.pretrained.huggingface import PRECISIONS, PieceScorer
from onoma.text.tokenizer import tokenize

TOKENIZER_NAME, WINDOW_PIECES = "FacebookAI/roberta-base", 144
BEGIN, IN, LAST, UNIT, OUT = range(1, 6)
_WEIGHT_NAME_MAP = {
    "curated_encoder.embeddings.inner": "embeddings",
    "curated_encoder.layers": "encoder.layer",
    "layer_norm": "LayerNorm",
    "mha.output": "attention.output.dense",
    "attn_output_layernorm": "attention.output.LayerNorm",
    "ffn.intermediate": "intermediate.dense",
    "ffn.output": "output.dense",
    "ffn_output_layernorm": "output.LayerNorm",
}
_TOKEN_REMAINDER = re.compile(r"['’][A-Za-z]{3,}|(?<=Inc|Ltd|orp| Co| Jr| Sr)\.|")
"""The characters that spaCy's token includes beyond onoma's."""


def _export_encoder(model_directory: Path, projection: dict) -> OnnxGraph:
    """Export the pipeline's RoBERTa encoder and its output projection as an int8 graph."""
    ((shim,),) = filter(
        None, msgpack_loads((model_directory / "transformer/model").read_bytes())["shims"]
    )
    weights = {}
    for name, value in torch.load(io.BytesIO(msgpack_loads(shim)["state"]), "cpu").items():
        for old, new in _WEIGHT_NAME_MAP.items():
            name = name.replace(old, new)
        if "mha.input" in name:
            for part, chunk in zip(("query", "key", "value"), value.chunk(3), strict=True):
                weights[name.replace("mha.input", f"attention.self.{part}")] = chunk
        else:
            weights[name] = value
    piece_counts = {"vocab_size": 50265, "max_position_embeddings": 514, "type_vocab_size": 1}
    config = transformers.RobertaConfig(
        **piece_counts, layer_norm_eps=1e-5, num_labels=len(projection["b"])
    )
    network = transformers.RobertaForTokenClassification(config)
    network.roberta.load_state_dict(weights)
    network.classifier.load_state_dict({"weight": projection["W"], "bias": projection["b"]})
    graph = export_onnx(
        PieceScorer(network, range(len(projection["b"]))), {"ids": np.full((2, 20), 5)}
    )
    graphs = {"encoder": quantize_graph(graph, PRECISIONS["int8"]).SerializeToString()}
    return OnnxGraph(ModelArtifact("transformer", {}, {}, graphs), "encoder")


class SpacyTransformer:
    """Greedy transition-based decoding, from each token and the open entity's first and last."""

    def __init__(self, model_directory: Path) -> None:
        tokenizer = transformers.AutoTokenizer.from_pretrained(TOKENIZER_NAME).backend_tokenizer
        punctuation_splitter = pre_tokenizers.Split(Regex(r"['’]s\b| ?[^\w\s]"), "isolated")
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
            [punctuation_splitter, tokenizer.pre_tokenizer]
        )
        self._windower = PieceWindower(tokenizer.to_str(), WINDOW_PIECES, respaced=False)
        self._action_layer, projection = (
            {name: torch.tensor(array) for name, array in layer.items()}
            for layer in msgpack_loads((model_directory / "ner/model").read_bytes())["params"]
            if layer
        )
        self._encoder, self._width = (
            _export_encoder(model_directory, projection),
            len(projection["b"]),
        )
        counts = json.loads(msgpack_loads((model_directory / "ner/moves").read_bytes())["moves"])
        self._actions = [
            (int(action), label)
            for action, label_counts in counts.items()
            for label in sorted(label_counts, key=label_counts.get, reverse=True)
        ]
        is_legal_after = [
            [
                action in (IN, LAST) and label == open_label
                if previous_action in (BEGIN, IN)
                else action == OUT or (action in (BEGIN, UNIT) and bool(label))
                for action, label in self._actions
            ]
            for previous_action, open_label in self._actions
        ]
        self._is_legal_after = torch.tensor(is_legal_after)

    def _compute_token_states(self, window: PieceWindow) -> np.ndarray:
        """Return the mean state of each token's pieces."""
        states, positions = self._encoder({"ids": window.ids[None]})[0][0], window.piece_positions
        cumulative_states = np.pad(states, ((1, 0), (0, 0))).cumsum(0, float)
        piece_counts = np.diff(positions, append=positions[-1] + 1).clip(1)
        return (
            cumulative_states[positions + piece_counts] - cumulative_states[positions]
        ) / piece_counts[:, None]

    def _decode_actions(self, states: torch.Tensor, token_offsets: np.ndarray) -> list[int]:
        """Return each token's action. All texts advance together, one token a step."""
        feature_scores = torch.einsum("ni,fopi->fnop", states, self._action_layer["W"])
        action_types = torch.tensor([action for action, _ in self._actions])
        starts, ends = (torch.from_numpy(x) for x in (token_offsets[:-1], token_offsets[1:]))
        actions = torch.zeros(len(states) + 1, dtype=torch.long)
        action, entity_starts = (
            torch.full_like(starts, len(action_types) - 1),
            torch.zeros_like(starts),
        )
        for step in range(np.diff(token_offsets).max()):
            indices, is_open = (
                (starts + step).clamp(max=len(states) - 1),
                action_types[action] <= IN,
            )
            entity = feature_scores[1, entity_starts] + feature_scores[2, indices - 1]
            entity = entity.where(is_open[:, None, None], self._action_layer["pad"][0, 1:].sum(0))
            scores = (feature_scores[0, indices] + entity + self._action_layer["b"]).amax(2)
            action = scores.where(self._is_legal_after[action], -torch.inf).argmax(1)
            entity_starts = entity_starts.where(is_open, indices)
            actions[indices.where(starts + step < ends, -1)] = action
        return actions[:-1].tolist()

    def __call__(self, texts: list[str]) -> list[tuple[list[LabeledSpan], np.ndarray]]:
        """Return the OntoNotes spans and the token states of each text."""
        tokens = tokenize([text.replace("\n", " ") for text in texts])
        windows, starts, ends = self._windower(tokens)
        states = np.zeros((len(tokens), self._width), np.float32)
        for window, window_states in zip(
            windows, map_parallel(self._compute_token_states, windows), strict=True
        ):
            states[window.token_indices] = window_states
        token_offsets, states = starts.searchsorted(tokens.token_offsets), states[starts]
        actions, spans_by_text = self._decode_actions(torch.from_numpy(states), token_offsets), []
        for text, text_offset, token_range in zip(
            texts, tokens.text_offsets, pairwise(token_offsets), strict=False
        ):
            spans_by_text.append([])
            for i in range(*token_range):
                action, label = self._actions[actions[i]]
                if action in (BEGIN, UNIT):
                    start = int(tokens.starts[starts[i]] - text_offset)
                if action in (LAST, UNIT):
                    end = _TOKEN_REMAINDER.match(text, tokens.ends[ends[i] - 1] - text_offset).end()
                    spans_by_text[-1].append((start, end, label))
        token_states = states[(starts.searchsorted(np.arange(len(tokens)), "right") - 1).clip(0)]
        return [
            *zip(
                spans_by_text,
                np.split(token_states.astype(np.float16), tokens.token_offsets[1:-1]),
                strict=True,
            )
        ]
