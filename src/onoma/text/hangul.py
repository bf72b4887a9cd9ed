"""Syllable tokens for Korean, in which particles are written onto the end of a name."""

from dataclasses import replace

import numpy as np

from onoma.text.tokenizer import JOINED, TokenBatch

_FIRST_SYLLABLE, _LAST_SYLLABLE = 0xAC00, 0xD7A3


def split_hangul(tokens: TokenBatch) -> TokenBatch:
    """Split tokens before and after each precomposed Hangul syllable."""
    is_syllable = (tokens.code_points >= _FIRST_SYLLABLE) & (tokens.code_points <= _LAST_SYLLABLE)
    if not is_syllable.any():
        return tokens
    cuts = np.flatnonzero(is_syllable[:-1] | is_syllable[1:]) + 1
    indices = tokens.ends.searchsorted(cuts, "right").clip(max=len(tokens) - 1)
    is_inside = (tokens.starts[indices] < cuts) & (cuts < tokens.ends[indices])
    cuts, indices = cuts[is_inside], indices[is_inside]
    return replace(
        tokens,
        token_offsets=tokens.token_offsets + indices.searchsorted(tokens.token_offsets),
        starts=np.insert(tokens.starts, indices + 1, cuts),
        ends=np.insert(tokens.ends, indices, cuts),
        gaps=np.insert(tokens.gaps, indices + 1, JOINED),
    )
