"""Detecting text that also occurs in a test set."""

import json
import sys
from collections.abc import Iterable, Sequence
from itertools import batched
from pathlib import Path

import numpy as np
import regex

from model_building.passages import Passage
from onoma.core.arrays import Array
from onoma.text.characters import FOLDED_CODE_POINTS, encode_code_points

WINDOW = 32
"""Texts overlap if they share this many consecutive letters, or consist of the same letters."""
_BASE = 0x9E3779B97F4A7C15
_FILTER_BITS = 26


def _compute_letter_weights() -> Array:
    """Count letters and digits once, Han and Hangul twice, and other code points not at all."""
    characters = "".join(map(chr, range(0x20000)))
    weights = np.zeros(sys.maxunicode + 1, np.int8)
    for weight, pattern in ((1, r"[\p{L}\p{N}]+"), (2, r"[\p{Han}\p{Hangul}]+")):
        for match in regex.finditer(pattern, characters):
            weights[match.start() : match.end()] = weight
    return weights


class OverlapFilter:
    """Compares texts with the test texts, ignoring case, accents, spaces and punctuation."""

    def __init__(self, test_texts: Iterable[str]) -> None:
        self._weights = _compute_letter_weights()
        self._hashes = np.unique(self._hash_windows([*test_texts])[0])
        self._prefilter = np.zeros(1 << _FILTER_BITS, bool)
        self._prefilter[self._hashes >> (64 - _FILTER_BITS)] = True

    @classmethod
    def from_directory(cls, directory: Path) -> OverlapFilter:
        """Read the "text" fields of all JSON Lines files under `directory`."""
        paths = [*directory.rglob("*.jsonl")]
        if not paths:
            raise FileNotFoundError(f"{directory} contains no .jsonl test sets")
        return cls(json.loads(x)["text"] for path in paths for x in path.read_bytes().splitlines())

    def remove_overlapping(self, passages: Sequence[Passage]) -> list[Passage]:
        """Return the passages that overlap no test text."""
        kept = []
        for batch in batched(passages, 500, strict=False):
            hashes, owners = self._hash_windows([passage.text for passage in batch])
            is_candidate = self._prefilter[hashes >> (64 - _FILTER_BITS)]
            hashes, owners = hashes[is_candidate], owners[is_candidate]
            indices = self._hashes.searchsorted(hashes).clip(max=len(self._hashes) - 1)
            overlapping = set(owners[self._hashes[indices] == hashes].tolist())
            kept += [passage for i, passage in enumerate(batch) if i not in overlapping]
        return kept

    def _hash_windows(self, texts: list[str]) -> tuple[Array, Array]:
        """Return the hash of each window of letters, and the index of its text."""
        rows = []
        for text in texts:
            codes = encode_code_points(text)
            letters = FOLDED_CODE_POINTS[codes].repeat(self._weights[codes])
            rows.append(
                np.pad(letters, (0, WINDOW - len(letters))) if len(letters) < WINDOW else letters
            )
        hashes = np.concatenate(rows).astype(np.uint64)
        owners = np.arange(len(rows)).repeat([*map(len, rows)])
        for length in 1 << np.arange(WINDOW.bit_length() - 1):  # each pass doubles the window
            hashes = (
                hashes[:-length] * np.uint64(pow(_BASE, int(length), 1 << 64)) + hashes[length:]
            )
        is_within_text = owners[: len(hashes)] == owners[WINDOW - 1 :]
        return hashes[is_within_text] * np.uint64(_BASE), owners[: len(hashes)][is_within_text]
