"""Patterns of dates in figures and amounts of money. Importing them compiles no parser."""

import re
from collections.abc import Collection

from onoma.text.expressions.currencies import CURRENCY_CODES
from onoma.text.expressions.numbers import MONEY_SCALES


def join_alternatives(names: Collection[str]) -> str:
    """Return a pattern that matches any of `names`, preferring the longest."""
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
MONTHS_BY_NAME = {"sept": 9} | {
    spelling: month
    for month, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3])
}
MONTH_NAME_PATTERN = "|".join(MONTHS_BY_NAME)
DAY_PATTERN = r"(?:[12]\d|3[01]|0?[1-9])"
MONTH_PATTERN = r"(?:1[0-2]|0?[1-9])"
YEAR_PATTERN = r"(?:1[6-9]|2[01])\d\d"
_DAY_AND_MONTH = rf"(?:{DAY_PATTERN}{{0}}{MONTH_PATTERN}|{MONTH_PATTERN}{{0}}{DAY_PATTERN}){{0}}"
DATE_PATTERN = (
    rf"(?<![\w/])(?<!\w[-.])(?:{YEAR_PATTERN}"
    rf"(?:-{MONTH_PATTERN}-|/{MONTH_PATTERN}/|\.{MONTH_PATTERN}\.){DAY_PATTERN}"
    r"(?:T\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[-+]\d\d:?\d\d)?)?"
    rf"|(?:{_DAY_AND_MONTH.format('-')}|{_DAY_AND_MONTH.format(r'\.')}){YEAR_PATTERN}"
    rf"|(?:{_DAY_AND_MONTH.format('/')}|{DAY_PATTERN}[-/](?i:{MONTH_NAME_PATTERN})[-/])"
    rf"(?:{YEAR_PATTERN}|\d\d))"
    r"(?![\w/]|[-.]\w)"
)
"""A date that is written without spaces and is not part of a path, a version or a code."""

_CURRENCY_SYMBOLS = "$€£¥₹₩₽₺₪฿₦₱₴₫৳＄￥￡￦"
_FIGURES = r"\d{1,15}(?:[,.'’\u00a0\u202f]\d{1,6}){0,6}"
_SCALE = rf"(?i:\s?(?:{join_alternatives(MONEY_SCALES.keys() - {'b', 'k', 'm'})})|[bkm])"
# These codes also occur before a number as a word or a name, as in "PHP 8".
_CODE = join_alternatives(set(CURRENCY_CODES) - {"COP", "PEN", "PHP", "RON", "SAR", "TRY"})
MONEY_PATTERN = (
    rf"(?:(?:(?<![\w$])(?:US|AU?|CA?|HK|MX|NT|NZ|R|S|CN|JP)|(?<![\dA-Z$]))[{_CURRENCY_SYMBOLS}] ?"
    rf"|(?<!\w)(?:(?:{_CODE}|RMB|Rs\.?|Rp) ?|RM)){_FIGURES}(?:{_SCALE}(?!\w))?"
    rf"(?![\w$]|[.,]\d| \d{{3}}\b)"
    rf"|(?<![\w.,])(?<!\d )\d{{1,3}}(?: \d{{3}}){{0,4}}(?:{_FIGURES}|[.,]{_FIGURES})?"
    rf"{_SCALE}?\s?(?:[{_CURRENCY_SYMBOLS}]|{_CODE})(?!\w| ?\d)"
)
"""An amount in figures with a currency symbol or code."""
