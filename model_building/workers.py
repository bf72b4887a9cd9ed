"""Worker processes that prepare data while the main process drives the GPU."""

import gc
import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor

WORKER_COUNT = max(len(os.sched_getaffinity(0)) - 2, 1)


def create_worker_pool() -> ProcessPoolExecutor:
    """Create a pool of forked processes, which need not import torch again."""
    gc.collect()  # a forked process aborts if it frees a CUDA tensor
    return ProcessPoolExecutor(WORKER_COUNT, multiprocessing.get_context("fork"))


def map_in_workers[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Result]:
    """Yield `function(item)` for each of `items`, in order."""
    with create_worker_pool() as pool:
        yield from pool.map(function, items)
