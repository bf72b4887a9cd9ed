"""Clock times and durations, in ISO 8601."""

import re

from onoma.text.expressions.numbers import parse_number, to_json_number

_CLOCK_TIME = re.compile(
    r"(?P<hour>\d\d?|[a-z]+)(?:[:.](?P<minute>[0-5]\d)(?P<second>:[0-5]\d(?:\.\d+)?)?)?"
    r"(?: o['’]clock)? ?(?:(?P<half>[ap])\.? ?m\.?)? ?"
    r"(?:(?P<utc>z|utc|gmt)|(?P<offset>[-+][01]\d):?(?P<offset_minute>00|30|45))?"
)
_NAMED_TIMES = {"noon": "12:00", "midday": "12:00", "midnight": "00:00"}
_DURATION_FORMATS = {
    "year": "P{}Y",
    "month": "P{}M",
    "week": "P{}W",
    "day": "P{}D",
    "hour": "PT{}H",
    "minute": "PT{}M",
    "second": "PT{}S",
}
_DURATION = re.compile(rf"(.+?)[ -]({'|'.join(_DURATION_FORMATS)})s?")


def parse_time(text: str) -> str | None:
    """Convert a lower-case clock time to ISO 8601.

    Returns:
        The time, or None if it is invalid or ambiguous, as "3:30" is without "am" or "pm".
    """
    if text in _NAMED_TIMES:
        return _NAMED_TIMES[text]
    match = _CLOCK_TIME.fullmatch(text)
    if not match or (number := parse_number(match["hour"])) is None:
        return None
    hour = int(number)
    if match["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + (12 if match["half"] == "p" else 0)
    elif not match["minute"] or len(match["hour"]) != 2 or hour > 23:
        return None
    zone = "Z" if match["utc"] else ""
    if match["offset"]:
        if not match["second"]:  # "09:00-10:30" is a range.
            return None
        zone = f"{match['offset']}:{match['offset_minute']}"
    return f"{hour:02}:{match['minute'] or '00'}{match['second'] or ''}{zone}"


def parse_duration(text: str) -> str | None:
    """Convert a lower-case duration to ISO 8601, such as "P3Y" for "three years", or give None."""
    match = _DURATION.fullmatch(text)
    if not match or (number := parse_number(match[1])) is None or number < 0:
        return None
    return _DURATION_FORMATS[match[2]].format(to_json_number(number))
