"""Calendar dates, in ISO 8601."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from typing import Literal

from onoma.text.expressions.numbers import parse_number
from onoma.text.expressions.patterns import MONTH_NAME_PATTERN, MONTHS_BY_NAME, YEAR_PATTERN
from onoma.text.expressions.times import parse_time

DateOrder = Literal["dmy", "mdy"]
"""The order of the day and the month in a date in figures."""

_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_NAMED_MONTH = rf"(?P<month>{MONTH_NAME_PATTERN})\.?"
_ORDINAL_DAY = r"(?:the )?(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_CALENDAR_FORMATS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<year>\d{4})年(?P<month>\d\d?)月(?:(?P<day>\d\d?)日)?",
        rf"(?P<year>\d{{4}})[- ]{_NAMED_MONTH}[- ](?P<day>\d\d?)",
        rf"(?P<day>\d\d?)[-/]?{_NAMED_MONTH}[-/]?(?P<year>\d{{4}}|\d\d)",
        rf"{_ORDINAL_DAY} (?:of )?{_NAMED_MONTH}(?:,? (?P<year>\d{{4}}|\d\d))?",
        rf"{_NAMED_MONTH}[- ]{_ORDINAL_DAY}(?:(?:, ?|[- ])(?P<year>\d{{4}}))?",
        rf"{_NAMED_MONTH}(?:,? (?:of )?(?P<year>\d{{4}}))?",
        rf"(?P<month>\d\d?)/(?P<year>{YEAR_PATTERN})",
        r"(?P<year>[12]\d{3})",
    )
]
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)")
_WEEKDAY_PREFIX = re.compile(r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? ")
_DATE_AND_TIME = re.compile(r"(.*?\d)(?:t|,? at |,? )(\d\d?(?::| ?[ap]).*)")
_DAY_OFFSETS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_PERIOD_OFFSETS = {"last": -1, "this": 0, "next": 1}
_RELATIVE_PERIOD = re.compile(
    r"(?:(last|this|next)|in (.+)|(.+)(?=.* ago)) (day|week|month|year)s?"
)


def infer_date_order(texts: Iterable[str]) -> DateOrder | None:
    """Return the order that the unambiguous dates among `texts` share, or None."""
    orders: set[DateOrder] = set()
    for match in filter(None, map(_YEAR_LAST.match, texts)):
        first, second = int(match[1]), int(match[3])
        if (first > 12) != (second > 12):
            orders.add("dmy" if first > 12 else "mdy")
    return orders.pop() if len(orders) == 1 else None


def _format_date(year: str | None, month: str | None, day: str | None) -> str | None:
    """Validate and format a date's fields. A missing year is "XXXX", as in ISO 8601-2."""
    if year and len(year) == 2:
        if 40 <= int(year) < 69:
            return None
        year = ("20" if int(year) < 40 else "19") + year
    fields = [int(MONTHS_BY_NAME.get(field, field)) for field in (month, day) if field]
    try:
        date(int(year or 2000), *[*fields, 1, 1][:2])  # 2000 has a 29 February.
    except ValueError:
        return None
    return "-".join([f"{int(year):04}" if year else "XXXX", *(f"{field:02}" for field in fields)])


def _parse_calendar_date(text: str, order: DateOrder | None) -> str | None:
    if match := _YEAR_LAST.fullmatch(text):
        first, _, second, year = match.groups()
        order = infer_date_order([text]) or order
        if order is None and int(first) != int(second):
            return None
        return _format_date(year, *((first, second) if order == "mdy" else (second, first)))
    for pattern in _CALENDAR_FORMATS:
        if match := pattern.fullmatch(text):
            return _format_date(*map(match.groupdict().get, ("year", "month", "day")))
    return None


def _shift_period(reference_date: date, unit: str, offset: int) -> str:
    """Format the day, ISO week, month or year that lies `offset` units from `reference_date`."""
    if unit == "day":
        return (reference_date + timedelta(offset)).isoformat()
    if unit == "week":
        return (reference_date + timedelta(weeks=offset)).strftime("%G-W%V")
    month_offset = offset if unit == "month" else 12 * offset
    year, month_index = divmod(
        reference_date.year * 12 + reference_date.month - 1 + month_offset, 12
    )
    return date(year, month_index + 1, 1).isoformat()[: 7 if unit == "month" else 4]


def _parse_relative_date(text: str, reference_date: date) -> str | None:
    if text in _DAY_OFFSETS:
        return _shift_period(reference_date, "day", _DAY_OFFSETS[text])
    if text.startswith("last ") and text[5:] in _WEEKDAYS:
        offset = (reference_date.weekday() - _WEEKDAYS.index(text[5:]) - 1) % 7 + 1
        return _shift_period(reference_date, "day", -offset)
    match = _RELATIVE_PERIOD.match(text)
    if not match or text[match.end() :] != (" ago" if match[3] else ""):
        return None
    count = _PERIOD_OFFSETS[match[1]] if match[1] else parse_number(match[2] or match[3])
    if count is None or count % 1:
        return None
    try:
        return _shift_period(reference_date, match[4], int(-count if match[3] else count))
    except OverflowError, ValueError:  # The result is outside the years 1 to 9999.
        return None


def parse_date(
    text: str, order: DateOrder | None = None, reference_date: date | None = None
) -> str | None:
    """Convert a date, with or without a time, to ISO 8601 at the precision that it has.

    Args:
        text: The date, in NFKC, in lower case and with single spaces.
        order: How to read a date such as "03/04/2025".
        reference_date: The date that "yesterday" and "last year" are relative to.

    Returns:
        The date, or None if it is invalid or ambiguous.
    """
    if reference_date and (relative_date := _parse_relative_date(text, reference_date)):
        return relative_date
    if weekday := _WEEKDAY_PREFIX.match(text):
        text = text[weekday.end() :]
    if match := _DATE_AND_TIME.fullmatch(text):
        day, time = _parse_calendar_date(match[1], order), parse_time(match[2])
        if day and time and len(day) == len("YYYY-MM-DD"):
            return f"{day}T{time}"
    return _parse_calendar_date(text, order)
