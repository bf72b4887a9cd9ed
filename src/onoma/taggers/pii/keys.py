"""The recognizer of cookies, private keys, tokens and wallet addresses, which need no context."""

import re
from collections.abc import Iterator

import regex

from onoma.core.document import Entity
from onoma.taggers.pii.checksums import has_valid_checksum
from onoma.taggers.pii.cues import CueStrength, find_cue
from onoma.taggers.pii.forms import UUID_PATTERN
from onoma.taggers.pii.labels import TECHNICAL
from onoma.taggers.pii.scanning import match_before

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    r"(?:\s*+(?:[A-Za-z-]++: .*+|[A-Za-z0-9+/=]{16,}+|[A-Za-z0-9+/=]++(?=\s*+-----)))*+"
    r"(?:\s*+-----END [A-Z ]{0,50}-----)?"
)
_COOKIE_VALUE = re.compile(
    r"=[^\s;\"'`<]++(?:; ?(?:(?i:expires)=\w{3}, [\w :-]{18,25} GMT|[\w.-]++=[^\s;\"'`<]*+"
    r"|(?i:secure|httponly)\b))*+"
)
_COOKIE_NAME = regex.compile(r"(?ri)(?:(?P<keyword>cookies?)(?: is)?\W{1,5})?(?P<name>[\w.-]++)")
_COOKIE_ATTRIBUTE = re.compile(r"(?i); ?(?:(?:path|expires|max-age|samesite)=|secure\b|httponly\b)")
_LONG_WORD = re.compile(r"\s(\S{16,}+)")
_TOKEN = re.compile(
    r"(?P<known>eyJ[\w-]{8,}+(?:\.[\w-]++){0,4}|\$(?:2[aby]|argon2\w*+|[156y])\$[\w$./+=,]{16,}+"
    r"|(?:[sprw]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|whsec_|SG\.|ya29\.)"
    r"(?=[\w.-]{0,40}[\dA-Z])[\w-]{12,}+(?:\.[\w-]{12,}+)*+"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}+)"
    r"|[A-Za-z0-9][A-Za-z0-9+/_-]*+={0,2}(?![A-Za-z0-9\"'])|[A-Za-z0-9][A-Za-z0-9+/_-]*+",
    re.ASCII,
)
_CHARACTER_RUN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_ALPHANUMERIC_RUN = re.compile(r"[A-Za-z0-9]+")
_UUID = re.compile(UUID_PATTERN)
_ETHEREUM_ADDRESS = re.compile(r"0x[0-9A-Fa-f]{40}")
_BITCOIN_ADDRESS = re.compile(r"(?:[13]|bc1)[A-Za-z0-9]{25,60}")
_MIN_RUN_DENSITY = 0.3
"""Runs of one character class per character: 0.5 in random text, and 0.2 in camel case."""


def find_cookies(text: str) -> Iterator[Entity]:
    """Find HTTP cookies with their attributes: `name=value; Path=/; Secure`."""
    position = 0
    while match := _COOKIE_VALUE.search(text, position):
        position = match.end()
        name = match_before(_COOKIE_NAME, text, match.start())
        if name and (name["keyword"] or _COOKIE_ATTRIBUTE.search(match[0])):
            yield Entity(name.start("name"), match.start() + len(match[0].rstrip(".,")), "SECRET")


def find_keys(text: str) -> Iterator[Entity]:
    """Find private keys, wallet addresses, and tokens that have a known prefix or look random."""
    for match in _PRIVATE_KEY.finditer(text) if "-----" in text else ():
        yield Entity(*match.span(), "SECRET")
    for word in _LONG_WORD.finditer(" " + text):
        for match in _TOKEN.finditer(text, word.start(1) - 1, word.end(1) - 1):
            if len(match[0]) >= 16 and (label := _classify_token(text, match)):
                yield Entity(*match.span(), label)


def _classify_token(text: str, match: re.Match[str]) -> str | None:
    token = match[0]
    if match["known"]:
        return "SECRET"
    if _ETHEREUM_ADDRESS.fullmatch(token) or (
        _BITCOIN_ADDRESS.fullmatch(token) and has_valid_checksum(token, "bitcoin")
    ):
        return "CRYPTO_ADDRESS"
    if _UUID.search(token) or not _looks_random(token):
        return None
    cue = find_cue(text, match.start())
    if cue is None or cue.strength == CueStrength.NEARBY:
        return "SECRET"
    is_hash = cue.strength == CueStrength.EXPLICIT or token.islower()
    return "SECRET" if cue.label == TECHNICAL and not is_hash else cue.label


def _looks_random(token: str) -> bool:
    segment = max(_ALPHANUMERIC_RUN.findall(token), key=len)
    if token.isupper() or len(segment) < 12 or segment.isdigit():
        return False
    density = len(_CHARACTER_RUN.findall(segment)) / len(segment)
    if segment.isalpha():
        return len(segment) >= 20 and density >= 0.4
    return density >= _MIN_RUN_DENSITY and (len(segment) >= 24 or not segment.islower())
