"""Overlapping windows for models whose input is limited, and the merging of their entities."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from onoma.core.document import Entity, Span


class WordWindow(NamedTuple):
    """Consecutive words of a text.

    Attributes:
        words: The character span of each word.
        core: The character span whose entities this window decides. The cores of a text's windows
            partition the text, and the rest of a window is context.
    """

    words: Sequence[Span]
    core: Span

    @property
    def span(self) -> Span:
        """The start offset of the first word and the end offset of the last."""
        return self.words[0][0], self.words[-1][1]

    def select_entities(self, entities: Iterable[Entity]) -> list[Entity]:
        """Return the entities whose midpoint is in the core."""
        start, end = self.core
        return [entity for entity in entities if start <= (entity.start + entity.end) // 2 < end]


def split_word_windows(
    words: Sequence[Span], sizes: Sequence[int], max_size: int, overlap_size: int
) -> Iterator[WordWindow]:
    """Cover a text's words with overlapping windows.

    Args:
        words: The ascending character spans of the words.
        sizes: The positive size of each word, in the unit that the model limits.
        max_size: The maximum total size of a window that has more than one word.
        overlap_size: The maximum total size of the words that consecutive windows share.
    """
    size_offsets = [0, *accumulate(sizes)]
    start = core_start = 0
    while start < len(words):
        end = max(start + 1, bisect_right(size_offsets, size_offsets[start] + max_size) - 1)
        if end == len(words):
            yield WordWindow(words[start:], (core_start, words[-1][1]))
            return
        min_offset = max(size_offsets[end] - overlap_size, size_offsets[end + 1] - max_size)
        next_start = min(end, max(start + 1, bisect_left(size_offsets, min_offset)))
        core_end = (words[next_start][0] + words[end - 1][1] + 1) // 2
        yield WordWindow(words[start:end], (core_start, core_end))
        start, core_start = next_start, core_end


def select_disjoint_entities(candidates: Iterable[Entity], text_length: int) -> list[Entity]:
    """Select entities that do not overlap, preferring a higher score and then a greater length.

    Returns:
        The selected entities, sorted by start offset.
    """

    def compute_priority(entity: Entity) -> tuple[float, int, int, str]:
        return -(entity.score or 0), entity.start - entity.end, entity.start, entity.label

    is_covered = bytearray(text_length)
    selected = []
    for entity in sorted(candidates, key=compute_priority):
        if is_covered.find(1, entity.start, entity.end) < 0:
            is_covered[entity.start : entity.end] = b"\1" * (entity.end - entity.start)
            selected.append(entity)
    return sorted(selected)


def replace_surrogates(text: str) -> str:
    """Replace each lone surrogate, which UTF-8 cannot encode, by "?". Offsets are unchanged."""
    return text.encode(errors="replace").decode()
