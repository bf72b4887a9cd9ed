"""Percentages and measurements."""

import re

from onoma.text.expressions.numbers import parse_number, to_json_number

_NAMES_BY_UNIT = {
    "mm": "millimeter|millimetre",
    "cm": "centimeter|centimetre",
    "m": "meter|metre",
    "km": "kilometer|kilometre",
    "in": "inch|inches",
    "ft": "foot|feet",
    "yd": "yard",
    "mi": "mile",
    "nmi": "nautical mile",
    "m2": "square meter|square metre|sq m",
    "km2": "square kilometer|square kilometre|sq km",
    "ft2": "square foot|square feet|sq ft",
    "mi2": "square mile|sq mi",
    "ha": "hectare",
    "acre": "acre",
    "mL": "milliliter|millilitre",
    "L": "liter|litre",
    "m3": "cubic meter|cubic metre",
    "gal": "gallon",
    "bbl": "barrel",
    "µg": "microgram|mcg|μg",
    "mg": "milligram",
    "g": "gram",
    "kg": "kilogram|kilo",
    "t": "tonne|metric ton",
    "ton": "ton",
    "oz": "ounce",
    "lb": "pound",
    "km/h": "kph|kilometers per hour|kilometres per hour",
    "mph": "miles per hour|miles an hour",
    "kn": "knot",
    "°C": "degrees celsius|degrees c|° c",
    "°F": "degrees fahrenheit|degrees f|° f",
    "W": "watt",
    "kW": "kilowatt",
    "MW": "megawatt",
    "GW": "gigawatt",
    "kWh": "kilowatt-hour|kilowatt hour",
    "MB": "megabyte",
    "GB": "gigabyte",
    "TB": "terabyte",
}
_CASE_SENSITIVE_UNITS = ("MW", "MB", "GB", "TB")  # mW is a milliwatt, and Mb a megabit.
_UNITS_BY_NAME = {
    name: unit
    for unit, names in _NAMES_BY_UNIT.items()
    for name in [unit.lower(), *names.split("|")]
}
_UNIT = "|".join(map(re.escape, _UNITS_BY_NAME))
_QUANTITY = re.compile(rf"(.+?)[ -]?(?<![a-z])({_UNIT})(?:(?<=[a-z]{{3}}|.lb|.kg|.km)s)?\.?")
_PERCENTAGE = re.compile(r"(.+?)[ -]?(?:%|per ?cent|pct)")


def parse_percentage(text: str) -> int | float | None:
    """Return the number of a lower-case percentage, such as 4.5 for "4.5 per cent", or None."""
    match = _PERCENTAGE.fullmatch(text)
    number = parse_number(match[1]) if match else None
    return None if number is None else to_json_number(number)


def parse_quantity(text: str) -> dict[str, object] | None:
    """Parse a measurement, in NFKC and with single spaces.

    Returns:
        The `amount` and the symbol of its `unit`, without conversion. None if either is unknown.
    """
    match = _QUANTITY.fullmatch(text.lower())
    if not match or (amount := parse_number(match[1])) is None:
        return None
    unit = _UNITS_BY_NAME[match[2]]
    if unit in _CASE_SENSITIVE_UNITS and match[2] == unit.lower() and unit not in text:
        return None
    return {"amount": to_json_number(amount), "unit": unit}
