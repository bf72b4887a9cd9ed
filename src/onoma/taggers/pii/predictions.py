"""Filtering and ranking of the predictions of the learned PII model and the base tagger."""

import re
from collections.abc import Mapping

import regex

from onoma.core.document import Entity
from onoma.taggers.pii.addresses import (
    PLACE_LABELS,
    extend_addresses,
    find_street_places,
    index_places,
    select_address,
)
from onoma.taggers.pii.codes import is_measurement
from onoma.taggers.pii.cues import Cue, CueStrength, classify_field_name, find_cue
from onoma.taggers.pii.fallbacks import (
    find_non_latin_names,
    find_spelled_numbers,
    find_street_addresses,
)
from onoma.taggers.pii.labels import PERSON_LABELS, TECHNICAL
from onoma.taggers.pii.lexicon import Lexicon
from onoma.taggers.pii.scanning import match_before

_REQUIRED_FORMS = {
    "ID": re.compile(r"(?![0-3]\d/[0-3]\d$)(?=[^\s.]{5,}$)(?:\D*+\d){4}"),
    "POSTCODE": re.compile(r"(?=.{4})\D*+\d"),
    "PER": re.compile(r"[^\d:;=<>|\"\n]+$"),
    "USERNAME": re.compile(r"\S{4,}$"),
}
"""The model's other predictions with these labels are implausible."""
_CONFIDENT_SCORE = 0.85
_MIN_COMMON_WORD_SCORE = 0.2
"""For a person whose name is one everyday word, or several in lower case."""
_MIN_NON_NAME_SCORE = 0.5
"""For any entity that has only everyday words, unless all of them are names too."""
_TITLE_LABELS = frozenset({"ORG", "PRODUCT", "WORK", "EVENT"})
_MIN_UNCAPITALIZED_SCORE = 0.3
"""For an entity with one of `_TITLE_LABELS` that is not in title case."""
_BEFORE_COMMON_WORD = re.compile(r"(?i)\b(?:please|the|an?|i|we|you|my|your|will|can|not) $")
_NEXT_NAME_PART = regex.compile(
    r"(?: (?:(?:van|von|der?|d[aio]|bin|al) )?|-)(\p{Lu}\p{Ll}[\p{L}\p{M}]*+)"
)
_FIELD_NAME_START = re.compile(r"(?:^|\n)[-*#| ]*$")
_FIELD_NAME_END = re.compile(r">|\**:| +\|")
_AFTER_VERB = re.compile(r" (?:it|this|them|me|you|as|my|your)\b")
_IMPERSONAL_KEY = regex.compile(
    r"(?ri)\b(?:allergies|medications?|diagnosis|job title|occupation|department|category|product"
    r"|currency|status|type|complaint|(?:company|product|project) name)\**(?::\**| +\|) +"
)
"""The value of such a field is no person, unless the tagger is confident."""
_EPONYM = re.compile(
    r"(?:Alzheimer|Parkinson|Crohn|Hodgkin|Hashimoto|Huntington|Cushing|Asperger|Tourette|Raynaud)"
    r"['’]s? (?i:disease|syndrome|lymphoma|thyroiditis)"
)


def rank_predictions(
    text: str,
    learned: list[Entity],
    general: list[Entity],
    min_scores: Mapping[str, float],
    lexicon: Lexicon,
) -> list[Entity]:
    """Select and order the predictions for one text.

    Args:
        text: The text.
        learned: The entities of the learned PII model.
        general: The entities of the base tagger.
        min_scores: For each label of the learned model, the lowest score to accept.
        lexicon: The everyday words.

    Returns:
        The entities to keep, in descending priority.
    """
    general = [entity for entity in general if _is_plausible(text, entity, lexicon)]
    people = [entity for entity in general if entity.label in PERSON_LABELS]
    others = [entity for entity in general if entity.label not in PERSON_LABELS]
    identifiers: list[Entity] = []
    names: list[Entity] = []
    for entity in learned:
        if not _is_accepted(entity, min_scores[entity.label]):
            continue
        if entity.label == "ADDRESS":
            identifiers += select_address(text, entity, lexicon)
        elif entity.label != "PER":
            if entity.label == "USERNAME" or not _is_technical(text, entity):
                identifiers.append(entity)
        elif not (lexicon.has_non_name_word(entity.text) or _is_impersonal(text, entity, lexicon)):
            names.append(_trim_verb(entity, lexicon))
    if names:
        confident_spans = {entity.span for entity in others if _is_confident(entity)}
        for entity in (name for name in names if name.span not in confident_spans):
            if _is_confident(entity):
                people.append(entity)
            elif not entity.text.islower() or _is_lower_case_name(text, entity, lexicon):
                others.append(entity)
        # A doubtful name replaces an organization or a place only if its score is higher.
        others.sort(key=lambda entity: -1.0 if entity.score is None else -entity.score)

    place_ends = index_places(general)
    identifiers += [
        *find_street_addresses(text),
        *find_street_places(text, place_ends),
        *find_spelled_numbers(text),
    ]
    return [
        *(extend_addresses(text, identifiers, place_ends) if identifiers else ()),
        *(_extend_name(text, _trim_name(entity, lexicon), lexicon) for entity in people),
        *others,
        *find_non_latin_names(text),
    ]


def _is_accepted(entity: Entity, min_score: float) -> bool:
    form = _REQUIRED_FORMS.get(entity.label)
    return (entity.score or 0) >= min_score and (form is None or bool(form.match(entity.text)))


def _is_technical(text: str, entity: Entity) -> bool:
    """Check whether the words before a predicted code say that it identifies nobody."""
    is_cued = find_cue(text, entity.start) == Cue(TECHNICAL, CueStrength.EXPLICIT)
    return is_cued or is_measurement(text, entity.start, entity.end)


def _trim_verb(entity: Entity, lexicon: Lexicon) -> Entity:
    """Remove a lower-case word from the end of a capitalized name."""
    name, _, last_word = entity.text.rpartition(" ")
    if name.istitle() and last_word.islower() and (" " in name or last_word in lexicon):
        return entity._replace(end=entity.start + len(name), text=name)
    return entity


def _is_lower_case_name(text: str, entity: Entity, lexicon: Lexicon) -> bool:
    """Check that a lower-case name is no everyday word, and that its context lacks capitals too."""
    context = text[max(entity.start - 40, 0) : entity.end + 40]
    return context[1:].islower() and not lexicon.is_common_phrase(entity.text)


def _is_confident(entity: Entity) -> bool:
    return entity.score is None or entity.score >= _CONFIDENT_SCORE


def _is_plausible(text: str, entity: Entity, lexicon: Lexicon) -> bool:
    """Reject the cues, headings and verbs that an eager base tagger takes for names."""
    if entity.score is not None and (entity.text == "I" or _is_field_name(text, entity, lexicon)):
        return False
    is_person = entity.label in PERSON_LABELS
    if is_person and entity.score is not None and _is_impersonal(text, entity, lexicon):
        return False
    if _is_confident(entity):
        return True
    name, score = entity.text, entity.score or 0.0
    if name.isalpha() and not name.istitle() and classify_field_name(name):  # DOB, ssn
        return False
    if score < _MIN_UNCAPITALIZED_SCORE and entity.label in _TITLE_LABELS and not name.istitle():
        return False
    if (score >= _MIN_NON_NAME_SCORE and not is_person) or not lexicon.is_common_phrase(name):
        return True
    if entity.label in PLACE_LABELS:  # Mill Lane
        return True
    if lexicon.has_non_name_word(name):
        return (
            any(map(str.isdigit, name))
            if not is_person
            else " " in name and score >= _MIN_NON_NAME_SCORE
        )
    if not is_person:
        return True
    if not name.islower():
        return score >= _MIN_COMMON_WORD_SCORE or " " in name
    return score >= _MIN_COMMON_WORD_SCORE and not (  # please mark it
        _BEFORE_COMMON_WORD.search(text, max(entity.start - 10, 0), entity.start)
        or _AFTER_VERB.match(text, entity.end)
    )


def _is_impersonal(text: str, entity: Entity, lexicon: Lexicon) -> bool:
    """Check whether a predicted person is a role, a disease or an impersonal field's value."""
    if lexicon.is_form_phrase(entity.text) or _EPONYM.match(text, entity.start):
        return True
    return not _is_confident(entity) and bool(match_before(_IMPERSONAL_KEY, text, entity.start))


def _is_field_name(text: str, entity: Entity, lexicon: Lexicon) -> bool:
    """Check for an XML tag's name, or everyday words that label a field of a form."""
    if not _FIELD_NAME_END.match(text, entity.end):
        return False
    if text[entity.end] == ">":  # <Ines> may be a speaker in a chat log.
        is_tag = text.endswith(("<", "</"), 0, entity.start)
        return is_tag and text.find(f"</{entity.text}>", entity.start - 2, entity.end + 500) >= 0
    is_label = _FIELD_NAME_START.search(text, max(entity.start - 6, 0), entity.start)
    return (
        bool(is_label)
        and lexicon.is_common_phrase(entity.text)
        and lexicon.has_non_name_word(entity.text)
    )


def _trim_name(entity: Entity, lexicon: Lexicon) -> Entity:
    """Remove `I,` from the start of a name, and the first word of the next line from its end."""
    start = entity.start + len("I, ") if entity.text.startswith("I, ") else entity.start
    name, _, next_line = entity.text[start - entity.start :].partition("\n")
    if name and lexicon.is_common_phrase(next_line) and lexicon.has_non_name_word(next_line):
        return entity._replace(start=start, end=start + len(name), text=name)
    return entity._replace(start=start) if name and start > entity.start else entity


def _extend_name(text: str, entity: Entity, lexicon: Lexicon) -> Entity:
    """Extend a person's name over a following capitalized word that is no everyday word."""
    part = _NEXT_NAME_PART.match(text, entity.end)
    if part and part[1].lower() not in lexicon and not entity.text.endswith("."):
        return entity._replace(end=part.end())
    return entity
