"""Numbers in figures or English words."""

import re
from decimal import Decimal

_UNIT_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS_WORDS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES_BY_WORD = {word: value for value, word in enumerate(_UNIT_WORDS.split())} | {
    word: 10 * value for value, word in enumerate(_TENS_WORDS.split(), 2)
}
SCALES = {
    "hundred": 10**2,
    "thousand": 10**3,
    "lakh": 10**5,
    "lakhs": 10**5,
    "million": 10**6,
    "crore": 10**7,
    "crores": 10**7,
    "billion": 10**9,
    "trillion": 10**12,
}
"""The multiplier of each scale word."""
MONEY_SCALES = SCALES | {
    abbreviation: SCALES[word]
    for word, abbreviations in {
        "thousand": ["k"],
        "million": ["m", "mm", "mn", "mln", "mil"],
        "crore": ["cr"],
        "billion": ["b", "bn", "bln"],
        "trillion": ["tn", "trn"],
    }.items()
    for abbreviation in abbreviations
}
"""`SCALES` with the abbreviations that are units outside amounts of money."""

# Each notation, with its group separators and its decimal separator. English notation has priority.
_NOTATIONS = [
    (re.compile(r"(?:\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d+)?"), ",", "."),
    (re.compile(r"[1-9]\d{0,2}(?:[ '’]\d{3})+(?:\.\d+)?"), " '’", "."),
    (re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[. ]\d{3})+)(?:,\d+)?"), ". ", ","),
]
_FIGURES_AND_SUFFIX = re.compile(r"([-−+]?)([\d.,'’ ]*\d) ?-?([a-z ]*)")


def _parse_figures(text: str) -> Decimal | None:
    for pattern, group_separators, decimal_separator in _NOTATIONS:
        if pattern.fullmatch(text):
            digits = text.translate(dict.fromkeys(map(ord, group_separators)))
            return Decimal(digits.replace(decimal_separator, "."))
    return None


def _parse_words(words: list[str]) -> Decimal | None:
    total = group = 0
    limit = 100  # The next number word must be below this, so "five six" is invalid.
    for index, word in enumerate(words):
        value = 1 if index == 0 and word in ("a", "an") else _VALUES_BY_WORD.get(word)
        if value is not None and value < limit:
            group += value
            limit = 10 if value >= 20 else 0
        elif word == "hundred" and 0 < group < 100:
            group, limit = group * 100, 100
        elif word in SCALES and group and (not total or group * SCALES[word] < total):
            total, group, limit = total + group * SCALES[word], 0, 100
        elif word != "and" or limit != 100 or index in (0, len(words) - 1):
            return None
    return Decimal(total + group) if words else None


def parse_number(text: str, scales: dict[str, int] = SCALES) -> Decimal | None:
    """Parse a number such as "1,200.5", "1.200,5", "3.1 million" or "twenty-five".

    Args:
        text: The number, in lower case and with single spaces.
        scales: The multiplier of each word that may follow figures.

    Returns:
        The number, or None if `text` is not exactly one number.
    """
    match = _FIGURES_AND_SUFFIX.fullmatch(text)
    if not match:
        return _parse_words(text.replace("-", " ").split())
    number = _parse_figures(match[2])
    for word in match[3].split():
        if number is None or word not in scales:
            return None
        number *= scales[word]
    return -number if number and match[1] in ("-", "−") else number


def to_json_number(number: Decimal) -> int | float:
    """Convert a number to an int if it is integral, and otherwise to a float."""
    return int(number) if number == int(number) else float(number)
