"""Parsing of knowledge-base priors, with either decimal mark."""

import re
from contextlib import suppress

from onoma.core.errors import InputError

_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_FORMATS = {
    mark: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}(?:,\d\d)*(?:[{grouping}\s'’]\d{{3}})+)"
        rf"(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?"
    )
    for mark, grouping in (".,", ",.")
}


def is_ambiguous(text: str) -> bool:
    """Return whether the mark in `text` may be decimal or separate thousands, as in 1,200."""
    return bool(_AMBIGUOUS.fullmatch(text))


def infer_decimal_mark(text: str) -> str | None:
    """Return the only decimal mark with which `text` is a number, or None."""
    marks = [mark for mark, pattern in _FORMATS.items() if pattern.fullmatch(text)]
    return marks[0] if len(marks) == 1 else None


def parse_prior(text: str, location: str, default_mark: str | None) -> float:
    """Parse a prior, which is 0 if `text` is empty.

    Args:
        text: The stripped value.
        location: The file and line, for error messages.
        default_mark: The decimal mark of an ambiguous value, if it is known.

    Raises:
        InputError: If `text` is not a non-negative number, or is ambiguous.
    """
    if not text or (text.isdecimal() and len(text) < 30):
        return float(text or 0)
    mark = infer_decimal_mark(text) or default_mark
    if mark is None and is_ambiguous(text):
        integer_part, fraction = re.split("[.,]", text)
        raise InputError(
            f"{location}: its prior {text!r} is ambiguous: {text[-4]!r} may be a decimal mark or "
            f"a thousands separator. Write {integer_part}{fraction} or {integer_part}.{fraction}0."
        )
    mark = mark or "."
    with suppress(ValueError):
        prior = float(re.sub(rf"[^\d{mark}eE+-]", "", text).replace(",", "."))
        if _FORMATS[mark].fullmatch(text.removeprefix("+")) and prior < 1e30:
            return prior
    raise InputError(
        f"{location}: its prior {text!r:.40} is not a plain number from 0. "
        "Write it as 1200.5, or leave it empty."
    )
