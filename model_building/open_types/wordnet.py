"""Noun hypernyms from WordNet 3.0's database files, whose format is described in wndb(5WN)."""

from pathlib import Path
from typing import NamedTuple

# Lexicographer file numbers, from lexnames(5WN).
TOPS, ACT, ARTIFACT, COMMUNICATION, EVENT = 3, 4, 6, 10, 11
GROUP, LOCATION, OBJECT, PERSON = 14, 15, 17, 18
MAX_HYPERNYM_COUNT = 4
MIN_DEPTH = 4
"""Synsets nearer to the root, such as "abstraction", are too general to be entity types."""


class Synset(NamedTuple):
    """One sense of a noun, with its synonyms and its first hypernym."""

    lemmas: list[str]
    category: int
    hypernym: str | None
    is_instance: bool

    def format_type(self) -> str:
        """Return its three most common lemmas as a type."""
        return "|".join(self.lemmas[:3]).lower()


def _read_records(path: Path) -> list[list[str]]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.split(" | ")[0].split() for line in lines if not line.startswith(" ")]


class NounTaxonomy:
    """The nouns of a WordNet database directory.

    Attributes:
        senses: The synsets of each lowercase lemma, most frequent first.
        non_nouns: The lemmas of verbs, adjectives and adverbs.
    """

    def __init__(self, directory: Path) -> None:
        self._synsets: dict[str, Synset] = {}
        for fields in _read_records(directory / "data.noun"):
            end = 4 + 2 * int(fields[3], 16)
            lemmas = [lemma.replace("_", " ") for lemma in fields[4:end:2]]
            index = next((i for i in range(end, len(fields)) if fields[i] in ("@", "@i")), 0)
            hypernym = fields[index + 1] if index else None
            self._synsets[fields[0]] = Synset(
                lemmas, int(fields[1]), hypernym, fields[index] == "@i"
            )
        self.senses = {
            fields[0].replace("_", " "): [self._synsets[key] for key in fields[-int(fields[2]) :]]
            for fields in _read_records(directory / "index.noun")
        }
        self.non_nouns = {
            fields[0]
            for suffix in ("verb", "adj", "adv")
            for fields in _read_records(directory / f"index.{suffix}")
        }

    def get_hypernyms(self, synset: Synset) -> list[str]:
        """Return the types that `synset` belongs to, from specific to general."""
        path = []
        while synset.hypernym:
            path.append(synset := self._synsets[synset.hypernym])
        path = [ancestor for ancestor in path[:-MIN_DEPTH] if ancestor.category != TOPS]
        return [ancestor.format_type() for ancestor in path[:MAX_HYPERNYM_COUNT]]

    def singularize(self, noun: str) -> str | None:
        """Return the lemma of a regular plural, or None if `noun` is not one."""
        for suffix, ending in (("ies", "y"), ("s", ""), ("es", "")):
            if noun.endswith(suffix) and (lemma := noun[: -len(suffix)] + ending) in self.senses:
                return lemma if len(lemma) > 2 and not noun.endswith("ss") else None
        return None
