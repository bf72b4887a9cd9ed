"""Labeled passages, and the compressed JSON Lines files that hold them between stages."""

import bz2
import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from onoma.core.files import write_atomically
from onoma.text.hangul import split_hangul
from onoma.text.tokenizer import TokenBatch, tokenize

NAME_LABELS = ("PER", "ORG", "LOC")
MISC_LABELS = ("NORP", "PRODUCT", "EVENT", "WORK")
NUMERIC_LABELS = ("DATE", "TIME", "MONEY", "PERCENT", "QUANTITY")
LABELS = (*NAME_LABELS, *MISC_LABELS, *NUMERIC_LABELS)
UNKNOWN_LABEL = "?"
"""The label of a span that contributes no loss."""

ScoredSpan = tuple[int, int, str, float]
"""Start offset, end offset, label and probability."""


class Passage(NamedTuple):
    """A text with spans, sorted by offset. Overlapping spans are alternatives."""

    text: str
    spans: list[ScoredSpan]
    language: str = ""
    source: str = ""
    annotated_labels: tuple[str, ...] = ()
    """The labels that the source annotates exhaustively; empty for raw text."""


def tokenize_texts(texts: list[str]) -> TokenBatch:
    """Tokenize `texts` as a model with the "split_hangul" setting does."""
    return split_hangul(tokenize(texts))


def write_passages(path: Path, passages: Iterable[Passage]) -> None:
    """Write one JSON array for each passage, compressed with bzip2."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (json.dumps(row, ensure_ascii=False, separators=(",", ":")) for row in passages)
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(bz2.compress("\n".join(lines).encode("utf-8", "replace")))


def read_passages(path: Path) -> list[Passage]:
    """Read a file that `write_passages` wrote."""
    rows = map(json.loads, bz2.decompress(path.read_bytes()).splitlines())
    return [
        Passage(text, [*map(tuple, spans)], language, source, tuple(labels))
        for text, spans, language, source, labels in rows
    ]
