"""Character folding, which makes different spellings of a name compare equal.

Saved gazetteers, knowledge-base indexes and features hold keys of folded text, so the results of
these functions must not change.
"""

import unicodedata

_VARIANTS_BY_LETTER = {
    "ی": "يىېئ",  # yeh, as Arabic and Urdu keyboards produce it
    "ک": "ك",
    "ا": "أإآٱ",
    "و": "ؤ",
    "ہ": "هةۃۀۂ",
    "ं": "ँ",  # chandrabindu, written as anusvara in Devanagari, Bengali and Odia
    "ং": "ঁ",
    "ଂ": "ଁ",
}
_OPTIONAL_MARKS = [
    *range(0x64B, 0x656),
    0x640,
    0x670,
    *range(0x5B0, 0x5BE),
    0x93C,
    0x9BC,
    0xA3C,
    0xABC,
    0xB3C,
]
"""Arabic and Hebrew vowel points, the tatweel, and the nukta of each Indian script."""
_VARIANT_TABLE: dict[int, str] = {
    **{
        ord(variant): canonical
        for canonical, variants in _VARIANTS_BY_LETTER.items()
        for variant in variants
    },
    **dict.fromkeys(_OPTIONAL_MARKS, ""),
}
_VARIANT_AND_ACCENT_TABLE = dict.fromkeys(range(0x300, 0x370), "") | _VARIANT_TABLE


def fold_characters(text: str, *, strip_accents: bool) -> str:
    """Replace variant letters by their canonical form, and remove optional marks.

    Args:
        text: The text to fold. Its letter case is preserved.
        strip_accents: Also remove accents and expand compatibility characters such as ligatures.

    Returns:
        The folded text: decomposed if `strip_accents` is set, and else in NFC.
    """
    if text.isascii():
        return text
    if strip_accents:
        return unicodedata.normalize("NFKD", text).translate(_VARIANT_AND_ACCENT_TABLE)
    decomposed = unicodedata.normalize("NFD", text)
    return unicodedata.normalize("NFC", decomposed.translate(_VARIANT_TABLE))


def fold_name(text: str) -> str:
    """Fold the letter case, accents and variant letters of `text`."""
    return fold_characters(text.casefold(), strip_accents=True)
