"""Detection of the lines of a text that are not English.

A linear classifier over hashed words and affixes gives each line its log odds of not being English.
A two-state Viterbi decoder then penalizes each change of language, so that a heading, a signature
or a row of names takes the language of the lines around it.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from onoma.core.arrays import Array, Int8Vector, Int64Matrix, Int64Vector, UInt8Vector, UInt32Vector
from onoma.core.artifact import read_artifact
from onoma.core.hashing import mix_hash
from onoma.core.native.kernel import kernel
from onoma.text.characters import (
    CASELESS,
    CHARACTER_CLASSES,
    DIGIT,
    FOLDED_CODE_POINTS,
    INVISIBLE,
    LOWER,
    MARK,
    NEWLINE,
    UNSPACED,
    UPPER,
    encode_code_points,
)

DETECTOR_DIRECTORY = Path(__file__).with_name("language-detector")
WEIGHT_COUNT = 1 << 17
WEIGHT_SCALE = 24
"""A weight or a score of this value represents log odds of 1."""
WORD_FEATURE_COUNT = 7
"""A word, two prefixes, three suffixes, and whether it has an accent."""

_ENGLISH_PRIOR = 3 * WEIGHT_SCALE
_PARAGRAPH_SWITCH_PENALTY = 4 * WEIGHT_SCALE
_LINE_SWITCH_PENALTY = 7 * WEIGHT_SCALE
_NON_LATIN_WORD_SCORE = 5 * WEIGHT_SCALE
_UNSPACED_LETTER_SCORE = 2 * WEIGHT_SCALE
_MAX_WORD_LENGTH = 30
_GREEK_START, _LATIN_ADDITIONAL_START, _LATIN_ADDITIONAL_END = 0x370, 0x1D00, 0x1F00
_IDENTIFIER_PREFIXES = tuple(map(ord, "@#/\\._=&%<"))
_CR, _LF = map(ord, "\r\n")


@cache
def load_detector_weights() -> Array:
    """Read the weights of the bundled classifier."""
    return read_artifact(DETECTOR_DIRECTORY).get_array("weights", np.int8, WEIGHT_COUNT)


def find_non_english_spans(texts: Sequence[str], weights: Array) -> list[list[int]]:
    """Find the maximal runs of lines that are not English.

    Args:
        texts: A batch of texts. A text's result does not depend on the others.
        weights: The classifier: int8, shape (WEIGHT_COUNT,).

    Returns:
        The text index, start offset and end offset of each run, in ascending order.
    """
    code_points = encode_code_points("".join(texts))
    lengths = np.array([*map(len, texts)], np.int64)
    spans = np.empty((len(code_points) // 2 + len(texts), 3), np.int64)
    features = np.empty(WORD_FEATURE_COUNT, np.int64)
    span_count = _find_spans(
        code_points, lengths, CHARACTER_CLASSES, FOLDED_CODE_POINTS, weights, features, spans
    )
    return spans[:span_count].tolist()


def is_letter_class(character_class: int) -> bool:
    """Check, in a kernel, whether a character can start a word."""
    return LOWER <= character_class <= CASELESS or character_class == UNSPACED


def scan_word(
    text: Array, start: int, classes: Array, folding_table: Array, features: Array
) -> tuple[int, int, int]:
    """Compute, in a kernel, the features of the word that starts with the letter `text[start]`.

    A capitalized word, which may be a name from any language, has no affix features. Part of a
    URL, handle or identifier has no features.

    Returns:
        The word's end offset; the number of weight indices that were written to `features`; and
        the score of its non-Latin letters, which is 0 for a lone cased one, such as `Δ`.
    """
    key = prefix = suffix = accent_count = letter_count = non_latin_count = script_score = 0
    is_identifier = (
        start > 0
        and text[start - 1] < 128
        and (classes[text[start - 1]] == DIGIT or text[start - 1] in _IDENTIFIER_PREFIXES)
    )
    end = start
    while end < len(text) and INVISIBLE <= classes[text[end]] <= UNSPACED:
        character_class, folded = classes[text[end]], np.int64(folding_table[text[end]])
        if character_class == DIGIT:
            is_identifier = True
        elif character_class <= MARK:
            non_latin_count += non_latin_count > 0
        elif folded >= _GREEK_START and not (
            _LATIN_ADDITIONAL_START <= folded < _LATIN_ADDITIONAL_END
        ):
            non_latin_count += 1
            script_score += _UNSPACED_LETTER_SCORE * (character_class == UNSPACED)
        else:
            has_accent = text[end] > 127
            accent_count += has_accent
            suffix = (suffix & 0xFFFFFF) << 8 | folded & 127 | has_accent << 7
            key = mix_hash(key, suffix)
            letter_count += 1
            prefix = suffix if letter_count <= 3 else prefix
        end += 1
    if non_latin_count > 1:
        return end, 0, script_score + _NON_LATIN_WORD_SCORE
    if (
        non_latin_count and classes[text[start]] > UPPER
    ):  # as in Chinese with spaces between letters
        return end, 0, _UNSPACED_LETTER_SCORE
    if is_identifier or not 0 < letter_count <= _MAX_WORD_LENGTH:
        return end, 0, 0
    if classes[text[start]] == UPPER and (end == start + 1 or classes[text[start + 1]] != UPPER):
        features[0] = mix_hash(key, 1) & (WEIGHT_COUNT - 1)
        return end, 1, 0
    features[0] = key & (WEIGHT_COUNT - 1)
    # A tuple with a variable index would do, but its bounds check can raise.
    features[1], features[2] = prefix, prefix >> 8
    features[3], features[4], features[5] = suffix, suffix & 0xFFFFFF, suffix & 0xFFFF
    features[6] = min(accent_count, 1)
    for i in range(1, WORD_FEATURE_COUNT):
        features[i] = mix_hash(i << 32, features[i]) & (WEIGHT_COUNT - 1)
    return end, WORD_FEATURE_COUNT, 0


def _append_span(spans: Array, count: int, text_index: int, start: int, end: int) -> int:
    """Append a span, or extend the last one if they are adjacent. Return the new count."""
    if count and spans[count - 1, 0] == text_index and spans[count - 1, 2] == start:
        spans[count - 1, 2] = end
        return count
    spans[count, 0], spans[count, 1], spans[count, 2] = text_index, start, end
    return count + 1


@kernel
def _find_spans(
    code_points: UInt32Vector,
    lengths: Int64Vector,
    classes: UInt8Vector,
    folding_table: UInt32Vector,
    weights: Int8Vector,
    features: Int64Vector,
    spans: Int64Matrix,
) -> int:
    span_count = text_start = 0
    for text_index in range(len(lengths)):
        text = code_points[text_start : text_start + lengths[text_index]]
        text_start += len(text)
        # With two states, Viterbi decoding needs only the difference of their scores. Where that
        # exceeds the switch penalty, both paths agree on all the undecided lines before it.
        margin, undecided_start = -_ENGLISH_PRIOR, 0
        offset = line_start = line_break_count = 0
        while offset < len(text):
            if not is_letter_class(classes[text[offset]]):
                if classes[text[offset]] == NEWLINE:
                    is_crlf = text[offset] == _LF and offset > 0 and text[offset - 1] == _CR
                    line_break_count += not is_crlf
                    line_start = offset + 1
                offset += 1
                continue
            if line_break_count:
                penalty = (
                    _PARAGRAPH_SWITCH_PENALTY if line_break_count > 1 else _LINE_SWITCH_PENALTY
                )
                if margin > penalty:
                    span_count = _append_span(
                        spans, span_count, text_index, undecided_start, line_start
                    )
                if abs(margin) > penalty:
                    margin, undecided_start = max(-penalty, min(margin, penalty)), line_start
                line_break_count = 0
            offset, feature_count, score = scan_word(text, offset, classes, folding_table, features)
            for i in range(feature_count):
                score += weights[features[i]]
            margin += score
        if margin > 0:
            span_count = _append_span(spans, span_count, text_index, undecided_start, len(text))
    return span_count
