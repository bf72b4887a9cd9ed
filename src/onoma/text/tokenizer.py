"""The tokenizer.

A token is one of:

- a run of letters and digits, which may contain `_`, or `.`, `,` or `:` between digits;
- single letters joined by periods, as in `U.S.`;
- a URL that starts with `http://`, `https://` or `www.`;
- one character of a script that is written without spaces;
- a run of one other character, such as `!!!`.

Combining marks stay with the character before them. Invisible characters may lie inside a token
but never at its edge. Tokenization is case-insensitive.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onoma.core.arrays import Array, Int64Vector, UInt8Vector, UInt32Vector
from onoma.core.native.kernel import kernel
from onoma.text.characters import (
    CHARACTER_CLASSES,
    DIGIT,
    FLAG,
    FOLDED_CODE_POINTS,
    INVISIBLE,
    LOWER,
    MARK,
    NEWLINE,
    SPACE,
    SYMBOL,
    TAB,
    UPPER,
    encode_code_points,
)

GAP_TYPES = JOINED, SPACED, NEW_LINE, NEW_PARAGRAPH = range(4)
"""What precedes a token: nothing; spaces; a tab or line break; a blank line or the text start."""

_PERIOD, _COMMA, _COLON, _SLASH, _UNDERSCORE, _CR, _LF, _ZWJ = map(ord, ".,:/_\r\n\u200d")
_H, _T, _P, _S, _W = map(ord, "htpsw")
_URL_DELIMITERS = tuple(map(ord, '"<>[](){},|'))
_PARAGRAPH_SEPARATOR = 0x2029


@dataclass(frozen=True, slots=True)
class TokenBatch:
    """The tokens of a batch of texts, as flat arrays.

    Attributes:
        text: The concatenation of the texts.
        code_points: uint32, shape (characters,). The code points of `text`.
        text_offsets: int64, shape (texts + 1,). The boundaries of the texts in `text`.
        token_offsets: int64, shape (texts + 1,). Each text's first token, then the token count.
        starts: int64, shape (tokens,). The start offset of each token in `text`.
        ends: int64, shape (tokens,). The exclusive end offset of each token.
        gaps: uint8, shape (tokens,). One of `GAP_TYPES` for each token.
    """

    text: str
    code_points: Array
    text_offsets: Array
    token_offsets: Array
    starts: Array
    ends: Array
    gaps: Array

    def __len__(self) -> int:
        return len(self.starts)

    def compute_paragraph_offsets(self) -> Array:
        """Return the index of each paragraph's first token, followed by the token count."""
        return np.append((self.gaps == NEW_PARAGRAPH).nonzero()[0], len(self))

    def get_words(self, indices: Array) -> list[str]:
        """Return the texts of the tokens at `indices`."""
        spans = zip(self.starts[indices].tolist(), self.ends[indices].tolist(), strict=True)
        return [self.text[start:end] for start, end in spans]


def tokenize(texts: Sequence[str]) -> TokenBatch:
    """Split each text into tokens."""
    text = "".join(texts)
    code_points = encode_code_points(text)
    text_offsets = np.array([0, *map(len, texts)]).cumsum()
    token_offsets = np.empty_like(text_offsets)
    starts, ends = np.empty(len(code_points), np.int64), np.empty(len(code_points), np.int64)
    gaps = np.empty(len(code_points), np.uint8)
    token_count = _split_tokens(
        code_points,
        text_offsets,
        CHARACTER_CLASSES,
        FOLDED_CODE_POINTS,
        token_offsets,
        starts,
        ends,
        gaps,
    )
    return TokenBatch(
        text,
        code_points,
        text_offsets,
        token_offsets,
        starts[:token_count],
        ends[:token_count],
        gaps[:token_count],
    )


def _find_word_end(code_points: Array, classes: Array, start: int, limit: int) -> int:
    end = start + 1
    for j in range(start + 1, limit):
        character_class = classes[code_points[j]]
        if MARK <= character_class <= DIGIT:
            end = j + 1
        elif character_class != INVISIBLE:
            if character_class != SYMBOL or j + 1 == limit:
                break
            code_point, next_class = code_points[j], classes[code_points[j + 1]]
            is_in_number = next_class == DIGIT and classes[code_points[j - 1]] == DIGIT
            is_separator = code_point in (_PERIOD, _COMMA, _COLON)
            if not (
                (is_in_number and is_separator)
                or (code_point == _UNDERSCORE and LOWER <= next_class <= DIGIT)
            ):
                break
    return end


def _find_initials_end(code_points: Array, classes: Array, start: int, limit: int) -> int:
    """Return the end of the initials that follow a single letter, or `start` if there are none."""
    end = start
    while (
        end + 1 < limit
        and code_points[end] == _PERIOD
        and LOWER <= classes[code_points[end + 1]] <= UPPER
    ):
        if end + 2 < limit and MARK <= classes[code_points[end + 2]] <= DIGIT:
            break
        end += 2
    return end + (start < end < limit and code_points[end] == _PERIOD)


def _find_url_end(
    code_points: Array, classes: Array, folding_table: Array, start: int, end: int, limit: int
) -> int:
    """Return the end of the URL that begins with the word from `start` to `end`, or else `end`."""
    first, second, third = (
        folding_table[code_points[start]],
        folding_table[code_points[start + 1]],
        folding_table[code_points[start + 2]],
    )
    if end - start == 3:
        is_url = first == _W and second == _W and third == _W and code_points[end] == _PERIOD
    else:
        is_url = (
            first == _H
            and second == _T
            and third == _T
            and folding_table[code_points[start + 3]] == _P
        )
        is_url = is_url and (end - start == 4 or folding_table[code_points[start + 4]] == _S)
        is_url = is_url and code_points[end] == _COLON and code_points[end + 1] == _SLASH
    if is_url:
        for j in range(end, limit):
            character_class = classes[code_points[j]]
            if MARK <= character_class <= DIGIT or code_points[j] == _SLASH:
                end = j + 1
            elif (
                character_class != SYMBOL
                or code_points[j] > 127
                or code_points[j] in _URL_DELIMITERS
            ):
                break
    return end


def _find_symbol_end(code_points: Array, classes: Array, start: int, limit: int) -> int:
    first_class, end = classes[code_points[start]], start + 1
    for j in range(start + 1, limit):
        character_class = classes[code_points[j]]
        if (
            character_class == MARK
            or (
                character_class == first_class == SYMBOL
                and (code_points[j] == code_points[start] or code_points[j - 1] == _ZWJ)
            )
            or (character_class == first_class == FLAG and j == start + 1)
        ):
            end = j + 1
        elif character_class != INVISIBLE:
            break
    return end


@kernel
def _split_tokens(
    code_points: UInt32Vector,
    text_offsets: Int64Vector,
    classes: UInt8Vector,
    folding_table: UInt32Vector,
    token_offsets: Int64Vector,
    starts: Int64Vector,
    ends: Int64Vector,
    gaps: UInt8Vector,
) -> int:
    token_count = 0
    for text_index in range(len(text_offsets) - 1):
        token_offsets[text_index] = token_count
        start, limit = text_offsets[text_index], text_offsets[text_index + 1]
        gap, line_break_count = NEW_PARAGRAPH, 0
        while start < limit:
            character_class, end = classes[code_points[start]], start + 1
            if character_class == SPACE:
                gap = max(gap, SPACED)
            elif character_class == TAB:
                gap = max(gap, NEW_LINE)
            elif character_class == NEWLINE:
                line_break_count += not (
                    code_points[start] == _CR and end < limit and code_points[end] == _LF
                )
                gap = max(
                    gap,
                    NEW_PARAGRAPH
                    if line_break_count > 1 or code_points[start] == _PARAGRAPH_SEPARATOR
                    else NEW_LINE,
                )
            elif character_class != INVISIBLE:
                if not LOWER <= character_class <= DIGIT:
                    end = _find_symbol_end(code_points, classes, start, limit)
                else:
                    end = _find_word_end(code_points, classes, start, limit)
                    if end - start == 1 and character_class <= UPPER:
                        end = _find_initials_end(code_points, classes, end, limit)
                    elif (
                        3 <= end - start <= 5
                        and end + 1 < limit
                        and classes[code_points[end]] == SYMBOL
                    ):
                        end = _find_url_end(code_points, classes, folding_table, start, end, limit)
                starts[token_count], ends[token_count], gaps[token_count] = start, end, gap
                token_count += 1
                gap, line_break_count = JOINED, 0
            start = end
    token_offsets[len(token_offsets) - 1] = token_count
    return token_count
