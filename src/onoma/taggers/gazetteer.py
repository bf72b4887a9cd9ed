"""A tagger that matches a list of names."""

from collections.abc import Sequence

import numpy as np

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.errors import InputError, emit_notice
from onoma.core.hashing import Interner, hash_string
from onoma.modeling.features.word_cache import WordCache
from onoma.taggers.token_tagger import TokenSpans, TokenTagger
from onoma.text.matching.match_keys import (
    MATCH_MODES,
    FuzzyCorrector,
    WordNormalizer,
    make_word_normalizer,
)
from onoma.text.matching.phrase_matcher import (
    PhraseMatcher,
    compute_prefix_keys,
    select_leftmost_matches,
)
from onoma.text.tokenizer import NEW_PARAGRAPH, TokenBatch, tokenize
from onoma.text.word_hashing import hash_words

MAX_GAZETTEER_LABELS = 10_000


def _hash_normalized_words(normalize: WordNormalizer, words: list[str]) -> Array:
    return np.array([hash_string(normalize(word)) for word in words], np.int64)


class GazetteerTagger(TokenTagger):
    """Matches the leftmost longest names, each with the first label that was listed for it.

    Each distinct set of labels that some name has is identified by a label set id. Id 0 is no name.
    """

    def __init__(self, artifact: ModelArtifact) -> None:
        super().__init__(artifact)
        prefix_keys = artifact.get_array("keys", np.int64, None)
        label_set_ids = artifact.get_array("values", np.int32, len(prefix_keys))
        self._first_labels = artifact.get_index_array("first_labels", len(self.labels), None)
        match_mode = artifact.get_setting("match", str)
        if match_mode not in MATCH_MODES or not (
            0 <= label_set_ids.min() <= label_set_ids.max() < len(self._first_labels)
        ):
            raise artifact.make_corrupt_error("its names do not match its settings")
        normalize = make_word_normalizer(
            match_mode,
            artifact.get_setting("ignore_case", bool),
            artifact.get_setting("language", str),
        )
        self._normalize: WordNormalizer = normalize
        if match_mode == "edit":
            correct = FuzzyCorrector(map(str, artifact.get_setting("words", list)))
            self._normalize = lambda word: correct(normalize(word))
        self._matcher = PhraseMatcher(prefix_keys, label_set_ids)
        self._word_key_cache = WordCache(1, np.int64)

    def find_matches(self, tokens: TokenBatch) -> tuple[Array, Array, Array, Array]:
        """Find the leftmost longest names.

        Returns:
            The start token, end token and label set id of each match, with shape (matches,); and
            the label set id of each token as a one-word name, with shape (tokens,).
        """

        def compute_word_keys(token_indices: Array) -> Array:
            return _hash_normalized_words(self._normalize, tokens.get_words(token_indices))[:, None]

        word_keys = self._word_key_cache.get_or_compute(hash_words(tokens)[0], compute_word_keys)
        lengths, label_set_ids, word_label_set_ids = self._matcher.find_longest_matches(
            word_keys[:, 0], tokens.gaps == NEW_PARAGRAPH
        )
        starts = select_leftmost_matches(lengths)
        return starts, starts + lengths[starts], label_set_ids[starts], word_label_set_ids

    def predict_spans(self, texts: list[str], tokens: TokenBatch) -> TokenSpans:
        """Return the matches, each with probability 1."""
        starts, ends, label_set_ids, _ = self.find_matches(tokens)
        return TokenSpans(starts, ends, self._first_labels[label_set_ids], np.ones(len(starts)))


def build_gazetteer(
    names: Sequence[str],
    labels: Sequence[str],
    match: str = "exact",
    ignore_case: bool = False,
    language: str = "english",
    *,
    quiet: bool = False,
) -> ModelArtifact:
    """Build the artifact of a `GazetteerTagger`.

    Args:
        names: The names.
        labels: The label of each name.
        match: How words are compared: one of `MATCH_MODES`.
        ignore_case: Whether matching is case-insensitive.
        language: The stemmer's language, for `match="stem"`.
        quiet: Suppress the notice about names that have several labels.

    Returns:
        An artifact that holds the hash of every prefix of every name.

    Raises:
        InputError: There is no name, or so many labels that they are probably another column.
    """
    label_names = list(dict.fromkeys(labels))
    if len(label_names) > min(MAX_GAZETTEER_LABELS, max(100, len(names) // 2)):
        raise InputError(
            f"The list has {len(label_names):,} labels for {len(names):,} names, such as "
            f"{label_names[0]!r}. Check that its second column is the label, or add a header with "
            '"name" and "label".'
        )
    tokens = tokenize(names)
    normalize = make_word_normalizer(match, ignore_case, language)
    if not len(tokens):
        raise InputError("The list has no name. Put a name and a label on each line.")
    word_ids, first_word_tokens = Interner(len(tokens)).intern(hash_words(tokens)[0])
    words = tokens.get_words(first_word_tokens)
    starts_name = np.zeros(len(tokens) + 1, bool)
    starts_name[tokens.token_offsets] = True
    word_keys = _hash_normalized_words(normalize, words)
    prefix_keys = compute_prefix_keys(word_keys[word_ids], starts_name)
    prefix_ids, first_prefix_tokens = Interner(len(prefix_keys)).intern(prefix_keys)

    (name_indices,) = np.diff(tokens.token_offsets).nonzero()
    name_prefix_ids = prefix_ids[tokens.token_offsets[name_indices + 1] - 1]
    label_ids = {label: index for index, label in enumerate(label_names)}
    label_sets: dict[int, tuple[int, ...]] = {}
    for prefix_id, name_index in zip(name_prefix_ids.tolist(), name_indices.tolist(), strict=True):
        label_id = label_ids[labels[name_index]]
        label_set = label_sets.get(prefix_id, ())
        if label_id not in label_set:
            label_sets[prefix_id] = (*label_set, label_id)
    ambiguous_count = sum(len(label_set) > 1 for label_set in label_sets.values())
    if ambiguous_count and not quiet:
        emit_notice(
            f"{ambiguous_count:,} names have several labels. Each gets the first one listed."
        )

    label_set_ids = {
        label_set: index for index, label_set in enumerate(dict.fromkeys(label_sets.values()), 1)
    }
    values = np.zeros(len(first_prefix_tokens), np.int32)
    values[list(label_sets)] = [label_set_ids[label_set] for label_set in label_sets.values()]
    settings = {
        "labels": label_names,
        "match": match,
        "ignore_case": ignore_case,
        "language": language,
    }
    if match == "edit":
        settings["words"] = sorted(
            set(filter(FuzzyCorrector.is_correctable, map(normalize, words)))
        )
    arrays = {
        "keys": prefix_keys[first_prefix_tokens],
        "values": values,
        "first_labels": np.array([0, *(label_set[0] for label_set in label_set_ids)]),
    }
    return ModelArtifact("gazetteer", settings, arrays)
