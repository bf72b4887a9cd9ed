"""Lookup tables of word features that were learned from unlabeled text.

A row has class IDs, which feature templates can name, and int8 values, which linear models take as
dense inputs. Row 0 is for unknown keys.
"""

from collections.abc import Sequence

import numpy as np

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.core.hashing import Interner, Vocabulary
from onoma.modeling.features.context_attributes import TokenContext
from onoma.modeling.features.templates import FeatureTemplates, collect_attribute_names
from onoma.modeling.features.word_attributes import WORD_ATTRIBUTES, WordAttributeEncoder
from onoma.text.matching.phrase_matcher import (
    PhraseMatcher,
    compute_prefix_keys,
    select_leftmost_matches,
)
from onoma.text.tokenizer import tokenize
from onoma.text.word_hashing import hash_words

TABLE_KIND = "table"
MAX_WINDOW = 5
_POSITION_COUNT = 4
"""A token is a single word, or is at the start, middle or end of a phrase."""


class WordFeatureHasher:
    """A hasher for feature templates that use word attributes only."""

    def __init__(self, features: Sequence[str]) -> None:
        self._encoder = encoder = WordAttributeEncoder(collect_attribute_names(features))
        columns = {
            attribute: [i for i, name in enumerate(encoder.names) if name == attribute]
            for attribute in WORD_ATTRIBUTES
        }
        self._templates = FeatureTemplates(features, columns, ("",))
        self.conjunctions = self._templates.conjunctions

    def __call__(self, context: TokenContext) -> Array:
        """Return the int64 feature keys of each token, of shape (tokens, conjunctions)."""
        values = self._encoder(context.tokens, context.exact_keys, context.folded_keys)
        return self._templates.compute_keys(
            values, context.sentence_indices, np.arange(len(values))[:, None]
        )


class LookupTable:
    """A table whose keys are features if it has templates, and else words and phrases.

    Raises:
        CorruptModelError: The artifact is not a valid table.
    """

    def __init__(self, artifact: ModelArtifact) -> None:
        keys = artifact.get_array("keys", np.int64, None)
        self.window = artifact.get_setting("window", int)
        features = [*map(str, artifact.get_setting("features", list))]
        classes = artifact.get_array("classes", np.int32, None, None)
        self._classes = classes if classes.any() else classes[:, :0]
        self._dense = np.zeros((len(classes), 0), np.int8)
        if "dense" in artifact.arrays:
            self._dense = artifact.get_array("dense", np.int8, len(classes), None)
        rows = artifact.get_array("rows", np.int32, len(keys))
        if not (0 <= rows.min() <= rows.max() < len(classes) and 0 <= self.window <= MAX_WINDOW):
            raise artifact.make_corrupt_error("a table's row index or window is out of range")
        self._hasher = WordFeatureHasher(features) if features else None
        if self._hasher:
            self._vocabulary, self._rows = Vocabulary(keys), np.append(0, rows)
        else:
            self._matcher = PhraseMatcher(keys, rows)
        lookup_count = len(self._hasher.conjunctions) if self._hasher else 1
        self.column_count = lookup_count * self._classes.shape[1]
        """Number of class IDs per token."""
        self.width = lookup_count * self._dense.shape[1] * (2 * self.window + 1)
        """Number of dense inputs per token, including those of the tokens in its window."""

    def _match_phrases(self, context: TokenContext) -> tuple[Array, Array]:
        """Return each token's row and phrase position, preferring longer and then exact matches."""
        exact, folded = (
            np.array(self._matcher.find_longest_matches(keys, context.opens))
            for keys in (context.exact_keys, context.folded_keys)
        )
        lengths, values = np.where(exact[0] >= folded[0], exact[:2], folded[:2])
        rows = np.where(exact[2], exact[2], folded[2])
        positions = np.zeros(len(values), np.int64)
        starts = select_leftmost_matches(lengths * (lengths > 1))
        for offset in range(lengths[starts].max(initial=0)):
            active_starts = starts[lengths[starts] > offset]
            rows[active_starts + offset] = values[active_starts]
            positions[active_starts + offset] = (
                1 + (offset > 0) + (lengths[active_starts] == offset + 1)
            )
        return rows[:, None], positions[:, None]

    def __call__(self, context: TokenContext) -> tuple[Array, Array]:
        """Return int64 classes of shape (tokens, column_count) and int8 inputs (tokens, width)."""
        if self._hasher:
            rows, positions = self._rows[self._vocabulary.lookup(self._hasher(context))], 0
        else:
            rows, positions = self._match_phrases(context)  # type: ignore[assignment]
        class_ids = self._classes[rows].reshape(len(rows), self.column_count).astype(np.int64)
        classes = (class_ids * _POSITION_COUNT + positions) * self.column_count + np.arange(
            self.column_count
        )
        if not self.width:
            return classes * (class_ids > 0), np.zeros((len(rows), 0), np.int8)
        neighbors = np.arange(len(rows))[:, None] + np.arange(-self.window, self.window + 1)
        clipped = neighbors.clip(0, len(rows) - 1)
        is_same_sentence = (neighbors == clipped) & (
            context.sentence_indices[clipped] == context.sentence_indices[:, None]
        )
        dense = self._dense.take(rows[clipped] * is_same_sentence[..., None], axis=0)
        return classes * (class_ids > 0), dense.reshape(len(rows), self.width)


def build_feature_table(
    features: Sequence[str],
    keys: Array,
    window: int,
    classes: Array | None = None,
    dense: Array | None = None,
    rows: Array | None = None,
) -> ModelArtifact:
    """Build the artifact of a `LookupTable`.

    Args:
        features: The templates that produce the keys. Empty for a table of words and phrases.
        keys: int64, shape (keys,).
        window: Number of neighbors on each side whose dense inputs a token also gets.
        classes: Shape (rows, columns). Class IDs from 1.
        dense: int8, shape (rows, width).
        rows: Shape (keys,). The row of each key, from 1. By default each key has its own row.
    """
    row_count = len(next(values for values in (classes, dense) if values is not None))
    arrays = {
        "keys": keys,
        "rows": (np.arange(1, row_count + 1) if rows is None else rows).astype(np.int32),
        "classes": np.zeros((row_count + 1, 1), np.int32),
    }
    for name, values, dtype in (("classes", classes, np.int32), ("dense", dense, np.int8)):
        if values is not None:
            arrays[name] = np.pad(values.astype(dtype, copy=False), ((1, 0), (0, 0)))
    return ModelArtifact(TABLE_KIND, {"features": list(features), "window": window}, arrays)


def build_word_table(
    words: Sequence[str], window: int, classes: Array | None, dense: Array | None = None
) -> ModelArtifact:
    """Build the artifact of a `LookupTable` with a row for each of `words`.

    A phrase has `_` between its words. An unknown word gets the row of the first word that
    differs only in case. The other arguments are those of `build_feature_table`.
    """
    phrase_indices = [i for i, word in enumerate(words) if "_" in word.strip("_")]
    tokens = tokenize([*words, *(words[i].replace("_", " ") for i in phrase_indices)])
    rows = np.array([*range(len(words)), *phrase_indices]) + 1
    lengths = np.diff(tokens.token_offsets)
    is_valid = np.where(np.arange(len(rows)) < len(words), lengths == 1, lengths > 1)
    is_start = np.zeros(len(tokens) + 1, bool)
    is_start[tokens.token_offsets] = True
    token_rows = np.zeros(len(tokens), np.int64)
    token_rows[tokens.token_offsets[1:][is_valid] - 1] = rows[is_valid]
    is_valid_token = is_valid.repeat(lengths)
    keys = np.concatenate(
        [compute_prefix_keys(keys, is_start)[is_valid_token] for keys in hash_words(tokens)]
    )
    values = np.tile(token_rows[is_valid_token], 2)
    order = np.argsort(values == 0, kind="stable")
    # The dummy key keeps the table from being empty.
    keys, values = np.append(keys[order], 1), np.append(values[order], 0)
    first_occurrences = Interner(len(keys)).intern(keys)[1]
    return build_feature_table(
        (), keys[first_occurrences], window, classes, dense, values[first_occurrences]
    )
