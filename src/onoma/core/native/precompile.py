"""Ahead-of-time compilation of every kernel. The build hook runs this module."""

import os
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from types import FunctionType

from llvmlite import binding as llvm

from onoma.core.native.kernel import KERNELS
from onoma.core.native.loader import (
    PRECOMPILED_CPU,
    PRECOMPILED_DIRECTORY,
    PRECOMPILED_TRIPLE,
    compile_kernel,
    compute_symbol,
)
from onoma.core.native.signature import Signature, list_signatures
from onoma.core.parallel import count_available_cores

_PACKAGE_DIRECTORY = Path(__file__).parents[2]
_MAX_WORKER_COUNT = 8
# Numba must leave the loops unoptimized, and make no choice for the build machine's processor.
_NUMBA_ENVIRONMENT = {"NUMBA_OPT": "0", "NUMBA_LOOP_VECTORIZE": "0", "NUMBA_CPU_NAME": "generic"}


def collect_kernels() -> dict[Path, tuple[FunctionType, Signature]]:
    """Import the modules that define kernels, and return each signature by its object file."""
    for path in sorted(_PACKAGE_DIRECTORY.rglob("*.py")):
        if "\n@kernel\n" in path.read_text("utf-8"):
            import_module(
                ".".join(path.relative_to(_PACKAGE_DIRECTORY.parent).with_suffix("").parts)
            )
    return {
        PRECOMPILED_DIRECTORY / f"{compute_symbol(function, signature)}.o": (function, signature)
        for function in KERNELS
        if function.__module__.startswith("onoma.")
        for signature in list_signatures(function)
    }


_kernels_by_path: dict[Path, tuple[FunctionType, Signature]] = {}  # inherited by forked workers


def _compile_object_file(path: Path) -> bytes:
    return compile_kernel(*_kernels_by_path[path], PRECOMPILED_CPU)


def precompile_kernels() -> None:
    """Bring `PRECOMPILED_DIRECTORY` up to date. On other platforms than its own, do nothing."""
    if llvm.get_process_triple() != PRECOMPILED_TRIPLE:
        return
    os.environ.update(_NUMBA_ENVIRONMENT)
    _kernels_by_path.update(collect_kernels())
    PRECOMPILED_DIRECTORY.mkdir(exist_ok=True)
    for stale_path in set(PRECOMPILED_DIRECTORY.iterdir()).difference(_kernels_by_path):
        stale_path.unlink()
    missing_paths = [path for path in _kernels_by_path if not path.exists()]
    worker_count = min(count_available_cores(), _MAX_WORKER_COUNT)
    with ProcessPoolExecutor(worker_count, get_context("fork")) as pool:
        object_files = pool.map(_compile_object_file, missing_paths)
        for path, object_file in zip(missing_paths, object_files, strict=True):
            path.write_bytes(object_file)


if __name__ == "__main__":
    precompile_kernels()
