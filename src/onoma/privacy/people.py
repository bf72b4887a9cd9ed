"""Resolution of partial names, such as `Mr Holt`, to the people of one document."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from onoma.core.artifact import read_artifact
from onoma.pretrained.catalog import COREFERENCE_MODEL_DIRECTORY
from onoma.privacy.labels import is_person_label
from onoma.privacy.name_propagation import TITLE_GENDERS, Mention, Name

LEADING_TITLE = re.compile(rf"(?i)({'|'.join(TITLE_GENDERS)})\b\.?\s{{0,3}}")
_PRECEDING_TITLE = re.compile(rf"(?i)\b({'|'.join(TITLE_GENDERS)})\.?\s{{0,3}}\Z")
_MAX_TITLE_CHARACTERS = 8
_TITLES_BY_GENDER = {"m": "mr", "f": "ms"}


@cache
def load_given_name_genders() -> dict[str, str]:
    """Return "m" or "f" for each known given name in lower case."""
    from onoma.linking.coreference import get_name_genders

    return get_name_genders(read_artifact(COREFERENCE_MODEL_DIRECTORY))


def _find_title_gender(text: str, start: int) -> str:
    """Return the gender of the title at or just before `start`, or an empty string."""
    match = LEADING_TITLE.match(text, start) or _PRECEDING_TITLE.search(
        text, max(start - _MAX_TITLE_CHARACTERS, 0), start
    )
    return TITLE_GENDERS.get(match[1].lower(), "") if match else ""


class PersonResolver:
    """Gives a one-word name the identity of a full name, but only if no other person fits it.

    Args:
        mentions: Each mention in the document, after the text that it is in.
    """

    def __init__(self, mentions: Iterable[tuple[str, Mention]]) -> None:
        self._title_genders: dict[Name, set[str]] = {}
        for text, (start, _, name) in mentions:
            if is_person_label(name.label):
                genders = self._title_genders.setdefault(name, set())
                genders.update(_find_title_gender(text, start))
        self._full_names: defaultdict[str, list[Name]] = defaultdict(list)
        for name in self._title_genders:
            for word in set(name.key.split()) if " " in name.key else ():
                self._full_names[word].append(name)
        self._resolved: dict[tuple[Name, str], Name] = {}

    def resolve_name(self, text: str, mention: Mention) -> Name:
        """Return the name that identifies the referent of one of the document's mentions."""
        name = mention.name
        if name not in self._title_genders:
            return name
        query = name, _find_title_gender(text, mention.start)
        if query not in self._resolved:
            self._resolved[query] = self._select_person(*query)
        return self._resolved[query]

    def _select_person(self, name: Name, gender: str) -> Name:
        titled_genders = self._title_genders[name]
        if " " in name.key:  # Mr Tom Holt and Mrs Tom Holt are two people.
            is_spouse = len(titled_genders) > 1 and gender == "f"
            return _add_title(name, gender) if is_spouse else name
        candidates = self._full_names.get(name.key, [])
        if not candidates:
            only_gender = min(titled_genders) if len(titled_genders) == 1 else ""
            return _add_title(name, gender or only_gender)
        if gender:
            candidates = [other for other in candidates if self._get_gender(other) in (gender, "")]
        if len(candidates) == 1:
            own_gender = self._get_gender(candidates[0])
            if (gender and gender == own_gender) or len({own_gender, *titled_genders} - {""}) < 2:
                return candidates[0]
        return _add_title(name, gender)

    def _get_gender(self, full_name: Name) -> str:
        if len(genders := self._title_genders[full_name]) == 1:
            return min(genders)
        return load_given_name_genders().get(full_name.key.partition(" ")[0], "")


def _add_title(name: Name, gender: str) -> Name:
    return Name(name.label, f"{_TITLES_BY_GENDER[gender]} {name.key}") if gender else name
