"""The mapping between stand-ins and originals, and its JSON form."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from onoma.core.errors import InputError
from onoma.privacy.name_propagation import Name
from onoma.privacy.replacements import Replacement

FORMAT_NAME = "onoma-mapping"
FORMAT_VERSION = 1
PSEUDONYM = re.compile(r"\[[^\[\]\n]{1,60}-[0-9]{1,12}(?:\.[0-9]{1,12})?\]")
"""Matches `[PER-1]`, and `[PER-1.2]` for the second spelling of that name."""
MAX_FAKE_CHARACTERS = 200
_INVALID_PREFIX_CHARACTER = re.compile(r"[\[\]\n]")
_MAX_PREFIX_CHARACTERS = 60
_WORD = re.compile(r"[^\W_]+")
_PSEUDONYM_OR_WORD = re.compile(f"{PSEUDONYM.pattern}|{_WORD.pattern}")


@dataclass(slots=True)
class MappingEntry:
    """The stand-ins of one name.

    Attributes:
        name: The name.
        number: Its number among the names with its label.
        fake: Its realistic stand-in, if one was generated.
        originals: The spelling that each of its stand-ins replaces.
    """

    name: Name
    number: int
    fake: str | None = None
    originals: dict[str, str] = field(default_factory=dict)

    def format_pseudonym(self, spelling_number: int = 1) -> str:
        """Return the pseudonym of one of the name's spellings, counting from 1."""
        prefix = _INVALID_PREFIX_CHARACTER.sub("_", self.name.label[:_MAX_PREFIX_CHARACTERS])
        suffix = f".{spelling_number}" if spelling_number > 1 else ""
        return f"[{prefix or '_'}-{self.number}{suffix}]"


class PseudonymMapping:
    """Numbers names, and records what each stand-in replaces.

    Attributes:
        change_count: How often the mapping was changed, which tells whether to save it.
    """

    def __init__(self) -> None:
        self.change_count = 0
        self._entries: dict[Name, MappingEntry] = {}
        self._entries_by_stand_in: dict[str, MappingEntry] = {}
        self._last_numbers: dict[str, int] = {}
        self._stand_ins: dict[tuple[Name, str, bool], str] = {}
        """The stand-in for a name, a spelling, and whether a fake is requested."""
        self._reserved: dict[str, None] = {}
        """The pseudonyms that occurred in an input, and so are never assigned."""
        self._fake_lengths: dict[str, list[int]] = {}
        """For the first word of each fake, the lengths of those that it starts, descending."""

    def get_entry(self, name: Name) -> MappingEntry:
        """Return the entry of `name`, which gets the next available number if it is new."""
        if (entry := self._entries.get(name)) is None:
            entry = MappingEntry(name, self._last_numbers.get(name.label, 0) + 1)
            while not self.is_available(entry.format_pseudonym()):
                entry.number += 1
            self._add_entry(entry)
        return entry

    def _add_entry(self, entry: MappingEntry) -> None:
        self._entries[entry.name] = entry
        label = entry.name.label
        self._last_numbers[label] = max(entry.number, self._last_numbers.get(label, 0))
        self._entries_by_stand_in[entry.format_pseudonym()] = entry
        if entry.fake:
            self._entries_by_stand_in[entry.fake] = entry
        self.change_count += 1

    def set_fake(self, entry: MappingEntry, fake: str) -> None:
        """Give `entry` a realistic stand-in, for which `is_available` is true."""
        entry.fake = fake
        self._add_entry(entry)

    def is_available(self, stand_in: str, entry: MappingEntry | None = None) -> bool:
        """Check that `stand_in` replaces nothing yet, and belongs to no entry except `entry`."""
        owner = self._entries_by_stand_in.get(stand_in)
        if owner is None:
            return stand_in not in self._reserved
        return owner is entry and stand_in not in owner.originals

    def reserve_pseudonyms(self, text: str) -> None:
        """Exclude from future use the pseudonyms that `text` contains before its redaction."""
        for pseudonym in PSEUDONYM.findall(text):
            if self.is_available(pseudonym):
                self._reserved[pseudonym] = None
                self.change_count += 1

    def get_stand_in(self, name: Name, original: str, is_fake: bool) -> str | None:
        """Return the fake or the pseudonym that is recorded for a spelling of `name`, if any."""
        return self._stand_ins.get((name, original, is_fake))

    def add_pseudonym(self, entry: MappingEntry, original: str) -> str:
        """Record and return a pseudonym for a new spelling of a name."""
        spelling_number = 1
        while not self.is_available(entry.format_pseudonym(spelling_number), entry):
            spelling_number = max(spelling_number, len(entry.originals)) + 1
        pseudonym = entry.format_pseudonym(spelling_number)
        self.add_stand_in(entry, pseudonym, original)
        return pseudonym

    def add_stand_in(self, entry: MappingEntry, stand_in: str, original: str) -> None:
        """Record that `stand_in` replaces `original`. A fake must start with a letter or digit."""
        entry.originals[stand_in] = original
        self._entries_by_stand_in[stand_in] = entry
        first_word = _WORD.match(stand_in)
        self._stand_ins[entry.name, original, first_word is not None] = stand_in
        if first_word:
            lengths = self._fake_lengths.get(first_word[0], [])
            self._fake_lengths[first_word[0]] = sorted({*lengths, len(stand_in)}, reverse=True)
        self.change_count += 1

    def find_stand_ins(self, text: str) -> Iterator[Replacement]:
        """Yield the replacement by its original of each stand-in in `text`, leftmost longest."""
        pattern = _PSEUDONYM_OR_WORD if self._fake_lengths else PSEUDONYM
        position = 0
        while match := pattern.search(text, position):
            start, position = match.span()
            is_pseudonym = text[start] == "["
            lengths = [position - start] if is_pseudonym else self._fake_lengths.get(match[0], ())
            for length in lengths:
                stand_in = text[start : start + length]
                end = start + len(stand_in)
                entry = self._entries_by_stand_in.get(stand_in)
                is_whole = is_pseudonym or not text[end : end + 1].isalnum()
                if is_whole and entry and stand_in in entry.originals:
                    yield Replacement(start, end, entry.originals[stand_in], entry.name.label)
                    position = end
                    break

    def find_unknown_pseudonyms(self, text: str) -> list[str]:
        """Return the pseudonyms in `text` that have a known label, but no original."""
        return [
            pseudonym
            for pseudonym in PSEUDONYM.findall(text)
            if self.is_available(pseudonym)
            and pseudonym[1:].rpartition("-")[0] in self._last_numbers
        ]

    def to_json(self) -> dict[str, Any]:
        """Return the mapping as a JSON object."""
        entries = [
            {
                "label": entry.name.label,
                "key": entry.name.key,
                "number": entry.number,
                "fake": entry.fake,
                "originals": dict(entry.originals),
            }
            for entry in self._entries.values()
        ]
        return {
            "format": FORMAT_NAME,
            "version": FORMAT_VERSION,
            "entries": entries,
            "reserved": list(self._reserved),
        }

    @classmethod
    def from_json(cls, value: Any, location: str) -> PseudonymMapping:
        """Create a mapping from the result of `to_json`.

        Args:
            value: The JSON object.
            location: Names its source in error messages, which never quote its content.

        Raises:
            InputError: `value` is not a valid mapping, or has an unsupported version.
        """
        if not isinstance(value, dict) or value.get("format") != FORMAT_NAME:
            raise InputError(f"{location}: not a mapping. Specify one that redaction created.")
        if value.get("version") != FORMAT_VERSION:
            raise InputError(
                f"{location}: the mapping's format version is not {FORMAT_VERSION}. Upgrade onoma."
            )
        mapping = cls()
        entries, reserved = value.get("entries"), value.get("reserved")
        if not (
            isinstance(entries, list)
            and isinstance(reserved, list)
            and all(isinstance(pseudonym, str) for pseudonym in reserved)
        ):
            raise InputError(f'{location}: "entries" or "reserved" is invalid. Use a backup.')
        for number, item in enumerate(entries, 1):
            if not mapping._load_entry(item):
                raise InputError(
                    f"{location}: entry {number} is invalid, or repeats a name or a stand-in. "
                    "Use a backup."
                )
        mapping._reserved = dict.fromkeys(reserved)
        return mapping

    def _load_entry(self, item: Any) -> bool:
        """Add an entry from its JSON object, and return whether it is valid."""
        match item:
            case {
                "label": str(label),
                "key": str(key),
                "number": int(number),
                "fake": str() | None as fake,
                "originals": dict(originals),
            } if 0 < number < 10**11:
                entry = MappingEntry(Name(label, key), number, fake)
            case _:
                return False
        if entry.name in self._entries or not self.is_available(entry.format_pseudonym()):
            return False
        if fake is not None and not (_is_valid_fake(fake) and self.is_available(fake)):
            return False
        self._add_entry(entry)
        for stand_in, original in originals.items():
            is_valid = PSEUDONYM.fullmatch(stand_in) or _is_valid_fake(stand_in)
            if not (is_valid and original and isinstance(original, str)):
                return False
            if not self.is_available(stand_in, entry):
                return False
            self.add_stand_in(entry, stand_in, original)
        return True


def _is_valid_fake(fake: str) -> bool:
    return fake[:1].isalnum() and len(fake) <= MAX_FAKE_CHARACTERS
