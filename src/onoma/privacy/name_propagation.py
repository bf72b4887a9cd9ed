"""Propagation of the entities of one document to their other mentions."""

from collections.abc import Callable, Iterable, Iterator
from hashlib import blake2b
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import NamedTuple

from onoma.core.document import Entity
from onoma.privacy.automaton import WordAutomaton
from onoma.privacy.inflections import StemIndex
from onoma.privacy.labels import AMOUNT_LABELS, SECRET_LABELS, is_person_label
from onoma.privacy.words import Words, locate_words, split_words
from onoma.text.decoded_view import decode_text

TITLE_GENDERS = {"mr": "m", "mrs": "f", "ms": "f", "miss": "f", "dr": "", "prof": ""}
"""The titles that are not part of a person's name, with the gender that each implies."""
_PARTICLES = frozenset("al and bin da de del der di du el la le of the van von".split())  # noqa: SIM905
_MIN_NUMBER_DIGITS = 4
"""A shorter number, such as a house number, says nothing about its other occurrences."""
_MAX_KEY_CHARACTERS = 200
_PUNCTUATED_LABELS = frozenset({"EMAIL", "URL", "USERNAME", "COORDINATES", "MONEY", "PERCENT"})
_GROUPED_LABELS = frozenset(
    {"PHONE", "CREDIT_CARD", "IBAN", "BANK_ACCOUNT", "NATIONAL_ID", "TAX_ID", "HEALTH_ID"}
)


class Name(NamedTuple):
    """What a mention refers to. Mentions that differ only in spelling have the same `key`."""

    label: str
    key: str


class Mention(NamedTuple):
    """A span to hide. It has no text, which would take quadratic time to copy for overlaps."""

    start: int
    end: int
    name: Name


def merge_mentions(mentions: list[Mention]) -> list[Mention]:
    """Sort mentions, and merge overlapping ones under the name of the first of the longest."""
    if len(mentions) < 2:
        return mentions
    merged: list[Mention] = []
    longest_length = 0
    for mention in sorted(mentions, key=itemgetter(0)):
        length = mention.end - mention.start
        if not merged or mention.start >= merged[-1].end:
            merged.append(mention)
            longest_length = length
        elif mention.end > merged[-1].end or length > longest_length:
            start, end, name = merged[-1]
            name = mention.name if length > longest_length else name
            merged[-1] = Mention(start, max(end, mention.end), name)
            longest_length = max(longest_length, length)
    return merged


def decode_name(text: str) -> str:
    """Return the text of an entity without its encodings."""
    view = decode_text(text, thorough=True)
    return view.text if view else text


def _compute_key(label: str, text: str, words: Words) -> str:
    """Return the key of a name. Saved mappings hold these keys, so they must not change."""
    if label in SECRET_LABELS or not words:
        key = text
    elif label in _PUNCTUATED_LABELS:
        key = text.casefold()
    else:
        key = ("" if label in _GROUPED_LABELS else " ").join(words)
    if len(key) > _MAX_KEY_CHARACTERS:
        digest = blake2b(key.encode(errors="surrogatepass"), digest_size=16).hexdigest()
        return key[:_MAX_KEY_CHARACTERS] + digest
    return key


class NameIndex:
    """The entities of one document, to be found again in any letter case, spacing and encoding.

    Args:
        entities: The entities, with their texts.
        is_common_word: Tells whether a word is an everyday word, such as `mark`.
    """

    def __init__(self, entities: Iterable[Entity], is_common_word: Callable[[str], bool]) -> None:
        self._is_common_word = is_common_word
        self._names_by_entity: dict[tuple[str, str], Name] = {}
        self._names_by_words: dict[Words, Name] = {}
        self._acronyms: set[Words] = set()
        """The names of up to two capitals, such as US, which are other words in lower case."""
        self._stems = StemIndex()
        parsed = []
        for label, source in dict.fromkeys(map(attrgetter("label", "text"), entities)):
            if source.isascii() and source.replace(" ", "").isalpha():  # The common case is fast.
                text, words = source, tuple(source.lower().split())
            else:
                text = decode_name(source)
                words = split_words(text)
            while len(words) > 1 and words[0] in TITLE_GENDERS and is_person_label(label):
                words = words[1:]
            parsed.append((label, source, text, words))
        # Longest first, so that a lone surname takes the label of the full name.
        for label, source, text, words in sorted(parsed, key=lambda item: -len(item[3])):
            self._names_by_entity[label, source] = self._add_name(label, text, words)
        self._automaton = WordAutomaton(self._names_by_words) if self._names_by_words else None

    def _add_name(self, label: str, text: str, words: Words) -> Name:
        joined = "".join(words)
        own_name = Name(label, _compute_key(label, text, words))
        is_too_short = len(joined) < (_MIN_NUMBER_DIGITS if joined.isdigit() else 1)
        if is_too_short or (label in AMOUNT_LABELS and len(joined) < 3) or joined in TITLE_GENDERS:
            return own_name
        name = self._names_by_words.setdefault(words, own_name)
        for word in words if is_person_label(label) else ():
            self._stems.add_word(word, label)
        if len(joined) <= 2 and text.isupper():
            self._acronyms.add(words)
        if len(words) > 1 and label not in AMOUNT_LABELS:
            self._names_by_words.setdefault((joined,), name)  # as in a handle
            for word in words if is_person_label(label) else ():
                is_name_part = word not in _PARTICLES and word not in TITLE_GENDERS
                if is_name_part and len(word) > 1 and not word.isdigit():
                    self._names_by_words.setdefault((word,), Name(label, word))
        is_exact = label in SECRET_LABELS or label in _PUNCTUATED_LABELS
        return own_name if is_exact else name

    def get_mention(self, entity: Entity) -> Mention:
        """Return the mention for one of the entities that the index was built from."""
        return Mention(entity.start, entity.end, self._names_by_entity[entity.label, entity.text])

    def find_mentions(self, text: str) -> list[Mention]:
        """Find the longest name, or word of a person's name, that ends at each word of `text`."""
        if self._automaton is None:
            return []
        view = decode_text(text, thorough=True)
        mentions = list(self._match_names(view.text if view else text, self._automaton))
        if not view or view.preserves_offsets:
            return mentions
        # The source is searched too, since the view omits attributes such as `class`.
        source_mentions = [
            Mention(offset + start, offset + end, name)
            for offset, lines in _find_changed_lines(text, view.text)
            for start, end, name in self._match_names(lines, self._automaton)
            if not _is_markup(lines, start)
        ]
        for start, end, name in mentions:
            source_start, source_end = view.to_source_span(start, end)
            if source_start < source_end:
                source_mentions.append(Mention(source_start, source_end, name))
        return source_mentions

    def _match_names(self, text: str, automaton: WordAutomaton) -> Iterator[Mention]:
        words, offsets = locate_words(text)
        for index, patterns in automaton.find_matches(words):
            for pattern in patterns:
                start, end = offsets[2 * (index + 1 - len(pattern))], offsets[2 * index + 1]
                name = self._names_by_words[pattern]
                if not (
                    text[start].islower() and self._is_homonym(pattern, name, text, start, end)
                ):
                    yield Mention(start, end, name)
                    break
        for index, word in enumerate(words if self._stems else ()):
            if word.isascii():  # No stem is in the Latin script.
                continue
            start, end = offsets[2 * index], offsets[2 * index + 1]
            is_candidate = not text[start].islower() and (word,) not in self._names_by_words
            if is_candidate and (label := self._stems.find_label(word)):
                yield self._locate_name(text, Mention(start, end, Name(label, word)))

    def _locate_name(self, text: str, mention: Mention) -> Mention:
        """Exclude the ending from an inflected word in a caseless script, if the name is intact."""
        if not text[mention.start].isupper():
            for end in range(mention.end - 1, mention.start, -1):
                name = self._names_by_words.get(split_words(text[mention.start : end]))
                if name and text[end].isalpha():
                    return Mention(mention.start, end, name)
        return mention

    def _is_homonym(self, words: Words, name: Name, text: str, start: int, end: int) -> bool:
        """Check whether a match in lower case is an everyday word, as in `please mark it`."""
        if len(words) <= 2 and words in self._acronyms:
            return True
        if len(words) > 1 or name.label in SECRET_LABELS or not self._is_common_word(words[0]):
            return False
        neighbors = text[start - 1 : start] + text[end : end + 1]
        return not any(character in "@#_/0123456789" for character in neighbors)


def _find_changed_lines(source: str, decoded: str) -> Iterator[tuple[int, str]]:
    """Yield the offset and text of each run of lines of `source` that `decoded` lacks."""
    decoded_lines = set(decoded.split("\n"))
    offset = 0
    for is_unchanged, lines in groupby(source.split("\n"), decoded_lines.__contains__):
        text = "\n".join(lines)
        if not is_unchanged:
            yield offset, text
        offset += len(text) + 1


def _is_markup(text: str, offset: int) -> bool:
    """Check whether the name of an HTML tag or character reference starts at `offset`."""
    return text.endswith(("<", "</", "&"), 0, offset)
