"""Compilation of a kernel's Python source to an object file. Only this module imports Numba."""

from collections.abc import Sequence
from functools import cache
from types import FunctionType
from typing import Any

import numba
from llvmlite import binding as llvm
from numba.extending import register_jitable
from numba.np.numpy_support import carray

from onoma.core.native.signature import ArrayType, Signature

_SCALAR_TYPES: dict[Any, Any] = {int: numba.int64, float: numba.float64, None: numba.void}
_FASTMATH_FLAGS = {"reassoc", "contract", "nsz"}  # sums may be reordered, and so vectorized


@cache
def _register_function(function: FunctionType) -> None:
    register_jitable(error_model="numpy", fastmath=_FASTMATH_FLAGS, _nrt=False)(function)


def _compile_entry_point(function: FunctionType, signature: Signature) -> Any:
    """Compile a C function that wraps each address and shape in an array and calls `function`."""
    parameters: dict[str, Any] = {}
    arguments = []
    for index, parameter_type in enumerate(signature):
        name = f"a{index}"
        if isinstance(parameter_type, ArrayType):
            shape = {f"n{index}_{axis}": numba.int64 for axis in range(parameter_type.rank)}
            pointer_type = numba.types.CPointer(numba.from_dtype(parameter_type.dtype))
            parameters |= {name: pointer_type, **shape}
            arguments.append(f"carray({name}, ({', '.join(shape)},))")
        else:
            parameters[name] = _SCALAR_TYPES[parameter_type]
            arguments.append(name)
    source = f"lambda {', '.join(parameters)}: function({', '.join(arguments)})"
    wrapper = eval(source, {"function": function, "carray": carray, "__name__": __name__})
    c_signature = _SCALAR_TYPES[function.__annotations__["return"]](*parameters.values())
    return numba.cfunc(c_signature, error_model="numpy")(wrapper)


def emit_object_file(
    functions: Sequence[FunctionType], signature: Signature, symbol: str, target_machine: Any
) -> bytes:
    """Compile a kernel to an object file that does not depend on Numba's runtime.

    Args:
        functions: The kernel, followed by the plain functions that it calls.
        signature: The kernel's parameter types.
        symbol: The name to export. It takes each array as its address and its shape.
        target_machine: The LLVM target.

    Returns:
        The content of the object file.

    Raises:
        TypeError: The kernel may allocate or raise.
    """
    for function in functions:
        _register_function(function)
    entry_point = _compile_entry_point(functions[0], signature)
    module = llvm.parse_assembly(entry_point.inspect_llvm())
    for definition in (*module.functions, *module.global_variables):
        if definition.name == entry_point.native_name:
            definition.name = symbol
        elif not definition.is_declaration:
            definition.linkage = "internal"

    options = llvm.create_pipeline_tuning_options(2)
    options.loop_unrolling = options.loop_vectorization = options.slp_vectorization = False
    options.loop_interleaving = False  # these four optimizations run in the last pass
    for _ in range(2):  # the second pass removes the dead exception-handling code
        builder = llvm.create_pass_builder(target_machine, options)
        builder.getModulePassManager().run(module, builder)
    runtime_calls = [f.name for f in module.functions if f.name.startswith(("numba_", "NRT_"))]
    if runtime_calls:
        raise TypeError(f"{functions[0].__name__} may allocate or raise: it needs {runtime_calls}")
    builder = llvm.create_pass_builder(target_machine, llvm.create_pipeline_tuning_options(3))
    builder.getModulePassManager().run(module, builder)
    return bytes(target_machine.emit_object(module))
