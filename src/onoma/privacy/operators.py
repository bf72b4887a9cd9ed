"""The choice of a stand-in for each mention, in each style."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from onoma.core.errors import ConfigError, make_unknown_name_error
from onoma.privacy.cells import Cell
from onoma.privacy.mapping import MappingEntry, PseudonymMapping
from onoma.privacy.name_propagation import Name
from onoma.privacy.people import PersonResolver
from onoma.privacy.replacements import Replacement, apply_replacements
from onoma.privacy.words import split_words

if TYPE_CHECKING:
    from onoma.privacy.fakes import FakeGenerator

REDACTION_STYLES = ("label", "mask", "pseudonym", "fake")
REVERSIBLE_STYLES = ("pseudonym", "fake")
MASK_CHARACTER = "█"
LITERAL_LABEL = "LITERAL"
"""The label of input text that equals a stand-in, and is replaced so that it can be restored."""


class Replacer:
    """Chooses stand-ins.

    Args:
        style: One of `REDACTION_STYLES`.
        is_reversible: Give each spelling of a name its own stand-in, and record it.
        is_common_word: Tells whether a word is an everyday word.

    Raises:
        ConfigError: `style` is unknown, or cannot be reversed as requested.
    """

    def __init__(
        self, style: str, is_reversible: bool, is_common_word: Callable[[str], bool]
    ) -> None:
        if style not in REDACTION_STYLES:
            raise make_unknown_name_error("style", style, REDACTION_STYLES)
        if is_reversible and style not in REVERSIBLE_STYLES:
            raise ConfigError(
                f"`style={style}` cannot be restored, so it has no `mapping`. "
                "Use `style=pseudonym` or `style=fake`."
            )
        self._style = style
        self._is_reversible = is_reversible
        self._is_common_word = is_common_word

    @cached_property
    def _fake_generator(self) -> FakeGenerator:
        from onoma.privacy.fakes import FakeGenerator

        return FakeGenerator(self._is_common_word)

    def replace_mentions(self, cells: Sequence[Cell], mapping: PseudonymMapping) -> None:
        """Set the `replacements` of the cells of one record or file, adding names to `mapping`."""
        if self._style not in REVERSIBLE_STYLES:
            is_masked = self._style == "mask"
            for cell in cells:
                cell.replacements = [
                    Replacement(
                        start,
                        end,
                        MASK_CHARACTER * (end - start) if is_masked else f"[{label}]",
                        label,
                    )
                    for start, end, (label, _) in cell.mentions
                ]
            return
        resolver = PersonResolver((cell.text, item) for cell in cells for item in cell.mentions)
        is_fake = self._style == "fake"
        real_words = {word for cell in cells if is_fake for word in _split_mentions(cell)}
        for cell in cells:
            cell.mentions = [
                mention._replace(name=resolver.resolve_name(cell.text, mention))
                for mention in cell.mentions
            ]
            for start, end in _find_gaps(cell) if "[" in cell.text else ():
                mapping.reserve_pseudonyms(cell.text[start:end])
        for cell in cells:
            self._replace_cell(cell, mapping, real_words if is_fake else None)
            # Adjacent fakes can form another one, whereas pseudonyms are always unambiguous.
            if is_fake and self._is_reversible and not _is_restorable(cell, mapping):
                self._replace_cell(cell, mapping, None)

    def _replace_cell(
        self, cell: Cell, mapping: PseudonymMapping, real_words: set[str] | None
    ) -> None:
        """Use fakes that have none of `real_words`, or pseudonyms if that is None."""
        text, replacements = cell.text, []
        for start, end, name in cell.mentions:
            original, stand_in = text[start:end], None
            # A fake is only recognized between word boundaries.
            if real_words is not None and not (
                text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
            ):
                stand_in = self._choose_fake(name, original, mapping, real_words)
            stand_in = stand_in or self._choose_pseudonym(name, original, mapping)
            replacements.append(Replacement(start, end, stand_in, name.label))
        if self._is_reversible:
            for offset, gap_end in _find_gaps(cell):
                gap = text[offset:gap_end]
                for start, end, _, _ in list(mapping.find_stand_ins(gap)):
                    name = Name(LITERAL_LABEL, gap[start:end])
                    stand_in = self._choose_pseudonym(name, name.key, mapping)
                    replacements.append(
                        Replacement(offset + start, offset + end, stand_in, LITERAL_LABEL)
                    )
            replacements.sort()
        cell.replacements = replacements

    def _choose_pseudonym(self, name: Name, original: str, mapping: PseudonymMapping) -> str:
        if not self._is_reversible:
            return mapping.get_entry(name).format_pseudonym()
        return mapping.get_stand_in(name, original, is_fake=False) or mapping.add_pseudonym(
            mapping.get_entry(name), original
        )

    def _choose_fake(
        self, name: Name, original: str, mapping: PseudonymMapping, real_words: set[str]
    ) -> str | None:
        """Return the fake for a spelling, or None if it has no unambiguous one."""
        from onoma.privacy.fakes import adapt_fake

        if stand_in := mapping.get_stand_in(name, original, is_fake=True):
            return stand_in
        entry = mapping.get_entry(name)
        if entry.fake is None:
            self._generate_fake(entry, original, mapping, real_words)
        if entry.fake is None:
            return None
        stand_in = adapt_fake(entry, entry.fake, original)
        if mapping.is_available(stand_in, entry):
            mapping.add_stand_in(entry, stand_in, original)
            return stand_in
        return stand_in if not self._is_reversible and stand_in in entry.originals else None

    def _generate_fake(
        self, entry: MappingEntry, original: str, mapping: PseudonymMapping, real_words: set[str]
    ) -> None:
        from onoma.privacy.fakes import adapt_fake

        for fake in self._fake_generator.generate_candidates(entry, original):
            stand_in = adapt_fake(entry, fake, original)
            has_real_name = fake.istitle() and not real_words.isdisjoint(split_words(fake))
            is_distinct = not has_real_name and split_words(fake) != split_words(original)
            if is_distinct and mapping.is_available(fake) and mapping.is_available(stand_in):
                mapping.set_fake(entry, fake)
                return


def _split_mentions(cell: Cell) -> Iterator[str]:
    for start, end, _ in cell.mentions:
        yield from split_words(cell.text[start:end])


def _find_gaps(cell: Cell) -> Iterator[tuple[int, int]]:
    """Yield the spans before, between and after the mentions of `cell`."""
    position = 0
    for start, end, _ in cell.mentions:
        yield position, start
        position = end
    yield position, len(cell.text)


def _is_restorable(cell: Cell, mapping: PseudonymMapping) -> bool:
    redacted = apply_replacements(cell.text, cell.replacements)
    return apply_replacements(redacted, mapping.find_stand_ins(redacted)) == cell.text
