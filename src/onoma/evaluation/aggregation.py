"""Aggregation of match counts over a corpus: in total, by label, and by other groups."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import pairwise

from onoma.core.document import Entity
from onoma.evaluation.modes import (
    MUC_SLOTS,
    SCORING_MODES,
    Entities,
    ScoringFunction,
    count_exact_matches,
)
from onoma.evaluation.scores import Counts, MatchCounts, Scores, sum_match_counts

ScoringInput = tuple[Entities, Entities, str]
"""A text's gold entities, its predicted entities, and the text."""


def _score_total(inputs: Iterable[ScoringInput], count: ScoringFunction) -> Counts:
    return Counts(*sum_match_counts(count(*item) for item in inputs))


def _score_by_group(
    inputs: Iterable[ScoringInput], count: ScoringFunction, get_group: Callable[[Entity], str]
) -> dict[str, Counts]:
    """Score each group of entities in isolation."""
    counts_by_group = defaultdict(list)
    for gold, predicted, text in inputs:
        groups: dict[str, tuple[list[Entity], list[Entity]]] = defaultdict(lambda: ([], []))
        for side, entities in enumerate((gold, predicted)):
            for entity in entities:
                groups[get_group(entity)][side].append(entity)
        for name, sides in groups.items():
            counts_by_group[name].append(count(*sides, text))
    return {
        name: Counts(*sum_match_counts(counts_by_group[name])) for name in sorted(counts_by_group)
    }


def _score_exact_by_label(inputs: Sequence[ScoringInput]) -> dict[str, Counts]:
    """Score exact matches by label, several times faster than `_score_by_group`."""
    gold, predicted = (
        Counter(
            [
                (i, entity[0], entity[1], entity[2])
                for i, entities in enumerate(side)
                for entity in entities
            ]
        )
        for side in ([item[0] for item in inputs], [item[1] for item in inputs])
    )
    gold_counts, predicted_counts, correct_counts = (
        Counter([key[3] for key in keys.elements()]) for keys in (gold, predicted, gold & predicted)
    )
    return {
        label: Counts(gold_counts[label], predicted_counts[label], correct_counts[label])
        for label in sorted(gold_counts | predicted_counts)
    }


def _find_nested_keys(entities: Entities) -> set[tuple[int, int, str]]:
    nested_keys, max_end = set(), 0
    for entity in sorted(entities, key=lambda entity: (entity.start, -entity.end, entity.label)):
        if entity.end <= max_end:
            nested_keys.add(entity.key)
        max_end = max(max_end, entity.end)
    return nested_keys


def _score_by_nesting(inputs: Sequence[ScoringInput]) -> dict[str, Counts]:
    """Score outer and nested spans. A correct prediction is in the group of its gold entity."""
    counts: dict[str, list[MatchCounts]] = {"outer spans": [], "nested spans": []}
    for gold, predicted, _ in inputs:
        gold_keys = {entity.key for entity in gold}
        predicted_keys = {entity.key for entity in predicted}
        nested_keys = _find_nested_keys(gold) | (_find_nested_keys(predicted) - gold_keys)
        groups = {
            "outer spans": (gold_keys - nested_keys, predicted_keys - nested_keys),
            "nested spans": (gold_keys & nested_keys, predicted_keys & nested_keys),
        }
        for name, (expected, actual) in groups.items():
            counts[name].append((len(expected), len(actual), len(expected & actual)))
    totals = {name: Counts(*sum_match_counts(rows)) for name, rows in counts.items()}
    return totals if totals["nested spans"].gold else {}


def list_label_levels(label: str) -> list[str]:
    """Return a label's ancestors and itself: `LOC` and `LOC/city` for `LOC/city`."""
    parts = label.split("/")
    levels = ["/".join(parts[:depth]) for depth, part in enumerate(parts, 1) if part]
    return levels or [label]


def _truncate_labels(entities: Entities, level: int) -> list[Entity]:
    return [
        entity._replace(label=list_label_levels(entity.label)[:level][-1]) for entity in entities
    ]


def _score_level(inputs: Sequence[ScoringInput], count: ScoringFunction, level: int) -> Counts:
    """Score with hierarchical labels truncated to their first `level` components."""
    truncated = (
        (_truncate_labels(gold, level), _truncate_labels(predicted, level), text)
        for gold, predicted, text in inputs
    )
    return _score_total(truncated, count)


def get_name_key(entity: Entity) -> str:
    """Return the entity's text without white space, which differs between formats."""
    return "".join(entity.text.split())


def count_matches(inputs: Iterable[ScoringInput], mode: str) -> list[MatchCounts]:
    """Return the match counts of each text in `mode`."""
    return [SCORING_MODES[mode](*item) for item in inputs]


def aggregate_scores(
    inputs: Sequence[ScoringInput], mode: str, seen: Collection[str] | None = None
) -> Scores:
    """Score a corpus.

    Args:
        inputs: The gold entities, predicted entities and text of each document.
        mode: A key of `SCORING_MODES`.
        seen: The `get_name_key` of each training entity, to score seen and unseen names.

    Returns:
        The micro-averaged scores, with those of each label and of each group that applies.
    """
    count = SCORING_MODES[mode]
    groups: dict[str, Counts] = {}
    if count is count_exact_matches:
        labels = _score_exact_by_label(inputs)
        total = sum_match_counts((row.gold, row.predicted, row.correct) for row in labels.values())
        has_overlaps = any(
            left.end > right.start
            for gold, _, _ in inputs
            if len(gold) > 1
            for left, right in pairwise(gold)
        )
        if has_overlaps:
            groups |= _score_by_nesting(inputs)
    else:
        labels = _score_by_group(inputs, count, lambda entity: entity.label)
        total = sum_match_counts(count_matches(inputs, mode))
    depth = max((len(list_label_levels(label)) for label in labels), default=1)
    if depth > 1:
        for level in range(1, depth + 1):
            groups[f"level {level}"] = _score_level(inputs, count, level)
    if mode == "muc":
        groups |= {name: _score_total(inputs, count_slot) for name, count_slot in MUC_SLOTS.items()}
    if seen is not None:
        groups |= _score_by_group(
            inputs,
            count,
            lambda entity: "seen names" if get_name_key(entity) in seen else "unseen names",
        )
    return Scores(*total, mode, labels, groups)
