"""Name normalization, and rules that group the variants of a name within one text."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

import regex

from onoma.core.document import Entity
from onoma.text.acronyms import find_acronym_definitions
from onoma.text.normalization import fold_name

NUMERIC_LABELS = frozenset(("DATE", "TIME", "MONEY", "PERCENT", "QUANTITY", "NUM"))
"""Labels of entities that are not names."""
TITLES = dict.fromkeys(("mr", "sir", "lord", "king", "prince", "father"), "m")
TITLES |= dict.fromkeys(("mrs", "ms", "miss", "dame", "lady", "queen", "princess", "mme"), "f")
TITLES |= dict.fromkeys(("dr", "prof", "professor", "president", "gen", "sen", "rev", "judge"), "")
"""The gender that each title implies, if any."""
_LEGAL_SUFFIXES = frozenset(
    [
        "inc",
        "corp",
        "corporation",
        "co",
        "ltd",
        "limited",
        "llc",
        "plc",
        "ag",
        "gmbh",
        "sa",
        "nv",
        "fc",
        "company",
        "group",
    ]
)
_LABEL_SYNONYMS = {
    "PERSON": "PER",
    "PEOPLE": "PER",
    "GPE": "LOC",
    "LOCATION": "LOC",
    "PLACE": "LOC",
}
_LABEL_SYNONYMS |= dict.fromkeys(("ORGANISATION", "ORGANIZATION", "COMPANY"), "ORG")
_LABEL_SYNONYMS |= dict.fromkeys(("CITY", "COUNTRY"), "LOC")
_FUNCTION_WORDS = frozenset(("the", "of", "and", "for", "de", "in", "on"))
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+(?:\.\p{L}(?!\p{L}))*")
_MAX_NAME_WORDS = 12
_MAX_CANDIDATES_PER_SIDE = 8
_NameForm = tuple[tuple[str, ...], str]
"""A name's normalized words, and the gender of its title."""


def split_normalized_words(text: str) -> list[str]:
    """Split `text` into words without case, accents or punctuation."""
    return [word.replace(".", "") for word in _WORD.findall(fold_name(text))]


def normalize_name(name: str) -> tuple[str, ...]:
    """Return the normalized words of `name`, without "the", a possessive or a legal suffix."""
    words = split_normalized_words(name.removesuffix("'s").removesuffix("’s"))
    while len(words) > 1 and words[-1] in _LEGAL_SUFFIXES:
        words.pop()
    has_article = len(words) > 1 and words[0] == "the"
    return tuple(words[1:] if has_article else words)


normalize_name_cached = lru_cache(1 << 15)(normalize_name)


def normalize_label(label: str) -> str:
    """Map synonymous labels, such as PER and Person, to one uppercase spelling."""
    return _LABEL_SYNONYMS.get(label.upper(), label.upper())


def _strip_title(entity: Entity, text: str) -> _NameForm:
    """Return a name's words without titles, and the gender of a title in or before the name."""
    words = normalize_name_cached(entity.text) if len(entity.text) < 200 else (entity.text,)
    if normalize_label(entity.label) != "PER":
        return words, ""
    preceding_words = (
        text[max(entity.start - 12, 0) : entity.start].replace(".", " ").lower().split()
    )
    gender = TITLES.get(preceding_words[-1], "") if preceding_words else ""
    while len(words) > 1 and words[0] in TITLES:
        gender, words = gender or TITLES[words[0]], words[1:]
    return words, gender


def _is_shortened_name(short_name: tuple[str, ...], long_name: tuple[str, ...], label: str) -> bool:
    if label == "PER":
        remaining = iter(long_name)
        is_subsequence = all(
            any(word == other or (len(word) == 1 and word == other[0]) for other in remaining)
            for word in short_name
        )
        return is_subsequence and (
            short_name[-1] == long_name[-1] or short_name == long_name[: len(short_name)]
        )
    is_affix = short_name in (long_name[: len(short_name)], long_name[-len(short_name) :])
    return (
        is_affix
        and label != "LOC"
        and (short_name[0] == long_name[0] or "of" not in long_name[: -len(short_name)])
    )


def _index_multiword_names(
    indices: Iterable[int], forms: Sequence[_NameForm], entities: Sequence[Entity]
) -> dict[str, list[int]]:
    """Index multiword names by each of their words, and by their uppercase initials."""
    indices_by_key = defaultdict(list)
    for i in indices:
        words = forms[i][0]
        if 1 < len(words) <= _MAX_NAME_WORDS and entities[i].label not in NUMERIC_LABELS:
            initials = "".join(word[0] for word in words)
            content_initials = "".join(word[0] for word in words if word not in _FUNCTION_WORDS)
            for key in {*words, initials.upper(), content_initials.upper()}:
                indices_by_key[key].append(i)
    return indices_by_key


def _measure_name(words: tuple[str, ...]) -> tuple[int, int]:
    return len(words), len("".join(words))


def _find_longer_name(
    index: int,
    forms: Sequence[_NameForm],
    entities: Sequence[Entity],
    indices_by_key: dict[str, list[int]],
) -> int:
    """Return the nearest longer name that the one at `index` abbreviates, or else `index`."""
    words, gender = forms[index]
    label = normalize_label(entities[index].label)
    is_acronym = len(words) == 1 and entities[index].text.isupper()
    for key in (words[0].upper(), words[-1]) if is_acronym else (words[-1],):
        candidates = indices_by_key.get(key, [])
        position = bisect(candidates, index)
        preceding = candidates[max(position - _MAX_CANDIDATES_PER_SIDE, 0) : position]
        following = candidates[position : position + _MAX_CANDIDATES_PER_SIDE]
        for candidate in (*reversed(preceding), *following):
            other_words, other_gender = forms[candidate]
            is_longer = _measure_name(other_words) > _measure_name(words)
            if not is_longer or {gender, other_gender} == {"m", "f"}:
                continue
            has_same_label = label == normalize_label(entities[candidate].label)
            if key.isupper() or (has_same_label and _is_shortened_name(words, other_words, label)):
                return candidate
    return index


def group_name_variants(text: str, entities: Sequence[Entity]) -> list[int]:
    """Return for each entity the index of the entity with the longest form of its name.

    A short form is assigned to the nearest preceding long form, or else to a following one.
    """
    forms = [_strip_title(entity, text) for entity in entities]
    first_by_form: dict[tuple[tuple[str, ...] | str, str], int] = {}
    first_occurrences = []
    for i, (words, gender) in enumerate(forms):
        first = first_by_form.setdefault((words or entities[i].text, ""), i)
        if gender and forms[first][1] not in ("", gender):
            first = first_by_form.setdefault((words, gender), i)
        first_occurrences.append(first)

    indices_by_key = _index_multiword_names(first_by_form.values(), forms, entities)
    first_by_start = {
        entity.start: first for entity, first in zip(entities, first_occurrences, strict=True)
    }
    definitions = {
        first_by_start[short_start]: first_by_start[long_start]
        for (long_start, _), (short_start, _) in find_acronym_definitions(text)
        if long_start in first_by_start and short_start in first_by_start
    }

    parents = {}
    for i in first_by_form.values():
        words = forms[i][0]
        if not words or entities[i].label in NUMERIC_LABELS:
            parents[i] = i
        elif i in definitions and len(forms[definitions[i]][0]) > len(words):
            parents[i] = definitions[i]
        else:
            parents[i] = _find_longer_name(i, forms, entities, indices_by_key)
    # A parent is longer than its child, so one pass from the longest name resolves all chains.
    for i in sorted(parents, key=lambda i: _measure_name(forms[i][0]), reverse=True):
        parents[i] = parents[parents[i]]
    return [parents[first] for first in first_occurrences]
