"""Detection of entities that are mentioned near each other."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator

from onoma.text.quotation import PARAGRAPH_BREAK

MAX_GAP_CHARACTERS = 200
"""The maximum number of characters between two mentions that occur together."""
MAX_MENTION_DISTANCE = 10
"""How many preceding mentions each one is paired with, which keeps a long list linear."""

Mention = tuple[int, int, int]
"""A start offset, an end offset and the index of the entity's cluster."""


def find_cooccurrences(text: str, mentions: Iterable[Mention]) -> Iterator[tuple[int, int]]:
    """Yield two cluster indices, the smaller first, for each passage that mentions both.

    A passage runs from one mention to another that is near it in the same paragraph. The passages
    of one pair of clusters do not overlap, so "A and B, then A" counts once.
    """
    paragraph_starts = [match.end() for match in PARAGRAPH_BREAK.finditer(text)]
    window: deque[tuple[int, int, int]] = deque(maxlen=MAX_MENTION_DISTANCE)
    passage_ends: dict[tuple[int, int], int] = {}
    current_paragraph = 0
    for index, (start, end, cluster) in enumerate(sorted(mentions)):
        paragraph = bisect_right(paragraph_starts, start)
        if paragraph != current_paragraph:
            current_paragraph = paragraph
            window.clear()
            passage_ends.clear()
        for other_index, other_end, other_cluster in window:
            if other_cluster != cluster and start - other_end <= MAX_GAP_CHARACTERS:
                pair = (
                    (cluster, other_cluster)
                    if cluster < other_cluster
                    else (other_cluster, cluster)
                )
                if other_index > passage_ends.get(pair, -1):
                    passage_ends[pair] = index
                    yield pair
        window.append((index, end, cluster))
