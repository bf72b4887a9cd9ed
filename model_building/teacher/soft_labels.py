"""Turning the teacher's tag probabilities into scored spans, and mixing in annotations."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from model_building.passages import LABELS, Passage, ScoredSpan
from model_building.teacher.windows import BEGIN, END, INSIDE, SINGLE
from onoma.core.arrays import Array

MIN_PROBABILITY = 0.04
ANNOTATION_WEIGHT = 0.5


def find_spans(probabilities: Array, continues: Array) -> Iterator[tuple[int, int, int, float]]:
    """Yield every span whose lowest tag probability reaches `MIN_PROBABILITY`.

    Args:
        probabilities: Of shape (unit_count, tag_count).
        continues: Whether each unit may be in the same span as the unit before it.

    Yields:
        The first unit, the last unit, the label index and that lowest probability.
    """
    tags = probabilities[:, 1:].reshape(len(probabilities), len(LABELS), 4)
    continues = np.append(continues, False)
    units, labels = np.nonzero(tags[..., SINGLE] >= MIN_PROBABILITY)
    yield from zip(units, units, labels, tags[units, labels, SINGLE], strict=True)
    firsts, labels = np.nonzero(tags[..., BEGIN] >= MIN_PROBABILITY)
    lasts, lowest = firsts, tags[firsts, labels, BEGIN]
    while len(firsts):
        is_open = continues[lasts + 1] & (lowest >= MIN_PROBABILITY)
        firsts, lasts, labels, lowest = (x[is_open] for x in (firsts, lasts + 1, labels, lowest))
        scores = np.minimum(lowest, tags[lasts, labels, END])
        columns = (x[scores >= MIN_PROBABILITY] for x in (firsts, lasts, labels, scores))
        yield from zip(*columns, strict=True)
        lowest = np.minimum(lowest, tags[lasts, labels, INSIDE])


def mix_annotations(passage: Passage, predicted: list[ScoredSpan]) -> list[ScoredSpan]:
    """Average the annotations of `passage` with `predicted`, wherever they can disagree."""
    certain = [span for span in passage.spans if span[2] in LABELS]
    ambiguous = [span for span in passage.spans if span[2] not in LABELS]
    scores: dict[tuple[int, int, str], float] = defaultdict(float)
    for start, end, label, _ in certain:
        scores[start, end, label] = ANNOTATION_WEIGHT
    for start, end, label, score in predicted:
        is_decided = any(a < end and start < b for a, b, *_ in certain) or (
            label in passage.annotated_labels
            and not any(a < end and start < b for a, b, *_ in ambiguous)
        )
        scores[start, end, label] += score * (1 - ANNOTATION_WEIGHT if is_decided else 1)
    return [(*span, score) for span, score in scores.items()]
