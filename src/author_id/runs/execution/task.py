"""Execute one node and write its record, in this process or in a worker."""

import os
import time
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Any

from kedro.framework import project
from kedro.io import DataCatalog, DatasetError
from kedro.runner import Task

from author_id.errors import UserError, find_user_error, format_error
from author_id.runs.cache.keys import strip_transcoding
from author_id.runs.cache.planning import Job
from author_id.runs.execution.hooks import NodeObserver
from author_id.runs.execution.worker_checks import Installation, validate_worker_code
from author_id.runs.kedro_internals import (
    create_hook_manager,
    describe_version,
    is_versioned,
    locate_dataset,
)
from author_id.runs.records.schema import NodeRecord
from author_id.runs.records.store import RunStore
from author_id.utils.allocator import return_freed_memory
from author_id.utils.source_hashes import PACKAGE, clear_source_cache, compute_digest

# A shorter node frees little memory, and returning it costs page faults in the next one.
_LONG_NODE_SECONDS = 0.1

_get_worker_hook_manager = cache(create_hook_manager)


@dataclass(frozen=True)
class NodeTask:
    job: Job
    run_id: str
    store: RunStore
    is_async: bool

    def execute(self, catalog: DataCatalog, hook_manager: Any) -> NodeRecord:
        """Execute the node and write its record; on any error, delete its outputs."""
        start_time = time.perf_counter()
        observer: Any = NodeObserver(hook_manager)
        try:
            try:
                Task(self.job.node, catalog, self.is_async, observer, self.run_id).execute()
            finally:
                # A concurrent edit also explains a load error, so check after a failure too.
                for snapshot in chain(*self.job.fingerprint.raw_inputs.values()):
                    snapshot.validate_unchanged()
            node_record = self._create_record(catalog, observer, time.perf_counter() - start_time)
            self.store.write_node_record(node_record)
        except BaseException as error:
            self._delete_outputs(catalog)
            # A pickled exception loses its causes, so translate it in the worker.
            if isinstance(error, DatasetError):
                raise self._translate_dataset_error(error) from error.__cause__
            raise
        if node_record.seconds > _LONG_NODE_SECONDS:
            return_freed_memory()
        return node_record

    def execute_in_worker(
        self, catalog: DataCatalog, installation: Installation, logging_config: dict[str, Any]
    ) -> NodeRecord:
        """Execute the node idempotently, because Dask retries a task whose worker died."""
        clear_source_cache()
        validate_worker_code(installation, self.job.fingerprint.code)
        if project.PACKAGE_NAME is None:
            # A cluster has one worker per CPU.
            os.environ.setdefault("OMP_NUM_THREADS", "1")
            project.configure_project(PACKAGE)
            project.configure_logging(logging_config)
        node_record = self.store.read_node_record(self.job.key)
        if node_record and node_record.run == self.run_id:
            return node_record
        self._delete_outputs(catalog)
        return self.execute(catalog, _get_worker_hook_manager())

    def _create_record(
        self, catalog: DataCatalog, observer: NodeObserver, seconds: float
    ) -> NodeRecord:
        job, code = self.job, self.job.fingerprint.code
        # A late import may have given the node newer code than its key describes.
        is_reusable = not (observer.is_data_modified or code.find_changed_module())
        return NodeRecord(
            key=job.key if is_reusable else compute_digest(job.key, self.run_id),
            run=self.run_id,
            seconds=round(seconds, 3),
            read=job.input_versions,
            wrote={
                strip_transcoding(name): describe_version(self.store, catalog[name], self.run_id)
                for name in job.node.outputs
            },
            notes=observer.notes,
            code=job.fingerprint.code_digest,
            files=code.hash_observed_files(),
        )

    def _delete_outputs(self, catalog: DataCatalog) -> None:
        for dataset in filter(is_versioned, map(catalog.get, self.job.node.outputs)):
            if location := locate_dataset(dataset, self.run_id):
                location.remove()

    def _translate_dataset_error(self, error: DatasetError) -> UserError:
        # The catalog starts its message with the dataset's name.
        name, cause = str(error).partition(": ")[0], error.__cause__ or error
        while cause.__cause__:
            cause = cause.__cause__
        verb = "saved" if name in self.job.node.outputs else "loaded"
        if isinstance(cause, OSError) and verb == "saved":
            return self.store.translate_error(cause)
        return find_user_error(error) or UserError(
            f"The dataset {name[:100]!r} cannot be {verb} ({format_error(cause)[:300]}); check "
            "its file, and its `type` in the catalog."
        )
