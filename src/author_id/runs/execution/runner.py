"""The runner that every session uses. It takes its workers from the runner that the user chose."""

import posixpath
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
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
from author_id.runs.cache.planning import ExecutionPlan, Job, Planner
from author_id.runs.console import print_line, print_notes, print_reused_nodes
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
from author_id.runs.pipeline_specs import PIPELINE_SPECS, RESULT_TITLES
from author_id.runs.records import heartbeat
from author_id.runs.records.schema import RunRecord
from author_id.runs.records.store import RunStore
from author_id.runs.workflow_view import write_workflow_events
from author_id.utils.progress import track_progress
from author_id.utils.redaction import redact_parameters


@dataclass(repr=False, eq=False)
class RecordingRunner(SequentialRunner):
    """Wraps `runner` to reuse cached nodes and record the run, including its `command`.

    `selected_run` is the run that the user named with `from_run` or `--load-versions`, if any.
    """

    runner: AbstractRunner
    store: RunStore
    parameters: dict[str, Any]
    command: dict[str, Any]
    selected_run: RunRecord | None
    project_path: Path

    def run(
        self,
        pipeline: Pipeline,
        catalog: Any,
        hook_manager: Any = None,
        run_id: str | None = None,
        only_missing_outputs: bool = False,
    ) -> dict[str, Any]:
        """Run `pipeline`. Ignore `only_missing_outputs`, since cache keys are a stricter test."""
        ensemble, store = pipelines["__default__"], self.store
        source_run = self.selected_run if _is_analysis(pipeline, ensemble) else None
        with _translate_catalog_errors():
            planner = Planner(pipeline, ensemble, catalog, store, self.parameters, source_run)
        with heartbeat.claim_run_id(store, run_id or generate_timestamp()) as record:
            plan = self._create_plan(planner, record.id, pipeline, catalog, hook_manager)
            results = {
                *RESULT_TITLES,
                *ensemble.outputs(),
                *pipeline.outputs() - ensemble.all_outputs(),
            }
            copies = results & {name for name, each in plan.reused_versions.items() if each.path}
            self._fill_record(record, plan, planner.key_builder)
            outputs = [*copies, *(name for job in plan.jobs for name in job.node.outputs)]
            paths = [get_relative_path(store, catalog[name], record.id) for name in outputs]
            paths += [each.path for each in (record.datasets | plan.external_versions).values()]
            record.files = sorted(filter(None, paths))
            try:
                with heartbeat.record_run(store, record):
                    self._execute_jobs(record, plan.jobs, pipeline, catalog, hook_manager)
                    for name in copies:
                        self._copy_result(record, name, catalog[name])
                    if "metrics" in record.datasets:
                        record.scores = catalog.load("metrics")
            finally:
                # The Workflow tab shows only the default pipeline.
                if not set(pipeline.nodes).isdisjoint(ensemble.nodes):
                    write_workflow_events(self.project_path, ensemble, record)
        return {name: catalog[name] for name in pipeline.outputs()}

    def _create_plan(
        self, planner: Planner, run_id: str, pipeline: Pipeline, catalog: Any, hook_manager: Any
    ) -> ExecutionPlan:
        """Plan the run, pin the catalog's versions to it, and call the reused nodes' hooks."""

        def plan_and_pin(forced: set[Node]) -> ExecutionPlan:
            with _translate_catalog_errors():
                plan = planner.create_plan(run_id, self.parameters["from_run"], forced)
            for name in pipeline.datasets() | set(catalog.keys()):
                if version := plan.versions.get(strip_transcoding(name)):
                    pin_version(catalog[name], version, run_id)
            return plan

        plan = plan_and_pin(set(pipeline.nodes if self.parameters["recompute"] else ()))
        reused_nodes = [node for node in pipeline.nodes if node.name in plan.reused_nodes]
        invalid_nodes = replay_hooks(reused_nodes, catalog, hook_manager, run_id)
        return plan_and_pin(invalid_nodes) if invalid_nodes else plan

    def _fill_record(
        self, record: RunRecord, plan: ExecutionPlan, key_builder: CacheKeyBuilder
    ) -> None:
        record.command = redact_parameters({**self.command, "runner": type(self.runner).__name__})
        record.parameters = redact_parameters(self.parameters)
        del record.parameters["plan"]
        record.inputs = key_builder.get_input_hashes()
        record.code, record.packages = hash_package(), key_builder.packages
        record.continues, record.steps = plan.continued_run_id, dict(plan.reused_nodes)
        record.datasets = dict(plan.reused_versions)

    def _execute_jobs(
        self, record: RunRecord, jobs: list[Job], pipeline: Pipeline, catalog: Any, hooks: Any
    ) -> None:
        """Execute `jobs` and add them to `record`, which already lists the reused nodes."""
        printed_notes = set[tuple[str, bool]]()
        if record.continues:
            print_line(f"Continuing the run {record.continues}.")
        for node_record in record.steps.values():
            print_notes(node_record.notes, printed_notes)
        print_reused_nodes([node.name for node in pipeline.nodes], record.steps)
        if not jobs:
            return
        is_async = is_async_runner(self.runner)
        tasks = {job.node: NodeTask(job, record.id, self.store, is_async) for job in jobs}
        with start_workers(self.runner, Pipeline(tasks), catalog, hooks) as workers:
            finished = Scheduler(tasks, workers, catalog, hooks).execute_tasks()
            for node, node_record in track_progress(finished, "nodes", len(tasks)):
                record.steps[node.name] = node_record
                record.datasets |= node_record.wrote
                print_notes(node_record.notes, printed_notes)

    def _copy_result(self, record: RunRecord, name: str, dataset: Any) -> None:
        """Copy a reused result to the run's version, so that the newest file is its own."""
        filesystem = self.store.filesystem
        source, target = (
            self.store.get_path(str(get_relative_path(self.store, dataset, version)))
            for version in (record.datasets[name].version, record.id)
        )
        try:
            filesystem.makedirs(posixpath.dirname(target), exist_ok=True)
            if filesystem.isdir(source):
                filesystem.copy(source, target, recursive=True)
            else:
                filesystem.cp_file(source, target)
        except OSError as error:
            raise self.store.translate_error(error) from error
        pin_version(dataset, record.id, record.id)
        record.datasets[name] = describe_version(self.store, dataset, record.id)


def _is_analysis(selected: Pipeline, ensemble: Pipeline) -> bool:
    """Return whether `selected` is a part of `ensemble` on which no built-in result depends."""
    stages = [spec for spec in PIPELINE_SPECS.values() if not spec.is_standalone]
    results = {name for spec in stages for name in spec.results}
    result_nodes = ensemble.to_outputs(*results & ensemble.all_outputs()).nodes
    return set(selected.nodes) <= set(ensemble.nodes) - set(result_nodes)


@contextmanager
def _translate_catalog_errors() -> Iterator[None]:
    try:
        yield
    except DatasetError as error:
        reason = textwrap.shorten(format_error(error), 300)
        raise find_user_error(error) or UserError(
            f"An entry of the catalog cannot be used ({reason}); correct its `type` and arguments."
        ) from error
