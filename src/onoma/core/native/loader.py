"""Loading of kernels' machine code.

Importing Numba takes longer than the rest of start-up, and compiling takes seconds. So the build
hook compiles every kernel for x86-64 Linux with AVX2 into `PRECOMPILED_DIRECTORY`. On other
machines, and after a kernel's source changes, it is compiled once into the user's cache directory.
"""

import ctypes
import hashlib
import linecache
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import llvmlite
from llvmlite import binding as llvm

from onoma.core.files import write_atomically
from onoma.core.native.signature import ArrayType, Signature

PRECOMPILED_DIRECTORY = Path(__file__).with_name("precompiled")
PRECOMPILED_TRIPLE = "x86_64-unknown-linux-gnu"
PRECOMPILED_CPU = "x86-64-v3"
_PRECOMPILED_CPU_FEATURES = "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe"

_C_TYPES: dict[Any, Any] = {int: ctypes.c_int64, float: ctypes.c_double, None: None}
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_llvm_lock = threading.Lock()


def _iterate_dependencies(function: FunctionType) -> Iterator[Any]:
    """Yield `function`, then every global function and constant that it transitively uses."""
    yield function
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        if isinstance(value, FunctionType) and value is not function:
            yield from _iterate_dependencies(value)
        elif not isinstance(value, ModuleType | FunctionType | None):
            yield value


def _create_target_machine(cpu: str = "") -> llvm.TargetMachine:
    """Create the LLVM target for `cpu`, or for the host if it is empty."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        cpu=cpu or llvm.get_host_cpu_name(),
        features="" if cpu else llvm.get_host_cpu_features().flatten(),
        opt=3,
        jit=True,
    )


@cache
def supports_precompiled() -> bool:
    """Return whether the host can run the code in `PRECOMPILED_DIRECTORY`."""
    return llvm.get_process_triple() == PRECOMPILED_TRIPLE and all(
        map(llvm.get_host_cpu_features().get, _PRECOMPILED_CPU_FEATURES)
    )


@cache
def _get_engine() -> llvm.ExecutionEngine:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), _create_target_machine())


def _compute_digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _read_source(function: FunctionType) -> str:
    """Return a top-level function's source. `inspect.getsource` is too slow for start-up."""
    code = function.__code__
    lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 :]
    return "".join(lines).partition("\n\n\n")[0].rstrip()


def compute_symbol(function: FunctionType, signature: Signature) -> str:
    """Return a symbol name that changes with everything that the machine code depends on."""
    dependencies = [
        _read_source(value) if isinstance(value, FunctionType) else value
        for value in _iterate_dependencies(function)
    ]
    types = [(x.dtype.str, x.rank) if isinstance(x, ArrayType) else x for x in signature]
    compiler_source = linecache.getlines(str(Path(__file__).with_name("compiler.py")))
    return f"{function.__name__.strip('_')}_{_compute_digest(dependencies, types, compiler_source)}"


def compile_kernel(function: FunctionType, signature: Signature, cpu: str = "") -> bytes:
    """Compile a kernel to an object file, for `cpu` or else for the host."""
    from onoma.core.native.compiler import emit_object_file

    functions = [x for x in _iterate_dependencies(function) if isinstance(x, FunctionType)]
    symbol = compute_symbol(function, signature)
    return emit_object_file(functions, signature, symbol, _create_target_machine(cpu))


def _get_object_file(function: FunctionType, signature: Signature, symbol: str) -> bytes:
    """Return the precompiled object file, else the cached one, else a newly compiled one."""
    if supports_precompiled() and (path := PRECOMPILED_DIRECTORY / f"{symbol}.o").exists():
        return path.read_bytes()
    import platformdirs

    host = llvmlite.__version__, llvm.get_process_triple(), llvm.get_host_cpu_features().flatten()
    path = platformdirs.user_cache_path("onoma") / "kernels" / _compute_digest(host) / symbol
    cached = b""
    with suppress(OSError):
        cached = path.read_bytes()
    checksum, object_file = cached[:_CHECKSUM_BYTES], cached[_CHECKSUM_BYTES:]
    if checksum != hashlib.sha256(object_file).digest():
        object_file = compile_kernel(function, signature)
        with suppress(OSError):  # without a writable cache, each process compiles for itself
            path.parent.mkdir(parents=True, exist_ok=True)
            with write_atomically(path) as temporary_path:
                temporary_path.write_bytes(hashlib.sha256(object_file).digest() + object_file)
    return object_file


@cache
def _link_kernel(function: FunctionType, signature: Signature) -> int:
    """Add a kernel to the execution engine, and return the address of its entry point."""
    symbol, engine = compute_symbol(function, signature), _get_engine()
    object_file = _get_object_file(function, signature, symbol)
    engine.add_object_file(llvm.ObjectFileRef.from_data(object_file))
    engine.finalize_object()
    return int(engine.get_function_address(symbol))


def load_kernel(function: FunctionType, signature: Signature) -> Callable[..., Any]:
    """Return a kernel's C entry point, which takes each array as its address and its shape."""
    c_types: list[Any] = []
    for parameter_type in signature:
        if isinstance(parameter_type, ArrayType):
            c_types += [ctypes.c_void_p, *[ctypes.c_int64] * parameter_type.rank]
        else:
            c_types.append(_C_TYPES[parameter_type])
    prototype = ctypes.CFUNCTYPE(_C_TYPES[function.__annotations__["return"]], *c_types)
    with _llvm_lock:
        return prototype(_link_kernel(function, signature))  # type: ignore[arg-type]
