"""Execute one node and write its record, in this process or in a worker."""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Self

import pandas as pd
from kedro.framework import project
from kedro.io import DataCatalog, DatasetError
from kedro.runner import Task

from author_id.attribution.training import OutOfFoldScores
from author_id.errors import UserError, find_user_error, format_error, format_names
from author_id.runs.cache.code_hashes import PACKAGE
from author_id.runs.cache.input_hashes import InputSnapshot
from author_id.runs.cache.keys import strip_transcoding
from author_id.runs.cache.planning import Job
from author_id.runs.execution.cluster import (
    Installation,
    describe_installation,
    validate_installation,
)
from author_id.runs.kedro_internals import (
    create_hook_manager,
    describe_version,
    is_versioned,
    locate_dataset,
)
from author_id.runs.records.schema import NodeRecord
from author_id.runs.records.store import RunStore
from author_id.utils.allocator import return_freed_memory
from author_id.utils.diagnostics import get_notes

# A shorter node frees little memory, and returning it costs page faults in the next one.
_LONG_NODE_SECONDS = 0.1


class _NodeObserver:
    """Wraps a hook manager to collect one node's diagnostics and its unfinished loads and saves."""

    def __init__(self, hook_manager: Any) -> None:
        self._relay = hook_manager.hook
        self.notes: dict[str, list[str]] = {}
        self.pending_datasets: list[str] = []

    @property
    def hook(self) -> Self:
        return self

    def __getattr__(self, hook_name: str) -> Callable[..., Any]:
        return partial(self._call_hook, hook_name)

    def _call_hook(self, hook_name: str, **arguments: Any) -> Any:
        if hook_name in ("after_dataset_loaded", "after_dataset_saved"):
            self.pending_datasets.remove(arguments["dataset_name"])
        result = getattr(self._relay, hook_name)(**arguments)
        if hook_name in ("before_dataset_loaded", "before_dataset_saved"):
            self.pending_datasets.append(arguments["dataset_name"])
        elif hook_name == "after_node_run":
            outputs = arguments["outputs"]
            self.notes = {
                name: notes for name in outputs if (notes := _get_output_notes(outputs[name]))
            }
        return result


def _get_output_notes(data: Any) -> list[str]:
    if isinstance(data, OutOfFoldScores):
        return list(data.notes)
    if isinstance(data, dict) and isinstance(data.get("notes"), list):
        return [*map(str, data["notes"])]
    return get_notes(data) if isinstance(data, pd.DataFrame) else []


@dataclass(frozen=True)
class NodeTask:
    job: Job
    run_id: str
    store: RunStore
    is_async: bool

    def execute(
        self, catalog: DataCatalog, hook_manager: Any, snapshots: list[InputSnapshot]
    ) -> NodeRecord:
        """Execute the node and write its record; on any error, delete its outputs."""
        node, start_time = self.job.node, time.perf_counter()
        observer: Any = _NodeObserver(hook_manager)
        try:
            try:
                Task(node, catalog, self.is_async, observer, self.run_id).execute()
            finally:
                # A concurrent edit also explains a load error, so check after a failure too.
                for snapshot in snapshots:
                    snapshot.validate_unchanged()
            output_versions = {
                strip_transcoding(name): describe_version(self.store, catalog[name], self.run_id)
                for name in node.outputs
            }
            seconds = round(time.perf_counter() - start_time, 3)
            node_record = NodeRecord(
                self.job.key,
                self.run_id,
                seconds,
                self.job.input_versions,
                output_versions,
                observer.notes,
                self.job.code_digest,
            )
            self.store.write_node_record(node_record)
            if seconds > _LONG_NODE_SECONDS:
                return_freed_memory()
        except BaseException as error:
            self._delete_outputs(catalog)
            if user_error := self._translate_dataset_error(error, observer.pending_datasets):
                raise user_error from error.__cause__
            raise
        return node_record

    def execute_in_worker(
        self, catalog: DataCatalog, initialise_worker: Callable[[], Any]
    ) -> NodeRecord:
        """Execute the node idempotently, because Dask retries a task whose worker died."""
        hook_manager = initialise_worker()
        node_record = self.store.read_node_record(self.job.key)
        if node_record and node_record.run == self.run_id:
            return node_record
        self._delete_outputs(catalog)
        return self.execute(catalog, hook_manager, [])

    def _delete_outputs(self, catalog: DataCatalog) -> None:
        for dataset in filter(is_versioned, map(catalog.get, self.job.node.outputs)):
            if location := locate_dataset(dataset, self.run_id):
                location.remove()

    def _translate_dataset_error(
        self, error: BaseException, datasets: list[str]
    ) -> UserError | None:
        """Convert a DatasetError in loading or saving `datasets` to a UserError."""
        # This runs in the worker, because a pickled exception loses its causes.
        if not isinstance(error, DatasetError):
            return None
        if not datasets:
            return find_user_error(error)
        verb = "saved" if datasets[0] in self.job.node.outputs else "loaded"
        *_, cause = _iter_causes(error)
        if isinstance(cause, OSError) and verb == "saved":
            return self.store.translate_error(cause)
        return find_user_error(error) or UserError(
            f"The dataset {format_names(datasets)} cannot be {verb} "
            f"({format_error(cause)[:300]}); check its file, and its `type` in the catalog."
        )


def _iter_causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


@dataclass(frozen=True)
class WorkerInitialiser:
    """Configures the Kedro project in a worker process, and returns its hook manager."""

    installation: Installation
    logging_config: dict[str, Any]

    @classmethod
    def from_current_process(cls) -> WorkerInitialiser:
        return cls(describe_installation(), project.LOGGING.data)

    def __call__(self) -> Any:
        validate_installation(self.installation)
        if project.PACKAGE_NAME is None:
            # A cluster has one worker per CPU.
            os.environ.setdefault("OMP_NUM_THREADS", "1")
            project.configure_project(PACKAGE)
            project.configure_logging(self.logging_config)
        return _get_worker_hook_manager()


_get_worker_hook_manager = cache(create_hook_manager)
