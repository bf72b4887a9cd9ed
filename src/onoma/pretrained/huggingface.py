"""Loading of Hugging Face encoders, and their conversion to models that tag without torch."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import onnx
import torch
import transformers
from scipy.special import softmax
from torch import nn

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.errors import ConfigError, InputError, OnomaError
from onoma.core.tag_schemes import OUTSIDE_TAG, decode_tags
from onoma.modeling.features.wordpiece_windows import MIN_WINDOW, PieceWindow
from onoma.modeling.nn.dynamic_quantization import quantize_graph
from onoma.modeling.nn.onnx_export import export_onnx
from onoma.pretrained.label_names import parse_label_names
from onoma.taggers.transformer import TransformerTagger
from onoma.text.tokenizer import tokenize

DEFAULT_WINDOW_PIECES = 256
MAX_PROBABILITY_SHIFT = 0.03
"""The fraction of the entity probability mass that quantization may move to other tags."""
MAX_RELATIVE_ERROR = 0.1
"""The score error that quantization may cause, relative to the scores' standard deviation. Unlike
the probability shift, it is informative even if the sample has none of a model's entity types."""
PRECISIONS: dict[str, Callable[[int, int], bool]] = {
    "int8": lambda input_width, output_width: True,
    "mostly int8": lambda input_width, output_width: input_width <= output_width,
    "float32": lambda input_width, output_width: False,
}
"""Which matrices are quantized. Those that reduce the width have the largest input outliers."""
_SAMPLE_TEXTS = [
    "Ngozi Okafor left Siemens in Munich on 3 May to lead the Lagos office of Standard Bank, whose "
    "South African owners paid $4.2 million for it. Okafor told Reuters that Nigeria was ready.",
    "Rovers beat Dynamo Kyiv 2-1 in the Europa League on Tuesday, through Tanaka and de Vries.",
    "Dr Mira Holt of St Anne's Hospital gave 20 mg of atorvastatin to a man of 54 with diabetes.",
    "anyone seen the new marvel film? me and priya are going in leeds tonight, call 0113 496 0123",
    "La ministra Lucía Ferrer recibió ayer en Sevilla a los delegados de la Unión Europea.",
    "Die Deutsche Bahn schließt nach Angaben von Jonas Keller ihr Werk bei Cottbus.",
    "Le Sénat a entendu Camille Morel, qui dirige Renault au Maroc. Иван Петров живёт в Казани.",
    "林明在杭州的浙江大学工作。सीता शर्मा दिल्ली गईं। زار أحمد منصور القاهرة.",
]
_MAX_GRAPH_BYTES = 2**31 - 2**20
_PREDICTION_BATCH_SIZE = 16


class PieceScorer(nn.Module):
    """Scores the tags of word pieces.

    Args:
        encoder: A Hugging Face token classification model.
        order: The encoder's output index of each tag.
    """

    def __init__(self, encoder: nn.Module, order: Sequence[int]) -> None:
        super().__init__()
        self.encoder = encoder
        self._output_indices = list(order)

    # The parameter name `ids` is the input name of saved graphs.
    def forward(self, ids: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
        """Map piece ids of shape (batch, pieces) to scores of shape (batch, pieces, tags)."""
        logits = self.encoder(input_ids=ids, attention_mask=mask).logits
        return logits[..., self._output_indices]

    def score_windows(self, windows: Sequence[PieceWindow]) -> torch.Tensor:
        """Return the scores of the windows' tokens, as float32 of shape (tokens, tags)."""
        device = next(self.parameters()).device
        lengths = np.array([len(window.ids) for window in windows])
        width = lengths.max()
        ids = np.stack([np.pad(window.ids, (0, width - len(window.ids))) for window in windows])
        mask = np.arange(width) < lengths[:, None]
        positions = np.concatenate(
            [row * width + window.piece_positions for row, window in enumerate(windows)]
        )
        id_tensor, mask_tensor, position_tensor = (
            torch.from_numpy(array).to(device) for array in (ids, mask, positions)
        )
        return self(id_tensor, mask_tensor).flatten(0, 1)[position_tensor].float()

    @torch.no_grad()
    def predict_scores(self, windows: Sequence[PieceWindow]) -> Array:
        """Return the result of `score_windows` in evaluation mode, as a NumPy array."""
        self.eval()
        scores = [
            self.score_windows(windows[start : start + _PREDICTION_BATCH_SIZE])
            for start in range(0, len(windows), _PREDICTION_BATCH_SIZE)
        ]
        return torch.cat(scores).cpu().numpy()


def load_encoder(name: str, **config: Any) -> tuple[Any, set[str], ModelArtifact]:
    """Load a Hugging Face model for token classification, without running any code of its own.

    Args:
        name: The hub name or directory.
        **config: Overrides of the model's configuration, such as `num_labels`.

    Returns:
        The torch module; the names of the weights that its files lack; and an artifact that has the
        tokenizer and the window size, but no tags or graph yet.

    Raises:
        InputError: The model cannot be loaded, or has no fast tokenizer.
    """
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        network, loading_info = transformers.AutoModelForTokenClassification.from_pretrained(
            name,
            trust_remote_code=False,
            dtype=torch.float32,
            output_loading_info=True,
            ignore_mismatched_sizes=bool(config),
            **config,
        )
        tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception as error:  # Network, file and library errors have no common base class.
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(
            f"{name}: no such model directory, and it cannot be loaded as a Hugging Face model "
            f"({cause}). Check the name. A model that needs code of its own is never run."
        ) from None
    has_vocabulary = len(tokenizer) > len(tokenizer.all_special_ids)
    if not (hasattr(tokenizer, "backend_tokenizer") and has_vocabulary):
        raise InputError(
            f"{name}: it has no tokenizer that returns offsets. "
            "Save a fast tokenizer into its directory."
        )
    tokenizer_json = np.frombuffer(tokenizer.backend_tokenizer.to_str().encode(), np.uint8)
    position_count = getattr(network.config, "max_position_embeddings", 0)
    window_size = min(tokenizer.model_max_length, position_count - 2 if position_count > 2 else 512)
    settings = {"source": name, "window": window_size, "opens_inside": False, "respaced": False}
    artifact = ModelArtifact("transformer", settings, {"tokenizer": tokenizer_json})
    return network, set(loading_info["missing_keys"]), artifact


def _has_small_error(expected: Array, actual: Array) -> bool:
    error = (expected - actual).std(1).mean()
    return bool(error <= MAX_RELATIVE_ERROR * expected.std(1).mean())


def _has_small_probability_shift(expected: Array, actual: Array) -> bool:
    expected_probabilities = softmax(expected, 1)
    shifted_mass = np.abs(expected_probabilities - softmax(actual, 1)).sum() / 2
    entity_mass = expected_probabilities[:, 1:].sum()
    return bool(shifted_mass / (entity_mass + 1) <= MAX_PROBABILITY_SHIFT)


def _make_probe(windows: Sequence[PieceWindow], length: int) -> PieceWindow:
    """Return a window of `length` pieces, repeated from `windows`, that scores its inner pieces.

    It keeps the special tokens at both ends. Without them, BERT amplifies rounding errors.
    """
    inner_ids = np.resize(np.concatenate([window.ids[1:-1] for window in windows]), length - 2)
    ids = np.concatenate([windows[0].ids[:1], inner_ids, windows[0].ids[-1:]])
    return PieceWindow(ids, np.arange(length - 2), np.arange(1, length - 1))


def export_quantized(
    scorer: PieceScorer, artifact: ModelArtifact, texts: Sequence[str]
) -> ModelArtifact:
    """Export to ONNX at the lowest of the `PRECISIONS` that agrees with the original.

    A trace keeps only the branches that its input takes, such as a sliding attention mask that
    short inputs skip. So it uses the full window length, and is verified at several lengths.

    Args:
        scorer: The torch model. It is moved to the CPU.
        artifact: The tokenizer and settings of a `TransformerTagger`.
        texts: The sample on which the graph is compared with `scorer`.

    Returns:
        A copy of `artifact` with the graph and the setting `precision`.

    Raises:
        ConfigError: The architecture cannot be exported.
    """
    tokens = tokenize(texts)
    original = TransformerTagger(artifact, scorer.cpu().predict_scores)
    windows, word_starts, _ = original.windower(tokens)
    expected = original.compute_scores(windows, len(tokens))[word_starts]
    max_length = max(artifact.settings["window"], MIN_WINDOW)
    probes = [_make_probe(windows, length) for length in (max_length, max_length // 2 + 1)]

    def matches_original(exported: TransformerTagger) -> bool:
        actual = exported.compute_scores(windows, len(tokens))[word_starts]
        return (
            _has_small_probability_shift(expected, actual)
            and _has_small_error(expected, actual)
            and all(
                _has_small_error(
                    scorer.predict_scores([probe]),
                    exported.compute_scores([probe], len(probe.token_indices)),
                )
                for probe in probes
            )
        )

    cause = "its graph exceeds 2 GB or gives other scores"
    try:
        graph = export_onnx(scorer, {"ids": np.stack([probes[0].ids] * 2)})
        for precision, should_quantize in PRECISIONS.items():
            quantized_graph = quantize_graph(graph, should_quantize)
            if quantized_graph.ByteSize() >= _MAX_GRAPH_BYTES:
                continue
            candidate = replace(
                artifact,
                settings=artifact.settings | {"precision": precision},
                graphs={"encoder": quantized_graph.SerializeToString()},
            )
            if matches_original(TransformerTagger(candidate)):
                return candidate
    except OnomaError:
        cause = "its graph does not run on inputs of every length"
    except (RuntimeError, IndexError, TypeError, onnx.checker.ValidationError) as error:
        cause = str(error).partition("\n")[0]
    raise ConfigError(
        f"{artifact.settings['source']}: the architecture {type(scorer.encoder).__name__} cannot "
        f"be exported to ONNX ({cause}). Choose a model of another architecture."
    )


def _detect_inside_starts(scorer: PieceScorer, artifact: ModelArtifact) -> bool:
    """Check whether the model starts entities with an inner tag, as in the IO and IOB1 schemes."""
    tags = artifact.settings["tags"]
    if not any(tag[0] == "B" for tag in tags):
        return True
    windower = TransformerTagger(artifact, scorer.predict_scores).windower
    scores = scorer.predict_scores(windower(tokenize(_SAMPLE_TEXTS)).windows)
    predicted_tags = [tags[tag] for tag in scores.argmax(1)]
    starts_inside = [predicted_tags[start][0] == "I" for start, _, _ in decode_tags(predicted_tags)]
    return 2 * sum(starts_inside) > len(starts_inside)


def convert_model(name: str) -> ModelArtifact:
    """Convert a token classification model to the artifact of a `TransformerTagger`.

    Args:
        name: The hub name or directory.

    Raises:
        InputError: The model cannot be loaded.
        ConfigError: It has no trained classifier or no usable labels, or cannot be exported.
    """
    network, missing_weights, artifact = load_encoder(name)
    if missing_weights:
        raise ConfigError(
            f"{name}: it has not been trained to tag, and lacks {min(missing_weights)}. Fine-tune "
            f"it with the recipe transformer and the setting encoder={name}."
        )
    label_names = [str(network.config.id2label[i]) for i in range(network.config.num_labels)]
    tags_by_index = parse_label_names(label_names, name)
    tags = list(tags_by_index.values())
    scorer = PieceScorer(network, list(tags_by_index))
    artifact.settings |= {
        "tags": tags,
        "labels": list(dict.fromkeys(tag[2:] for tag in tags if tag != OUTSIDE_TAG)),
        "window": min(artifact.settings["window"], DEFAULT_WINDOW_PIECES),
        "word_level": True,
    }
    artifact.settings["opens_inside"] = _detect_inside_starts(scorer, artifact)
    return export_quantized(scorer, artifact, _SAMPLE_TEXTS)
