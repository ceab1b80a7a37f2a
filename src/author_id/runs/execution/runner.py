"""The runner that every session uses. It takes its workers from the runner that the user chose."""

import os
import posixpath
import shutil
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from kedro.framework.project import pipelines
from kedro.io import DatasetError
from kedro.io.core import generate_timestamp
from kedro.pipeline import Node, Pipeline
from kedro.runner import AbstractRunner, SequentialRunner

from author_id.errors import UserError, find_user_error, format_error
from author_id.runs.cache.code import hash_package
from author_id.runs.cache.keys import CacheKeyBuilder, strip_transcoding
from author_id.runs.cache.planning import ExecutionPlan, Planner
from author_id.runs.console import NotePrinter, print_line, print_reused_nodes
from author_id.runs.execution.hooks import replay_hooks
from author_id.runs.execution.scheduling import Scheduler
from author_id.runs.execution.task import NodeTask
from author_id.runs.execution.workers import start_workers
from author_id.runs.kedro_internals import (
    describe_version,
    get_relative_path,
    is_async_runner,
    pin_version,
)
from author_id.runs.pipeline_specs import RESULT_TITLES
from author_id.runs.records import heartbeat
from author_id.runs.records.schema import DatasetVersion, RunRecord
from author_id.runs.records.store import RunStore
from author_id.runs.workflow_view import write_workflow_events
from author_id.utils.files import open_atomic
from author_id.utils.progress import track_progress
from author_id.utils.redaction import redact_parameters

# A larger result, such as a model, is hard-linked instead, if the file system allows.
_MAX_COPIED_BYTES = 5_000_000


class RecordingRunner(SequentialRunner):
    """Wraps `runner` to reuse cached nodes and record the run, including its `command`.

    `selected_run` is the run that the user named with `from_run` or `--load-versions`, if any.
    """

    def __init__(
        self,
        runner: AbstractRunner,
        store: RunStore,
        parameters: dict[str, Any],
        command: dict[str, Any],
        selected_run: RunRecord | None,
        project_path: Path,
    ) -> None:
        super().__init__(is_async_runner(runner))
        self._runner, self._store = runner, store
        self._parameters, self._command = parameters, command
        self._selected_run, self._project_path = selected_run, project_path

    def __repr__(self) -> str:
        return repr(self._runner)

    def run(
        self,
        pipeline: Pipeline,
        catalog: Any,
        hook_manager: Any = None,
        run_id: str | None = None,
        only_missing_outputs: bool = False,
    ) -> dict[str, Any]:
        """Run `pipeline`. Ignore `only_missing_outputs`, since cache keys are a stricter test."""
        ensemble, store = pipelines["__default__"], self._store
        source_run = self._selected_run if _is_analysis(pipeline, ensemble) else None
        with _translate_catalog_errors():
            planner = Planner(pipeline, ensemble, catalog, store, self._parameters, source_run)
        with heartbeat.claim_run_id(store, run_id or generate_timestamp()) as record:
            plan = self._create_plan(planner, record.id, pipeline, catalog, hook_manager)
            results = {
                *RESULT_TITLES,
                *ensemble.outputs(),
                *pipeline.outputs() - ensemble.all_outputs(),
            }
            copied_results = {
                name
                for name in results & plan.reused_versions.keys()
                if plan.reused_versions[name].path
            }
            self._fill_record(record, plan, planner.key_builder)
            record.files = self._list_version_files(record.id, plan, copied_results, catalog)
            try:
                with heartbeat.record_run(store, record):
                    tasks = {
                        job.node: NodeTask(job, record.id, store, is_async_runner(self._runner))
                        for job in plan.jobs
                    }
                    raw_inputs = planner.key_builder.input_fingerprints
                    scheduler = Scheduler(tasks, catalog, hook_manager, raw_inputs)
                    self._execute_tasks(record, pipeline, scheduler)
                    for name in copied_results:
                        record.datasets[name] = self._copy_version(
                            plan.reused_versions[name], catalog[name], record.id
                        )
                    if "metrics" in record.datasets:
                        record.scores = catalog.load("metrics")
            finally:
                # The Workflow tab shows only the default pipeline.
                if not set(pipeline.nodes).isdisjoint(ensemble.nodes):
                    write_workflow_events(self._project_path, ensemble, record)
        return {name: catalog[name] for name in pipeline.outputs()}

    def _create_plan(
        self, planner: Planner, run_id: str, pipeline: Pipeline, catalog: Any, hook_manager: Any
    ) -> ExecutionPlan:
        """Plan the run, pin the catalog's versions to it, and call the reused nodes' hooks."""

        def plan_and_pin(forced: set[Node]) -> ExecutionPlan:
            with _translate_catalog_errors():
                plan = planner.create_plan(run_id, self._parameters["from_run"], forced)
            self._pin_versions(run_id, plan, pipeline, catalog)
            return plan

        plan = plan_and_pin(set(pipeline.nodes if self._parameters["recompute"] else ()))
        reused_nodes = [node for node in pipeline.nodes if node.name in plan.reused_nodes]
        invalid_nodes = replay_hooks(reused_nodes, catalog, hook_manager, run_id)
        return plan_and_pin(invalid_nodes) if invalid_nodes else plan

    def _fill_record(
        self, record: RunRecord, plan: ExecutionPlan, key_builder: CacheKeyBuilder
    ) -> None:
        runner_name = type(self._runner).__name__
        record.command = redact_parameters({**self._command, "runner": runner_name})
        record.parameters = redact_parameters(self._parameters)
        del record.parameters["plan"]
        record.inputs = {
            name: fingerprint.hashes for name, fingerprint in key_builder.input_fingerprints.items()
        }
        record.code, record.packages = hash_package(), key_builder.packages
        record.continues, record.steps = plan.continued_run_id, dict(plan.reused_nodes)
        record.datasets = dict(plan.reused_versions)

    def _list_version_files(
        self, run_id: str, plan: ExecutionPlan, copied_results: set[str], catalog: Any
    ) -> list[str]:
        """Return the relative path of every dataset version that the run reads or writes."""
        output_names = [*copied_results, *(name for job in plan.jobs for name in job.node.outputs)]
        paths = [get_relative_path(self._store, catalog[name], run_id) for name in output_names]
        paths += [version.path for version in plan.existing_versions.values()]
        return sorted(filter(None, paths))

    def _pin_versions(
        self, run_id: str, plan: ExecutionPlan, pipeline: Pipeline, catalog: Any
    ) -> None:
        """Set each dataset to load its planned version and to save under `run_id`."""
        versions = {name: version.version for name, version in plan.existing_versions.items()}
        versions |= {
            strip_transcoding(name): run_id for job in plan.jobs for name in job.node.outputs
        }
        for name in pipeline.datasets() | set(catalog.keys()):
            if strip_transcoding(name) in versions:
                pin_version(catalog[name], versions[strip_transcoding(name)], run_id)

    def _execute_tasks(self, record: RunRecord, pipeline: Pipeline, scheduler: Scheduler) -> None:
        """Execute the tasks and add them to `record`, which already lists the reused nodes."""
        note_printer = NotePrinter()
        if record.continues:
            print_line(f"Continuing the run {record.continues}.")
        for node_record in record.steps.values():
            note_printer.print_notes(node_record.notes)
        print_reused_nodes([node.name for node in pipeline.nodes], record.steps)
        if not scheduler.tasks:
            return
        with start_workers(self._runner, Pipeline(scheduler.tasks)) as workers:
            finished = scheduler.execute_tasks(workers)
            for node, node_record in track_progress(finished, "nodes", len(scheduler.tasks)):
                record.steps[node.name] = node_record
                record.datasets |= node_record.wrote
                note_printer.print_notes(node_record.notes)

    def _copy_version(self, version: DatasetVersion, dataset: Any, run_id: str) -> DatasetVersion:
        """Copy a reused result to version `run_id`, so that the newest file is the newest run's."""
        store, relative_path = self._store, get_relative_path(self._store, dataset, run_id)
        assert version.path and relative_path
        source, target = store.get_path(version.path), store.get_path(relative_path)
        try:
            if "file" not in store.filesystem.protocol or store.filesystem.isdir(source):
                store.filesystem.copy(source, target, recursive=store.filesystem.isdir(source))
            elif not _try_hard_link(store, source, target):
                with (
                    store.filesystem.open(source) as source_stream,
                    open_atomic(target) as target_stream,
                ):
                    shutil.copyfileobj(source_stream, target_stream)
        except (OSError, UserError) as error:
            raise store.translate_error(error) from error
        pin_version(dataset, run_id, run_id)
        return describe_version(store, dataset, run_id)


def _is_analysis(selected: Pipeline, ensemble: Pipeline) -> bool:
    """Return whether `selected` is a part of `ensemble` on which no built-in result depends."""
    result_nodes = ensemble.to_outputs(*RESULT_TITLES.keys() & ensemble.all_outputs()).nodes
    return set(selected.nodes) <= set(ensemble.nodes) - set(result_nodes)


def _try_hard_link(store: RunStore, source: str, target: str) -> bool:
    """Link `target` to a `source` above `_MAX_COPIED_BYTES`; return whether it was linked."""
    if store.filesystem.size(source) > _MAX_COPIED_BYTES:
        with suppress(OSError):
            store.filesystem.makedirs(posixpath.dirname(target), exist_ok=True)
            os.link(source, target)
            return True
    return False


@contextmanager
def _translate_catalog_errors() -> Iterator[None]:
    try:
        yield
    except DatasetError as error:
        reason = textwrap.shorten(format_error(error), 300)
        raise find_user_error(error) or UserError(
            f"An entry of the catalog cannot be used ({reason}); correct its `type` and arguments."
        ) from error
