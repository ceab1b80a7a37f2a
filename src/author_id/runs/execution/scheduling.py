"""Execute each task as soon as its inputs are available."""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ThreadPoolExecutor, wait
from functools import cached_property
from typing import Any

from kedro.io import DataCatalog
from kedro.io.core import is_parameter
from kedro.pipeline import Node

from author_id.errors import UserError
from author_id.runs.cache.input_hashes import InputSnapshot
from author_id.runs.cache.keys import InputFingerprint, strip_transcoding
from author_id.runs.execution.task import NodeTask, WorkerInitialiser
from author_id.runs.execution.workers import Workers
from author_id.runs.kedro_internals import create_catalog_subset, locate_dataset
from author_id.runs.records.schema import NodeRecord
from author_id.utils.progress import start_task

_WORKER_POLL_SECONDS = 5

# Each node is paired with the function that removes its progress bar.
type _RunningNodes = dict[Future[NodeRecord], tuple[Node, Callable[[], None]]]


class Scheduler:
    def __init__(
        self,
        catalog: DataCatalog,
        hook_manager: Any,
        input_fingerprints: dict[str, InputFingerprint],
    ) -> None:
        self._catalog, self._hook_manager, self._input_fingerprints = (
            catalog,
            hook_manager,
            input_fingerprints,
        )

    def execute_tasks(
        self, tasks: list[NodeTask], workers: Workers
    ) -> Iterator[tuple[str, NodeRecord]]:
        """Execute the topologically sorted `tasks`; yield each node's name and record."""
        reader_counts = Counter(name for task in tasks for name in task.job.node.inputs)
        finished = (
            self._execute_concurrently(tasks, workers)
            if workers.executor
            else self._execute_sequentially(tasks)
        )
        for node, node_record in finished:
            reader_counts.subtract(node.inputs)
            for name in node.inputs:
                if (
                    not reader_counts[name]
                    and not is_parameter(name)
                    and name not in self._input_fingerprints
                ):
                    self._catalog.release(name)
            yield node.name, node_record

    def _execute_sequentially(self, tasks: list[NodeTask]) -> Iterator[tuple[Node, NodeRecord]]:
        for task in tasks:
            finish_progress = start_task(task.job.node.name)
            node_record = self._execute_locally(task)
            finish_progress()
            yield task.job.node, node_record

    def _execute_concurrently(
        self, tasks: list[NodeTask], workers: Workers
    ) -> Iterator[tuple[Node, NodeRecord]]:
        pending_tasks = list(tasks)
        pending_outputs = {
            strip_transcoding(name) for task in tasks for name in task.job.node.outputs
        }
        running: _RunningNodes = {}
        get_fraction = workers.get_budget_fraction
        try:
            with ThreadPoolExecutor(1) as local_executor:
                while pending_tasks or running:
                    ready = [
                        task
                        for task in pending_tasks
                        if pending_outputs.isdisjoint(task.job.input_versions)
                    ]
                    worker_count = workers.get_count()
                    for task in ready:
                        nodes = [task.job.node, *(node for node, _ in running.values())]
                        if len(nodes) <= worker_count and sum(map(get_fraction, nodes)) <= 1:
                            pending_tasks.remove(task)
                            future = self._submit(task, workers, local_executor)
                            running[future] = task.job.node, start_task(task.job.node.name)
                    if not running and get_fraction(ready[0].job.node) > 1:
                        pending_tasks.remove(ready[0])
                        with workers.release_cpus():
                            finished = iter([*self._execute_sequentially(ready[:1])])
                    else:
                        finished = _pop_finished(running)
                    for node, node_record in finished:
                        pending_outputs.difference_update(map(strip_transcoding, node.outputs))
                        yield node, node_record
        except BrokenExecutor as error:
            raise UserError(
                "A worker process died, possibly out of memory; run again with fewer workers "
                "to resume."
            ) from error

    def _submit(
        self, task: NodeTask, workers: Workers, local_executor: ThreadPoolExecutor
    ) -> Future[NodeRecord]:
        assert workers.executor is not None
        if not workers.is_multiprocess:
            return workers.executor.submit(self._execute_locally, task)
        if not self._can_run_remotely(task.job.node):
            return local_executor.submit(self._execute_locally, task)
        node = task.job.node
        catalog = create_catalog_subset(self._catalog, [*node.inputs, *node.outputs])
        return workers.executor.submit(task.execute_in_worker, catalog, self._worker_initialiser)

    def _execute_locally(self, task: NodeTask) -> NodeRecord:
        fingerprints = [
            self._input_fingerprints[name]
            for name in task.job.node.inputs
            if name in self._input_fingerprints
        ]
        snapshots: list[InputSnapshot] = [
            snapshot for fingerprint in fingerprints for snapshot in fingerprint.snapshots
        ]
        return task.execute(self._catalog, self._hook_manager, snapshots)

    def _can_run_remotely(self, node: Node) -> bool:
        """Return whether `node` uses no raw input or memory dataset, which a worker may lack."""
        datasets = [name for name in (*node.inputs, *node.outputs) if not is_parameter(name)]
        return all(
            name not in self._input_fingerprints and locate_dataset(self._catalog[name])
            for name in datasets
        )

    @cached_property
    def _worker_initialiser(self) -> WorkerInitialiser:
        return WorkerInitialiser.from_current_process()


def _pop_finished(running: _RunningNodes) -> Iterator[tuple[Node, NodeRecord]]:
    """Wait for a node to finish, then remove and yield each one that has."""
    for future in wait(running, _WORKER_POLL_SECONDS, FIRST_COMPLETED).done:
        node, finish_progress = running.pop(future)
        finish_progress()
        yield node, future.result()
