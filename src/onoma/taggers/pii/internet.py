"""Recognizers of URLs, e-mail addresses, handles, and IPv6 and MAC addresses.

Each scans for one anchor character and extends the match from there, so prose costs little.
"""

# ruff: noqa: SIM905

import ipaddress
import re
from collections.abc import Iterator

import regex

from onoma.core.document import Entity
from onoma.taggers.pii.labels import TECHNICAL
from onoma.taggers.pii.scanning import match_before

_TOP_LEVEL_DOMAINS = frozenset(
    "com org net edu gov mil int info biz name pro mobi io ai app dev xyz online site shop store "
    "blog tech cloud club example test local internal corp lan onion "
    "ae ar at au bd be bg br by ca ch cl cn co cy cz de dk ee eg es eu fi fm fr gg gr hk hr hu "
    "id ie il in ir is it jp ke kr kz lk lt lu lv ly ma me mx my ng nl no nz pe ph pk pl pt "
    "ro rs ru sa se sg si sk th tn tr tv tw ua uk us uy ve vn za".split()
)
"""Those accepted without a scheme or `www`. Common file extensions, such as `py`, are left out."""
_AMBIGUOUS_DOMAINS = frozenset(
    "name id info test local internal app store site pro is in at by my me no us be int".split()
)
"""These also end attribute paths such as `user.name`, and sentences that lack a space."""

_URL_CHARACTERS = r"(?:[^\s<>\"`|\\^\u3000-\u303f\u201c\u201d]|\\_)"  # Markdown escapes `_`.
_SCHEME_ANCHOR = re.compile(rf"://{_URL_CHARACTERS}++")
_SCHEMA_URL = re.compile(
    r"://(?:www\.w3\.org/(?:\d{4}|TR)|schemas\.(?:xmlsoap|openxmlformats)\.org|json-schema\.org"
    r"|www\.fpml\.org|(?:www\.)?xbrl\.org)/[\w/.-]*+#?"
)
"""The namespaces of XML and JSON standards."""
_SCHEME = regex.compile(r"(?r)(?:jdbc:)?[A-Za-z][A-Za-z0-9+]{1,15}")
_DOMAIN_ANCHOR = re.compile(r"\.[A-Za-z][A-Za-z0-9-]*+(?:\.[A-Za-z0-9-]++)*+")
_HOST_PREFIX = regex.compile(r"(?r)[\p{Latin}\d][\p{Latin}\d.-]{0,100}(?<![.-])")
_URL_PATH = re.compile(rf"(?::\d{{2,5}}\b)?(?:(?:/|\?(?=\w+=)){_URL_CHARACTERS}*+)?")

_AT_SIGN = re.compile(r"@ ?")
_SPELLED_AT_SIGN = re.compile(r"(?i)[(\[{]at[)\]}] ?")
_SPELLED_DOT = re.compile(r" (?:dot|DOT) [A-Za-z]{2,4}\b(?: (?:dot|DOT) [A-Za-z]{2}\b)?")
_SPELLED_EMAIL_PREFIX = regex.compile(
    r"(?ri)(?:[\w.+-]{1,64}+ (?:dot|underscore) ){0,3}[\w.+-]{1,64}+ at [\w-]{1,63}+(?: dot \w++)?"
)
_LOCAL_PART = regex.compile(r"(?r)\w(?:[\w.+%'-]|\\(?=_)){0,199} ?")
_EMAIL_DOMAIN = regex.compile(r"(?i)[\w-]++(?:(?:\.| ?[(\[{](?:dot|\.)[)\]}] ?| dot )[\w-]++)*+")
_HANDLE = re.compile(r"@(?=[\w.-]{0,30}[^\W\d])\w++(?:[.-]\w++)*+(?!\()")

_COLON_ANCHOR = re.compile(r":[0-9A-Fa-f]{0,4}+:[0-9A-Fa-f:.]*+")
_HEX_PREFIX = regex.compile(r"(?r)(?:(?<!\w)[0-9A-Fa-f]{1,4})?")
_MAC_ADDRESS = re.compile(r"(?:[0-9A-Fa-f]{2}:){5,7}[0-9A-Fa-f]{2}")


def find_scheme_urls(text: str) -> Iterator[Entity]:
    """Find URLs that start with a scheme, connection strings among them."""
    for match in _SCHEME_ANCHOR.finditer(text):
        scheme = match_before(_SCHEME, text, match.start())
        start = scheme.start() if scheme else match.start()
        label = TECHNICAL if _SCHEMA_URL.fullmatch(match[0]) else "URL"
        yield Entity(start, _trim_url(text, start, match.end()), label)


def find_domains(text: str) -> Iterator[Entity]:
    """Find host names, with any path after them."""
    end = 0
    while match := _DOMAIN_ANCHOR.search(text, end):
        prefix = _HOST_PREFIX.match(text, end, match.start())
        end = match.end()
        if prefix and text[end : end + 1] not in ("(", "_") and text[prefix.start() - 1] != "@":
            path = _URL_PATH.match(text, end)
            path_end = path.end() if path else end
            if _is_host_name(text[prefix.start() : end], has_path=path_end > end):
                end = max(end, _trim_url(text, prefix.start(), path_end))
                yield Entity(prefix.start(), end, "URL")


def _is_host_name(host: str, has_path: bool) -> bool:
    first, *_, last = host.split(".")
    if first.lower() == "www":
        return True
    if first in ("com", "org", "java", "self", "this") or last.lower() not in _TOP_LEVEL_DOMAINS:
        return False
    if last.lower() in _AMBIGUOUS_DOMAINS:  # A longer or capitalized name is no variable.
        return last.islower() and (has_path or len(first) > 8 or not first.islower() or "-" in host)
    return last.islower() or host.isupper() or last.lower() in ("com", "org", "net")


def _trim_url(text: str, start: int, end: int) -> int:
    """Return the end of a URL without the punctuation of the sentence around it."""
    url = text[start:end].rstrip(".,;:!?'*")
    for opener, closer in ("()", "[]", "{}"):
        if opener not in url:
            url = url.partition(closer)[0]
        elif url.count(closer) > url.count(opener):
            url = url.removesuffix(closer)
    return start + len(url.rstrip(".,;:!?'*"))


def find_emails(text: str) -> Iterator[Entity]:
    """Find e-mail addresses, also those written as `name [at] host dot org`, and handles."""
    at_signs = [*_AT_SIGN.finditer(text)] if "@" in text else []
    if "(" in text or "[" in text or "{" in text:
        at_signs += _SPELLED_AT_SIGN.finditer(text)
    for match in at_signs:
        if entity := _match_email(text, match):
            yield entity
    for match in _SPELLED_DOT.finditer(text) if "dot " in text or "DOT " in text else ():
        if prefix := match_before(_SPELLED_EMAIL_PREFIX, text, match.start()):
            yield Entity(prefix.start(), match.end(), "EMAIL")


def _match_email(text: str, at_sign: re.Match[str]) -> Entity | None:
    local_part = match_before(_LOCAL_PART, text, at_sign.start())
    domain = _EMAIL_DOMAIN.match(text, at_sign.end())
    if local_part and domain and any(map(str.isalpha, domain[0])):
        is_spaced = local_part[0].endswith(" ") or at_sign[0].endswith(" ")
        has_known_domain = domain[0].rpartition(".")[2].lower() in _TOP_LEVEL_DOMAINS
        if not is_spaced or at_sign[0][0] != "@" or ("." in domain[0] and has_known_domain):
            return Entity(local_part.start(), domain.end(), "EMAIL")
    if local_part and not local_part[0].endswith(" ") and domain:  # As in root@10.0.0.1.
        return Entity(*local_part.span(), "USERNAME") if local_part[0].isalpha() else None
    handle = _HANDLE.match(text, at_sign.start())
    return Entity(*handle.span(), "USERNAME") if handle else None


def find_network_addresses(text: str) -> Iterator[Entity]:
    """Find IPv6 addresses, and MAC addresses that are written with colons."""
    for match in _COLON_ANCHOR.finditer(text):
        prefix = match_before(_HEX_PREFIX, text, match.start())
        start = prefix.start() if prefix else match.start()
        if text[start] == ":" and text[start + 1] != ":":  # The colon follows a field's name.
            start += 1
        value = text[start : match.end()].rstrip(".")
        value = value if value.endswith("::") else value.rstrip(":")
        if _MAC_ADDRESS.fullmatch(value):
            yield Entity(start, start + len(value), "MAC_ADDRESS")
        elif _is_ipv6_address(value):
            yield Entity(start, start + len(value), "IP_ADDRESS")


def _is_ipv6_address(value: str) -> bool:
    if value.count(":") >= 7:  # With a port, or mistyped.
        return len(value) >= 15
    if "::" not in value or len(value) < 6 or not any(map(str.isdigit, value)):
        return False
    try:
        ipaddress.IPv6Address(value)
    except ValueError:
        return False
    return True
