"""Thread-based parallelism, which scales because kernels and ONNX Runtime release the GIL."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

_thread_state = threading.local()


def count_available_cores() -> int:
    """Return the number of cores that the CPU affinity and the cgroup quota allow."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(count or 1, math.ceil(quota / period))
    return count or 1


@contextmanager
def limit_threads(jobs: int | None) -> Iterator[None]:
    """Set the default thread count of `map_parallel` for calls from the current thread."""
    previous_jobs = getattr(_thread_state, "jobs", None)
    _thread_state.jobs = jobs
    try:
        yield
    finally:
        _thread_state.jobs = previous_jobs


@cache
def _get_thread_pool(jobs: int, _process_id: int) -> ThreadPoolExecutor:
    """Return a pool for this process. Reusing its threads preserves their word caches."""
    return ThreadPoolExecutor(jobs, "onoma", lambda: setattr(_thread_state, "is_worker", True))


def map_parallel[Item, Result](
    function: Callable[[Item], Result],
    items: Iterable[Item],
    jobs: int | None = None,
    is_parallel_itself: Callable[[Item], bool] = lambda _: False,
) -> Iterator[Result]:
    """Apply `function` to each item on a thread pool.

    Args:
        function: The function to apply. Nested calls from a worker thread run serially.
        items: The inputs, which are consumed lazily.
        jobs: Thread count. Defaults to that of `limit_threads`, or else to the available cores.
        is_parallel_itself: Selects the items to process on the calling thread, so that
            `function` can use the pool for them.

    Yields:
        The results in input order. An exception from `function` or `items` is raised after the
        results that precede it.
    """
    is_worker = hasattr(_thread_state, "is_worker")
    jobs = (
        1 if is_worker else jobs or getattr(_thread_state, "jobs", None) or count_available_cores()
    )
    pending: deque[Future[Result]] = deque()
    try:
        for index, item in enumerate(_defer_iteration_error(items, pending)):
            if jobs == 1 or index == 0 or is_parallel_itself(item):
                while pending:
                    yield pending.popleft().result()
                with limit_threads(jobs):
                    result = function(item)
                yield result
            else:
                pending.append(_get_thread_pool(jobs, os.getpid()).submit(function, item))
                while pending and (len(pending) > 2 * jobs or pending[0].done()):
                    yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def _defer_iteration_error[Item, Result](
    items: Iterable[Item], pending: deque[Future[Result]]
) -> Iterator[Item]:
    """Yield `items`. If iteration raises, queue the exception in `pending` and stop."""
    try:
        yield from items
    except Exception as error:
        pending.append(Future())
        pending[-1].set_exception(error)
