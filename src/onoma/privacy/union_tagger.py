"""A combination of taggers in which no tagger's entity can uncover another's."""

from collections.abc import Sequence
from itertools import chain

from onoma.core.document import Doc, Entity
from onoma.taggers.base import Tagger
from onoma.taggers.pii.merging import merge_candidates


class UnionTagger(Tagger):
    """Covers the entities of all `taggers`. Where they overlap, the earlier one sets the label."""

    def __init__(self, taggers: Sequence[Tagger]) -> None:
        self._taggers = taggers
        self.labels = tuple(dict.fromkeys(label for tagger in taggers for label in tagger.labels))
        self.broader = {label: name for tagger in taggers for label, name in tagger.broader.items()}
        self.scripts = tuple(script for tagger in taggers for script in tagger.scripts)

    def find(self, docs: Sequence[Doc]) -> list[list[Entity]]:
        """Run every tagger, and keep the parts of each entity that no earlier one covers."""
        predictions = zip(*(tagger.find(docs) for tagger in self._taggers), strict=True)
        return [
            merge_candidates(doc.text, chain.from_iterable(entities))
            for doc, entities in zip(docs, predictions, strict=True)
        ]

    def eager(self) -> Tagger:
        """Return the union of the eager variants of the taggers."""
        return UnionTagger([tagger.eager() for tagger in self._taggers])
