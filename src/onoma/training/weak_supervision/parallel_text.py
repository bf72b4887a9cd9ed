"""Seed names from translations without sentence alignment: Munro and Manning (2012)."""

from collections import Counter
from collections.abc import Sequence
from itertools import batched

import numpy as np
from rapidfuzz import distance, process

from onoma.core.arrays import Array
from onoma.core.document import Doc, Entity
from onoma.modeling.features.context_attributes import TokenContext
from onoma.text.characters import FOLDED_CODE_POINTS
from onoma.text.tokenizer import tokenize
from onoma.training.data.encoded_corpus import UNKNOWN_LABEL
from onoma.training.weak_supervision.mention_detection import find_runs

UNTYPED_LABEL = "NAME"
_MIN_SEED_SIMILARITY = 0.85
_MIN_SEED_DEVIATIONS = 1.5
"""A seed's similarity is this many standard deviations above the mean of its text."""
_MAX_NON_NAME_SIMILARITY = 0.6
_FREQUENT_WORD_PERIOD = 500
"""A word that occurs more than once in this many tokens is not a seed."""
_DISTANCE_BATCH_SIZE = 1000


def project_seed_names(texts: Sequence[str], translations: Sequence[str]) -> list[Doc]:
    """Annotate the rare words that are nearly identical in a text and its translation.

    Only seeds whose capitalization is typical of seeds count. In a language with capitals, that
    separates names from cognates.

    Returns:
        The texts, with `UNTYPED_LABEL` on reliable names and `UNKNOWN_LABEL` on possible ones.
    """
    similarities, is_seed = _find_seed_tokens(texts, translations)
    tokens = tokenize(texts)
    context = TokenContext(tokens)
    # 0 is lower case, 1 is capitalized, and 2 is capitalized at the start of a sentence.
    case_ids = context.is_capitalized * (1 + context.opens)
    seed_fractions = np.bincount(case_ids, is_seed) / np.bincount(case_ids).clip(1)
    has_seed_case = seed_fractions[case_ids] > seed_fractions.max() / 2
    is_name = is_seed & has_seed_case
    is_possible = has_seed_case & ((similarities > _MAX_NON_NAME_SIMILARITY) | (case_ids > 0))
    entities_by_document: list[list[Entity]] = [[] for _ in texts]
    for start, end in zip(*find_runs(is_name | is_possible, ~context.opens), strict=True):
        document = context.text_indices[start]
        text_offset = tokens.text_offsets[document]
        span = int(tokens.starts[start] - text_offset), int(tokens.ends[end - 1] - text_offset)
        label = UNTYPED_LABEL if is_name[start:end].all() else UNKNOWN_LABEL
        entities_by_document[document].append(Entity(*span, label))
    return list(map(Doc, texts, entities_by_document, strict=True))


def _find_seed_tokens(texts: Sequence[str], translations: Sequence[str]) -> tuple[Array, Array]:
    """Return each token's best similarity to a translated word, and whether it is a seed."""
    words_by_text = [_normalize_words(text) for text in texts]
    word_counts = Counter(word for words in words_by_text for word in words)
    max_count = max(word_counts.total() / _FREQUENT_WORD_PERIOD, 3)
    similarity_parts, seed_parts = [], []
    for words, translation in zip(words_by_text, translations, strict=True):
        if not words:
            continue
        similarities = _compute_best_similarities(words, _normalize_words(translation))
        outlier_threshold = similarities.mean() + _MIN_SEED_DEVIATIONS * similarities.std()
        threshold = max(_MIN_SEED_SIMILARITY, min(outlier_threshold, 1))
        is_rare = [len(word) > 2 and word_counts[word] <= max_count for word in words]
        similarity_parts.append(similarities)
        seed_parts.append((similarities >= threshold) & is_rare)
    return np.concatenate(similarity_parts), np.concatenate(seed_parts)


def _normalize_words(text: str) -> list[str]:
    """Return each token without case and accents, or "" if it is not a word."""
    tokens = tokenize([text])
    words = tokens.get_words(np.arange(len(tokens)))
    return [_fold_word(word) if word[0].isalpha() else "" for word in words]


def _fold_word(word: str) -> str:
    code_points = FOLDED_CODE_POINTS[list(map(ord, word))]
    return "".join(chr(code_point) for code_point in code_points if code_point)


def _compute_best_similarities(words: list[str], translated_words: list[str]) -> Array:
    """Return each word's highest normalized Levenshtein similarity to a translated word."""
    unique_words, choices = list(dict.fromkeys(words)), list({"", *translated_words})
    parts = [
        process.cdist(batch, choices, scorer=distance.Levenshtein.normalized_similarity).max(1)
        for batch in batched(unique_words, _DISTANCE_BATCH_SIZE, strict=False)
    ]
    similarities = dict(zip(unique_words, np.concatenate(parts), strict=True))
    return np.array([similarities[word] if word else 0 for word in words])
