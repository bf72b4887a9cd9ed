"""Validation of the entity types that a user names, and their grouping into prompts."""

import math
import re
import reprlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from onoma.core.errors import ConfigError

if TYPE_CHECKING:
    from onoma.modeling.features.type_prompt import PromptEncoder

MAX_TYPE_COUNT = 100
MAX_NAME_CHARACTERS = 100
MAX_NAME_PIECES = 20
MAX_PROMPT_TYPES = 25
"""The most types that the model saw in one prompt in training."""
PROMPT_PIECES = 128
_CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_WORD_BOUNDARY = re.compile(r"_|(?<=[a-z]{2})(?=[A-Z][a-z])")


def _make_length_error(name: str, limit: str) -> ConfigError:
    return ConfigError(
        f"The type name {reprlib.repr(name)} is too long: the limit is {limit}. "
        "Use a few words, such as 'side effect'."
    )


def _make_repetition_error(name: str, earlier_name: str) -> ConfigError:
    return ConfigError(f"The type {name!r} repeats {earlier_name!r}. Remove one of them.")


def validate_type_names(types: Sequence[str]) -> None:
    """Check the type names that a user gave, for any model.

    Raises:
        ConfigError: There are no names or too many, or one is empty, repeated, too long or has a
            control character.
        TypeError: `types` is not a sequence of strings.
    """
    if isinstance(types, str) or not all(isinstance(name, str) for name in types):
        raise TypeError("types must be a list of strings, such as ['drug', 'dose'].")
    if not 1 <= len(types) <= MAX_TYPE_COUNT:
        raise ConfigError(f"{len(types)} types were given. Name from 1 to {MAX_TYPE_COUNT}.")
    names_by_key: dict[str, str] = {}
    for name in types:
        if not (key := name.strip().casefold()):
            raise ConfigError("A type name is empty. Remove it, or the extra comma that caused it.")
        if len(name) > MAX_NAME_CHARACTERS:
            raise _make_length_error(name, f"{MAX_NAME_CHARACTERS} characters")
        if _CONTROL_CHARACTER.search(name):
            raise ConfigError(f"The type name {name!r} has a control character. Remove it.")
        if key in names_by_key:
            raise _make_repetition_error(name, names_by_key[key])
        names_by_key[key] = name


def _encode_type_name(name: str, encoder: PromptEncoder) -> tuple[int, ...]:
    piece_ids = encoder.encode_text(_WORD_BOUNDARY.sub(" ", name))
    if len(piece_ids) > MAX_NAME_PIECES:
        raise _make_length_error(name, f"{MAX_NAME_PIECES} word pieces")
    if encoder.unknown_id in piece_ids or not any(map(str.isalnum, name)):
        raise ConfigError(f"The model cannot read the type name {name!r}. Use English words.")
    return piece_ids


def encode_type_names(names: Sequence[str], encoder: PromptEncoder) -> list[tuple[int, ...]]:
    """Return the piece ids of each name. `side_effect` and `SideEffect` read as `side effect`.

    Raises:
        ConfigError: There are no names or too many, or one is empty, too long, unreadable or
            the same to the model as another.
    """
    validate_type_names(names)
    names_by_ids: dict[tuple[int, ...], str] = {}
    for name in names:
        if (piece_ids := _encode_type_name(name, encoder)) in names_by_ids:
            raise _make_repetition_error(name, names_by_ids[piece_ids])
        names_by_ids[piece_ids] = name
    return list(names_by_ids)


def group_types(types: Sequence[tuple[int, ...]]) -> list[list[int]]:
    """Return the indices of the `types` in each prompt, in an order that ignores the given one."""
    order = sorted(range(len(types)), key=lambda index: (len(types[index]), types[index]))
    piece_count = len(types) + sum(map(len, types))
    prompt_count = math.ceil(max(len(types) / MAX_PROMPT_TYPES, piece_count / PROMPT_PIECES))
    return [order[start::prompt_count] for start in range(prompt_count)]
