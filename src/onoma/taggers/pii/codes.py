"""The recognizer of values that contain a digit: numbers, codes, dates and coordinates.

One scan visits each digit run. A distinctive form, a context cue or a checksum gives the label. A
long number or code that has none of them is an ID, so a failed checksum never uncovers a value.
"""

# ruff: noqa: SIM905

import re
from collections.abc import Iterator

import regex

from onoma.core.document import Entity
from onoma.taggers.pii.checksums import has_valid_checksum, identify_scheme, is_phone_number
from onoma.taggers.pii.cues import Cue, CueStrength, find_cue, find_trailing_cue
from onoma.taggers.pii.dates import NUMERIC_DATE_PATTERN
from onoma.taggers.pii.forms import count_digits, is_amount, match_form
from onoma.taggers.pii.labels import TECHNICAL
from onoma.taggers.pii.scanning import match_before

MIN_UNLABELED_DIGITS = 7
"""A number with this many digits is an identifier even without a cue."""

# These follow the first digit of a run. Skipping them saves most of the time in prose.
_SMALL_NUMBER = (
    r"(?<=[\s(]\d)\d?(?:st|nd|rd|th|%)?[,.;]?\s(?:[a-z]{2}|[A-Z][a-z]|[12]\d{3}\b(?![ -]\d))"
)
_YEAR_IN_PROSE = (
    r"(?:(?<= [Ii]n \d)(?<!ding in \d)|(?<= (?:of|by) \d)|(?<=\(\d)|(?<=\d, \d)"
    r"|(?<=(?: the| and|from|ince|ntil|uary|arch|pril| May|June|July|gust|ober) \d)|(?<=tember \d)"
    r"|(?<=[vc]ember \d))(?:(?<=1)[5-9]|(?<=2)0)\d\d(?:s|-\d\d(?:\d\d)?)?(?!\w|[-./ )]{1,2}\d)"
)
_DIGIT = re.compile(rf"[0-9](?<!\d\d)(?!{_SMALL_NUMBER}|{_YEAR_IN_PROSE})")
_CODE_PREFIX = regex.compile(
    r"(?r)(?:[A-Za-z]{1,24}+[-_]|[A-Z]{1,6}+/){0,4}[A-Za-z]{1,40}+[-_]?|(?:[A-Z]{1,6}+/){1,3}"
    r"|\(?\+\(?"
)
_OPENING_SYMBOL = re.compile(r"\(\d{1,5}\) ?[.-]?\d|(?<![\w-])-\d{1,3}\.\d{3}")
_NOT_A_GROUP = rf"(?!{NUMERIC_DATE_PATTERN}|\d\d?:\d\d|\d++(?:[.,]\d\d?\b(?![.-]\d)|%|[a-wyz]))"
_NUMBER = re.compile(
    rf"\(?(?:\+ ?\(?)?\d++(?:(?:[-./]|\) ?[-.]?|[ .-]?\((?=\d{{1,5}}\))| - (?=\d{{3}})"
    rf"| {_NOT_A_GROUP})\d++)*+(?:,? ?(?i:x|ext\.? ?|extension )\d{{1,6}}\b)?",
    re.ASCII,
)
_CODE = re.compile(r"[A-Za-z0-9]++(?:(?:[-_]|\.(?=\d)|/(?![a-z]{2}))[A-Za-z0-9]++)*+")
_CODE_SUFFIX = re.compile(r"[A-Za-z]|[-_/][A-Z]")
_SPACED_SUFFIX = re.compile(
    rf"(?: {_NOT_A_GROUP}(?:[A-Z]{{0,4}}\d[A-Z\d-]*+|[A-Z]{{1,3}})(?![\w:'’]|\.\w| [a-z]{{2}}))"
    r"{0,6}(?: [A-HJ-Z]{1,3}(?= [a-z]))?"
)
_SPACED_PREFIX = regex.compile(r"(?r)(?<![\w-])(?:[A-Z]{1,3}[ -]){1,2}")
_MASK = regex.compile(r"(?r)[*•xX]{3}[ -]?(?:[*•xX]{2,4}[ -]?)?")
_WRAPPED_NUMBER = re.compile(r" ?\r?\n *(\d{2,}+(?:[ -]\d{2,}+)*+)(?![.:/,]\d|\w)")
_NOT_AN_IDENTIFIER = re.compile(
    r"(?:1[5-9]|20)\d\d(?:(?: ?[-/] ?| )(?:1[5-9]|20)\d\d|[-/]\d\d)*|[1-9]\d*0-[1-9]\d*00"
    r"|[1-9]\d{0,2}(?:[ .]\d{3})*[ .]000|[1-9]\d{0,2}0{5,}|\d{1,4} - [1-9]\d{1,3}"
)
"""Years, ranges and round amounts."""
_KEY_END = r"""(?:[ _]?(?:cents|usd|eur|gbp))?["'*]{0,2}(?:[:=>]|[ ]?\|| is| of)?[ \t"'*]{0,20}"""
_AMOUNT_KEY = regex.compile(
    r"(?ri)(?<![a-z])(?:amount|(?:sub)?total|balance|income|salary|wages|revenue|price|cost|budget"
    rf"|profit|assets|liabilities|expenses|quantity|population){_KEY_END}"
)
_TIME_KEY = regex.compile(rf"(?ri)(?:(?<![a-z])(?:created|updated|expires|iat|exp)|_at){_KEY_END}")
_UNIX_TIME = re.compile(r"1\d{9}(?:\d{3})?")
_MAX_AMOUNT_DIGITS = 8
_CASE_NUMBER = re.compile(r"\d{4,6}/\d{2,4}")
_US_STATES = frozenset(
    "AL AK AZ AR CA CO CT DE DC FL GA HI IL IN IA KS KY LA ME MD MA MI MN MS MO MT NE NV NH NJ NM "
    "NY NC ND OH OK OR PA RI SC SD TN TX UT VT VA WA WV WI WY".split()
)
_NATIONAL_INSURANCE_NUMBER = re.compile(r"(?<!\w)[A-Z]{2} \d\d ?\d\d ?\d\d ?[A-D]\b")
_HEXADECIMAL = re.compile(r"0x[0-9A-Fa-f]+|(?=[a-f]*+\d++[a-f])[0-9a-f]{7,}")
_DIAGNOSIS_CODE = re.compile(r"[A-Z]\d\d\.\d{1,4}[A-Z]?")
_ALTERNATING = re.compile(r"\d[A-Z]+\d|[A-Z]\d+[A-Z]")
_MIN_DIGITS = {"PIN": 3, "CREDIT_CARD": 4, "BIRTH_DATE": 4, "PHONE": 5, "SECRET": 5, "USERNAME": 5}
"""The fewest digits that a value needs, even after an explicit cue. Default: 2."""
_ADJACENT_ONLY_LABELS = frozenset(
    "BIRTH_DATE COORDINATES IP_ADDRESS MAC_ADDRESS USERNAME PASSWORD SECRET CRYPTO_ADDRESS".split()
)


def find_codes(text: str) -> Iterator[Entity]:
    """Find identifiers, dates and `TECHNICAL` values that contain a digit, in text order."""
    position = 0
    while digit := _DIGIT.search(text, position):
        start = digit.start()
        if text[start - 1] != " ":
            prefix = _CODE_PREFIX.match(text, max(position, start - 150), start)
            start = _include_opening_symbol(text, prefix.start() if prefix else start, position)
        entity = match_form(text, start) or _match_code(text, start, digit.start())
        if entity.label:
            yield entity
        position = max(entity.end, digit.end())


def _include_opening_symbol(text: str, start: int, min_start: int) -> int:
    """Step back over the parenthesis of an area code, or the sign of a coordinate."""
    has_symbol = start > min_start and _OPENING_SYMBOL.match(text, start - 1)
    return start - 1 if has_symbol else start


def _match_code(text: str, start: int, digit_offset: int) -> Entity:
    """Match a number or an alphanumeric code. The label is empty if it identifies nothing."""
    number = _NUMBER.match(text, start)
    is_number = number is not None and not _CODE_SUFFIX.match(text, number.end())
    if number:
        end = number.end()
        if not is_number and (suffix := _CODE.match(text, end - 1)):
            end = suffix.end()
    else:
        code = _CODE.match(text, digit_offset)
        end = code.end() if code else digit_offset + 1
    if end - start < 2 or is_amount(text, start, end) or is_measurement(text, start, end):
        return Entity(start, end, "")
    if is_number:
        end = _include_wrapped_digits(text, start, end)
    if start >= 3 and (match := _NATIONAL_INSURANCE_NUMBER.match(text, start - 3)):
        return Entity(*match.span(), "NATIONAL_ID")

    if end - start == 2 and not text[max(start - 2, 0) : start].isupper():
        return Entity(start, end, "")  # It is too short for any cue, and has no letter groups.
    cue, cued_start = _find_code_cue(text, start, digit_offset)
    if cue is None or cue.strength == CueStrength.NEARBY:
        cue = find_trailing_cue(text, end) or cue
    if cue and _is_cued_value(text[cued_start:end], cue):
        label = _choose_cued_label(text[start:end], cue)
        if cue.strength > CueStrength.NEARBY and label not in ("PHONE", "PIN", TECHNICAL):
            suffix = _SPACED_SUFFIX.match(text, end)
            return Entity(cued_start, suffix.end() if suffix else end, label)
        return Entity(start, end, label)
    if is_number:
        return Entity(start, end, _classify_number(text, start, end))
    return Entity(start, end, _classify_code(text[start:end]))


def is_measurement(text: str, start: int, end: int) -> bool:
    """Check for a plain number that the word before it calls an amount or a Unix time."""
    if end - start < 5 or not text[start:end].isdigit() or text[start] == "0":
        return False
    if end - start <= _MAX_AMOUNT_DIGITS:
        return bool(match_before(_AMOUNT_KEY, text, start))
    return bool(_UNIX_TIME.fullmatch(text, start, end) and match_before(_TIME_KEY, text, start))


def _find_code_cue(text: str, start: int, digit_offset: int) -> tuple[Cue | None, int]:
    """Return a code's cue, and its start including letter groups such as in `plate B MW 123`."""
    cue = find_cue(text, start)
    if cue and cue.strength == CueStrength.EXPLICIT:
        return cue, start
    if text[start].isalpha():  # The cue may be a prefix, as in MRN12345.
        prefix_cue = find_cue(text[start:digit_offset], digit_offset - start)
        if prefix_cue and prefix_cue.strength > CueStrength.NEARBY:
            return Cue(prefix_cue.label, CueStrength.ADJACENT), start
    is_distant = cue is not None and cue.strength == CueStrength.NEARBY
    if is_distant and (prefix := match_before(_SPACED_PREFIX, text, start)):
        outer_cue = find_cue(text, prefix.start())
        if outer_cue and outer_cue.strength > CueStrength.NEARBY:
            return outer_cue, prefix.start()
    return cue, start


def _is_cued_value(value: str, cue: Cue) -> bool:
    """Check whether a value is long enough for a cue of this strength to refer to it."""
    digit_count = count_digits(value)
    has_capitals = value.isupper() and len(value) >= 5
    if cue.label == TECHNICAL:  # A generic word, as in `message 2065550142`, uncovers no number.
        is_number = not any(map(str.isalpha, value))
        return len(value) >= 7 and (cue.strength == CueStrength.EXPLICIT or not is_number)
    if cue.strength == CueStrength.EXPLICIT:
        is_word = value[-1].islower() and value[0].isdigit() and digit_count < 4  # 2nd, 24-hour
        is_enough = digit_count >= _MIN_DIGITS.get(cue.label, 2) and len(value) > 2
        return not is_word and (is_enough or has_capitals or len(value) >= 8)
    if _NOT_AN_IDENTIFIER.fullmatch(value):
        return False
    if cue.strength == CueStrength.ADJACENT:
        if cue.label == "PHONE":
            return digit_count >= 6
        is_word = value[0].isdigit() and value[-1].islower() and digit_count < 4
        is_round = value.endswith("00") and value.isdigit()
        return not is_word and (
            digit_count >= 4 + is_round
            or (has_capitals and digit_count + len(value) >= 7)
            or (digit_count >= 2 and len(value) >= 8)
        )
    if cue.label in ("PIN", "POSTCODE"):
        return value.isdigit() and 4 <= digit_count <= 6 and not value.endswith("00")
    is_long = digit_count >= 6 or (has_capitals and digit_count >= 4)
    return is_long and cue.label not in _ADJACENT_ONLY_LABELS


def _choose_cued_label(value: str, cue: Cue) -> str:
    """Let a checksum or a distinctive form override a cue that is not explicit."""
    if cue.strength == CueStrength.EXPLICIT and cue.label not in (TECHNICAL, "REFERENCE", "ID"):
        return cue.label
    if len(value) < 9 or (cue.label == "PHONE" and count_digits(value) <= 11):
        return cue.label
    is_punctuated = not value.isalnum()
    if cue.strength < CueStrength.EXPLICIT or is_punctuated:
        label = identify_scheme(value)
        if label and label != TECHNICAL:
            return label
        if is_punctuated and not any(map(str.isalpha, value)) and label != TECHNICAL:
            is_weak = cue.strength < CueStrength.EXPLICIT or cue.label == TECHNICAL
            if (is_weak or value[0] in "+(") and is_phone_number(value):
                return "PHONE"
    if cue.strength == CueStrength.NEARBY and cue.label == "REFERENCE":
        return "ID"
    return cue.label


def _classify_number(text: str, start: int, end: int) -> str:
    value = text[start:end]
    digit_count = count_digits(value)
    if digit_count == 4 and match_before(_MASK, text, start):
        return "CREDIT_CARD"
    if digit_count < 5 or _NOT_AN_IDENTIFIER.fullmatch(value):
        return ""
    if _CASE_NUMBER.fullmatch(value):
        return "ID"
    if digit_count < MIN_UNLABELED_DIGITS:
        before = text[max(start - 4, 0) : start].split()
        return "POSTCODE" if len(value) == 5 and before and before[-1] in _US_STATES else ""
    return identify_scheme(value) or ("PHONE" if is_phone_number(value) else "ID")


def _classify_code(value: str) -> str:
    digit_count = count_digits(value)
    if _HEXADECIMAL.fullmatch(value) or _DIAGNOSIS_CODE.fullmatch(value):
        return TECHNICAL
    if value.upper().startswith("XXX") and digit_count == 4:
        return "ID"
    is_upper = value.isupper()
    if digit_count >= (5 if is_upper else 6) or (
        is_upper and digit_count >= 3 and len(value) >= 7 and _ALTERNATING.search(value)
    ):
        return identify_scheme(value) or "ID"
    return ""


def _include_wrapped_digits(text: str, start: int, end: int) -> int:
    """Extend a number over a line break if the parts form a card or phone number."""
    if not (match := _WRAPPED_NUMBER.match(text, end)):
        return end
    value = text[start : match.end()]
    digit_count = count_digits(value)
    is_grouped = not (text[start:end].isdigit() and match[1].isdigit())
    is_card = 15 <= digit_count <= 16 and has_valid_checksum(value, "luhn")
    is_phone = 9 <= digit_count <= 12 and count_digits(text[start:end]) <= 8
    return match.end() if is_grouped and (is_card or is_phone) else end
