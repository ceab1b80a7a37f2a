"""Start a runner's worker threads or processes, and divide the CPUs among them."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager

from kedro.pipeline import Pipeline
from kedro.runner import AbstractRunner
from threadpoolctl import threadpool_limits

from author_id.errors import UserError
from author_id.runs.kedro_internals import create_executor, get_required_worker_count
from author_id.utils.parallel import get_cpu_count

_THREAD_COUNT_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

# The executor (None for sequential execution), and a function that returns the current worker
# count, which can change during a run on a cluster.
type Workers = tuple[Executor | None, Callable[[], int]]


@contextmanager
def start_workers(runner: AbstractRunner, pipeline: Pipeline) -> Iterator[Workers]:
    if hasattr(runner, "start_workers"):
        with runner.start_workers(pipeline) as workers:
            yield workers
        return
    worker_count = min(get_required_worker_count(runner, pipeline), get_cpu_count())
    # A forked process would inherit the locks of the threads that show progress.
    with override_environment(KEDRO_MP_CONTEXT=os.environ.get("KEDRO_MP_CONTEXT", "spawn")):
        executor = create_executor(runner, worker_count)
    if executor is None:
        yield None, lambda: 1
        return
    try:
        with divide_threads(worker_count), executor:
            yield executor, lambda: worker_count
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
