"""Passages as windows of encoder pieces, with the tags that their annotations allow."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from model_building.passages import LABELS, UNKNOWN_LABEL, Passage, tokenize_texts
from onoma.core.arrays import Array
from onoma.text.tokenizer import NEW_LINE

BOS_ID, PAD_ID, EOS_ID, SPACE_ID = 0, 1, 2, 6
"""Piece ids in XLM-R's vocabulary."""
TAG_COUNT = 1 + 4 * len(LABELS)
BEGIN, INSIDE, END, SINGLE = range(4)
_ANY_TAG = (1 << TAG_COUNT) - 1
_TARGET_LENGTH, _MAX_LENGTH = 440, 510


class Window(NamedTuple):
    """One encoder input. A unit is a token, or several tokens that start in the same piece.

    Every array except `piece_ids` has one element for each unit.
    """

    passage_index: int
    piece_ids: Array
    piece_indices: Array
    starts: Array
    ends: Array
    is_line_start: Array
    allowed_tags: Array
    """Bit `i` is set if tag `i` agrees with the annotations."""


@cache
def load_tokenizer(encoder_directory: Path) -> Tokenizer:
    """Load the encoder's tokenizer, once in each process."""
    return Tokenizer.from_file(str(encoder_directory / "tokenizer.json"))


@cache
def _get_tag_mask(labels: str, positions: Sequence[int] = range(4)) -> int:
    """Return the bits of `positions` for each of the "|"-separated `labels`."""
    return sum(
        1 if label == "O" else sum(1 << (1 + 4 * LABELS.index(label) + p) for p in positions)
        for label in labels.split("|")
    )


def compute_allowed_tags(passage: Passage, starts: Array, ends: Array) -> Array:
    """Compute each unit's tag mask. Outside spans, any label that is not annotated is allowed."""
    unannotated = [label for label in LABELS if label not in passage.annotated_labels]
    masks = np.full(len(starts), _get_tag_mask("|".join(["O", *unannotated])), np.int64)
    for start, end, label, _ in passage.spans:
        first, stop = ends.searchsorted(start, "right"), starts.searchsorted(end)
        if first >= stop:
            continue
        if label == UNKNOWN_LABEL or starts[first] != start or ends[stop - 1] != end:
            masks[first:stop] = _ANY_TAG
        elif label.endswith("|O"):
            masks[first:stop] = _get_tag_mask(label)
        else:
            masks[first:stop] = _get_tag_mask(label, (INSIDE,))
            masks[first] = _get_tag_mask(label, (BEGIN,))
            masks[stop - 1] = _get_tag_mask(label, (SINGLE if stop - first == 1 else END,))
    return masks


def encode_passage(tokenizer: Tokenizer, passage: Passage, passage_index: int) -> Iterator[Window]:
    """Yield the windows of `passage`, with an end-of-sequence piece at each line break."""
    tokens = tokenize_texts([passage.text])
    encoding = tokenizer.encode(passage.text, add_special_tokens=False)
    ids = np.array(encoding.ids, np.int32)
    if not len(tokens) or not len(visible := np.flatnonzero(ids != SPACE_ID)):
        return
    piece_ends = np.array(encoding.offsets)[visible, 1]
    pieces = visible[piece_ends.searchsorted(tokens.starts, "right").clip(max=len(visible) - 1)]
    pieces, firsts = np.unique(pieces, return_index=True)
    starts, ends = tokens.starts[firsts], np.maximum.reduceat(tokens.ends, firsts)
    is_line_start = (tokens.gaps[firsts] >= NEW_LINE) & (firsts > 0)
    columns = starts, ends, is_line_start, compute_allowed_tags(passage, starts, ends)

    breaks = pieces[is_line_start]
    ids = np.insert(ids, breaks - (ids[breaks - 1] == SPACE_ID), EOS_ID)
    pieces = pieces + is_line_start.cumsum()
    first = 0
    while first < len(pieces):
        offset = pieces[first] if first else 0
        stop = max(int(pieces.searchsorted(offset + _TARGET_LENGTH)), first + 1)
        if stop < len(pieces):  # prefer to cut after a sentence
            is_end = np.isin(tokens.code_points[ends[first:stop] - 1], [*map(ord, ".!?。।۔")])
            cuts = np.flatnonzero(is_end | is_line_start[first + 1 : stop + 1])
            stop = first + cuts[-1] + 1 if len(cuts) and cuts[-1] > (stop - first) // 3 else stop
        body = ids[offset : pieces[stop] if stop < len(pieces) else len(ids)][:_MAX_LENGTH]
        window_ids = np.concatenate([[BOS_ID], body, [EOS_ID]], dtype=np.int32)
        indices = (pieces[first:stop] - offset + 1).clip(max=_MAX_LENGTH)
        yield Window(passage_index, window_ids, indices, *(x[first:stop] for x in columns))
        first = stop


def group_by_length(windows: Sequence[Window], batch_pieces: int) -> list[list[int]]:
    """Group the indices of `windows` into batches of at most about `batch_pieces` when padded."""
    lengths = [len(window.piece_ids) for window in windows]
    batches: list[list[int]] = []
    for index in np.argsort(lengths, kind="stable").tolist():
        if not batches or (len(batches[-1]) + 1) * lengths[index] > batch_pieces:
            batches.append([])
        batches[-1].append(index)
    return batches


def pad_windows(windows: Sequence[Window]) -> tuple[Array, Array]:
    """Return piece ids of shape (window_count, length), and each unit's flat index in them."""
    length = -(-max(len(window.piece_ids) for window in windows) // 8) * 8
    ids = np.full((len(windows), length), PAD_ID, np.int64)
    for row, window in zip(ids, windows, strict=True):
        row[: len(window.piece_ids)] = window.piece_ids
    return ids, np.concatenate([w.piece_indices + i * length for i, w in enumerate(windows)])
