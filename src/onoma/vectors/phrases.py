"""Phrase detection by the bigram score of Mikolov et al. (2013)."""

from collections.abc import Iterator

import numpy as np

from onoma.core.arrays import Array
from onoma.vectors.cooccurrence import count_bigrams
from onoma.vectors.corpus import BOUNDARY_ID, FIRST_WORD_ID, WordIdCorpus, split_at_boundaries

SCORE_THRESHOLD = 10.0


def merge_phrases(corpus: WordIdCorpus, min_count: int) -> WordIdCorpus:
    """Join each bigram that scores above `SCORE_THRESHOLD` into one word, such as `new_york`.

    The score of the bigram (a, b) is `(count(a, b) - discount) / (count(a) * count(b))`, scaled
    by the number of distinct words and bigrams. Of two overlapping phrases, the first is joined.

    Args:
        corpus: The text. Its rare words count too.
        min_count: The new corpus's `min_count`. The discount is one less, and at least 1.

    Returns:
        A new corpus.
    """
    unpruned = WordIdCorpus(corpus, min_count=1)
    phrase_keys = _find_phrase_keys(unpruned, discount=max(min_count - 1, 1))
    return WordIdCorpus(_iterate_merged_sequences(unpruned, phrase_keys), min_count)


def _compute_bigram_keys(first_ids: Array, second_ids: Array) -> Array:
    return first_ids.astype(np.int64) << 32 | second_ids


def _find_phrase_keys(corpus: WordIdCorpus, discount: int) -> Array:
    bigrams = count_bigrams(corpus).tocoo()
    is_inside_sequence = (bigrams.row != BOUNDARY_ID) & (bigrams.col != BOUNDARY_ID)
    type_count = len(corpus.words) + is_inside_sequence.sum()
    counts = corpus.counts.astype(float)
    scores = (bigrams.data - discount) / (counts[bigrams.row] * counts[bigrams.col]) * type_count
    is_phrase = is_inside_sequence & (scores > SCORE_THRESHOLD)
    return _compute_bigram_keys(bigrams.row[is_phrase], bigrams.col[is_phrase])


def _iterate_merged_sequences(corpus: WordIdCorpus, phrase_keys: Array) -> Iterator[list[str]]:
    words_by_id = np.array([""] * FIRST_WORD_ID + corpus.words, object)
    for ids in corpus.iterate_chunks():
        starts: list[int] = []
        is_phrase = np.isin(_compute_bigram_keys(ids[:-1], ids[1:]), phrase_keys)
        for start in np.flatnonzero(is_phrase).tolist():
            if not starts or start > starts[-1] + 1:
                starts.append(start)
        second_positions = np.array(starts, int) + 1
        words = words_by_id[ids]
        words[starts] += "_" + words[second_positions]
        merged_words = np.delete(words, second_positions).tolist()
        yield from split_at_boundaries(merged_words, np.delete(ids, second_positions))
