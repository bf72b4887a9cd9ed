"""Correction of the learned PII model's predictions in text that is not English.

The model tells names and addresses from prose by English words. So in another language it takes
whole sentences for addresses, and most capitalized or non-Latin words for names.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice

import regex

from onoma.core.document import Entity
from onoma.taggers.pii.fallbacks import count_non_latin
from onoma.text.language_detection import find_non_english_spans, load_detector_weights

_STREET_WORD = (
    r"(?:rue|avenue|avenida|boulevard|chemin|allée|impasse|place|calle|carrer|paseo|plaza|rua"
    r"|praça|via|viale|piazza|corso|ulica|ulici|jalan|улиц\w|проспект\w?|\p{Ll}{1,3}\.)"
)
_ADDRESS_WORD = rf"(?:[\p{{Lu}}\p{{Lo}}\d][\w/'’-]*+\.?|{_STREET_WORD}(?!\w))"
_ADDRESS_PHRASE = regex.compile(
    # Up to two short words, such as `de la`, may stand between the parts of an address.
    rf"(?<!\w){_ADDRESS_WORD}(?:[^\w.]{{1,3}}(?:\p{{Ll}}{{1,3}}[ '’]){{0,2}}{_ADDRESS_WORD})*+"
)
_HOUSE_NUMBER_OR_POSTCODE = regex.compile(r"(?<![\d.,])(?!(?:1[89]|20)\d\d\b)\d++(?![.,]\d| ?%)")
_NAME_LETTER = regex.compile(r"[\p{Lu}\p{Lo}]")
_LOWER_CASE_WORD = regex.compile(r"(?<!\S)\p{Ll}{2,}\b")
_CASELESS_LETTER = regex.compile(r"\p{Lo}{2}|\p{Lo}\p{M}")
_MIN_PROSE_WORDS = 4
_MIN_PERSON_SCORE = 0.85
_ENGLISH_PREPOSITION = regex.compile(r"(?i)\b(?:at|to|from|for|as|near|is|address:?)\s$")
_CONTEXT_CHARACTERS = 80


def correct_predictions(texts: list[str], predictions: list[list[Entity]]) -> list[list[Entity]]:
    """Return the learned model's `predictions`, without the prose of non-English lines."""
    corrected = list(predictions)
    offsets_by_index: dict[int, list[int]] = {}
    indexes = [index for index, entities in enumerate(predictions) if entities]
    spans = find_non_english_spans([texts[index] for index in indexes], load_detector_weights())
    for position, start, end in spans:
        if _is_prose(texts[indexes[position]][start:end]):
            offsets_by_index.setdefault(indexes[position], []).extend((start, end))
    for index, offsets in offsets_by_index.items():
        corrected[index] = []
        for entity in predictions[index]:
            is_english = bisect_right(offsets, entity.start) % 2 == 0
            is_english = is_english or _is_address_in_english(texts[index], entity)
            corrected[index] += [entity] if is_english else _correct_entity(entity)
    return corrected


def _is_address_in_english(text: str, entity: Entity) -> bool:
    """Check for a foreign address whose context alone is English."""
    before = text[max(entity.start - _CONTEXT_CHARACTERS, 0) : entity.start]
    if entity.label != "ADDRESS" or not _ENGLISH_PREPOSITION.search(before):
        return False
    context = before + text[entity.end : entity.end + _CONTEXT_CHARACTERS]
    return not any(find_non_english_spans([context], load_detector_weights()))


def _is_prose(text: str) -> bool:
    """Check for running text, as opposed to a foreign name or address in an English document."""
    return _has_prose_words(text) or bool(_CASELESS_LETTER.search(text))


def _has_prose_words(text: str) -> bool:
    return len(list(islice(_LOWER_CASE_WORD.finditer(text), _MIN_PROSE_WORDS))) == _MIN_PROSE_WORDS


def _correct_entity(entity: Entity) -> Iterator[Entity]:
    name = entity.text
    if (
        entity.label == "ADDRESS"
        and not _has_prose_words(name)
        and _HOUSE_NUMBER_OR_POSTCODE.search(name)
    ):
        yield entity
    elif entity.label == "ADDRESS":
        for match in _ADDRESS_PHRASE.finditer(name):
            phrase = match[0].rstrip(".")
            if _HOUSE_NUMBER_OR_POSTCODE.search(phrase) and _NAME_LETTER.search(phrase):
                start = entity.start + match.start()
                yield entity._replace(start=start, end=start + len(phrase), text=phrase)
    elif entity.label == "PER":
        if name.istitle() and " " in name and (entity.score or 0) >= _MIN_PERSON_SCORE:
            yield entity
    elif not count_non_latin(name) or (entity.label != "USERNAME" and any(map(str.isdigit, name))):
        yield entity
