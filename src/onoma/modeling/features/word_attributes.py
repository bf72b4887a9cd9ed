"""Word attributes for feature templates, computed once per word type."""

from collections.abc import Callable, Collection

import numpy as np
import regex

from onoma.core.arrays import Array
from onoma.core.hashing import hash_string
from onoma.modeling.features.subword_hashing import SUBWORD_GROUP_OFFSETS, hash_subwords
from onoma.modeling.features.word_cache import WordCache
from onoma.text.characters import FOLDED_CODE_POINTS
from onoma.text.tokenizer import TokenBatch

# Saved models hold hashes of these group names.
_WORD_CLASS_PATTERN = regex.compile(
    r"(?P<two_digits>\d\d)|(?P<four_digits>\d{4})|(?P<digits_and_letters>(?=.*\d).*\p{L}.*)"
    r"|(?P<digits_and_colon>\d.*:.*)|(?P<digits_and_comma>\d.*,.*)|(?P<digits_and_stop>\d.*\..*)"
    r"|(?P<number>\d+)|(?P<initials>\p{Lu}(?:\.\p{Lu})*\.?)|(?P<capitals>\p{Lu}+)"
    r"|(?P<capitalised>\p{Lu}.*)|(?P<small>\p{Ll}+)|(?P<other>.*)",
    regex.DOTALL,
)
ATTRIBUTE_FUNCTIONS: dict[str, Callable[[str], str]] = {
    "kind": lambda word: _WORD_CLASS_PATTERN.fullmatch(word[:40]).lastgroup,  # type: ignore[union-attr, return-value, dict-item]
    "letters": lambda word: "".join(filter(str.isalpha, word)).lower(),
    "nonletters": lambda word: regex.sub(r"\d", "0", regex.sub(r"[\p{L}\p{M}]", "", word)),
}
"""Attributes that are computed in Python. `kind` is IdentiFinder's word class."""
_SPELLING_ATTRIBUTES = [
    "shape",
    "outline",
    "prefix2",
    "prefix3",
    "prefix4",
    *(f"suffix{n}" for n in range(1, 5)),
]
_TRIGRAM_COUNT = int(SUBWORD_GROUP_OFFSETS[-1] - SUBWORD_GROUP_OFFSETS[1]) - len(
    _SPELLING_ATTRIBUTES
)
WORD_ATTRIBUTES = [
    "word",
    "lower",
    "case",
    "length",
    "prefix1",
    *_SPELLING_ATTRIBUTES,
    "trigram",
    *ATTRIBUTE_FUNCTIONS,
]
_MAX_LENGTH_VALUE = 12


class WordAttributeEncoder:
    """A caching encoder of the requested word attributes."""

    def __init__(self, requested_names: Collection[str]) -> None:
        names = [name for name in WORD_ATTRIBUTES if name in requested_names]
        """The attribute of each column. Trigrams take several columns."""
        self.names = [
            column_name
            for name in names
            for column_name in [name] * (_TRIGRAM_COUNT if name == "trigram" else 1)
        ]
        """The attribute in each column. A word has a trigram in each of several."""
        self._cache = WordCache(len(self.names), np.int64)

    def __call__(self, tokens: TokenBatch, exact_keys: Array, folded_keys: Array) -> Array:
        """Return int64 values of shape (tokens, columns), with 0 for an absent attribute."""
        return self._cache.get_or_compute(
            exact_keys,
            lambda token_indices: self._compute_rows(
                tokens, token_indices, exact_keys, folded_keys
            ),
        )

    def _compute_rows(
        self, tokens: TokenBatch, token_indices: Array, exact_keys: Array, folded_keys: Array
    ) -> Array:
        subword_keys, cases = hash_subwords(tokens, token_indices, folded_keys, 1 << 31)
        subword_keys = subword_keys[:, SUBWORD_GROUP_OFFSETS[1] :]
        starts = tokens.starts[token_indices]
        values = {
            "word": exact_keys[token_indices],
            "lower": folded_keys[token_indices],
            "case": cases + 1,
            "length": np.minimum(tokens.ends[token_indices] - starts, _MAX_LENGTH_VALUE),
            "prefix1": FOLDED_CODE_POINTS[tokens.code_points[starts]].astype(np.int64),
            **dict(zip(_SPELLING_ATTRIBUTES, subword_keys.T, strict=False)),
            "trigram": subword_keys[:, len(_SPELLING_ATTRIBUTES) :],
        }
        for name in ATTRIBUTE_FUNCTIONS.keys() & self.names:
            values[name] = np.array(
                [
                    hash_string(ATTRIBUTE_FUNCTIONS[name](word))
                    for word in tokens.get_words(token_indices)
                ]
            )
        columns = [values[name] for name in dict.fromkeys(self.names)]
        return np.column_stack([np.empty((len(token_indices), 0), np.int64), *columns])
