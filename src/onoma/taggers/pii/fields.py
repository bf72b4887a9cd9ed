"""The recognizer of `key: value` pairs whose key implies a label."""

# ruff: noqa: SIM905

import re
from collections.abc import Iterator

import regex

from onoma.core.document import Entity, Span
from onoma.taggers.pii.cues import classify_field_name
from onoma.taggers.pii.labels import TECHNICAL
from onoma.taggers.pii.lexicon import Lexicon
from onoma.taggers.pii.scanning import match_before

_SEPARATOR = re.compile(r"""[:=>](?<![:=]{2})(?![:/])[=>]?[ \t*]*+(?:\r?\n[ \t]*+){0,3}""")
_KEY = regex.compile(
    r"(?r)((?:\p{L}[\w'’-]{0,30}[ ./]){0,3}\p{L}[\w'’-]{0,40}(?: ?#| \d)?)"
    r"""(?: ?\([^()\n]{1,20}\))?["'*.\]]{0,2}[ \t]{0,20}+"""
)
_QUOTED_VALUE = re.compile(r""""([^"\n]{1,300}+)"|'([^'\n]{1,300}+)'(?!\w)|`([^`\n]{1,300}+)`""")
_NEXT_KEY = r"(?![\p{L}_]++(?: [\p{L}#]++)?\.? ?[:=])"
_NAME_WORD = r"(?:(?:[dl]['’]|[ae]l-)?[\p{Lu}\p{Lo}][\p{L}\p{M}'’-]*+(?:(?<!\p{L}{2})\.)?)"
_PARTICLE = r"(?:(?:van|von|de[lnr]?|d[aiu]|dos|l[ae]|bin|binti|ibn|al|el|ter|y) )"
_TITLE = r"(?:(?i:mrs?|ms|miss|mx|dr|prof)\.? )"
_NAME = regex.compile(
    rf"{_TITLE}?+(?P<value>{_NAME_WORD}(?:,(?= {_NAME_WORD}(?! \p{{Ll}})))?"
    rf"(?: ?(?![\p{{L}}_]{{1,40}}+\.? ?[:=#]){_PARTICLE}{{0,2}}{_NAME_WORD}){{0,4}})(?<!,)"
    r"|(?P<value>\p{Ll}[\p{L}'-]++(?: \p{L}[\p{L}'-]++){0,2}+)(?=[ \t]*+(?:[\r\n,;|&<]|$))"
)
_ADDRESS = regex.compile(
    rf"[\p{{L}}\d#][^\s|;<\"]{{0,80}}+"
    rf"(?:(?<!\p{{Ll}}{{5}}\.|\d\.) {_NEXT_KEY}[^\s|;<\"]{{1,80}}+){{0,16}}"
)
_PROSE = re.compile(
    r" (?:and|but|is|was|which|where|please|since|so|if|for|with|from|to)\b| \(| - "
)
_CREDENTIAL = re.compile(
    r"(?:(?:Bearer|Basic|Token) )?+(?![{\[])((?:[^\s&<]|&(?!\w+=)|<(?!/)){1,2000}+)"
)
_REST_OF_LINE = re.compile(r"[^\n]{0,80}+(?![^\n])")
_LETTER_CODE = re.compile(r"[A-Z][A-Z0-9-]{4,}+\b(?![:=])")
_LETTER_CODE_LABELS = frozenset(
    "ID BANK_ACCOUNT VEHICLE_ID LICENSE HEALTH_ID PASSPORT TAX_ID NATIONAL_ID DEVICE_ID".split()
)
PLACEHOLDERS = frozenset(
    "null none nil n/a na true false yes no unknown undefined string required optional self same "
    "redacted hidden empty pending tbd str".split()
)
_VARIABLE = re.compile(r"(?:\$\{[A-Z_]++\}|<your[a-z_-]++>)(?![^\s\"',;])")
_PERSONAL_NAME_KEY = re.compile(
    r"(?i)(?:first|last|full|given|family|middle|maiden|sur|fore)\W?_?name"
)
_PROSE_AFTER = re.compile(r" (?!and |or )[a-z]+ [a-z]")
_COMPANY_SUFFIX = re.compile(r" (?:Inc|Ltd|LLC|LLP|GmbH|Corp|PLC)\b")
_FIELD_END = re.compile(r"""["'<,;|\t\r\n]| [ (|]|$""")


def find_field_values(text: str, lexicon: Lexicon) -> Iterator[Entity]:
    """Find names, addresses and credentials in forms, JSON, XML, logs and query strings.

    The names of those fields are `TECHNICAL`, so they stay. Numbers are left to `find_codes`,
    which reads the same names as cues.
    """
    for separator in _SEPARATOR.finditer(text):
        key = match_before(_KEY, text, separator.start())
        if not key or not (label := classify_field_name(key[1])):
            continue
        if text[separator.start()] == ">" and text[key.start() - 1 : key.start()] != "<":
            continue
        if separator[0][0] == ">" and key[1].lower().startswith("your"):  # <your-key>
            continue
        name = re.split(r"[ ._/-]", key[1])[-1]
        if name.lower() == "to":  # Bill To
            name = key[1][-len("Bill To") :]
        # A capitalized cue such as `Vin` may also be a speaker in a chat.
        if name and (not name.istitle() or lexicon.is_common_phrase(name)):
            yield Entity(key.end(1) - len(name), key.end(1), TECHNICAL)
        span = _match_value(text, separator.end(), label, key[1])
        # A field that was left empty is followed by the next field's name.
        if not span or ("\n" in separator[0] and ":" in text[span[0] : span[1] + 1]):
            continue
        if _is_plausible(text, span, label, key[1], lexicon):
            yield Entity(*span, label)


def _match_value(text: str, offset: int, label: str, key: str) -> Span | None:
    if quoted := _QUOTED_VALUE.match(text, offset):
        return quoted.span(quoted.lastindex or 0)
    if label == "PER" and (name := _NAME.match(text, offset)):
        return name.span("value")
    if label == "ADDRESS" and (address := _ADDRESS.match(text, offset)):
        return offset, offset + len(_PROSE.split(address[0])[0].rstrip(".,"))
    if key.lower().endswith(("phrase", "answer")) and (line := _REST_OF_LINE.match(text, offset)):
        return offset, offset + len(line[0].rstrip())
    if label in ("PASSWORD", "SECRET", "USERNAME") and (word := _CREDENTIAL.match(text, offset)):
        value = re.split(r"[;,|](?=\w+[=:])", word[1])[0].rstrip(".,;)}]\"'")
        return word.start(1), word.start(1) + len(value)
    code = _LETTER_CODE.match(text, offset) if label in _LETTER_CODE_LABELS else None
    return code.span() if code and not any(map(str.isdigit, code[0])) else None


def _is_plausible(text: str, span: Span, label: str, key: str, lexicon: Lexicon) -> bool:
    value = text[slice(*span)]
    lowered = value.lower()
    if lowered in PLACEHOLDERS or not any(map(str.isalnum, value)):
        return False
    if _VARIABLE.match(text, span[0]):
        return False
    is_common = lexicon.is_common_phrase(value) and not any(map(str.isdigit, value))
    if label == "PER":
        if any(map(str.isdigit, value)) or _COMPANY_SUFFIX.search(value):
            return False
        if _PERSONAL_NAME_KEY.search(key):
            return not (is_common and " " in value and lexicon.has_non_name_word(value))
        # A role, as in `Customer: Thanks`, also introduces a company or a line of dialog.
        is_whole_value = not is_common or _FIELD_END.match(text, span[1])
        return bool(is_whole_value) and not lexicon.has_non_name_word(value)
    if label == "ADDRESS":
        if is_common and lexicon.is_form_phrase(value):  # Accounts Payable
            return False
        return "@" not in value and not (is_common and (" " not in value or not value.istitle()))
    if label in ("PASSWORD", "USERNAME") and is_common and _PROSE_AFTER.match(text, span[1]):
        return False  # Password: Choose a long one.
    if label == "SECRET":
        return len(value) >= 6 and not is_common
    if label == "USERNAME":
        return not (is_common and (value.istitle() or key.lower().endswith("login")))
    return True
