"""Predict batches of documents on the workers of a Dask cluster."""

import os
import pickle
import threading
import uuid
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from typing import Any

import cloudpickle
import pandas as pd
from distributed import SchedulerPlugin, WorkerPlugin, get_worker

from author_id.attribution.model import FittedPipeline
from author_id.attribution.prediction_table import build_prediction_table
from author_id.errors import UserError, format_error
from author_id.runs.cache.code import CodeVersion, find_definitions
from author_id.runs.execution.cluster import Cluster
from author_id.runs.execution.worker_checks import (
    describe_installation,
    validate_worker_code,
    validate_worker_files,
)
from author_id.utils.source_hashes import clear_source_cache

# Enough to keep each worker thread busy while the client waits for the oldest batch.
_PENDING_BATCHES_PER_THREAD = 3
_POLL_SECONDS = 2


def predict_on_cluster(
    cluster: Cluster, pipeline: FittedPipeline, batches: Iterable[pd.DataFrame], open_set: bool
) -> Iterator[pd.DataFrame]:
    """Yield the prediction table of each of `batches` in order, with a bounded number pending."""
    client, plugin_name = cluster.client, f"author-id-model-{uuid.uuid4().hex}"
    pending: deque[Any] = deque()
    cluster.count_worker_threads()
    try:
        client.register_plugin(_ModelCleanup(plugin_name, client.id))
        client.register_plugin(_ModelPlugin(plugin_name, pipeline))
    except Exception as error:
        # Dask re-raises any exception from unpickling on the scheduler or on a worker.
        raise UserError(
            f"The model cannot be sent to the cluster ({format_error(error)}); install the same "
            "author-id on the scheduler and on every worker."
        ) from error
    for batch in batches:
        # Dask warns about any task above 10 MB, which one long document can exceed.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            pending.append(client.submit(_predict_batch, plugin_name, batch, open_set, pure=False))
        while len(pending) >= _PENDING_BATCHES_PER_THREAD * cluster.count_worker_threads():
            yield _wait_for_result(cluster, pending.popleft())
    while pending:
        yield _wait_for_result(cluster, pending.popleft())


def _wait_for_result(cluster: Cluster, future: Any) -> pd.DataFrame:
    while not future.done():
        with suppress(TimeoutError):
            future.exception(_POLL_SECONDS)
            break
        # This raises if the last worker has died and no other joins.
        cluster.count_worker_threads()
    table, files = future.result(cluster.timeout)
    validate_worker_files(files)
    return table


def _predict_batch(plugin_name: str, batch: pd.DataFrame, open_set: bool) -> Any:
    return get_worker().plugins[plugin_name].predict(batch, open_set)  # type: ignore[attr-defined]


class _ModelPlugin(WorkerPlugin):
    """Holds the model. The scheduler sends a plugin once to each worker, also to later ones."""

    def __init__(self, name: str, pipeline: FittedPipeline) -> None:
        self.name, self._installation = name, describe_installation()
        clear_source_cache()
        self._code = CodeVersion.from_definitions(find_definitions(pipeline))
        # Unpickling is deferred until the worker's code has been validated.
        self._payload: bytes | None = cloudpickle.dumps(pipeline)

    def setup(self, worker: Any) -> None:
        self._lock = threading.Lock()

    def predict(self, batch: pd.DataFrame, open_set: bool) -> tuple[pd.DataFrame, dict[str, str]]:
        """Return the prediction table, and the hashes of the files that the model has read."""
        with self._lock:
            if self._payload is not None:
                clear_source_cache()
                validate_worker_code(self._installation, self._code)
                # A cluster has one worker thread per CPU.
                os.environ.setdefault("OMP_NUM_THREADS", "1")
                try:
                    self._pipeline, self._payload = pickle.loads(self._payload), None
                except ImportError as error:
                    raise UserError(
                        f"A worker cannot import {error.name!r}, which the model needs; install it "
                        "on every worker."
                    ) from error
        with nullcontext() if self._pipeline.is_thread_safe else self._lock:
            table = build_prediction_table(self._pipeline, batch, open_set)
        return table, self._code.hash_observed_files()


class _ModelCleanup(SchedulerPlugin):
    """Removes the model from the cluster when its client disconnects, even by being killed."""

    def __init__(self, model_plugin_name: str, client_id: str) -> None:
        self.name = f"{model_plugin_name}-cleanup"
        self._model_plugin_name, self._client_id = model_plugin_name, client_id

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client_id:
            scheduler.remove_plugin(self.name)
            if self._model_plugin_name in scheduler.worker_plugins:
                scheduler.loop.add_callback(
                    scheduler.unregister_worker_plugin, None, self._model_plugin_name
                )
