"""Start a runner's worker threads or processes, and divide the CPUs among them."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial

from kedro.pipeline import Node, Pipeline
from kedro.runner import AbstractRunner
from threadpoolctl import ThreadpoolController, threadpool_limits

from author_id.runs.execution.overlap import OVERLAP_THREAD_COUNT, InputBudget
from author_id.runs.kedro_internals import create_executor, get_required_worker_count
from author_id.utils.parallel import get_cpu_count

_THREAD_COUNT_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@dataclass(frozen=True)
class Workers:
    """The workers of a run. `executor` is None for sequential execution."""

    executor: Executor | None
    get_count: Callable[[], int]
    """Returns the current worker count, which can change during a run on a cluster."""
    get_budget_fraction: Callable[[Node], float] = lambda _: 0
    """Concurrent nodes total at most 1. A node above 1 is executed alone, in the main thread."""
    release_cpus: Callable[[], AbstractContextManager[object]] = nullcontext
    """Returns the context in which a node that is executed alone can use every CPU."""

    @property
    def is_multiprocess(self) -> bool:
        return not isinstance(self.executor, ThreadPoolExecutor | None)


@contextmanager
def start_workers(
    runner: AbstractRunner, pipeline: Pipeline, budget: InputBudget | None
) -> Iterator[Workers]:
    """Yield the workers of `runner`. A sequential one overlaps the nodes within `budget`."""
    if hasattr(runner, "start_workers"):
        with runner.start_workers(pipeline) as workers:
            yield workers
        return
    worker_count = min(get_required_worker_count(runner, pipeline), get_cpu_count())
    # A forked process would inherit the locks of the threads that show progress.
    with override_environment(KEDRO_MP_CONTEXT=os.environ.get("KEDRO_MP_CONTEXT", "spawn")):
        executor = create_executor(runner, worker_count)
    if executor:
        with divide_threads(worker_count), executor:
            yield Workers(executor, lambda: worker_count)
    elif budget:
        with _start_overlap_workers(budget) as workers:
            yield workers
    else:
        yield Workers(None, lambda: 1)


@contextmanager
def _start_overlap_workers(budget: InputBudget) -> Iterator[Workers]:
    # Only one thread can set the process-wide BLAS limit, which affects rounding. Setting it here
    # makes a node's result independent of its thread, and of the node beside it.
    blas = ThreadpoolController().select(user_api="blas")
    restore_blas = partial(blas.limit, limits=blas.info())
    with blas.limit(limits=1), ThreadPoolExecutor(OVERLAP_THREAD_COUNT) as executor:
        yield Workers(executor, lambda: OVERLAP_THREAD_COUNT, budget.get_fraction, restore_blas)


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
    previous_values = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in previous_values.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
