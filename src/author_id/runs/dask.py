"""`kedro run --runner author_id.runs.dask.DaskRunner`."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from kedro.pipeline import Pipeline
from kedro.runner import AbstractRunner, ThreadRunner

from author_id.runs.execution.cluster import DEFAULT_TIMEOUT_SECONDS, use_cluster
from author_id.runs.execution.workers import Workers, divide_threads, override_environment
from author_id.utils.optional_dependencies import require_extra
from author_id.utils.parallel import get_cpu_count


class DaskRunner(ThreadRunner):
    """A Kedro runner that executes nodes on Dask workers.

    Args:
        address: The scheduler's address. Without it, and without `scheduler-address` in Dask's
            configuration, the runner starts a local cluster.
        max_workers: The maximum size of the local cluster.
        timeout: The seconds to wait for the scheduler, and for its first worker.
        is_async: Whether each node loads and saves its datasets in threads.

    Example:
        >>> session.run(runner=DaskRunner("tcp://127.0.0.1:8786"))
    """

    def __init__(
        self,
        address: str | None = None,
        max_workers: int | None = None,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
        is_async: bool = False,
    ) -> None:
        super().__init__(max_workers)
        # `ThreadRunner` discards `is_async`, which Dask workers do support.
        AbstractRunner.__init__(self, is_async)
        self._address, self._timeout = address, timeout
        self._max_cluster_size = max_workers

    @contextmanager
    def start_workers(self, pipeline: Pipeline) -> Iterator[Workers]:
        require_extra("dask", "Running on Dask")
        import dask

        with ExitStack() as stack:
            address = self._address or dask.config.get("scheduler-address", None)
            cluster = stack.enter_context(
                use_cluster(address or self._start_local_cluster(stack), self._timeout)
            )
            executor = cluster.client.get_executor(pure=False)
            # Shutting down with `wait` would block on all running nodes after a failure.
            stack.callback(executor.shutdown, wait=False)
            yield Workers(executor, cluster.count_worker_threads)

    def _start_local_cluster(self, stack: ExitStack) -> str:
        from distributed import LocalCluster

        # Even a single node, such as `predict`, can send batches to every worker.
        worker_count = min(self._max_cluster_size or get_cpu_count(), get_cpu_count())
        stack.enter_context(divide_threads(worker_count))
        # Dask logs every connection, and logs those closed at shutdown as errors.
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        stack.enter_context(override_environment(DASK_DISTRIBUTED__LOGGING__DISTRIBUTED="critical"))
        cluster = LocalCluster(
            n_workers=worker_count,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            # Dask cannot spill a node's memory, so a limit would only kill the worker.
            memory_limit=0,
            silence_logs=logging.CRITICAL,
        )
        return stack.enter_context(cluster).scheduler_address
