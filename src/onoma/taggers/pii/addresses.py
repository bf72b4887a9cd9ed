"""Checks and extensions of predicted addresses.

A model often gets most of an address, and the house number or town that it leaves is a leak.
"""

import re
from collections.abc import Iterator

import regex

from onoma.core.document import Entity
from onoma.taggers.pii.lexicon import Lexicon
from onoma.taggers.pii.recognizers import MASK_CHARACTER
from onoma.taggers.pii.scanning import match_before

_STREET_NAME = (
    r"\b(?:str|rd|ave?|avda|blvd|bd|ln|hwy|pkwy|road|avenue|lane|drive|boulevard|terrace|close"
    r"|crescent|circle|parkway|highway|mews|parade|marg|rue|chemin|quai|via|viale|piazza|corso"
    r"|calle|avenida|paseo|rua|praça|travessa|ul|ulica|cesta|utca|út|strada|jl|jln|jalan|ул)\b"
    r"|(?:street|stra(?:ß|ss)e|str\.|weg|gasse|platz|allee|straat|laan|ga(?:ta|tan|te|de)|v[äe]gen"
    r"|vej|veien|gränd|katu|kuja|tie)(?!\w)"
)
_STREET = re.compile(_STREET_NAME, re.IGNORECASE)
_STREET_TYPE = re.compile(
    rf"(?i){_STREET_NAME}|\b(?:st|dr|ct|pl|sq|apt|ste|suite|flat|unit|box|postfach|[adf]po|nagar"
    r"|(?:court|place|way|square|garden|grove|trail|park|point|harbor|ridge|hill|row|walk|loop|quay"
    r"|plaza|height|corner|crossing|meadow|creek|cove|pike|alley|green|view|wharf|ring)s?)\b"
)
"""It includes the words that are evidence only inside a predicted address."""
_SENTENCE_BREAK = re.compile(r"(?:[a-z]{5}|\d{4}|§)\. [A-Z]")
_INTERSECTION = re.compile(r" (?:and|&|at) ")
_PREPOSITION = regex.compile(r"(?ri)\b(?:at|to|in|on|from|near|address(?: is|:)?)\s")
_WORD = regex.compile(r"\p{L}{3,}")
_NAME_WORD = regex.compile(r"\p{L}{4}|\p{Lu}\p{Ll}|\p{Lo}")
_NUMBER_AND_NAME = re.compile(r"\d{2,}\w? \w")
_END_OF_VALUE = re.compile(r"</?[A-Za-z]|=|\n(?=[^\n\d]{1,40}:|\d\d?\. |#+ [A-Z])")
_LOCATOR = (
    r"(?i:aisle|annex|appendix|article|bay|chapter|clause|dock|exhibit|figure|gate|item|line|page"
    r"|phase|platform|rack|room|schedule|seat|section|stage|step|table|terminal|tier|warehouse)"
)
"""Nouns that a number follows outside addresses too."""
_NUMBERED_LOCATOR = re.compile(rf"\b{_LOCATOR} \d")
_REGION_AND_POSTCODE = re.compile(r"\b[A-Z]{2,3},? \d{4,5}\b|\d[A-Z]? \d[A-Z][A-Z\d]\b")
_ADJACENT_NUMBER_CELLS = re.compile(r"^[\d.,]++ \| [\d.,-]++(?: \||\r?\n|$)")
_MIN_HEADING_WORDS = 3
PLACE_LABELS = frozenset({"LOC", "GPE", "FAC"})
_NUMBER = r"#?\d{1,6}[A-Za-z]?(?:[-/]\d{1,5}[A-Za-z]?)?"
_PHRASE_END = r"(?=[,;)!?\n]|\.(?!\d)|$| (?:in|and|at|on|is|was|for|to|near|since|with|by|from)\b)"
_LEADING_NUMBERS = regex.compile(rf"(?r)(?<![^\s(])(?:{_NUMBER} ){{1,2}}")
_TRAILING_WORD = regex.compile(
    rf"(?<!\.) (?:(?!I\b)\p{{Lu}}[\p{{L}}\p{{M}}]*+(?![:=\d])"
    rf"|(?:{_NUMBER} )?{_NUMBER}{_PHRASE_END})"
    rf"|,\s(?:\d{{4,6}}|\d{{2,5}}[ -]\d{{2,4}}){_PHRASE_END}"
)
_HOUSE_NUMBER_BEFORE = re.compile(r"(?<![^\s(])(?!(?:1[5-9]|20)\d\d )\d{1,5}[A-Za-z]? $")
_HOUSE_NUMBER_AFTER = re.compile(rf" (?!(?:1[5-9]|20)\d\d\b)\d{{1,4}}[A-Za-z]?{_PHRASE_END}")
_END_OF_PHRASE = re.compile(_PHRASE_END)
_SEPARATOR = re.compile(r",? ?(?:\r?\n[^\w\n]{0,5})?")
_MAX_ADDED_WORDS = 5


def select_address(text: str, entity: Entity, lexicon: Lexicon) -> list[Entity]:
    """Return a predicted address in a list, or nothing if it is implausible for its score.

    The model tends to take any terse line of numbers and abbreviations for an address. It needs a
    higher score if the span lacks a street type or a number, or includes prose.
    """
    if (markup := _END_OF_VALUE.search(entity.text)) and markup.start():
        value = entity.text[: markup.start()]
        entity = entity._replace(end=entity.start + len(value), text=value)
    digit_count = sum(map(str.isdigit, entity.text))
    if not _NAME_WORD.search(entity.text) and not _STREET_TYPE.search(entity.text):
        return [entity._replace(label="ID")] if digit_count >= 5 and " " not in entity.text else []
    prose_count = entity.text.count(MASK_CHARACTER * 13)
    prose_count += sum(word in lexicon for word in _WORD.findall(entity.text))
    has_preposition = match_before(_PREPOSITION, text, entity.start)
    if not has_preposition and _is_form_text(entity.text, lexicon):
        return []
    if prose_count > 2 and not entity.text.islower():
        min_score = 0.9
    elif _STREET_TYPE.search(entity.text):
        min_score = 0.0 if digit_count else 0.3
    elif _SENTENCE_BREAK.search(entity.text):
        min_score = 0.97
    elif lexicon.is_common_phrase(entity.text) and not _NUMBER_AND_NAME.match(entity.text):
        min_score = 0.6 if has_preposition else 0.97
    elif not digit_count:
        min_score = 0.97 if prose_count else 0.3 if has_preposition else 0.6
    elif has_preposition:
        min_score = 0.3 if prose_count > 1 else 0.0
    else:
        min_score = (0.15, 0.6, 0.9)[min(prose_count, 2)]
    return [entity] if (entity.score or 0) >= min_score else []


def _is_form_text(value: str, lexicon: Lexicon) -> bool:
    """Check for headings, line items or locators, which have capitals and numbers but no street."""
    if _STREET_TYPE.search(value) or _REGION_AND_POSTCODE.search(value):
        return False
    if _ADJACENT_NUMBER_CELLS.search(value):
        return True
    count = lexicon.count_non_name_words(value)
    if _NUMBERED_LOCATOR.search(value) and lexicon.is_common_phrase(" ".join(_WORD.findall(value))):
        return True
    return count >= _MIN_HEADING_WORDS and 2 * count > len(_WORD.findall(value))


def extend_addresses(text: str, entities: list[Entity], place_ends: dict[int, int]) -> list[Entity]:
    """Return `entities`, with each address extended. See `_extend_address`."""
    street_ends = {
        entity.start: entity.end
        for entity in entities
        if entity.label == "ADDRESS" and not text[entity.start].isdigit()
    }
    return [
        _extend_address(text, entity, place_ends, street_ends)
        if entity.label == "ADDRESS"
        else entity
        for entity in entities
    ]


def _extend_address(
    text: str, entity: Entity, place_ends: dict[int, int], street_ends: dict[int, int]
) -> Entity:
    """Extend an address over adjacent numbers, capitalized words and places.

    Args:
        text: The text.
        entity: The address.
        place_ends: The end offset of each place, by its start offset.
        street_ends: The same for each street without a number, which may form an intersection.
    """
    numbers = match_before(_LEADING_NUMBERS, text, entity.start)
    end = entity.end
    for _ in range(_MAX_ADDED_WORDS):
        separator = _SEPARATOR.match(text, end)
        if separator and separator.end() in place_ends:
            end = place_ends[separator.end()]
        elif (junction := _INTERSECTION.match(text, end)) and junction.end() in street_ends:
            end = street_ends[junction.end()]
        elif word := _TRAILING_WORD.match(text, end):
            end = word.end()
        else:
            break
    return entity._replace(start=numbers.start() if numbers else entity.start, end=end)


def index_places(entities: list[Entity]) -> dict[int, int]:
    """Return the end offset of each place among `entities`, by its start offset."""
    return {entity.start: entity.end for entity in entities if entity.label in PLACE_LABELS}


def find_street_places(text: str, place_ends: dict[int, int]) -> Iterator[Entity]:
    """Find the places that are streets, or have a house number before or after them."""
    for start, end in place_ends.items():
        after = _HOUSE_NUMBER_AFTER.match(text, end)
        if after and not _NUMBERED_LOCATOR.search(text, start, after.end()):
            yield Entity(start, after.end(), "ADDRESS")
        elif (
            text[start - 3 : start].rstrip("ABCDabcd ")[-1:].isdigit()
            and _END_OF_PHRASE.match(text, end)
            and (before := _HOUSE_NUMBER_BEFORE.search(text, max(start - 8, 0), start))
        ):
            yield Entity(before.start(), end, "ADDRESS")
        elif end - start > 8 and _STREET.search(text, start + 2, end):
            yield Entity(start, end, "ADDRESS")
