"""Execute each task as soon as its inputs are available.

Kedro's own loop submits all ready nodes at once, in no fixed order, and then waits without a
timeout. It could neither keep a memory budget nor notice that a cluster has lost its workers.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any

from kedro.framework import project
from kedro.io import DataCatalog
from kedro.io.core import is_parameter
from kedro.pipeline import Node, Pipeline

from author_id.runs.execution.task import NodeTask
from author_id.runs.execution.worker_checks import describe_installation, validate_worker_files
from author_id.runs.execution.workers import Workers
from author_id.runs.kedro_internals import create_catalog_subset, locate_dataset
from author_id.runs.records.schema import NodeRecord
from author_id.utils.progress import start_task

_WORKER_POLL_SECONDS = 5


@dataclass(frozen=True)
class Scheduler:
    """Executes `tasks` on `workers`."""

    tasks: dict[Node, NodeTask]
    workers: Workers
    catalog: DataCatalog
    hook_manager: Any

    def execute_tasks(self) -> Iterator[tuple[Node, NodeRecord]]:
        """Yield each node with its record, as it finishes."""
        pipeline = Pipeline(self.tasks)
        reader_counts = Counter(name for node in self.tasks for name in node.inputs)
        # Parameters and other inputs are never released, as in Kedro's runners.
        reader_counts.update(pipeline.inputs())
        sorter = TopologicalSorter(pipeline.node_dependencies)
        sorter.prepare()
        ready: list[Node] = []
        running: dict[Future[NodeRecord], tuple[Node, Callable[[], None]]] = {}
        while sorter.is_active():
            ready += sorted(sorter.get_ready())
            worker_count = self.workers.count()
            while len(running) < worker_count and (
                node := self._select_node(ready, [each for each, _ in running.values()])
            ):
                ready.remove(node)
                finish_progress = start_task(node.name)
                running[self._submit(node)] = node, finish_progress
            for future in wait(running, _WORKER_POLL_SECONDS, FIRST_COMPLETED).done:
                node, finish_progress = running.pop(future)
                finish_progress()
                if self._is_remote(node):
                    validate_worker_files(future.result().files)
                sorter.done(node)
                reader_counts.subtract(node.inputs)
                for name in node.inputs:
                    if not reader_counts[name]:
                        self.catalog.release(name)
                yield node, future.result()

    def _select_node(self, ready: list[Node], running: list[Node]) -> Node | None:
        get_fraction = self.workers.get_budget_fraction
        remaining = 1 - sum(map(get_fraction, running))
        return next(
            (node for node in ready if not running or get_fraction(node) <= remaining), None
        )

    def _submit(self, node: Node) -> Future[NodeRecord]:
        executor, task = self.workers.executor, self.tasks[node]
        if executor and self._is_remote(node):
            catalog = create_catalog_subset(self.catalog, [*node.inputs, *node.outputs])
            arguments = catalog, describe_installation(), project.LOGGING.data
            return executor.submit(task.execute_in_worker, *arguments)
        if isinstance(executor, ThreadPoolExecutor) and self.workers.get_budget_fraction(node) <= 1:
            return executor.submit(task.execute, self.catalog, self.hook_manager)
        future = Future[NodeRecord]()
        future.set_result(task.execute(self.catalog, self.hook_manager))
        return future

    def _is_remote(self, node: Node) -> bool:
        """Return whether `node` goes to another process, which has no raw or in-memory data."""
        raw_inputs = self.tasks[node].job.fingerprint.raw_inputs
        return not isinstance(self.workers.executor, ThreadPoolExecutor | None) and all(
            name not in raw_inputs and locate_dataset(self.catalog[name], "version")
            for name in (*node.inputs, *node.outputs)
            if not is_parameter(name)
        )
