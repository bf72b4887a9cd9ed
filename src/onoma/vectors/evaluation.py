"""Case-insensitive evaluation of word vectors on word similarity and analogy sets."""

import re
from typing import NamedTuple

import numpy as np

from onoma.core.arrays import Array
from onoma.core.errors import InputError
from onoma.core.files import PathLike, read_lines
from onoma.vectors.matrices import l2_normalize

MAX_VOCABULARY_SIZE = 300_000
"""Only this many of the first words are used, which is also gensim's default."""
_BATCH_QUESTION_COUNT = 256
_MAX_HEADER_LINE_COUNT = 5


class VectorScore(NamedTuple):
    """The result of evaluating word vectors on one file.

    Attributes:
        measure: "correlation" (Spearman's) for word similarity, or "accuracy" for analogies.
        score: The score on the covered items, or None if it is undefined.
        covered: Number of items whose words all have vectors.
        total: Number of items in the file.
    """

    measure: str
    score: float | None
    covered: int
    total: int


def evaluate_vectors(words: list[str], array: Array, path: PathLike) -> VectorScore:
    """Score the rows of `array`, one for each of `words`, on a file. See `Vectors.evaluate`."""
    items = _read_items(path)
    words = [word.lower() for word in words[:MAX_VOCABULARY_SIZE]]
    index_by_word = {word: index for index, word in [*enumerate(words)][::-1]}
    unit_vectors = l2_normalize(np.asarray(array[:MAX_VOCABULARY_SIZE]))
    is_analogy = len(items[0]) == 4
    word_count = 4 if is_analogy else 2
    covered = [item for item in items if all(word in index_by_word for word in item[:word_count])]
    indices = np.array([[index_by_word[word] for word in item[:word_count]] for item in covered])
    if not covered:
        score = None
    elif is_analogy:
        canonical_indices = np.array([index_by_word[word] for word in words])
        score = _compute_analogy_accuracy(unit_vectors, canonical_indices, indices)
    else:
        gold_scores = [float(item[2].replace(",", ".")) for item in covered]
        score = _compute_rank_correlation(unit_vectors[indices].prod(1).sum(1), gold_scores)
    return VectorScore("accuracy" if is_analogy else "correlation", score, len(covered), len(items))


def _read_items(path: PathLike) -> list[list[str]]:
    """Return rows of two words and a score, or rows of four words."""
    items: list[list[str]] = []
    for line_number, raw_line in enumerate(read_lines(path), 1):
        line = raw_line.strip().lower()
        if not line.strip("\t;, ") or line[0] in ":#":
            continue
        separator = next((separator for separator in "\t;," if separator in line), None)
        cells = [cell.strip(' "') for cell in line.split(separator)]
        is_pair = len(cells) == 3 and re.fullmatch(r"-?\d+([.,]\d+)?", cells[2])
        if (is_pair or len(cells) == 4) and (not items or len(cells) == len(items[0])):
            items.append(cells)
        elif items or line_number > _MAX_HEADER_LINE_COUNT:
            raise InputError(
                f"{path}, line {line_number}: expected two words and a score, or four words, as "
                "in the other rows. Fix or remove the row."
            )
    if not items:
        raise InputError(
            f"{path}: no row has two words and a score, or four words. Check the file."
        )
    return items


def _compute_rank_correlation(cosines: Array, gold_scores: list[float]) -> float | None:
    from scipy.stats import spearmanr  # slow to import

    if len(set(cosines)) == 1 or len(set(gold_scores)) == 1:
        return None
    return float(spearmanr(cosines, gold_scores)[0])


def _compute_analogy_accuracy(
    unit_vectors: Array, canonical_indices: Array, questions: Array
) -> float:
    """Answer by 3CosAdd. `canonical_indices` maps each word to its first form in any case."""
    correct_count = 0
    for start in range(0, len(questions), _BATCH_QUESTION_COUNT):
        a, b, c, expected = questions[start : start + _BATCH_QUESTION_COUNT].T
        similarities = (unit_vectors[b] - unit_vectors[a] + unit_vectors[c]) @ unit_vectors.T
        for question_words in (a, b, c):
            similarities[canonical_indices == question_words[:, None]] = -np.inf
        correct_count += int((canonical_indices[similarities.argmax(1)] == expected).sum())
    return correct_count / len(questions)
