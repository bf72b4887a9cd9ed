"""Finer types for Few-NERD's entities, from their head nouns, appositions and WordNet."""

import csv
import gzip
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from model_building.open_types import wordnet as categories
from model_building.open_types.examples import SpanExample, TypedSpan, split_names
from model_building.open_types.wordnet import NounTaxonomy

MIN_CUE_COUNT = 4
MIN_CUE_PRECISION = 0.5
_CATEGORIES = {
    "person": {categories.PERSON},
    "location": {categories.LOCATION, categories.OBJECT, categories.ARTIFACT},
    "organization": {categories.GROUP, categories.COMMUNICATION},
    "event": {categories.EVENT, categories.ACT, categories.GROUP},
    "creative work": {categories.COMMUNICATION, categories.ARTIFACT},
    "product": {categories.ARTIFACT, categories.COMMUNICATION},
}
"""The WordNet categories that a subtype of each coarse type may have."""
_PREPOSITIONS = {"of", "for", "on"}
_SETTLEMENTS = {"city", "town", "village", "state", "province", "municipality", "district"}
_NON_TYPES = {
    *("cost", "million", "billion", "central", "outside", "side", "open", "news", "final", "wife"),
    *("husband", "friend", "member", "winner", "mainland", "northeast", "northwest", "southeast"),
    *("southwest", "north", "south", "east", "west", "force", "house", "drive", "radio"),
}  # fmt: skip
_COUNTRY = "country|nation"
_SKIPPED_WORDS = {"``", '"', "'", ",", "called", "titled", "entitled", "named"}


def _get_coarse_type(span: TypedSpan) -> str:
    return span.types[-1].split("|")[0]


def _get_key(words: list[str], span: TypedSpan) -> tuple[str, str]:
    return " ".join(words[span.start : span.end]), span.types[0]


def _find_cues(words: list[str], span: TypedSpan, wordnet: NounTaxonomy) -> Iterator[str]:
    """Yield nouns that may name the type of `span`: its head, and the noun that precedes it."""
    name, coarse_type = words[span.start : span.end], _get_coarse_type(span)
    if len(name) > 1 and coarse_type not in ("person", "creative work"):
        end = next((i for i, word in enumerate(name) if i and word in _PREPOSITIONS), len(name))
        if not span.types[0].startswith(("sports team", "band")):
            yield name[end - 1].lower()
    before = words[max(span.start - 3, 0) : span.start]
    if before[-1:] == ["of"] and before[-2:-1] and before[-2] in _SETTLEMENTS:
        yield before[-2]
    while before and before[-1] in _SKIPPED_WORDS:
        before.pop()
    if before and before[-1].islower() and len(before[-1]) > 3:
        yield wordnet.singularize(before[-1]) or before[-1]


def _read_place_types(path: Path) -> dict[str, list[str]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines))
    types = {"subcountry": "state or province|region", "name": "city", "country": _COUNTRY}
    return {row[column]: [synonyms] for column, synonyms in types.items() for row in rows}


def _get_instance_types(name: str, span: TypedSpan, wordnet: NounTaxonomy) -> list[str]:
    coarse_type = _get_coarse_type(span)
    if coarse_type == "person" and " " not in name:
        return []
    for synset in wordnet.senses.get(name.lower(), [])[:1]:
        allowed = _CATEGORIES.get(coarse_type)
        if allowed is None or (name in synset.lemmas and synset.category in allowed):
            types = wordnet.get_hypernyms(synset)[:3]
            is_country = any(name.startswith(("country|", "kingdom")) for name in types)
            return [_COUNTRY] if is_country and coarse_type == "location" else types
    return []


def add_subtypes(
    examples: list[SpanExample], wordnet: NounTaxonomy, cities_path: Path
) -> dict[str, list[str]]:
    """Fill the `subtypes` of the spans of Few-NERD's `examples`, in place.

    Args:
        examples: The sentences of Few-NERD.
        wordnet: The source of hypernyms.
        cities_path: GeoNames' gzipped CSV file of cities with their regions and countries.

    Returns:
        The Few-NERD types that each cue noun implies, such as "musical work" for "album".
    """
    mentions = [(example.words, span) for example in examples for span in example.spans]
    cue_counts: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    cues_by_key: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for words, span in mentions:
        allowed = _CATEGORIES.get(_get_coarse_type(span))
        for cue in _find_cues(words, span, wordnet):
            senses = [sense for sense in wordnet.senses.get(cue, [])[:4] if cue in sense.lemmas]
            if senses and cue not in _NON_TYPES:
                cue_counts[cue][tuple(span.types)] += 1
                if allowed is None or any(sense.category in allowed for sense in senses):
                    cues_by_key[_get_key(words, span)][cue] += 1
    implied_types = {
        cue: list(types)
        for cue, counts in cue_counts.items()
        for types, count in counts.most_common(1)
        if count >= MIN_CUE_COUNT and count >= MIN_CUE_PRECISION * counts.total()
    }
    place_types = _read_place_types(cities_path)
    for words, span in mentions:
        name, _ = key = _get_key(words, span)
        subtypes = _get_instance_types(name, span, wordnet)
        if span.types[0].startswith("geopolitical") and name in place_types:
            subtypes = place_types[name]
        for cue, _ in cues_by_key.get(key, Counter()).most_common(2):
            sense = wordnet.senses[cue][0]
            if _get_coarse_type(span) == "person":
                if sense.category == categories.PERSON and cue not in wordnet.non_nouns:
                    hypernyms = wordnet.get_hypernyms(sense)
                    if not any(name.startswith("relative") for name in hypernyms):
                        subtypes = [*subtypes, cue, *hypernyms[:2]]
            elif not subtypes and implied_types.get(cue) == span.types:
                subtypes = [cue]
        names = split_names(span.types)
        span.subtypes.extend(
            subtype for subtype in dict.fromkeys(subtypes) if subtype.split("|")[0] not in names
        )
    return implied_types
