"""Recognizers of the passwords, keys and user names that prose and log lines introduce."""

# ruff: noqa: SIM905

import re
from collections.abc import Iterator
from typing import NamedTuple

from onoma.core.document import Entity
from onoma.taggers.pii.lexicon import Lexicon
from onoma.taggers.pii.scanning import KeywordPattern

_PASSWORD_KEYWORD = KeywordPattern(
    "pass|pw|sec|token|key|bearer|basic|credential|contrase|senha|kennwort|wachtwoord",
    r"(?P<password>pass(?:word|wd|phrase|wort|code)|pwd?|contraseña|senha|kennwort|wachtwoord"
    r"|(?:secret|security) answer)\b"
    r"|(?P<ambiguous>pass|credentials?)\b|(?P<key>secret|token|key|bearer|basic)\b",
)
_MIN_LENGTHS: dict[str | None, int] = {"password": 4, "ambiguous": 7, "key": 10}
"""The shortest value after each group of `_PASSWORD_KEYWORD`."""
_USERNAME_KEYWORD = KeywordPattern(
    "user|log|sign|handle|account|insta|twitter|skype|telegram|discord|github|snapchat",
    r"(?P<user>user(?: ?name| ?id)?|(?:logg|sign)(?:ed|ing) (?:in|on) as)\b|log-?(?:in|on)\b"
    r"|(?:handle|account|insta(?:gram)?|twitter|skype|telegram|discord|github|snapchat)\b",
)
_LOGIN_PAIR = KeywordPattern(
    "-u|log|cred",
    r"(?:(?P<flag>-u|-user) ?['\"]?"
    r"|(?:log ?in|logon|cred(?:ential)?s)(?::| with| using| are| is)? )"
    r"(?P<user>[\w.@-]{2,64}+)(?::| ?/ ?| -p)(?P<password>[^\s'\"/]{3,200})(?<![.,;])",
)
_USERNAME_PATTERNS = (
    ("/", re.compile(r"/(?:home/|Users/|(?<![\w/]/)u/|(?<=\bu/))(\w[\w.-]*)(?<!\.)")),
    ("\\", re.compile(r"\\Users\\{1,2}(\w[\w.-]*)(?<!\.)")),
    (" port ", re.compile(r" for (?:invalid user |user )?([\w.-]++) from \d")),
)
"""Each pattern, after a substring that a text must contain."""
_NEXT_WORD = re.compile(
    r"""(?:[ \t]++|(?<=\n))(?:["'`“‘]([^\n"'`”’]{1,80})["'`”’](?!\w)|(\S{1,200}+))"""
)
_IMPLIED_COPULA = re.compile(r"['’]s(?= )|\r?\n(?=\S++\r?(?:\n|$))")
_NEXT_CONTENT_WORD = re.compile(r" (?!(?:and|but|so|if|please)\b)\w")
_COPULAS = frozenset("is was to as now be ist est es lautet - = -> /".split())
_PREDICATES = frozenset(
    "not no wrong incorrect invalid correct valid fine weak strong secure safe long short too "
    "the a an my your his her their our it that this still also different same reset lost stolen "
    "case blank empty unknown ok okay good bad right new old available active inactive due "
    "login log work change continue proceed access one something me you him them us".split()
)
"""Words that describe a password rather than give it, as in `my password is wrong`."""
_MAX_VALUE_DISTANCE = {"PASSWORD": 7, "SECRET": 4, "USERNAME": 3}
_PASSWORD_FORM = re.compile(
    r"(?=.*[^\W\d]).*\d.*|.*\w[!@#$%^&*+=?~_].*\w.*|.*[a-z][A-Z].*[A-Z].*|.*\w[@#$%^&*]|\d{4,}"
)
_USERNAME_FORM = re.compile(r"(?![a-z]+\.[A-Z][a-z]+$)[^\W\d][\w.\\#-]*[\d_.\\][\w.-]*(?<!\.)")
_STANDARD_NAME = re.compile(r"[A-Z]{2,6}-?\d{1,4}")
"""AES-256, SHA1 or TLS13."""
_ORDINAL_OR_UNIT = re.compile(
    r"(?i)\d{1,4}-?(?:st|nd|rd|th|s|[ap]m|fa|[a-z]{1,2}|(?<=-)[a-z]+|\w+-\w+)|[\d:/-]+"
)


class _NextWord(NamedTuple):
    """A word after a keyword, without quotes or final punctuation."""

    start: int
    end: int
    text: str
    is_quoted: bool
    follows_copula: bool


def find_passwords(text: str, lowered: str, lexicon: Lexicon) -> Iterator[Entity]:
    """Find the passwords and keys that prose introduces, as in `my password is ...`.

    Args:
        text: The text.
        lowered: The text in lower case, with the same offsets.
        lexicon: The everyday words.
    """
    for keyword in _PASSWORD_KEYWORD.find_matches(lowered):
        label = "SECRET" if keyword["key"] else "PASSWORD"
        for word in _iterate_next_words(text, keyword.end(), label):
            is_value = (
                _has_password_form(word.text) and len(word.text) >= _MIN_LENGTHS[keyword.lastgroup]
            )
            if is_value and not word.follows_copula and _STANDARD_NAME.fullmatch(word.text):
                continue
            if keyword["password"] and not is_value:
                is_value = word.is_quoted or _is_plain_password(text, word, lexicon)
            if is_value:
                yield Entity(word.start, word.end, label)
                break


def find_login_pairs(text: str, lowered: str) -> Iterator[Entity]:
    """Find a user name with its password, as in `curl -u admin:secret` or `login: ann / secret`."""
    for match in _LOGIN_PAIR.find_matches(lowered):
        if match["flag"] or _has_password_form(text[slice(*match.span("password"))]):
            yield Entity(*match.span("user"), "USERNAME")
            yield Entity(*match.span("password"), "PASSWORD")


def find_usernames(text: str, lowered: str, lexicon: Lexicon) -> Iterator[Entity]:
    """Find user names in prose, SSH logs and home directories. See `find_passwords`."""
    for substring, pattern in _USERNAME_PATTERNS:
        if substring in text:
            yield from (Entity(*match.span(1), "USERNAME") for match in pattern.finditer(text))
    for keyword in _USERNAME_KEYWORD.find_matches(lowered):
        for index, word in enumerate(_iterate_next_words(text, keyword.end(), "USERNAME")):
            is_adjacent = index == 0 or word.follows_copula
            has_form = (
                len(word.text) > 3
                and not word.text.isupper()
                and _USERNAME_FORM.fullmatch(word.text)
            )
            if keyword["user"]:
                is_plain = word.is_quoted or _is_rare_word(word.text, lexicon)
                is_value = has_form or (is_adjacent and is_plain)
            else:
                is_plain = word.follows_copula and _is_rare_word(word.text, lexicon)
                is_value = (is_adjacent and has_form) or (is_plain and keyword[0] != "account")
            if is_value:
                yield Entity(word.start, word.end, "USERNAME")
                break


def _iterate_next_words(text: str, offset: int, label: str) -> Iterator[_NextWord]:
    """Yield the next few words of the sentence, other than copulas."""
    follows_copula = False
    if contraction := _IMPLIED_COPULA.match(text, offset):
        offset, follows_copula = contraction.end(), True
    for _ in range(_MAX_VALUE_DISTANCE[label]):
        if not (match := _NEXT_WORD.match(text, offset)):
            return
        offset = match.end()
        if match[1]:
            yield _NextWord(*match.span(1), match[1], True, follows_copula)
            continue
        word = match[2].rstrip(".,;:)\"'")
        if (
            label != "PASSWORD" or word.rstrip("!?").isalpha()
        ):  # Summer24! keeps its last character.
            word = word.rstrip("!?")
        if word and word.lower() not in _COPULAS:
            yield _NextWord(match.start(2), match.start(2) + len(word), word, False, follows_copula)
        if match[2][-1] in ".!?":
            return
        follows_copula = word.lower() in _COPULAS or match[2].endswith(":")


def _is_rare_word(word: str, lexicon: Lexicon) -> bool:
    lowered = word.lower()
    is_common = lowered in lexicon or lowered.removesuffix("s") in lexicon
    return word.isalpha() and not (is_common or word.istitle() or word.isupper())


def _has_password_form(value: str) -> bool:
    if "://" in value or not _PASSWORD_FORM.fullmatch(value):
        return False
    if value.isdigit():
        return len(value) > 4 or not value.startswith(("19", "20"))
    return not _ORDINAL_OR_UNIT.fullmatch(value)


def _is_plain_password(text: str, word: _NextWord, lexicon: Lexicon) -> bool:
    """Check whether a word without digits or symbols, after `password is`, is the password."""
    lowered = word.text.lower()
    if not word.follows_copula or lowered in _PREDICATES or not lowered.isalpha():
        return False
    if lowered not in lexicon:
        return not lowered.endswith(("ed", "ing"))
    is_modifier = lowered.endswith(("ed", "ing", "ly", "ble", "en"))
    return not is_modifier and not _NEXT_CONTENT_WORD.match(text, word.end)
