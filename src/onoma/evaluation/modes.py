"""The scoring modes: functions that count the matches between gold and predicted entities."""

from collections import Counter
from collections.abc import Callable, Sequence

from onoma.core.document import Entity
from onoma.evaluation.entity_matching import match_entities
from onoma.evaluation.scores import MatchCounts, sum_match_counts

Entities = Sequence[Entity]
ScoringFunction = Callable[[Entities, Entities, str], MatchCounts]
"""Takes one text's gold entities, its predicted entities, and the text."""
_CreditFunction = Callable[[Entity, Entity], float]
"""Takes a gold entity and the predicted entity that is matched to it."""


def count_exact_matches(gold: Entities, predicted: Entities, _text: str) -> MatchCounts:
    """Count the predictions that have the span and label of a gold entity, one to one."""
    gold_keys = [entity[:3] for entity in gold]
    predicted_keys = [entity[:3] for entity in predicted]
    distinct_keys = set(gold_keys)
    if len(distinct_keys) == len(gold):  # The usual case, in which sets are faster than counters.
        return len(gold), len(predicted), len(distinct_keys.intersection(predicted_keys))
    return len(gold), len(predicted), (Counter(gold_keys) & Counter(predicted_keys)).total()


def _get_attribute(entity: Entity, name: str) -> str:
    return str((entity.meta or {}).get(name, ""))


def _build_scoring_function(
    compute_credit: _CreditFunction, *, by_type: bool, allows_optional: bool = False
) -> ScoringFunction:
    """Return a function that sums `compute_credit` over the matched pairs of entities.

    With `allows_optional`, an unmatched gold entity with MUC's `STATUS="OPT"` is not counted.
    """

    def count(gold: Entities, predicted: Entities, text: str) -> MatchCounts:
        gold_count = len(gold)
        total_credit: float = 0
        for expected, actual in match_entities(gold, predicted, text, by_type=by_type):
            if expected and actual:
                total_credit += compute_credit(expected, actual)
            elif (
                expected and allows_optional and _get_attribute(expected, "status").lower() == "opt"
            ):
                gold_count -= 1
        return gold_count, len(predicted), total_credit

    return count


def _matches_muc_type(gold: Entity, predicted: Entity) -> bool:
    return predicted.label in (gold.label, *gold.label.split("|"))


def _matches_muc_text(gold: Entity, predicted: Entity) -> bool:
    alternative = _get_attribute(gold, "alt")
    return gold.span == predicted.span or predicted.text.split() == alternative.split()


MUC_SLOTS = {
    "type slot": _build_scoring_function(_matches_muc_type, by_type=True, allows_optional=True),
    "text slot": _build_scoring_function(_matches_muc_text, by_type=True, allows_optional=True),
}


def _count_muc_matches(gold: Entities, predicted: Entities, text: str) -> MatchCounts:
    return sum_match_counts(count(gold, predicted, text) for count in MUC_SLOTS.values())


SCORING_MODES: dict[str, ScoringFunction] = {
    "exact": count_exact_matches,
    "conlleval": count_exact_matches,
    "strict": count_exact_matches,
    "token": count_exact_matches,
    "muc": _count_muc_matches,
    "semeval-strict": count_exact_matches,
    "semeval-exact": _build_scoring_function(
        lambda gold, predicted: gold.span == predicted.span, by_type=False
    ),
    "semeval-partial": _build_scoring_function(
        lambda gold, predicted: 1 if gold.span == predicted.span else 0.5, by_type=False
    ),
    "semeval-type": _build_scoring_function(
        lambda gold, predicted: gold.label == predicted.label, by_type=True
    ),
}
"""The strict and token modes transform the entities first: see `tag_views`."""
