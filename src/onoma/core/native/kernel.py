"""The `@kernel` decorator: loops that Numba compiles and that run without Numba or the GIL.

A kernel's annotations declare its signature. Each parameter is `int`, `float` or an alias from
`core.arrays` with a dtype and a rank; a union of aliases declares one signature for each. The
return type is `int`, `float` or `None`.

A kernel may call plain functions. It cannot allocate or raise, and it checks no index. Signed
overflow is undefined in Numba and does miscompile, so hash with `np.uint64`.
"""

from collections.abc import Callable
from functools import wraps
from types import FunctionType
from typing import Any, cast

import numpy as np

from onoma.core.native.loader import load_kernel
from onoma.core.native.signature import list_signatures, select_signature

KERNELS: list[FunctionType] = []
"""The Python function of every kernel in the modules that have been imported."""


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Run `function` as machine code.

    Calling the result raises `TypeError` if an array is not C-contiguous, or if the arguments
    match no declared signature.
    """
    source_function = cast(FunctionType, function)
    KERNELS.append(source_function)
    entry_points: dict[tuple[Any, ...], Callable[..., Any]] = {}

    @wraps(function)
    def call_kernel(*arguments: Any) -> Any:
        array_types: list[Any] = []
        c_arguments = []
        for argument in arguments:
            if isinstance(argument, np.ndarray):
                if not argument.flags.c_contiguous:
                    raise TypeError(f"{function.__name__} takes C-contiguous arrays only")
                array_types.append((argument.dtype, argument.ndim))
                c_arguments += [argument.ctypes.data, *argument.shape]
            else:
                array_types.append(None)
                c_arguments.append(argument)
        if (key := tuple(array_types)) not in entry_points:
            signature = select_signature(function.__name__, list_signatures(source_function), key)
            entry_points[key] = load_kernel(source_function, signature)
        return entry_points[key](*c_arguments)

    return cast(Function, call_kernel)
