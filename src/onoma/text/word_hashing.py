"""Hashing of tokens to 64-bit keys."""

import numpy as np

from onoma.core.arrays import Array, Int64Vector, UInt32Vector
from onoma.core.hashing import HASH_MULTIPLIER, mix_hash
from onoma.core.native.kernel import kernel
from onoma.text.characters import FOLDED_CODE_POINTS
from onoma.text.tokenizer import TokenBatch


def hash_words(tokens: TokenBatch) -> tuple[Array, Array]:
    """Hash the text of each token.

    Returns:
        Two int64 arrays of shape (tokens,): keys of the exact spelling, and keys that ignore
        case, accents and variant letters.
    """
    exact_keys, folded_keys = np.empty((2, len(tokens)), np.int64)
    _hash_words(
        tokens.code_points, tokens.starts, tokens.ends, FOLDED_CODE_POINTS, exact_keys, folded_keys
    )
    return exact_keys, folded_keys


@kernel
def _hash_words(
    code_points: UInt32Vector,
    starts: Int64Vector,
    ends: Int64Vector,
    folding_table: UInt32Vector,
    exact_keys: Int64Vector,
    folded_keys: Int64Vector,
) -> None:
    for token in range(len(starts)):
        exact_key = folded_key = HASH_MULTIPLIER
        for i in range(starts[token], ends[token]):
            exact_key = mix_hash(exact_key, code_points[i])
            if folding_table[code_points[i]]:
                folded_key = mix_hash(folded_key, folding_table[code_points[i]])
        exact_keys[token], folded_keys[token] = exact_key, folded_key
