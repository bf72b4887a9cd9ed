"""The union of taggers."""

from onoma import Doc, Entity, Tagger
from onoma.privacy.union_tagger import UnionTagger


class FixedSpanTagger(Tagger):
    def __init__(self, start, end, label):
        self.labels = (label,)
        self._entity = Entity(start, end, label)

    def find(self, docs):
        return [[self._entity] for _ in docs]


def test_union_tagger_keeps_uncovered_part_of_later_entity():
    tagger = UnionTagger([FixedSpanTagger(0, 4, "drug"), FixedSpanTagger(0, 9, "PER")]).eager()
    actual = [(entity.text, entity.label) for entity in tagger(Doc("Mira Holt")).entities]
    assert actual == [("Mira", "drug"), ("Holt", "PER")]
    assert tagger.labels == ("drug", "PER")
