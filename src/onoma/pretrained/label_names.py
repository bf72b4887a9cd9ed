"""Parsing of the label names in a Hugging Face model's `id2label`."""

import re
from collections import defaultdict
from collections.abc import Sequence

from onoma.core.errors import ConfigError
from onoma.core.tag_schemes import OUTSIDE_TAG, TAG_PREFIXES

_AFFIX_PATTERNS = (
    re.compile(rf"(?is)(?P<affix>(?P<position>[{TAG_PREFIXES}])(?:[-_]|\Z))(?P<type>.*)"),
    re.compile(rf"(?is)(?P<type>.+)(?P<affix>[-_](?P<position>[{TAG_PREFIXES}]))"),
)
_OUTSIDE_NAMES = (OUTSIDE_TAG, "0", "OUTSIDE", "NONE", "OTHER")
"""Names of the tag for non-entity tokens, in order of precedence."""
_PLACEHOLDER = re.compile(r"LABEL_\d+|[1-9]\d*")
_SPECIAL_TOKEN = re.compile(r"\[\w+\]|</?\w+>")


def parse_label_names(names: Sequence[str], source: str) -> dict[int, str]:
    """Convert a model's label names to tags of the form `B-PER`.

    The names are read as a set, since one alone is ambiguous: `E_MAIL` is an entity type beside
    `PHONE`, and an end tag beside `B_MAIL` and `I_MAIL`. A name without a position affix becomes
    an `I-` tag, as in the IO scheme.

    Args:
        names: The label name of each model output.
        source: The model's name or directory, for error messages.

    Returns:
        The tag of each output index, with O first. Labels such as `[PAD]` are omitted.

    Raises:
        ConfigError: If the names are placeholders, or none marks non-entity tokens.
    """
    remedy = "Set id2label in its config.json to tags such as O, B-PER and I-PER."
    if placeholder := next(filter(_PLACEHOLDER.fullmatch, names), None):
        raise ConfigError(f"{source}: the label {placeholder} names no entity type. {remedy}")
    uppercase = [name.upper() for name in names]
    outside_index = next(
        (uppercase.index(name) for name in _OUTSIDE_NAMES if name in uppercase), None
    )
    if outside_index is None:
        raise ConfigError(
            f"{source}: it has no label O, so every word would be an entity. {remedy}"
        )
    entity_names = {
        index: name
        for index, name in enumerate(names)
        if uppercase[index] != uppercase[outside_index] and not _SPECIAL_TOKEN.fullmatch(name)
    }
    tags = max(
        (_parse_affixes(set(entity_names.values()), pattern) for pattern in _AFFIX_PATTERNS),
        key=len,
    )
    return {outside_index: OUTSIDE_TAG} | {
        index: tags.get(name, f"I-{name}") for index, name in entity_names.items()
    }


def _parse_affixes(names: set[str], pattern: re.Pattern[str]) -> dict[str, str]:
    """Return the tag of each name in which `pattern` matches a position affix of the scheme."""
    matches = [match for name in names if (match := pattern.fullmatch(name))]
    positions = defaultdict[str, set[str]](set)
    for match in matches:
        positions[match["type"]].add(match["position"].upper())
    is_uniform = len(matches) == len(names)
    affixes = {"B-", "I-"}
    for match in matches:
        type_positions = positions[match["type"]]
        is_scheme = len(type_positions) > 1 and not type_positions.isdisjoint("IM")
        if is_scheme or (is_uniform and not type_positions.isdisjoint("BISU")):
            affixes.add(match["affix"])
    return {
        match.string: f"{match['position'].upper()}-{match['type'] or 'ENTITY'}"
        for match in matches
        if match["affix"] in affixes
    }
