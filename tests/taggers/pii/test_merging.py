import random
from itertools import pairwise

from onoma import Entity
from onoma.taggers.pii.labels import TECHNICAL
from onoma.taggers.pii.merging import merge_candidates


def test_merge_candidates_covers_every_letter_without_overlap():
    generator = random.Random(0)
    for _ in range(300):
        text = "".join(generator.choices("xyz ,", k=30))
        candidates = [
            Entity(*sorted(generator.sample(range(31), 2)), generator.choice("AB"))
            for _ in range(4)
        ]
        entities = merge_candidates(text, candidates)
        expected, actual = (
            {index for entity in side for index in range(*entity.span) if text[index].isalpha()}
            for side in (candidates, entities)
        )
        assert actual == expected
        assert all(first.end <= second.start for first, second in pairwise(entities))
        assert all(entity.text == text[entity.start : entity.end] for entity in entities)


def test_merge_candidates_protects_technical_values():
    candidates = [
        Entity(4, 9, TECHNICAL),
        Entity(10, 15, TECHNICAL),
        Entity(0, 9, "PRODUCT"),
        Entity(10, 18, "QUANTITY"),
    ]
    entities = merge_candidates("iOS 1.2.3 3.125 kg", candidates)
    assert [entity.text for entity in entities] == ["iOS"]
