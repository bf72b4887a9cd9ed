"""Per-code-point lookup tables for kernels, which are filled in as code points are first seen."""

import sys
import unicodedata

import numpy as np
import regex

from onoma.core.arrays import Array
from onoma.text.normalization import fold_characters

# Character classes. Words consist of the classes from LOWER to DIGIT.
UNSEEN, SPACE, TAB, NEWLINE, INVISIBLE, MARK, LOWER, UPPER, CASELESS, DIGIT = range(10)
UNSPACED, FLAG, SYMBOL = range(10, 13)

_CLASS_PATTERN = regex.compile(
    r"(?P<NEWLINE>[\n\v\f\r\x85\u2028\u2029])|(?P<TAB>\t)|(?P<SPACE>[\s\p{Cc}\u200b\u2800])"
    r"|(?P<MARK>(?!\p{Default_Ignorable_Code_Point})\p{M}|\p{Emoji_Modifier})"
    r"|(?P<INVISIBLE>[\p{Default_Ignorable_Code_Point}\p{Cf}])|(?P<DIGIT>\p{Nd})"
    r"|(?P<UNSPACED>(?=[\p{L}\p{N}])[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{Line_Break=SA}])"
    r"|(?P<UPPER>[\p{Lu}\p{Lt}])|(?P<LOWER>\p{Ll})|(?P<CASELESS>\p{L})"
    r"|(?P<FLAG>\p{Regional_Indicator})|(?P<SYMBOL>.)",
    regex.DOTALL,
)
_ASCII_EQUIVALENTS = dict(zip("‘’ʼ´`“”„«»‐‑−øłđı", "'''''\"\"\"\"\"---oldi", strict=True))

CHARACTER_CLASSES = np.zeros(sys.maxunicode + 1, np.uint8)
FOLDED_CODE_POINTS = np.zeros(sys.maxunicode + 1, np.uint32)
"""Each code point with case, accents and variants folded, or 0 if folding removes it."""


def _classify_code_point(code_point: int) -> None:
    character = chr(code_point)
    character_class = globals()[_CLASS_PATTERN.match(character).lastgroup]  # type: ignore[union-attr, index]
    lowercase = character.lower()[0]
    lowercase = str(unicodedata.decimal(lowercase, _ASCII_EQUIVALENTS.get(lowercase, lowercase)))
    folded = fold_characters(lowercase, strip_accents=True)
    if character_class == INVISIBLE or not folded:
        FOLDED_CODE_POINTS[code_point] = 0
    else:
        FOLDED_CODE_POINTS[code_point] = ord(
            folded[0].lower()[0] if len(folded) == 1 else lowercase
        )
    CHARACTER_CLASSES[code_point] = character_class


def encode_code_points(text: str) -> Array:
    """Return the uint32 code points of `text`, and fill in their entries in both lookup tables."""
    code_points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    if not text.isascii():
        for code_point in set(code_points[CHARACTER_CLASSES[code_points] == UNSEEN].tolist()):
            _classify_code_point(code_point)
    return code_points


for _code_point in range(128):
    _classify_code_point(_code_point)
