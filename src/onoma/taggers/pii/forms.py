"""Values that their written form identifies: IP addresses, IBANs, dates, versions and the like."""

import re

import regex

from onoma.core.document import Entity
from onoma.taggers.pii.checksums import has_valid_checksum
from onoma.taggers.pii.cues import CueStrength, find_cue
from onoma.taggers.pii.dates import NUMERIC_DATE_PATTERN
from onoma.taggers.pii.labels import TECHNICAL
from onoma.taggers.pii.scanning import match_before

UUID_PATTERN = r"[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}"

_OCTET = r"(?:25[0-5]|2[0-4]\d|[01]?\d?\d)"
_DEGREES = r"""-?\d{1,3}(?:\.\d++)?°(?: ?\d\d?(?:\.\d++)?['′’](?: ?[\d.]{1,8}(?:["″”]|''))?)? ?"""
_FORMS = re.compile(
    rf"(?P<uuid>(?:[A-Za-z]{{1,12}}[-_])?{UUID_PATTERN})"
    rf"|(?P<IP_ADDRESS>{_OCTET}(?:\.{_OCTET}){{3}}(?!\w|[.-]\d{{1,3}}\b(?!\.\d)))"
    r"|(?P<MAC_ADDRESS>(?:[0-9A-Fa-f]{2}-){5}[0-9A-Fa-f]{2}\b(?!-)"
    r"|(?=.{0,13}[A-Fa-f])(?:[0-9A-Fa-f]{4}\.){2}[0-9A-Fa-f]{4}\b)"
    rf"|(?P<DATE>{NUMERIC_DATE_PATTERN})"
    r"|(?P<COORDINATES>-?(?:[1-8]?\d)\.\d{3,}+(?: ?[,;/] ?| )[-+]?(?!0\.\d++, ?-?\d\.)"
    rf"(?:1[0-7]\d|\d?\d)\.\d{{3,}}+(?![,;] ?-?\d++\.\d)"
    rf"|{_DEGREES}[NS]\b(?:[,;]? ?{_DEGREES}[EW]\b)?"
    rf"|{_DEGREES}[EW]\b|\d\d?\.\d++ ?[NS],? \d{{1,3}}\.\d++ ?[EW]\b)"
    r"|(?P<IBAN>[A-Z]{2}\d\d(?:[ \n-]?[A-Z0-9]{4}){2,7}(?:[ \n-]?[A-Z0-9]{1,4})?\b"
    r"|[a-z]{2}\d\d(?: ?[a-z0-9]{4})(?: ?(?=[a-z]{0,3}\d)[a-z0-9]{1,4}){2,7}\b)"
    r"|(?P<POSTCODE>(?:[A-Z]{1,2}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2}(?<![GMT]B)"
    r"|[A-Z]{1,2}\d[A-Z\d]\d[ABD-HJLNP-UW-Z]{2}|[A-Z]\d[A-Z][ -]?\d[A-Z]\d)\b(?!-))"
    r"|(?P<VEHICLE_ID>[A-Z]{2}[0-2567]\d [A-Z]{3}\b(?! ?\d))"
    r"|(?P<ID>\d:\d\d-[A-Za-z]{2,4}-\d{3,6}(?:-[A-Z]{2,4})*+)"
    r"|(?P<time>\d\d?:\d\d(?::\d\d(?:[.,]\d++)?)?(?: ?[-+]\d{4})?(?!\d))"
    r'|(?P<status>HTTP/\d(?:\.\d)?"? \d{3}(?: \d++)?)'
    r"|(?P<amount>[1-9]\d{0,2}(?:,\d{3})++(?:\.\d++)?(?!\d|-\d))"
    r"|(?P<version>(?:[A-Za-z-]{1,30}[-_])?(?:[vV]\d++(?:\.\d++)++"
    r"|(?!\d++(?:\.\d{3}){2}|0\d)(?:\d\d?\.\d{1,3}|\d{3}\.\d)\.\d{1,5}(?:\.\d{1,5})?)"
    r"(?:[-+][A-Za-z][\w.]{0,20}\w|-\d\d?)?(?!\w|[.-]\d))"
    r"|(?P<decimal>-?(?!0\d)\d++\.\d++(?:[eE][-+]?\d++)?(?![.-]\d{3}|/\d{3}))",
    re.ASCII,
)
"""Upper-case groups are labels."""
_CURRENCY = regex.compile(r"(?r)(?:\p{Sc}|\b(?:USD|EUR|GBP|CHF|INR|JPY|TRL|TRY|PLN|Rs\.?)) ?")
_UNIT = re.compile(
    r" ?(?:[%€£]|(?i:[kmgt]i?b|bytes?|[mnµ]s|sec(?:ond)?s?|rows|records|items|units|people|times"
    r"|km|kg|mg|miles|euros?|dollars|pounds|usd|eur|gbp|tokens|requests|views)\b)"
)
_UUID_LABELS = frozenset({"ID", "HEALTH_ID", "DEVICE_ID", "SECRET", "PASSWORD", "BANK_ACCOUNT"})
_HOSTLESS_ADDRESSES = frozenset({"0.0.0.0", "127.0.0.1", "255.255.0.0", "255.255.255.0"})
_VERSION_CUE = regex.compile(r"(?ri)\b(?:version|ver\.?|build|firmware|release)(?: is)?\W{1,4}")
_DOTTED_NUMBER_LABELS = frozenset({"PHONE", "NATIONAL_ID", "TAX_ID", "ID", "HEALTH_ID"})
"""After an explicit cue with one of these labels, a number with dots is no decimal or version."""


def match_form(text: str, start: int) -> Entity | None:
    """Match a distinctive form at `start`.

    Returns:
        The match, or None. Its label is empty for a value that is left to the other taggers.
    """
    if not (match := _FORMS.match(text, start)):
        return None
    form, end = match.lastgroup or "", match.end()
    if form == "IBAN":
        return _match_iban(text, start, end)
    if form in ("time", "status", "amount") or (
        form == "decimal" and (end - start < 5 or is_amount(text, start, end))
    ):
        return Entity(start, end, "")
    cue = find_cue(text, start)
    cue_label = cue.label if cue and cue.strength == CueStrength.EXPLICIT else ""
    if form == "uuid":
        return Entity(start, end, cue_label if cue_label in _UUID_LABELS else TECHNICAL)
    if form in ("decimal", "version"):
        if cue_label == "COORDINATES":
            return Entity(start, end, cue_label)
        if cue_label in _DOTTED_NUMBER_LABELS and end - start > 7:
            return None
        is_short = form == "decimal" and end - text.index(".", start) <= 3
        return Entity(start, end, "" if is_short else TECHNICAL)
    if form == "IP_ADDRESS" and (
        match[0] in _HOSTLESS_ADDRESSES or match_before(_VERSION_CUE, text, start)
    ):
        return Entity(start, end, TECHNICAL)
    if form == "DATE" and cue_label in ("BANK_ACCOUNT", "BIRTH_DATE"):  # A sort code is 12-03-45.
        return Entity(start, end, cue_label)
    return Entity(start, end, form)


def _match_iban(text: str, start: int, end: int) -> Entity | None:
    """Match the longest valid IBAN, as the pattern can take in a following word."""
    value = text[start:end]
    for length in (len(value), value.rfind(" "), value.rfind("\n")):
        if length >= 15 and has_valid_checksum("".join(value[:length].split()), "iban"):
            return Entity(start, start + length, "IBAN")
    return Entity(start, end, "IBAN") if count_digits(value) >= 13 and len(value) > 17 else None


def is_amount(text: str, start: int, end: int) -> bool:
    """Check whether a short number has a currency or a unit."""
    has_leading_zero = text[start] == "0" and not text.startswith("0.", start)
    if end - start > 12 or has_leading_zero:
        return False
    return bool(_UNIT.match(text, end) or match_before(_CURRENCY, text, start))


def count_digits(value: str) -> int:
    """Return the number of digits in `value`."""
    return sum(map(str.isdigit, value))
