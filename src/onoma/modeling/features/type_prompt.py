"""The input of an open-type model: `[CLS] [MASK] type [MASK] type ... [SEP] words [SEP]`."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from tokenizers import Tokenizer

MAX_WORD_PIECES = 6
"""A longer word is represented by its first pieces. Its offsets still cover all of it."""
CASE_CLASSES = PROMPT, LOWERCASE, CAPITALIZED, UPPERCASE = range(4)
"""The encoder is uncased, so each piece has one of these as a second input."""
_CACHED_WORD_COUNT = 100_000
_MAX_WORD_CHARACTERS = 100
_SURROGATE = re.compile("[\ud800-\udfff]")


class PromptInput(NamedTuple):
    """One input sequence, and the index in it of each type and of each word's first piece."""

    piece_ids: list[int]
    case_ids: list[int]
    type_indexes: list[int]
    word_indexes: list[int]


class PromptEncoder:
    """Converts type names and words to model input, the same way in training and inference.

    Args:
        tokenizer_json: A serialized Hugging Face tokenizer with BERT's special tokens.
    """

    def __init__(self, tokenizer_json: str) -> None:
        self._tokenizer = Tokenizer.from_str(tokenizer_json)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a type name is only text
        vocabulary = self._tokenizer.get_vocab()
        self._start_id, self._separator_id, self._marker_id, self.unknown_id = (
            vocabulary[token] for token in ("[CLS]", "[SEP]", "[MASK]", "[UNK]")
        )
        self.encode_word = lru_cache(_CACHED_WORD_COUNT)(self._encode_word)

    def encode_text(self, text: str) -> tuple[int, ...]:
        """Return the ids of all pieces of `text`."""
        text = _SURROGATE.sub("\ufffd", text)
        return tuple(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _encode_word(self, word: str) -> tuple[int, ...]:
        return self.encode_text(word[:_MAX_WORD_CHARACTERS])[:MAX_WORD_PIECES] or (self.unknown_id,)

    def build_input(self, types: Sequence[Sequence[int]], words: Sequence[str]) -> PromptInput:
        """Return the input for `words`, given the piece ids of each type name in `types`."""
        piece_ids, type_indexes, word_indexes = [self._start_id], [], []
        for type_piece_ids in types:
            type_indexes.append(len(piece_ids))
            piece_ids += [self._marker_id, *type_piece_ids]
        piece_ids.append(self._separator_id)
        case_ids = [PROMPT] * len(piece_ids)
        for word in words:
            word_indexes.append(len(piece_ids))
            piece_ids += (word_piece_ids := self.encode_word(word))
            case = UPPERCASE if word.isupper() else CAPITALIZED if word[0].isupper() else LOWERCASE
            case_ids += [case] * len(word_piece_ids)
        return PromptInput(
            [*piece_ids, self._separator_id], [*case_ids, PROMPT], type_indexes, word_indexes
        )
