"""Validation of user settings against frozen dataclasses."""

import math
from collections.abc import Mapping
from dataclasses import fields
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

from onoma.core.errors import ConfigError, make_unknown_name_error
from onoma.core.registry import Registry


class Range(NamedTuple):
    """Bounds of a numeric field, declared as `Annotated[int, Range(1, 50)]`.

    A numeric field without a `Range` accepts any finite value from 0.
    """

    minimum: float
    maximum: float = 10**8
    includes_maximum: bool = True


PositiveInt = Annotated[int, Range(1)]
DropoutRate = Annotated[float, Range(0, 1, includes_maximum=False)]

_TYPE_DESCRIPTIONS = {
    int: "an integer from 0",
    float: "a number from 0",
    bool: "true or false",
    str: "a string",
    list: "a list",
    dict: "a table",
    Literal: "a string",
}


def _matches_type(value: Any, expected_type: Any) -> bool:
    origin, arguments = get_origin(expected_type), get_args(expected_type)
    if origin is Literal:
        if isinstance(value, str) and value not in arguments:
            raise make_unknown_name_error("choice", value, arguments)
        return isinstance(value, str)
    if origin in (list, dict) and isinstance(value, origin):
        items = value.values() if origin is dict else value
        return all(_matches_type(item, arguments[-1]) for item in items)
    if expected_type in (int, float):
        return type(value) in (int, expected_type) and 0 <= value < math.inf
    return origin is None and isinstance(value, expected_type)


def _validate_field(name: str, value: Any, annotation: Any) -> None:
    is_bounded = get_origin(annotation) is Annotated
    expected_type, bounds = get_args(annotation) if is_bounded else (annotation, None)
    if not _matches_type(value, expected_type):
        description = _TYPE_DESCRIPTIONS[get_origin(expected_type) or expected_type]
        raise ConfigError(f"{name} cannot be {value!r:.60}. Set it to {description}.")
    if bounds is None:
        return
    minimum, maximum, includes_maximum = bounds
    if not minimum <= value <= maximum or (value == maximum and not includes_maximum):
        upper_bound = f"{maximum:,}" if includes_maximum else f"below {maximum:,}"
        raise ConfigError(f"{name} cannot be {value}. Set it from {minimum} to {upper_bound}.")


def parse_config[Config](config_class: type[Config], settings: Mapping[str, Any]) -> Config:
    """Validate settings against the fields of a dataclass, and instantiate it.

    Args:
        config_class: A dataclass whose field annotations give the types and bounds.
        settings: Values by field name. Other fields keep their defaults.

    Returns:
        An instance of `config_class`.

    Raises:
        ConfigError: A name is not a field, or a value has the wrong type or is out of range.
    """
    annotations = {field.name: field.type for field in fields(config_class)}  # type: ignore[arg-type]
    for name, value in settings.items():
        if name not in annotations:
            raise make_unknown_name_error("setting", name, annotations)
        _validate_field(name, value, annotations[name])
    return config_class(**settings)


def create_from_registry[Config](
    registry: Registry[type[Config]], name: object, settings: Mapping[str, Any]
) -> Config:
    """Instantiate the dataclass that is registered as `name`, with validated `settings`."""
    return parse_config(registry.load(str(name)), settings)
