"""Tagging with a transformer that scores the tags of each word piece."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import regex

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.errors import OnomaError
from onoma.core.parallel import map_parallel
from onoma.core.tag_schemes import OUTSIDE_TAG, decode_tags
from onoma.modeling.decoders.linear_chain import Lattice
from onoma.modeling.features.context_attributes import TokenContext
from onoma.modeling.features.segmentation import (
    extend_over_hyphen_suffixes,
    find_line_offsets,
    find_word_continuations,
)
from onoma.modeling.features.wordpiece_windows import PieceWindow, PieceWindower
from onoma.modeling.onnx_session import OnnxGraph
from onoma.taggers.token_tagger import PRUNING_MARGIN, TokenSpans, TokenTagger
from onoma.text.tokenizer import TokenBatch

BATCH_PIECES = 256
ILLEGAL_TRANSITION_SCORE = -4.0
"""The score of a transition that the tag scheme forbids. A confident model can still take it."""
_PUNCTUATION = regex.compile(r"[.,:;'\"()-]+")
"""Never an entity alone. Models tag it arbitrarily if their training data joined it to a word."""
_DERIVED_ADJECTIVE_LABEL = "MISC"
"""CoNLL's label for an adjective derived from a name. It covers the whole word: `Oslo-based`."""
WindowEncoder = Callable[[Sequence[PieceWindow]], Array]
"""Returns the tag scores of the windows' tokens, concatenated: shape (tokens, tags)."""


def build_transitions(tags: Sequence[str], can_start_inside: bool) -> Array:
    """Build the transition scores of a tag scheme.

    Args:
        tags: The tag names, such as `B-PER`.
        can_start_inside: Whether an entity can start with an inner tag, as in IOB1.

    Returns:
        float64, shape (tags + 1, tags + 1). The last row and column are the sequence boundary.
    """
    has_end_tags = any(tag[0] in "EL" for tag in tags)

    def is_legal(previous: str, current: str) -> bool:
        if current[0] in "IMEL":
            return can_start_inside or (previous[0] in "BIM" and previous[2:] == current[2:])
        return not (has_end_tags and previous[0] in "BIM")

    states = [*tags, OUTSIDE_TAG]
    legal_mask = [[is_legal(previous, current) for current in states] for previous in states]
    return np.where(legal_mask, 0.0, ILLEGAL_TRANSITION_SCORE)


def _batch_by_length(windows: Sequence[PieceWindow]) -> Iterator[list[PieceWindow]]:
    """Batch windows of equal length, since padding would make a result depend on its batch."""
    windows_by_length = defaultdict(list)
    for window in windows:
        windows_by_length[len(window.ids)].append(window)
    for length, group in windows_by_length.items():
        batch_size = BATCH_PIECES // length + 1
        for start in range(0, len(group), batch_size):
            yield group[start : start + batch_size]


class TransformerTagger(TokenTagger):
    """Tags each token by the scores of its first word piece. Tag 0 is O.

    With the setting `word_level`, lines and words are those of
    `onoma.modeling.features.segmentation`, and a MISC entity includes a hyphenated suffix.

    Args:
        artifact: A model of kind "transformer".
        encoder: Replaces the artifact's ONNX graph, as during training.
    """

    def __init__(self, artifact: ModelArtifact, encoder: WindowEncoder | None = None) -> None:
        super().__init__(artifact)
        self._tags = [str(tag) for tag in artifact.get_setting("tags", list)]
        if self._tags[:1] != [OUTSIDE_TAG] or not all(
            tag == OUTSIDE_TAG or tag[2:] in self.labels for tag in self._tags
        ):
            raise artifact.make_corrupt_error("its tags do not match its labels")
        self._transitions = build_transitions(
            self._tags, artifact.get_setting("opens_inside", bool)
        )
        tokenizer_json = artifact.get_array("tokenizer", np.uint8, None).tobytes()
        self._is_word_level = "word_level" in artifact.settings and artifact.get_setting(
            "word_level", bool
        )
        window_size = artifact.get_setting("window", int)
        is_respaced = artifact.get_setting("respaced", bool)
        try:
            self.windower = PieceWindower(
                tokenizer_json.decode(), window_size, is_respaced, self._is_word_level
            )
        except OnomaError:
            raise
        except Exception as error:  # The tokenizers library raises no narrower type.
            raise artifact.make_corrupt_error(f"its tokenizer cannot be read ({error})") from None
        self._encoder = encoder
        self._graph = None if encoder else OnnxGraph(artifact, "encoder")

    def _run_graph(self, windows: Sequence[PieceWindow]) -> Array:
        assert self._graph
        logits = self._graph({"ids": np.stack([window.ids for window in windows])})[0]
        if logits.shape[2:] != (len(self._tags),):
            raise self._artifact.make_corrupt_error("its tags do not match its weights")
        return np.concatenate(
            [rows[window.piece_positions] for rows, window in zip(logits, windows, strict=True)]
        )

    def compute_scores(self, windows: Sequence[PieceWindow], token_count: int) -> Array:
        """Return the tag scores: float32, shape (token_count, tags), 0 for a token in no window."""
        scores = np.zeros((token_count, len(self._tags)), np.float32)
        batches = [list(windows)] if self._encoder and windows else list(_batch_by_length(windows))
        results = map_parallel(self._encoder or self._run_graph, batches)
        for batch, batch_scores in zip(batches, results, strict=True):
            scores[np.concatenate([window.token_indices for window in batch])] = batch_scores
        return scores

    def predict_spans(self, texts: list[str], tokens: TokenBatch) -> TokenSpans:
        """Decode the best tag sequence of each line or paragraph."""
        windows, word_starts, word_ends = self.windower(tokens)
        scores = self.apply_recall_bias(self.compute_scores(windows, len(tokens))[word_starts])
        if not self._is_word_level:
            paragraph_offsets = tokens.compute_paragraph_offsets()
            return self._decode_words(tokens, scores, word_starts, word_ends, paragraph_offsets)

        is_entity = np.zeros(len(tokens), np.bool_)
        is_entity[word_starts] = scores.argmax(1) > 0
        (head_indices,) = (~find_word_continuations(tokens, is_entity)[word_starts]).nonzero()
        spans = self._decode_words(
            tokens,
            scores[head_indices],
            word_starts[head_indices],
            np.maximum.reduceat(word_ends, head_indices),
            find_line_offsets(TokenContext(tokens)),
        )
        if _DERIVED_ADJECTIVE_LABEL not in self.labels:
            return spans
        is_adjective = spans.labels == self.labels.index(_DERIVED_ADJECTIVE_LABEL)
        return spans._replace(
            ends=extend_over_hyphen_suffixes(tokens, spans.starts, spans.ends, is_adjective)
        )

    def _decode_words(
        self,
        tokens: TokenBatch,
        scores: Array,
        word_starts: Array,
        word_ends: Array,
        sequence_offsets: Array,
    ) -> TokenSpans:
        """Decode one row of `scores` for each word. The other arrays hold token indices."""
        word_offsets = np.unique(word_starts.searchsorted(sequence_offsets))
        lattice = Lattice(scores, word_offsets, self._transitions, PRUNING_MARGIN)
        tags = [self._tags[tag] for tag in lattice.find_best_path()]
        word_spans = [
            (offset + start, offset + end, self.labels.index(label))
            for offset, next_offset in pairwise(word_offsets)
            for start, end, label in decode_tags(tags[offset:next_offset])
            if end - start > 1
            or not _PUNCTUATION.fullmatch(tokens.get_words(word_starts[[offset + start]])[0])
        ]
        starts, ends, labels = np.array(word_spans, np.int64).reshape(-1, 3).T.copy()
        probabilities = lattice.compute_span_probabilities(starts, ends)
        return TokenSpans(word_starts[starts], word_ends[ends - 1], labels, probabilities)
