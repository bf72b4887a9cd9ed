"""Approximate transliteration of names between Brahmic scripts.

Unicode gives these scripts parallel blocks of 128 code points, so most letters map by offset.
"""

import re
import unicodedata
from functools import cache

BLOCK_STARTS = {
    "hi": 0x900,
    "mr": 0x900,
    "bn": 0x980,
    "pa": 0xA00,
    "gu": 0xA80,
    "or": 0xB00,
    "ta": 0xB80,
    "te": 0xC00,
    "kn": 0xC80,
    "ml": 0xD00,
}
_DRAVIDIAN = ("ta", "te", "kn", "ml")
_CONSONANTS, _VIRAMA, _NUKTA, _VA, _BA = range(0x15, 0x3A), 0x4D, 0x3C, 0x35, 0x2C


@cache
def _build_table(block_start: int) -> dict[int, int | None]:
    """Map every block to one. A missing consonant or vowel becomes its nearest neighbor."""
    table: dict[int, int | None] = {}
    for offset in range(0x70):
        nearest = range(offset, 0x14, -1) if offset in _CONSONANTS else (offset, offset + 1)
        candidates = () if offset == _NUKTA else (_VA, _BA) if offset == _VA else nearest
        codes = (block_start + candidate for candidate in candidates)
        code = next((code for code in codes if unicodedata.name(chr(code), "")), None)
        table |= {start + offset: code for start in BLOCK_STARTS.values()}
    return table


def transliterate_name(name: str, source_language: str, target_language: str) -> str:
    """Rewrite `name` in the script of `target_language`. Both are keys of `BLOCK_STARTS`."""
    start = BLOCK_STARTS[target_language]
    if start == BLOCK_STARTS[source_language]:
        return name
    name, virama = name.translate(_build_table(start)), chr(start + _VIRAMA)
    # Northern scripts leave a word's final inherent vowel silent; Dravidian ones write a virama.
    if target_language not in _DRAVIDIAN:
        return re.sub(f"{virama}\u200c?(?= |$)", "", name)
    if source_language not in _DRAVIDIAN:
        consonant = f"[{chr(start + _CONSONANTS[0])}-{chr(start + _CONSONANTS[-1])}]"
        return re.sub(f"(?<=[^{virama}]{consonant})(?= |$)", virama, name)
    return name
