"""One-to-one matching of gold and predicted entities, independent of their order."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import itemgetter

from onoma.core.document import Entity

EntityPair = tuple[Entity | None, Entity | None]
"""A gold and a predicted entity. One is None where an entity is missed or spurious."""
# These equal `Entity.key` and `Entity.span`, and are faster.
_get_key = itemgetter(0, 1, 2)
_get_span = itemgetter(0, 1)


def _sort_by_key(entities: Iterable[Entity]) -> list[Entity]:
    return sorted(entities, key=_get_key)


def _match_equal(
    gold: list[Entity], predicted: list[Entity], get_key: Callable[[Entity], Hashable]
) -> tuple[list[EntityPair], list[Entity], list[Entity]]:
    """Return the pairs with equal keys, and the unmatched gold and predicted entities."""
    gold_by_key = defaultdict(list)
    for entity in reversed(gold):
        gold_by_key[get_key(entity)].append(entity)
    pairs: list[EntityPair] = []
    unmatched_predicted = []
    for entity in predicted:
        if candidates := gold_by_key.get(get_key(entity)):
            pairs.append((candidates.pop(), entity))
        else:
            unmatched_predicted.append(entity)
    unmatched_gold = [entity for entities in gold_by_key.values() for entity in entities]
    return pairs, _sort_by_key(unmatched_gold), unmatched_predicted


def _compute_word_distance(gold: Entity, predicted: Entity, text: str) -> int:
    """Count the words between the two starts and between the two ends."""
    boundaries = zip(gold.span, predicted.span, strict=True)
    return sum(len(text[min(offsets) : max(offsets)].split()) for offsets in boundaries)


def match_entities(
    gold: Sequence[Entity], predicted: Sequence[Entity], text: str, *, by_type: bool
) -> list[EntityPair]:
    """Match equal spans, and then each remaining prediction to a gold span that it overlaps.

    Args:
        gold: The gold entities of one text.
        predicted: The predicted entities of that text.
        text: The text, in which distances are measured.
        by_type: Prefer the closest overlapping gold entity with the prediction's label. Otherwise,
            and if there is none, the leftmost unmatched one is chosen.

    Returns:
        Pairs in which each entity occurs exactly once.
    """
    pairs, pending, predictions = _match_equal(
        _sort_by_key(gold), _sort_by_key(predicted), _get_key
    )
    span_pairs, pending, predictions = _match_equal(pending, predictions, _get_span)
    pairs += span_pairs
    pending.reverse()  # A stack, with the leftmost gold entity on top.
    active: list[Entity] = []
    for prediction in predictions:
        while pending and pending[-1].start < prediction.end:
            active.append(pending.pop())
        pairs += [(entity, None) for entity in active if entity.end <= prediction.start]
        active = [entity for entity in active if entity.end > prediction.start]
        candidates = [entity for entity in active if entity.start < prediction.end]
        same_label = [entity for entity in candidates if entity.label == prediction.label]
        if by_type and same_label:
            candidates = sorted(
                same_label, key=lambda entity: _compute_word_distance(entity, prediction, text)
            )
        if candidates:
            active.remove(candidates[0])
        pairs.append((candidates[0] if candidates else None, prediction))
    return pairs + [(entity, None) for entity in (*active, *reversed(pending))]
