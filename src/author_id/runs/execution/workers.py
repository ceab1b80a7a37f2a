"""Start a runner's worker threads or processes, and divide the CPUs among them."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from kedro.io import DataCatalog
from kedro.pipeline import Node, Pipeline
from kedro.runner import AbstractRunner
from threadpoolctl import threadpool_limits

from author_id.errors import UserError
from author_id.runs.execution.overlap import OverlapExecutor, can_overlap, create_memory_budget
from author_id.runs.kedro_internals import create_executor
from author_id.utils.parallel import get_cpu_count

_THREAD_COUNT_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@dataclass(frozen=True)
class Workers:
    """Where nodes are executed, and how many at a time.

    Attributes:
        executor: The pool of threads or processes; None for the main thread.
        count: Returns the number of workers, which can change during a run on a cluster.
        get_budget_fraction: Nodes run concurrently while their fractions sum to at most 1. A node
            with a larger fraction runs alone, in the main thread.
    """

    executor: Executor | None = None
    count: Callable[[], int] = lambda: 1
    get_budget_fraction: Callable[[Node], float] = lambda _: 0


@contextmanager
def start_workers(
    runner: AbstractRunner, pipeline: Pipeline, catalog: DataCatalog, hook_manager: Any
) -> Iterator[Workers]:
    if hasattr(runner, "start_workers"):
        with runner.start_workers(pipeline) as workers:
            yield workers
        return
    # A forked process would inherit the locks of the threads that show progress.
    with override_environment(KEDRO_MP_CONTEXT=os.environ.get("KEDRO_MP_CONTEXT", "spawn")):
        executor, worker_count = create_executor(runner, pipeline)
    try:
        if executor:
            with divide_threads(worker_count), executor:
                yield Workers(executor, lambda: worker_count)
        elif get_cpu_count() > 1 and can_overlap(catalog.load("params:plan"), hook_manager):
            with OverlapExecutor(2) as executor:
                yield Workers(executor, lambda: 2, create_memory_budget(catalog))
        else:
            yield Workers()
    except BrokenExecutor as error:
        raise UserError(
            "A worker process died, possibly out of memory; run again with fewer workers to resume."
        ) from error


@contextmanager
def divide_threads(worker_count: int) -> Iterator[None]:
    """Limit the thread pools of this process and its children to one worker's share of CPUs."""
    threads_per_worker = max(1, get_cpu_count() // worker_count)
    with (
        override_environment(**dict.fromkeys(_THREAD_COUNT_VARIABLES, str(threads_per_worker))),
        threadpool_limits(threads_per_worker),
    ):
        yield


@contextmanager
def override_environment(**values: str) -> Iterator[None]:
    previous_values = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(previous_values)
