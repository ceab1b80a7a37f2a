"""Run functions that release the GIL in threads, within this process's CPU limit."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np
from threadpoolctl import OpenBLASController, ThreadpoolController

# Below this many tokens, starting threads costs more than it saves.
_MIN_VALUES_PER_THREAD = 50_000
_MAX_PENDING_BATCHES = 4
_THREAD_NAME_PREFIX = "author-id-worker"

_blas_lock = threading.Lock()
_blas_limits: list[Any] = []


@cache
def _count_system_cpus() -> int:
    import joblib

    return joblib.cpu_count()


def get_cpu_count() -> int:
    """Return 1 in a worker thread, else OMP_NUM_THREADS (set by schedulers) or the CPU count."""
    if threading.current_thread().name.startswith(_THREAD_NAME_PREFIX):
        return 1
    thread_limit = os.environ.get("OMP_NUM_THREADS", "")
    return (
        int(thread_limit)
        if thread_limit.isdigit() and int(thread_limit) > 0
        else _count_system_cpus()
    )


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None
) -> list[Result]:
    """Map `function` over `items`; pass `workers` if counting CPUs would dominate a short job."""
    items = list(items)
    if len(items) <= 1 or (workers := workers or get_cpu_count()) == 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(workers, _THREAD_NAME_PREFIX) as pool:
        return list(pool.map(function, items))


def stream_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Map lazily with a bounded queue; a single item runs inline, so it can use every CPU."""
    items = iter(items)
    first_items = list(islice(items, 2))
    if len(first_items) <= 1 or (workers := min(get_cpu_count(), _MAX_PENDING_BATCHES)) == 1:
        yield from map(function, chain(first_items, items))
        return
    with ThreadPoolExecutor(workers, _THREAD_NAME_PREFIX) as pool:
        yield from pool.map(function, chain(first_items, items), buffersize=workers)


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread, which is faster for many small matrix products."""
    with _control_blas():
        _blas_limits.append(_get_blas_controller("scipy.linalg" in sys.modules).limit(limits=1))
    try:
        yield
    finally:
        # Threads exit in any order; the last one restores the original limits.
        with _control_blas():
            _blas_limits.pop().restore_original_limits()


@contextmanager
def _control_blas() -> Iterator[None]:
    """Let this thread set the process-wide limit, which threadpoolctl reserves for the first."""
    with _blas_lock:
        OpenBLASController.clear_controlling_thread(force=True)
        yield
        OpenBLASController.clear_controlling_thread()


@cache
def _get_blas_controller(is_scipy_loaded: bool) -> ThreadpoolController:
    """Return the loaded BLAS libraries. SciPy adds its own, so the argument is a cache key."""
    return ThreadpoolController().select(user_api="blas")


def split_row_ranges(offsets: np.ndarray, size: int) -> list[slice]:
    """Split the rows of a ragged array into ranges of about `size` values."""
    row_count = len(offsets) - 1
    if offsets[-1] <= size:
        return [slice(0, row_count)]
    boundaries = np.searchsorted(offsets, np.arange(size, offsets[-1], size)).tolist()
    return [slice(*bounds) for bounds in pairwise([0, *sorted({*boundaries, row_count})])]


def map_row_ranges[Result](
    function: Callable[[slice], Result], offsets: np.ndarray
) -> list[Result]:
    """Call `function` on one row range of a ragged array per CPU."""
    if offsets[-1] <= _MIN_VALUES_PER_THREAD:
        return [function(slice(0, len(offsets) - 1))]
    values_per_thread = max(_MIN_VALUES_PER_THREAD, -(-int(offsets[-1]) // get_cpu_count()))
    return map_in_threads(function, split_row_ranges(offsets, values_per_thread))
