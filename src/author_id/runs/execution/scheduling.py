"""Execute each task as soon as its inputs are available.

Kedro's own runners cannot do this: they send the whole catalog to each worker, and have no way to
keep a node in this process or to return its record.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any

from kedro.framework import project
from kedro.io import DataCatalog
from kedro.io.core import is_parameter
from kedro.pipeline import Node, Pipeline

from author_id.runs.cache.input_hashes import InputSnapshot
from author_id.runs.execution.task import NodeTask
from author_id.runs.execution.worker_checks import describe_installation, validate_worker_files
from author_id.runs.kedro_internals import create_catalog_subset, locate_dataset
from author_id.runs.records.schema import NodeRecord
from author_id.utils.parallel import limit_blas_threads
from author_id.utils.progress import start_task

_WORKER_POLL_SECONDS = 5


@dataclass(frozen=True)
class Scheduler:
    """Executes `tasks`. The datasets in `raw_inputs` come from no node.

    With `get_budget_fraction`, nodes run concurrently only while their fractions sum to at most 1,
    and a larger node runs alone in the main thread.
    """

    tasks: dict[Node, NodeTask]
    catalog: DataCatalog
    hook_manager: Any
    raw_inputs: dict[str, list[InputSnapshot]]
    get_budget_fraction: Callable[[Node], float] | None = None

    def execute_tasks(
        self, executor: Executor | None, count_workers: Callable[[], int]
    ) -> Iterator[tuple[Node, NodeRecord]]:
        """Yield each node with its record, as it finishes."""
        reader_counts = Counter(name for node in self.tasks for name in node.inputs)
        sorter = TopologicalSorter(Pipeline(self.tasks).node_dependencies)
        sorter.prepare()
        ready: list[Node] = []
        running: dict[Future[NodeRecord], tuple[Node, Callable[[], None]]] = {}
        while sorter.is_active():
            ready += sorted(sorter.get_ready())
            worker_count = count_workers()
            while len(running) < worker_count and (
                node := self._select_node(ready, [each for each, _ in running.values()])
            ):
                ready.remove(node)
                finish_progress = start_task(node.name)
                running[self._submit(node, executor)] = node, finish_progress
            for future in wait(running, _WORKER_POLL_SECONDS, FIRST_COMPLETED).done:
                node, finish_progress = running.pop(future)
                finish_progress()
                if self._is_remote(node, executor):
                    validate_worker_files(future.result().files)
                sorter.done(node)
                reader_counts.subtract(node.inputs)
                for name in node.inputs:
                    if not (reader_counts[name] or is_parameter(name) or name in self.raw_inputs):
                        self.catalog.release(name)
                yield node, future.result()

    def _select_node(self, ready: list[Node], running: list[Node]) -> Node | None:
        if not (running and self.get_budget_fraction):
            return next(iter(ready), None)
        remaining = 1 - sum(map(self.get_budget_fraction, running))
        return next((node for node in ready if self.get_budget_fraction(node) <= remaining), None)

    def _submit(self, node: Node, executor: Executor | None) -> Future[NodeRecord]:
        if executor and self.get_budget_fraction:
            if self.get_budget_fraction(node) <= 1:
                return executor.submit(limit_blas_threads()(self._execute_locally), node)
        elif isinstance(executor, ThreadPoolExecutor):
            return executor.submit(self._execute_locally, node)
        elif executor and self._is_remote(node, executor):
            catalog = create_catalog_subset(self.catalog, [*node.inputs, *node.outputs])
            arguments = catalog, describe_installation(), project.LOGGING.data
            return executor.submit(self.tasks[node].execute_in_worker, *arguments)
        future = Future[NodeRecord]()
        future.set_result(self._execute_locally(node))
        return future

    def _execute_locally(self, node: Node) -> NodeRecord:
        snapshots = [each for name in node.inputs for each in self.raw_inputs.get(name, ())]
        return self.tasks[node].execute(self.catalog, self.hook_manager, snapshots)

    def _is_remote(self, node: Node, executor: Executor | None) -> bool:
        """Return whether `node` goes to another process, which has no raw or in-memory data."""
        return not isinstance(executor, ThreadPoolExecutor | None) and all(
            name not in self.raw_inputs and locate_dataset(self.catalog[name], "version")
            for name in (*node.inputs, *node.outputs)
            if not is_parameter(name)
        )
