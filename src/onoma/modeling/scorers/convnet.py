"""A small convolutional network in int8, run by ONNX Runtime.

Three graphs run in sequence. `words` encodes each word type once. `local` reads each token's
neighbors and computes first scores, which are final for most tokens. `document` rescores the
uncertain tokens. It reads them as one sequence, each with the mean state of its word's other
occurrences in its text, and of the whole text. All scales are static and all sums are of integers,
so a text's scores are the same in any batch.
"""

from typing import Any

import numpy as np

from onoma.core.arrays import (
    Array,
    Float32Matrix,
    Int8Matrix,
    Int16Vector,
    Int32Matrix,
    Int64Matrix,
    Int64Vector,
    UInt8Matrix,
)
from onoma.core.artifact import ModelArtifact
from onoma.core.native.kernel import kernel
from onoma.modeling.features.piece_embeddings import POOL_COUNT, PieceVocabulary, pool_pieces
from onoma.modeling.features.quantized_vectors import QuantizedVectors
from onoma.modeling.features.sequence_packing import PackedSequence
from onoma.modeling.features.subword_hashing import SUBWORD_GROUP_OFFSETS, hash_subwords
from onoma.modeling.features.word_cache import WordCache
from onoma.modeling.onnx_session import create_session
from onoma.text.tokenizer import TokenBatch
from onoma.text.word_hashing import hash_words

ZERO_POINT = 128
"""The uint8 value that represents 0 in a signed activation."""
MAX_RECEPTIVE_RADIUS = 256
UNCERTAINTY_MARGIN = 3.5
"""A tag competes with the best tag unless its score is lower by at least this margin."""


def _create_checked_session(artifact: ModelArtifact, name: str, *input_names: str) -> Any:
    session = create_session(artifact, name)
    if tuple(node.name for node in session.get_inputs()) != input_names:
        raise artifact.make_corrupt_error(f"{name}.onnx does not take {' and '.join(input_names)}")
    return session


def _get_width(node: Any) -> int:
    return node.shape[-1]


def _run_packed(
    session: Any, input_name: str, values: Array, layout: PackedSequence, *output_names: str
) -> list[Array]:
    rows = np.full((1, len(layout.gaps), values.shape[1]), ZERO_POINT, np.uint8)
    rows[0, layout.row_indices] = values
    results = session.run(output_names, {input_name: rows, "gaps": layout.gaps[None]})
    return [result[0].take(layout.row_indices, axis=0) for result in results]


def select_uncertain_tokens(
    scores: Array, token_offsets: Array, margin: float = UNCERTAINTY_MARGIN
) -> Array:
    """Select each run of possible entity tokens in which some token has competing tags.

    Args:
        scores: float32, shape (tokens, tags). Tag 0 is O.
        token_offsets: int64, shape (texts + 1,). A run never crosses a text boundary.
        margin: The score difference below which two tags compete.

    Returns:
        The sorted token indices, as int64.
    """
    selected = np.empty(len(scores), np.int64)
    return selected[: _select_uncertain_runs(scores, token_offsets, float(margin), selected)]


class ConvNetScorer:
    """Scores tokens with the network in an artifact of kind "network".

    Attributes:
        tag_count: The number of tags.
        width: The size of a token's hidden state.
        vectors: The quantized word vectors.
        pieces: The vocabulary of the piece embeddings, or None if the network has none.
        embedding_width: The size of a result of `embed_words`.

    Raises:
        CorruptModelError: The artifact's arrays and graphs are missing or inconsistent.
    """

    def __init__(self, artifact: ModelArtifact) -> None:
        self._words_session = _create_checked_session(artifact, "words", "inputs")
        self._local_session = _create_checked_session(artifact, "local", "words", "gaps")
        self._document_session = _create_checked_session(artifact, "document", "pooled", "gaps")
        self._receptive_radii = artifact.get_setting("reach", list)
        keys = artifact.get_array("vectors.keys", np.uint32, None)
        codebook = artifact.get_array("vectors.codebook", np.int8, None, 256, None)
        codes = artifact.get_array("vectors.codes", np.uint8, len(keys), len(codebook))
        self.vectors = QuantizedVectors(keys, codes, codebook)
        self._subword_embeddings = artifact.get_array("spellings", np.int8, None, None)

        self.embedding_width = 2 * self.vectors.width
        self.pieces: PieceVocabulary | None = None
        if "pieces.keys" in artifact.arrays:
            self.pieces = PieceVocabulary(artifact.get_array("pieces.keys", np.int64, None))
            self._piece_embeddings = artifact.get_array(
                "pieces.embeddings", np.int8, len(self.pieces), None
            )
            self.embedding_width += POOL_COUNT * self._piece_embeddings.shape[1]

        self._input_width = (
            self.embedding_width
            + (len(SUBWORD_GROUP_OFFSETS) - 1) * self._subword_embeddings.shape[1]
        )
        self.width = _get_width(self._words_session.get_outputs()[0])
        self._pooled_width = _get_width(self._document_session.get_inputs()[0])
        self.tag_count = _get_width(self._document_session.get_outputs()[0])
        if not (
            self._input_width == _get_width(self._words_session.get_inputs()[0])
            and [*map(_get_width, self._local_session.get_outputs())]
            == [self.tag_count, self.width]
            and 2 * self.width <= self._pooled_width <= 3 * self.width
            and len(self._receptive_radii) == 2
            and all(
                isinstance(radius, int) and 0 <= radius <= MAX_RECEPTIVE_RADIUS
                for radius in self._receptive_radii
            )
        ):
            raise artifact.make_corrupt_error("its arrays and graphs have inconsistent shapes")
        self._cache = WordCache(self.width, np.uint8)

    def compute_scores(self, tokens: TokenBatch) -> Array:
        """Return the tag scores: float32, shape (tokens, tag_count)."""
        return self.compute_scores_and_states(tokens)[0]

    def compute_scores_and_states(self, tokens: TokenBatch) -> tuple[Array, Array]:
        """Run the network.

        Returns:
            The tag scores, as float32 of shape (tokens, tag_count); and the states after `local`,
            as uint8 of shape (tokens, width), offset by `ZERO_POINT`.
        """
        exact_keys, folded_keys = hash_words(tokens)
        layout = PackedSequence.from_tokens(tokens, self._receptive_radii[0])
        words = self._cache.get_or_compute(
            exact_keys, lambda token_indices: self._encode_words(tokens, token_indices, folded_keys)
        )
        scores, states = _run_packed(
            self._local_session, "words", words, layout, "scores", "states"
        )
        if states.shape != words.shape or states.dtype != words.dtype:
            raise ValueError("local.onnx gave states of the wrong shape")

        if len(selected := select_uncertain_tokens(scores, tokens.token_offsets)):
            groups, selected_layout = (
                layout.compute_word_groups(folded_keys),
                layout.select_tokens(selected, self._receptive_radii[1]),
            )
            sums = np.zeros((groups.max() + 2, self.width + 1), np.int32)
            pooled = np.empty((len(selected), self._pooled_width), np.uint8)
            _pool_states(states, tokens.token_offsets, groups, selected, sums, pooled)
            (scores[selected],) = _run_packed(
                self._document_session, "pooled", pooled, selected_layout, "scores"
            )
        return scores, states

    def embed_words(
        self, tokens: TokenBatch, token_indices: Array, folded_keys: Array, cases: Array
    ) -> Array:
        """Concatenate the word vectors and the pooled piece embeddings of some tokens.

        Args:
            tokens: The batch of texts.
            token_indices: The tokens to embed, of shape (words,).
            folded_keys: The case-folded key of every token in `tokens`.
            cases: The letter case of each of `token_indices`, from `hash_subwords`.

        Returns:
            int8, shape (words, embedding_width).
        """
        rows = self.vectors.lookup_rows(folded_keys[token_indices], cases)
        vectors = self.vectors.decode(rows).reshape(len(token_indices), -1)
        if self.pieces is None:
            return vectors
        piece_ids = self.pieces.split_words(tokens, token_indices)
        return np.hstack([vectors, pool_pieces(piece_ids, self._piece_embeddings)])

    def _encode_words(self, tokens: TokenBatch, token_indices: Array, folded_keys: Array) -> Array:
        subword_rows, cases = hash_subwords(
            tokens, token_indices, folded_keys, len(self._subword_embeddings)
        )
        inputs = np.empty((len(token_indices), self._input_width), np.uint8)
        sums = np.empty(self._subword_embeddings.shape[1], np.int16)
        _concatenate_word_inputs(
            self.embed_words(tokens, token_indices, folded_keys, cases),
            subword_rows,
            SUBWORD_GROUP_OFFSETS,
            self._subword_embeddings,
            sums,
            inputs,
        )
        return self._words_session.run(None, {"inputs": inputs[None]})[0][0]


@kernel
def _concatenate_word_inputs(
    vectors: Int8Matrix,
    subword_rows: Int64Matrix,
    group_offsets: Int64Vector,
    embeddings: Int8Matrix,
    sums: Int16Vector,
    inputs: UInt8Matrix,
) -> None:
    """Write each word's vectors, then half the embedding sum of each of its subword groups."""
    for word in range(len(inputs)):
        for i in range(vectors.shape[1]):
            inputs[word, i] = vectors[word, i] + ZERO_POINT
        for group in range(len(group_offsets) - 1):
            for i in range(len(sums)):
                sums[i] = 1
            for column in range(group_offsets[group], group_offsets[group + 1]):
                embedding = embeddings[subword_rows[word, column]]
                for i in range(len(sums)):
                    sums[i] += embedding[i]
            group_inputs = inputs[word, vectors.shape[1] + group * len(sums) :]
            for i in range(len(sums)):
                group_inputs[i] = min(max((sums[i] >> 1) + ZERO_POINT, 0), 255)


@kernel
def _select_uncertain_runs(
    scores: Float32Matrix, token_offsets: Int64Vector, margin: float, selected: Int64Vector
) -> int:
    """Write the result of `select_uncertain_tokens` into `selected`, and return its length."""
    count = 0
    for text in range(len(token_offsets) - 1):
        committed_count, is_uncertain = count, False
        for token in range(token_offsets[text], token_offsets[text + 1]):
            token_scores, contender_count = scores[token], 0
            threshold = token_scores[0] - np.float32(margin)
            for tag in range(len(token_scores)):
                contender_count += token_scores[tag] > threshold
            if contender_count < 2:
                count, is_uncertain = committed_count, False
                continue
            best, contender_count = token_scores[0], 0
            for tag in range(len(token_scores)):
                best = max(best, token_scores[tag])
            for tag in range(len(token_scores)):
                contender_count += token_scores[tag] > best - np.float32(margin)
            selected[count] = token
            count, is_uncertain = count + 1, is_uncertain or contender_count > 1
            committed_count = count if is_uncertain else committed_count
        count = committed_count
    return count


@kernel
def _pool_states(
    states: UInt8Matrix,
    token_offsets: Int64Vector,
    groups: Int64Vector,
    selected: Int64Vector,
    sums: Int32Matrix,
    pooled: UInt8Matrix,
) -> None:
    """Write each selected token's state, its group's mean without it, and its text's mean.

    The text's mean is truncated to the columns that remain in `pooled`.
    """
    width, text_sum, row = states.shape[1], sums[len(sums) - 1], 0
    text_width = pooled.shape[1] - 2 * width
    for text in range(len(token_offsets) - 1):
        for i in range(text_width):
            text_sum[i] = 0
        for token in range(token_offsets[text], token_offsets[text + 1]):
            state, group_sum = states[token], sums[groups[token]]
            group_sum[width] += 1
            for i in range(width):
                group_sum[i] += state[i]
            for i in range(text_width):
                text_sum[i] += state[i]
        for i in range(text_width):
            text_sum[i] = text_sum[i] / max(token_offsets[text + 1] - token_offsets[text], 1) + 0.5
        while row < len(selected) and selected[row] < token_offsets[text + 1]:
            state, group_sum, output = (
                states[selected[row]],
                sums[groups[selected[row]]],
                pooled[row],
            )
            scale = np.float32(1 / max(group_sum[width] - 1, 1))
            offset = np.float32(0.5 if group_sum[width] > 1 else ZERO_POINT)
            for i in range(width):
                output[i] = state[i]
            for i in range(width):
                output[width + i] = np.float32(np.int32(group_sum[i] - state[i])) * scale + offset
            for i in range(text_width):
                output[2 * width + i] = text_sum[i]
            row += 1
