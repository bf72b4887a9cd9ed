"""Exact spans for dates in figures and amounts of money, which a model's tokens tend to split."""

import re
from collections.abc import Iterator
from functools import cache

from onoma.core.document import Entity

NUMERIC_LABELS = frozenset(["DATE", "TIME", "MONEY", "PERCENT", "QUANTITY"])
_SYMBOL = r"[$£¥฿৳\u20a0-\u20bf＄￥￡￦]"
# The first digit of a number that may be in an expression. The full pattern is far slower.
_CANDIDATE = re.compile(
    rf"[0-9](?<![0-9].)(?:(?<=[^\s\d-].)(?:(?<={_SYMBOL}.)|(?<=[A-Z][A-Zsp].)|(?<=Rs\..))"
    rf"|(?<=[^a-oqrt-z\d] .)(?:(?<={_SYMBOL} .)|(?<=[A-Z]{{3}} .)|(?<=R[sp] .)|(?<=Rs\. .))"
    r"|\d{0,3}+[-/.]\w{1,9}+[-/.]\d"
    rf"|[\d.,]{{0,24}}+\s?+(?:[a-z]{{1,8}}+\s?+)?+(?:{_SYMBOL}|[A-Z]{{3}}\b))"
)
_MAX_PREFIX_CHARACTERS = len("US$ ")
_MAX_DIGIT_GROUP_CHARACTERS = 20


@cache
def _compile_pattern() -> re.Pattern[str]:
    """Compile the expressions' pattern on first use, which keeps start-up short."""
    from onoma.text.expressions.patterns import DATE_PATTERN, MONEY_PATTERN

    return re.compile(rf"(?P<DATE>{DATE_PATTERN})|(?P<MONEY>{MONEY_PATTERN})")


def find_expressions(text: str) -> Iterator[Entity]:
    """Find the dates in figures and the amounts with a currency symbol or code, in order."""
    end = 0
    for candidate in _CANDIDATE.finditer(text):
        offset = candidate.start()
        if offset < end:
            continue
        follows_group = text[offset - 2 : offset - 1].isdigit()  # as in "1 200 EUR"
        start = offset - (_MAX_DIGIT_GROUP_CHARACTERS if follows_group else _MAX_PREFIX_CHARACTERS)
        for index in range(max(end, start), offset + 1):
            if match := _compile_pattern().match(text, index):
                end = match.end()
                yield Entity(index, end, str(match.lastgroup), match[0], 1.0)
                break


def _has_priority(entity: Entity, expressions: list[Entity]) -> bool:
    """Check whether a predicted entity stays in place of the expressions that it overlaps."""
    first, last = expressions[0], expressions[-1]
    prefix = entity.text[: max(first.start - entity.start, 0)]
    suffix = entity.text[last.end - entity.start :]
    if not any(character.isalnum() for character in prefix + suffix):
        return False
    if entity.label not in NUMERIC_LABELS:
        return True
    # As in "about $5 million" and "Monday 17/04/1981".
    contains_first = entity.start <= first.start and first.end <= entity.end
    return first is last and contains_first and entity.label == first.label


def merge_expressions(text: str, entities: list[Entity]) -> list[Entity]:
    """Add the expressions of `text` to a model's entities, replacing those that misplace them.

    Args:
        text: The text.
        entities: The predicted entities, in order and without overlaps.

    Returns:
        The merged entities, in order and without overlaps.
    """
    expressions = list(find_expressions(text))
    if not expressions:
        return entities
    merged = []
    rejected: set[Entity] = set()
    index = 0
    for entity in entities:
        while index < len(expressions) and expressions[index].end <= entity.start:
            index += 1
        end_index = index
        while end_index < len(expressions) and expressions[end_index].start < entity.end:
            end_index += 1
        overlapping = expressions[index:end_index]
        if not overlapping or _has_priority(entity, overlapping):
            merged.append(entity)
            rejected.update(overlapping)
    merged += [expression for expression in expressions if expression not in rejected]
    return sorted(merged, key=lambda entity: entity.start)
