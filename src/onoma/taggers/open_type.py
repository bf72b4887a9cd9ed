"""A tagger that finds entities of any type, given the type's name."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.errors import ConfigError, emit_notice
from onoma.core.parallel import map_parallel
from onoma.modeling.features.context_attributes import TokenContext
from onoma.modeling.features.type_names import validate_type_names
from onoma.modeling.scorers.open_type import OpenTypeScorer, TokenWindow
from onoma.taggers.token_tagger import TokenSpans, TokenTagger
from onoma.text.language_detection import find_non_english_spans, load_detector_weights
from onoma.text.tokenizer import TokenBatch, tokenize

OPEN_TYPE_KIND = "open_type"
NOT_ENGLISH_MESSAGE = (
    "The open-type model is for English, and this text seems to be in another language. "
    "Expect missed and wrong entities."
)
_STATE_SCALE = 50
"""Converts states, whose standard deviation is about 0.4, to int8."""
_MAX_NON_ENGLISH_FRACTION = 0.1
"""The fraction of a batch that may be classified as not English, as some English lines are."""


def has_non_english_text(texts: Sequence[str]) -> bool:
    """Check whether over a tenth of the characters of `texts` seem to be in another language."""
    spans = find_non_english_spans(texts, load_detector_weights())
    character_count = sum(end - start for _, start, end in spans)
    return character_count > _MAX_NON_ENGLISH_FRACTION * sum(map(len, texts))


def replace_types(artifact: ModelArtifact, types: Sequence[str]) -> ModelArtifact:
    """Return a copy of an open-type model whose labels are `types`, exactly as written.

    Raises:
        ConfigError: The model is of another kind, or `types` fails `validate_type_names`.
        TypeError: `types` is not a sequence of strings.
    """
    validate_type_names(types)
    if artifact.kind != OPEN_TYPE_KIND:
        raise ConfigError(
            f"{artifact.directory}: this model's labels are fixed. Omit `types`, or use the "
            "model open-types."
        )
    return replace(artifact, settings=artifact.settings | {"labels": list(types)})


def _select_disjoint_spans(candidates: TokenSpans, token_count: int) -> TokenSpans:
    """Select spans greedily by probability, skipping those that overlap a selected one."""
    is_covered = np.zeros(token_count, bool)
    selected_indices = []
    for index in np.argsort(-candidates.probabilities, kind="stable"):
        span_coverage = is_covered[candidates.starts[index] : candidates.ends[index]]
        if not span_coverage.any():
            span_coverage[:] = True
            selected_indices.append(index)
    return TokenSpans(*(column[sorted(selected_indices)] for column in candidates))


class OpenTypeTagger(TokenTagger):
    """Finds the types that its artifact's labels name. An entity has the most specific that fits.

    Args:
        artifact: A model of kind "open_type".
        scorer: A scorer of the same model and labels. Default: a new one.

    Raises:
        ConfigError: There are no labels or over 100, or one is empty, repeated or too long.
    """

    def __init__(self, artifact: ModelArtifact, scorer: OpenTypeScorer | None = None) -> None:
        super().__init__(artifact)
        self._threshold = artifact.get_setting("threshold", float)
        self._scorer = scorer or OpenTypeScorer(artifact, self.labels)

    def with_types(self, types: Sequence[str]) -> OpenTypeTagger:
        """Return a tagger of other `types`, without loading the model again."""
        artifact = replace_types(self._artifact, types)
        return OpenTypeTagger(artifact, self._scorer.with_types(types))

    def compute_dense_inputs(self, context: TokenContext) -> tuple[list[Array], Array]:
        """Compute the inputs of a model that uses this one as a source of features.

        Returns:
            The states and the tag probabilities, each int8 of shape (tokens, width); and each
            token's best tag, int64 of shape (tokens,).
        """
        states, probabilities = self._scorer.compute_token_features(context)
        blocks = (states * _STATE_SCALE).clip(-127, 127), np.sqrt(probabilities) * 127
        return [block.round().astype(np.int8) for block in blocks], probabilities.argmax(1)

    def measure_block_widths(self) -> dict[str, int]:
        """Return the width of each block of `compute_dense_inputs`, by running the model once."""
        (states, tags), _ = self.compute_dense_inputs(TokenContext(tokenize(["a"])))
        return {"states": states.shape[1], "tags": tags.shape[1]}

    def _find_candidates(self, window: TokenWindow) -> TokenSpans:
        probabilities, _ = self._scorer.score_window(window, self._recall_bias)
        rows, length_indices = (probabilities.max(2) > self._threshold).nonzero()
        type_probabilities = probabilities[rows, length_indices]
        starts = rows + window.start
        return TokenSpans(
            starts,
            starts + length_indices + 1,
            self._scorer.type_indices[type_probabilities.argmax(1)],
            type_probabilities.max(1).astype(np.float64),
        )

    def predict_spans(self, texts: list[str], tokens: TokenBatch) -> TokenSpans:
        """Select the most probable spans above the threshold that do not overlap."""
        if has_non_english_text(texts):
            emit_notice(NOT_ENGLISH_MESSAGE)
        windows = self._scorer.split_windows(TokenContext(tokens))
        candidates = map_parallel(self._find_candidates, windows)
        columns = map(np.concatenate, zip(*candidates, strict=True))
        return _select_disjoint_spans(TokenSpans(*columns), len(tokens))
