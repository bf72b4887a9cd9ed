"""Base classes and decoding steps of the taggers that predict token spans."""

from abc import abstractmethod
from collections.abc import Sequence
from copy import copy
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.batching import WINDOW_CHARACTERS
from onoma.core.document import Doc, Entity
from onoma.core.tagset import TagSet
from onoma.modeling.decoders.linear_chain import Lattice
from onoma.taggers.base import Tagger
from onoma.taggers.registry import RegisteredTagger
from onoma.taggers.windowing import tag_in_windows
from onoma.text.decoded_view import predict_decoded
from onoma.text.expressions.spans import merge_expressions
from onoma.text.hangul import split_hangul
from onoma.text.tokenizer import TokenBatch, tokenize

PRUNING_MARGIN = 9.0
"""Tags that score this far below a token's best, a probability ratio of 8,000, are not decoded."""
RECALL_BIAS = 2.5
"""What an eager tagger subtracts from the score of the O tag."""


class TokenScorer(Protocol):
    """Scores each tag of a `TagSet` for each token."""

    tag_count: int

    def compute_scores(self, tokens: TokenBatch) -> Array:
        """Return the tag scores: float32, shape (tokens, tag_count)."""


class TokenSpans(NamedTuple):
    """Labeled token spans of a batch, sorted by start. Each array has shape (spans,).

    Attributes:
        starts: The index of each span's first token.
        ends: The index after each span's last token.
        labels: Indices into the tagger's labels.
        probabilities: The probability that both the span and its label are correct.
    """

    starts: Array
    ends: Array
    labels: Array
    probabilities: Array


def decode_best_spans(lattice: Lattice, tagset: TagSet) -> TokenSpans:
    """Return the spans on the best path of `lattice`, with their marginal probabilities."""
    starts, ends, labels = tagset.decode(lattice.find_best_path())
    return TokenSpans(starts, ends, labels, lattice.compute_span_probabilities(starts, ends))


def decode_paragraph_spans(
    scores: Array, tokens: TokenBatch, transitions: Array, tagset: TagSet
) -> TokenSpans:
    """Decode each paragraph as one tag sequence.

    Args:
        scores: float32, shape (tokens, tags).
        tokens: The tokens of a batch.
        transitions: float64, shape (tags + 1, tags + 1). The last index is the sequence boundary.
        tagset: The tags that the scores refer to.

    Returns:
        The spans on the best paths.
    """
    lattice = Lattice(scores, tokens.compute_paragraph_offsets(), transitions, PRUNING_MARGIN)
    return decode_best_spans(lattice, tagset)


def apply_platt_scaling(probabilities: Array, slope: float, intercept: float) -> Array:
    """Calibrate probabilities by a linear function of their log odds."""
    inverse_odds = 1 / probabilities.clip(1e-6, 1 - 1e-6) - 1
    return 1 / (1 + inverse_odds**slope * np.exp(-intercept))


def build_entities(
    texts: list[str], tokens: TokenBatch, spans: TokenSpans, label_names: tuple[str, ...]
) -> list[list[Entity]]:
    """Convert token spans to entities with character offsets.

    Args:
        texts: The texts of a batch.
        tokens: Their tokens.
        spans: Spans over `tokens`.
        label_names: The name of each label index.

    Returns:
        The entities of each text.
    """
    token_starts, token_ends, labels, probabilities = spans
    text_indices = tokens.token_offsets.searchsorted(token_starts, "right") - 1
    text_offsets = tokens.text_offsets[text_indices]
    starts = tokens.starts[token_starts] - text_offsets
    ends = tokens.ends[token_ends - 1] - text_offsets
    columns = (text_indices, starts, ends, labels, probabilities.round(4))
    rows = zip(*(column.tolist() for column in columns), strict=True)
    new_tuple = tuple.__new__  # Twice as fast as calling Entity.
    entities = [
        new_tuple(Entity, (start, end, label_names[label], texts[index][start:end], score, None))
        for index, start, end, label, score in rows
    ]
    entity_offsets = token_starts.searchsorted(tokens.token_offsets).tolist()
    return [entities[start:end] for start, end in pairwise(entity_offsets)]


class TokenTagger(RegisteredTagger):
    """Predicts entities that consist of whole tokens and cross no blank line.

    It decodes the text if the setting `decode_text` is true, tokenizes, splits long texts into
    windows and calibrates. With `match_expressions`, patterns find dates in figures and amounts
    of money. A subclass implements `predict_spans`.

    Raises:
        CorruptModelError: The artifact's labels or calibration are invalid.
    """

    def __init__(self, artifact: ModelArtifact) -> None:
        settings = artifact.settings
        labels = artifact.get_setting("labels", list)
        calibration = (
            artifact.get_setting("calibration", list) if "calibration" in settings else [1, 0]
        )
        if not all(isinstance(label, str) for label in labels):
            raise artifact.make_corrupt_error("its labels are not all strings")
        if len(calibration) != 2 or not all(isinstance(term, int | float) for term in calibration):
            raise artifact.make_corrupt_error("its calibration is not two numbers")
        self.tagset = TagSet(labels)
        self.labels = self.tagset.labels
        self.broader = artifact.get_setting("broader", dict) if "broader" in settings else {}
        self.scripts = tuple(artifact.get_setting("scripts", list) if "scripts" in settings else ())
        self._artifact = artifact
        self._calibration = calibration
        self._recall_bias = 0.0
        # Saved as "least". A span with a lower score is more likely to lower F1 than to raise it.
        self._min_score = artifact.get_setting("least", float) if "least" in settings else 0.0
        # Older manifests lack this setting, so their models still read the text as it is.
        self._decodes_text = "decode_text" in settings and artifact.get_setting("decode_text", bool)
        self._matches_expressions = settings.get("match_expressions") is True
        self._splits_hangul = settings.get("split_hangul") is True

    @abstractmethod
    def predict_spans(self, texts: list[str], tokens: TokenBatch) -> TokenSpans:
        """Predict the spans of a non-empty batch of tokens, with uncalibrated probabilities."""

    def eager(self) -> Tagger:
        """Return a copy that penalizes the O tag and has no score threshold."""
        tagger = copy(self)
        tagger._recall_bias = RECALL_BIAS
        tagger._min_score = 0.0
        return tagger

    def apply_recall_bias(self, scores: Array) -> Array:
        """Lower the O column of `scores` in place if the tagger is eager, and return `scores`."""
        if self._recall_bias:
            scores[..., 0] -= self._recall_bias
        return scores

    def to_model(self) -> ModelArtifact:
        """Return the artifact that the tagger was created from."""
        return self._artifact

    def find(self, docs: Sequence[Doc]) -> list[list[Entity]]:
        """Predict the entities of short documents as one batch, and of long ones by window."""
        texts = [doc.text for doc in docs]
        if self._decodes_text:
            return predict_decoded(texts, self._predict_any_length)
        return self._predict_any_length(texts)

    def _predict_any_length(self, texts: list[str]) -> list[list[Entity]]:
        short_texts = [text for text in texts if len(text) <= WINDOW_CHARACTERS]
        short_predictions = iter(self._predict_entities(short_texts))
        predictions = [
            next(short_predictions)
            if len(text) <= WINDOW_CHARACTERS
            else tag_in_windows(text, lambda window: self._predict_entities([window])[0])
            for text in texts
        ]
        if self._matches_expressions:
            return list(map(merge_expressions, texts, predictions, strict=True))
        return predictions

    def _predict_entities(self, texts: list[str]) -> list[list[Entity]]:
        tokens = split_hangul(tokenize(texts)) if self._splits_hangul else tokenize(texts)
        if not len(tokens):
            return [[] for _ in texts]
        spans = self.predict_spans(texts, tokens)
        probabilities = apply_platt_scaling(spans.probabilities, *self._calibration)
        spans = spans._replace(probabilities=probabilities)
        if self._min_score:
            spans = TokenSpans(*(column[probabilities >= self._min_score] for column in spans))
        return build_entities(texts, tokens, spans, self.labels)


class SequenceTagger(TokenTagger):
    """Decodes the tag scores of a `TokenScorer`, with each paragraph as one sequence."""

    def __init__(self, artifact: ModelArtifact, scorer: TokenScorer) -> None:
        super().__init__(artifact)
        if scorer.tag_count != len(self.tagset):
            raise artifact.make_corrupt_error("its labels do not match its weights")
        self.scorer = scorer
        self._transitions = self.tagset.build_constraints()

    def predict_spans(self, texts: list[str], tokens: TokenBatch) -> TokenSpans:
        """Decode the best legal tag sequence of each paragraph."""
        scores = self.apply_recall_bias(self.scorer.compute_scores(tokens))
        return decode_paragraph_spans(scores, tokens, self._transitions, self.tagset)
