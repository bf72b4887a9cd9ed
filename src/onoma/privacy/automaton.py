"""Aho-Corasick matching of word sequences, in time linear in the patterns and the text."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, count


class WordAutomaton:
    """A trie of word sequences with failure links. State 0 is the root."""

    def __init__(self, patterns: Iterable[tuple[str, ...]]) -> None:
        self._transitions: list[dict[str, int]] = [{}]
        self._patterns: dict[int, tuple[str, ...]] = {}
        for pattern in patterns:
            state = 0
            for word in pattern:
                state = self._transitions[state].setdefault(word, len(self._transitions))
                if state == len(self._transitions):
                    self._transitions.append({})
            self._patterns[state] = pattern
        self._vocabulary = set(chain.from_iterable(self._transitions))
        self._failure_links = [0] * len(self._transitions)
        self._output_links = [0] * len(self._transitions)
        queue = deque(self._transitions[0].values())
        while queue:
            state = queue.popleft()
            for word, child in self._transitions[state].items():
                link = self._advance_state(self._failure_links[state], word)
                self._failure_links[child] = link
                self._output_links[child] = (
                    link if link in self._patterns else self._output_links[link]
                )
                queue.append(child)

    def _advance_state(self, state: int, word: str) -> int:
        while state and word not in self._transitions[state]:
            state = self._failure_links[state]
        return self._transitions[state].get(word, 0)

    def _list_patterns(self, state: int) -> Iterator[tuple[str, ...]]:
        while state:
            if state in self._patterns:
                yield self._patterns[state]
            state = self._output_links[state]

    def find_matches(self, words: Sequence[str]) -> Iterator[tuple[int, Iterator[tuple[str, ...]]]]:
        """Yield word indexes, each with the patterns that end there: lazily, longest first."""
        state = next_index = 0
        root = self._transitions[0]
        for index in compress(count(), map(self._vocabulary.__contains__, words)):
            # A word outside the vocabulary leads to the root.
            if state and index == next_index:
                state = self._advance_state(state, words[index])
            else:
                state = root.get(words[index], 0)
            next_index = index + 1
            if state in self._patterns or self._output_links[state]:
                yield index, self._list_patterns(state)
