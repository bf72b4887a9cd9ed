"""Patterns of dates, and the recognizer of birth dates."""

import re
from collections.abc import Iterator

import regex

from onoma.core.document import Entity
from onoma.taggers.pii.scanning import KeywordPattern, match_before
from onoma.text.expressions.patterns import DAY_PATTERN, MONTH_PATTERN

_YEAR = r"(?:1[89]|2[01])\d\d"
_MONTH_NAME = (
    r"(?i:jan|ene|gen|f[eé][bv]|m[aäá]r|a[pbv]r|ma[yig]|mei|ju[nil]|giu|lug|aug|ago|ao[uû]|se[pt]"
    r"|o[ckut]t|nov|d[eéi][cz])[^\W\d]{0,7}+\.?"
)
NUMERIC_DATE_PATTERN = (
    rf"(?:{_YEAR}[-/.]{MONTH_PATTERN}[-/.]{DAY_PATTERN}(?:T[\d:.]++(?:Z|[-+][\d:]++)?)?"
    rf"|(?:{DAY_PATTERN}[-/.]{MONTH_PATTERN}|{MONTH_PATTERN}[-/.]{DAY_PATTERN})[-/.]{_YEAR}"
    rf"|(?:{DAY_PATTERN}/{MONTH_PATTERN}|{MONTH_PATTERN}/{DAY_PATTERN})/\d\d"
    rf"|(?:{DAY_PATTERN}-{MONTH_PATTERN}|{MONTH_PATTERN}-{DAY_PATTERN})-\d\d(?! \d)"
    rf"|[0-3]\d\.[01]\d\.\d\d|{DAY_PATTERN}[-/]?{_MONTH_NAME}[-/]?(?:{_YEAR}|\d\d)"
    rf"|(?:{_YEAR}-{_MONTH_NAME}-{DAY_PATTERN}"
    rf"|{_MONTH_NAME}[-/]{DAY_PATTERN}[-/]{_YEAR}))(?!\w|[-/.]\d)"
)
"""A date that is written without spaces."""

_ORDINAL_DAY = r"\d{1,2}(?:st|nd|rd|th|er|\.)?"
_ANY_DATE = (
    rf"(?<!\w)(?:{NUMERIC_DATE_PATTERN}|\d{{1,4}}(?: ?[-/.] ?| )\d\d?(?: ?[-/.] ?| )\d{{2,4}}"
    rf"|{_ORDINAL_DAY}\s(?:day )?(?:of |de )?{_MONTH_NAME}(?:,?\s(?:de |of )?'?\d{{2,4}})?"
    rf"|{_MONTH_NAME}\s(?:the )?{_ORDINAL_DAY}(?!\d)(?:,?\s?(?:of )?'?\d{{2,4}})?"
    rf"|{_MONTH_NAME},?\s(?:of )?{_YEAR}|\d{{4}}年\d\d?月\d\d?日"
    rf"|\d\d?/\d\d(?:\d\d)?|\d{{8}}|\d{{6}}"
    rf"|{_YEAR})(?!\w)"
)
_BIRTH_KEYWORD = KeywordPattern(
    "born|birth|dob|d.o.b|d/o/b|bday|b-day|b. |dateofbirth|geb|né|naissance|naci|nasci|nat",
    r"born\b|(?:dateof)?birth(?:[ _]?(?:date|day))?\b|d[./]?o[./]?b\b|b-?day\b|(?<=\()b\."
    r"|geb(?:\.|oren|urtsdatum|oortedatum)|née? le\b|naissance|naci(?:d[oa]|miento)"
    r"|nasci(?:ta|d[oa]|mento)|nat[oa] il\b",
)
_DATE_AFTER_KEYWORD = re.compile(
    rf"(?:[^\d.!?\n]|[.?]\s?(?![A-Z][a-z]{{4}})|\n){{0,40}}?({_ANY_DATE})"
)
_DATE_BEFORE_KEYWORD = regex.compile(
    rf"(?r)({_ANY_DATE})(?: ?\(| is (?:my|his|her|their|the) (?:date of )?)(?:date of )?"
)
_OTHER_EVENT = re.compile(r"(?i)\b(?:died|and|when|until|since|admit\w+|issued|expir\w+|party)\b")


def find_birth_dates(text: str, lowered: str) -> Iterator[Entity]:
    """Find the dates that their context calls a date of birth.

    Args:
        text: The text.
        lowered: The text in lower case, with the same offsets.
    """
    for keyword in _BIRTH_KEYWORD.find_matches(lowered):
        after = _DATE_AFTER_KEYWORD.match(text, keyword.end())
        if after and not _OTHER_EVENT.search(text, keyword.end(), after.start(1)):
            yield Entity(*after.span(1), "BIRTH_DATE")
        elif before := match_before(_DATE_BEFORE_KEYWORD, text, keyword.start()):
            yield Entity(*before.span(1), "BIRTH_DATE")
