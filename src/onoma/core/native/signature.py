"""Kernel signatures, as declared by parameter annotations."""

from collections.abc import Sequence
from itertools import product
from types import FunctionType
from typing import Any, NamedTuple, Union, get_args, get_origin

import numpy as np


class ArrayType(NamedTuple):
    """The dtype and the number of dimensions of an array parameter."""

    dtype: np.dtype[Any]
    rank: int


ParameterType = ArrayType | type[int] | type[float]
Signature = tuple[ParameterType, ...]


def _list_parameter_types(annotation: Any) -> list[ParameterType]:
    if annotation in (int, float):
        return [annotation]
    aliases = get_args(annotation) if get_origin(annotation) is Union else [annotation]
    return [ArrayType(np.dtype(dtype), rank) for _, dtype, rank in map(get_args, aliases)]


def list_signatures(function: FunctionType) -> list[Signature]:
    """Return every combination of parameter types that a kernel's annotations declare."""
    annotations = (value for name, value in function.__annotations__.items() if name != "return")
    return list(product(*map(_list_parameter_types, annotations)))


def select_signature(
    kernel_name: str, signatures: Sequence[Signature], array_types: tuple[Any, ...]
) -> Signature:
    """Return the signature that accepts the arguments of a call.

    Args:
        kernel_name: The kernel's name, for the error message.
        signatures: The kernel's declared signatures.
        array_types: For each argument, its (dtype, rank) if it is an array, and else None.

    Raises:
        TypeError: No signature accepts the arguments.
    """
    for signature in signatures:
        if array_types == tuple(x if isinstance(x, ArrayType) else None for x in signature):
            return signature
    raise TypeError(f"{kernel_name} declares {signatures}, but received {array_types}")
