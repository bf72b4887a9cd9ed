"""The normalized values of a document's dates, times and amounts."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import date

from onoma.core.document import Entity
from onoma.text.expressions.dates import DateOrder, infer_date_order, parse_date
from onoma.text.expressions.money import parse_money
from onoma.text.expressions.quantities import parse_percentage, parse_quantity
from onoma.text.expressions.spans import NUMERIC_LABELS
from onoma.text.expressions.times import parse_duration, parse_time

_MAX_CHARACTERS = 120
_MODIFIER = re.compile(
    r"(?i)^(?:(?:about|around|approximately|roughly|nearly|almost|some|just|only|over|under|on"
    r"|(?:more|less|fewer) than|at least|at most|at|up to|as much as|an estimated) )+"
)


def _normalize_text(text: str) -> str:
    if len(text) > _MAX_CHARACTERS:
        return ""
    return _MODIFIER.sub("", " ".join(unicodedata.normalize("NFKC", text).split()))


def compute_values(
    entities: Sequence[Entity], date_order: DateOrder | None, reference_date: date | None
) -> list[object]:
    """Compute the values of one document's entities.

    Args:
        entities: The entities. They decide each other's date order and currency.
        date_order: How to read "03/04/2025". Default: as the document's unambiguous dates.
        reference_date: The date that relative dates refer to.

    Returns:
        A JSON value for each entity, or None if it has none or an ambiguous one.
    """
    texts = [
        _normalize_text(entity.text) if entity.label in NUMERIC_LABELS else ""
        for entity in entities
    ]
    date_order = date_order or infer_date_order(texts)
    currency_codes = {
        str(money["currency"])
        for entity, text in zip(entities, texts, strict=True)
        if entity.label == "MONEY" and (money := parse_money(text.lower()))
    }

    def compute_value(label: str, text: str) -> object:
        lowered = text.lower()
        match label:
            case "DATE" | "TIME":
                return (
                    parse_date(lowered, date_order, reference_date)
                    or parse_time(lowered)
                    or parse_duration(lowered)
                )
            case "MONEY":
                return parse_money(lowered, currency_codes)
            case "PERCENT":
                return parse_percentage(lowered)
            case "QUANTITY":
                return parse_quantity(text)
        return None

    return [compute_value(e.label, text) for e, text in zip(entities, texts, strict=True)]
