"""Classification of a column by its name and by its values."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from onoma.core.document import Entity
from onoma.privacy.labels import AMOUNT_LABELS, is_identifier_label
from onoma.taggers.pii.cues import classify_field_name

_NULL_MARKERS = frozenset({"", "-", "--", "?", "n/a", "nan", "none", "null", "true", "false"})
_DESCRIPTIVE_KEYS = frozenset({"type", "kind", "label", "status", "country", "verified"})
_MEASURE_COLUMN = re.compile(
    r"(?:^|[\W_]|(?<=[a-z])(?=[A-Z]))(?i:index|row|count|amount|total|price|cost|size|bytes|"
    r"revenue|sales|balance|population|time|timestamp|ts|epoch|date|at|ms|created|updated)\Z"
    r"|\A_?(?i:id)\Z"
)
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?")
_MIN_IDENTIFIER_DIGITS = 9
_MAX_VALUE_WORDS = 8
_ALPHANUMERIC = re.compile(r"[^\W_]")
_UNVERIFIED_LABELS = frozenset({"ID", "PHONE", "REFERENCE"})
"""The labels that any long number can get, with no checksum to confirm them."""


def is_null(value: str) -> bool:
    """Check whether a cell is empty, a boolean, or a marker of a missing value."""
    return value.strip().lower() in _NULL_MARKERS


def is_number(value: str) -> bool:
    """Check whether a cell is a plain number."""
    return _NUMBER.fullmatch(value.strip()) is not None


def is_short_number(value: str) -> bool:
    """Check whether a cell is a plain number that only its column's name can make an identifier."""
    if not is_number(value):
        return False
    digits = strip_zero_fraction(value).strip()
    return len(digits) < _MIN_IDENTIFIER_DIGITS or not digits.isdecimal()


def strip_zero_fraction(value: str) -> str:
    """Remove the `.0` that an export appends to the integers of a column with missing values."""
    return value[:-2] if value.endswith(".0") and value[:-2].isdecimal() else value


def is_prose(value: str) -> bool:
    """Check whether a cell has too many words to be a single name or code."""
    return len(value.split(maxsplit=_MAX_VALUE_WORDS)) > _MAX_VALUE_WORDS


@lru_cache(4096)
def classify_field_path(path: tuple[str, ...]) -> str | None:
    """Return the identifier label that the keys of a field imply for its values, or None.

    Args:
        path: The column's name, or the keys of a nested field from the outermost.
    """
    if not path:
        return None
    label = classify_field_name(path[-1])
    if label is None and len(path) > 1 and path[-1].lower() not in _DESCRIPTIVE_KEYS:
        label = classify_field_name(path[-2])
        # `name.first` is a name, but `customer.plan` is not.
        if label in ("PER", "USERNAME") and not path[-2].lower().endswith("name"):
            label = classify_field_name(f"{path[-2]} {path[-1]}")
    return label if label and is_identifier_label(label) else None


def classify_value(value: str, entities: Sequence[Entity], column_name: str) -> str | None:
    """Return the label of a cell whose `entities` cover all its letters and digits, or None."""
    gap_starts = [0, *(entity.end for entity in entities)]
    gap_ends = [*(entity.start for entity in entities), len(strip_zero_fraction(value))]
    if not entities or any(
        _ALPHANUMERIC.search(value, start, end)
        for start, end in zip(gap_starts, gap_ends, strict=True)
    ):
        return None
    label = max(entities, key=lambda entity: entity.end - entity.start).label
    if label in _UNVERIFIED_LABELS and is_number(value) and _MEASURE_COLUMN.search(column_name):
        return None
    return label


def classify_column(value_labels: Iterable[str | None]) -> str | None:
    """Return a column's commonest label, if at least half of its values are names or identifiers.

    Args:
        value_labels: The result of `classify_value` for each distinct value that is not null.
    """
    votes = Counter(None if label in AMOUNT_LABELS else label for label in value_labels)
    unlabeled_count = votes.pop(None, 0)
    return votes.most_common(1)[0][0] if votes and votes.total() >= unlabeled_count else None


def is_verified_label(label: str) -> bool:
    """Check whether a plain number with this label has more than its length as evidence."""
    return label not in _UNVERIFIED_LABELS and is_identifier_label(label)
