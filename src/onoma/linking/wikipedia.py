"""Streaming conversion of a MediaWiki XML dump to knowledge-base entries."""

import bz2
import gzip
import html
import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from sys import intern
from typing import IO, Any
from xml.etree.ElementTree import Element, ParseError, iterparse

import regex

from onoma.core.errors import InputError
from onoma.core.files import PathLike
from onoma.linking.kb_reader import KnowledgeBaseEntry

MAX_DESCRIPTION_LENGTH = 300
MAX_LINK_COUNT = 100
_LINK = regex.compile(r"\[\[([^\[\]|#\n]+)(?:#[^\[\]|]*)?(?:\|([^\[\]|]*))?\]\](\p{Ll}*)")
_STANDARD_PREFIX = regex.compile(
    r"(?:user|project|file|image|mediawiki|template|help|category)(?: talk)?|media|special|talk"
    r"|wiki(?:pedia|books|news|quote|source|species|versity|voyage|data|media)|wiktionary|wikt"
    r"|wp|wt|portal|bild|commons|meta|species|simple|[wbnqsvdcm]"
)
"""Prefixes that `<siteinfo>` may omit: canonical namespaces, their aliases and sister projects."""
_LANGUAGE_PREFIX = regex.compile(r"[a-z]{2,3}(?:-[a-z]+)*")
_UNPARSED = regex.compile(r"(?is)<!--.*?(?:-->|\Z)|<nowiki>.*?(?:</nowiki>|\Z)")
_TEMPLATE_NAME = regex.compile(r"\{\{([^{}|]++)(?=\||\}\})")
_DISAMBIGUATION_TEMPLATE = regex.compile(
    r"(?i)(?!(?:italic|r|redirect) )(?:.* )?disambig(?:uation)?(?:[ -]cleanup| page)?"
    r"|dab|disamb|(?:hn|geo|number|school|hospital|road|callsign)dis(?:-cleanup)?|mathdab"
    r"|begriffsklärung|homonymie|desambiguación|desambiguação|disambigua|dp|doorverwijspagina"
    r"|ujednoznacznienie|förgrening|неоднозначность|aimai|曖昧さ回避|消歧义|消歧義"
)
_MARKUP = regex.compile(
    r"(?s)(\{(?:[^{}]++|(?1))*+\})|<!--.*?-->|<ref[^>]*/>|<ref.*?</ref>|<[^<>]*>|'{2,}|__\w+__"
)
_PREFIXED_LINK = regex.compile(r"\[\[([^\[\]|:]*+:[^\[\]|]*+)(?:[^\[\]]++|\[\[[^\[\]]*\]\])*+\]\]")


def is_dump(path: PathLike) -> bool:
    """Return whether `path` has the extension of an XML dump."""
    return bool(regex.search(r"(?i)\.(?:bz2|xml|xml\.gz)$", os.fspath(path)))


class _SiteInfo:
    """A wiki's rules for titles, from its `<siteinfo>` element if it has one."""

    def __init__(self, element: Element | None = None) -> None:
        self._prefixes, self._is_case_sensitive = set[str](), False
        if element is not None:
            namespaces = element.iterfind(".//{*}namespace")
            self._prefixes |= {
                _normalize_spaces(node.text).casefold() for node in namespaces if node.text
            }
            self._is_case_sensitive = element.findtext("{*}case") == "case-sensitive"

    def normalize_title(self, text: str) -> str:
        text = _normalize_spaces(text.strip().removeprefix(":"))
        return intern(text if self._is_case_sensitive else text[:1].upper() + text[1:])

    def is_article(self, target: str) -> bool:
        """Return whether a link target is in the main namespace of this wiki."""
        prefix, colon, rest = target.strip().removeprefix(":").partition(":")
        prefix = _normalize_spaces(prefix)
        is_language = _LANGUAGE_PREFIX.fullmatch(prefix) and not rest.startswith(" ")
        prefix = prefix.casefold()
        is_namespace = prefix in self._prefixes or _STANDARD_PREFIX.fullmatch(prefix)
        return not (colon and (is_language or is_namespace))


def _normalize_spaces(text: str) -> str:
    return " ".join(text.replace("_", " ").split())


def _is_disambiguation(text: str) -> bool:
    names = (_normalize_spaces(name).rpartition(":")[2] for name in _TEMPLATE_NAME.findall(text))
    return "__DISAMBIG__" in text or any(map(_DISAMBIGUATION_TEMPLATE.fullmatch, names))


def _parse_pages(stream: IO[bytes]) -> Iterator[tuple[_SiteInfo, str, str, str]]:
    events = iterparse(stream, ("start", "end"))
    _, root = next(events)
    site, newest_timestamp, text = _SiteInfo(), "", None
    for event, element in events:
        tag = element.tag.rpartition("}")[2] if event == "end" else ""
        if tag == "siteinfo":
            site = _SiteInfo(element)
        elif tag == "revision":
            # Exports list revisions in either order. ISO 8601 timestamps sort as strings.
            timestamp, content = element.findtext("{*}timestamp", ""), element.find("{*}text")
            is_visible = content is not None and "deleted" not in content.attrib
            if is_visible and timestamp >= newest_timestamp:
                newest_timestamp, text = timestamp, content.text or ""
            element.clear()
        elif tag == "page":
            title, namespace = element.findtext("{*}title", ""), element.findtext("{*}ns")
            if site.is_article(title) if namespace is None else namespace.strip() == "0":
                redirect = element.find("{*}redirect")
                target = "" if redirect is None else redirect.get("title", "")
                yield site, title, target, text or element.findtext("{*}text", "")
            newest_timestamp, text = "", None
            root.clear()


def _read_pages(path: PathLike) -> Iterator[tuple[_SiteInfo, str, str, str]]:
    """Yield each article's site, title, redirect target and newest text."""
    opener: Any = {".bz2": bz2.open, ".gz": gzip.open}.get(os.path.splitext(path)[1].lower(), open)
    try:
        with opener(path, "rb") as stream:
            yield from _parse_pages(stream)
    except (OSError, EOFError, ParseError) as error:
        raise InputError(
            f"{path}: it is not a complete XML dump ({error}). Download it again."
        ) from None


def _extract_description(text: str, site: _SiteInfo) -> str:
    lead = _MARKUP.sub("", text[:20_000].partition("\n==")[0])
    lead = _PREFIXED_LINK.sub(lambda match: match[0] if site.is_article(match[1]) else "", lead)
    lead = _LINK.sub(lambda match: (match[2] or match[1]) + match[3], lead)
    return " ".join(html.unescape(lead).split())[:MAX_DESCRIPTION_LENGTH]


def read_dump(path: PathLike) -> Iterator[KnowledgeBaseEntry]:
    """Yield an entry for each article, and for each missing article with at least two links.

    An entry's aliases are its redirects and the anchor texts of links to it. Its prior is the
    number of those links.

    Raises:
        InputError: The dump is unreadable, truncated or malformed.
    """
    anchors: dict[str, Counter[str]] = defaultdict(Counter)
    redirects, pages, excluded_titles = {}, {}, set()
    for site, raw_title, target, raw_text in _read_pages(path):
        title, text = site.normalize_title(raw_title), _UNPARSED.sub("", raw_text)
        if not site.is_article(target) or (not target and _is_disambiguation(text)):
            excluded_titles.add(title)
        elif target:
            redirects[title] = site.normalize_title(target)
        elif title:
            links = [
                (site.normalize_title(match[1]), (match[2] or match[1]) + match[3])
                for match in _LINK.finditer(text)
                if site.is_article(match[1])
            ]
            for linked, anchor in links:
                anchors[linked][anchor.replace("''", "").strip()] += 1
            pages[title] = (
                _extract_description(text, site),
                [*dict.fromkeys(link for link, _ in links)][:MAX_LINK_COUNT],
            )
    for title, target in redirects.items():
        anchors[redirects.get(target, target)].update({title: 0, **anchors.pop(title, {})})
    for title in dict.fromkeys(
        [*pages, *(link for link, aliases in anchors.items() if link and aliases.total() > 1)]
    ):
        if title in excluded_titles or title.endswith(" (disambiguation)"):
            continue
        description, link_targets = pages.get(title, ("", []))
        aliases = anchors.get(title, Counter())
        related = tuple(redirects.get(link, link) for link in link_targets)
        name = regex.sub(r" \([^()]*\)$", "", title)
        yield KnowledgeBaseEntry(
            title, name, aliases, "", f"{title} {description}", aliases.total(), related, str(path)
        )
