"""Amounts of money, with ISO 4217 currency codes."""

import re
from collections.abc import Collection
from typing import NamedTuple

from onoma.text.expressions.currencies import CURRENCY_CODES, NAMES_BY_CODE
from onoma.text.expressions.numbers import MONEY_SCALES, parse_number, to_json_number
from onoma.text.expressions.patterns import join_alternatives


class _CurrencyName(NamedTuple):
    code: str
    rival_codes: tuple[str, ...] = ()
    """The other currencies that share the name."""
    divisor: int = 1


_DOLLAR = _CurrencyName("USD", ("AUD", "CAD", "HKD", "MXN", "NZD", "SGD", "TWD"))
_POUND = _CurrencyName("GBP", ("EGP",))
_RUPEE = _CurrencyName("INR", ("LKR", "NPR", "PKR"))
_CURRENCIES_BY_NAME = (
    {code.lower(): _CurrencyName(code) for code in CURRENCY_CODES}
    | {
        name: _CurrencyName(code)
        for code, names in NAMES_BY_CODE.items()
        for name in names.split("|")
    }
    | {"$": _DOLLAR, "dollar": _DOLLAR, "£": _POUND, "pound": _POUND}
    | {"rs": _RUPEE, "rupee": _RUPEE, "¥": _CurrencyName("JPY", ("CNY",))}
    | {"pence": _POUND._replace(divisor=100)}
    | {"cent": _DOLLAR._replace(rival_codes=(*_DOLLAR.rival_codes, "EUR"), divisor=100)}
)


_NAME = join_alternatives(_CURRENCIES_BY_NAME)
_PREFIXED = re.compile(rf"(?P<sign>[-−]?)(?P<name>{_NAME})\.? ?(?P<number>-?\d.*)")
_SUFFIXED = re.compile(rf"(?P<sign>)(?P<number>.+?)[ -]?(?<![a-z])(?P<name>{_NAME})s?")
_SUBUNIT_OR_GROUP = re.compile(r"[1-9]\d{0,2}\.\d{3}")


def parse_money(text: str, document_codes: Collection[str] = ()) -> dict[str, object] | None:
    """Parse an amount of money.

    Args:
        text: The amount, in NFKC, in lower case and with single spaces.
        document_codes: The currencies of the document's other amounts.

    Returns:
        The `amount` and the `currency`. None if either is unknown or ambiguous, as "$" is beside
        an amount in Australian dollars.
    """
    match = _PREFIXED.fullmatch(text) or _SUFFIXED.fullmatch(text)
    if not match or _SUBUNIT_OR_GROUP.fullmatch(match["number"]):
        return None
    currency = _CURRENCIES_BY_NAME[match["name"]]
    amount = parse_number(match["sign"] + match["number"], MONEY_SCALES)
    if amount is None or any(code in document_codes for code in currency.rival_codes):
        return None
    return {"amount": to_json_number(amount / currency.divisor), "currency": currency.code}
