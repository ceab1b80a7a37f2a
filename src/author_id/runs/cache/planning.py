"""Decide which nodes a run executes, and which version of each dataset it reads.

A node's cache key includes the versions of its inputs. Executing a node again therefore
invalidates all downstream nodes, and the outputs of two different fits are never combined.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from kedro.io import DataCatalog
from kedro.pipeline import Node, Pipeline

from author_id.errors import UserError, format_names
from author_id.runs.cache.keys import (
    CacheKeyBuilder,
    NodeFingerprint,
    holds_objects,
    strip_transcoding,
)
from author_id.runs.cache.observation import hash_path
from author_id.runs.cache.run_selection import (
    list_run_versions,
    validate_raw_input,
    validate_unproduced_input,
)
from author_id.runs.kedro_internals import describe_version, get_load_version, is_versioned
from author_id.runs.records.schema import DatasetVersion, NodeRecord, RunRecord
from author_id.runs.records.store import RunStore
from author_id.utils.source_hashes import compute_digest

_FULL_RUN_REMEDY = "run the whole pipeline, which reuses unchanged nodes"
_SOURCE_RUN_REMEDY = ", or give an analysis node that run's outputs with `--params from_run=ID`"


@dataclass(frozen=True)
class Job:
    """A node to execute, with its cache key and the version of each upstream input."""

    node: Node
    key: str
    input_versions: dict[str, str]
    fingerprint: NodeFingerprint


@dataclass
class ExecutionPlan:
    jobs: list[Job] = field(default_factory=list)
    reused_nodes: dict[str, NodeRecord] = field(default_factory=dict)
    """The selected nodes with cached outputs, and the valid nodes of the continued run."""
    reused_versions: dict[str, DatasetVersion] = field(default_factory=dict)
    external_versions: dict[str, DatasetVersion] = field(default_factory=dict)
    """The versions that a standalone pipeline, such as `predict`, reads from a training run."""
    versions: dict[str, str] = field(default_factory=dict)
    """The version that the run loads of each dataset."""
    continued_run_id: str | None = None

    def reuse_node(self, node: Node, node_record: NodeRecord) -> None:
        self.reused_nodes[node.name] = node_record
        self.reused_versions |= node_record.wrote
        self.versions |= {name: each.version for name, each in node_record.wrote.items()}


class _IncompatibleRunError(Exception):
    """A previous run cannot be continued. The message is the reason."""


class Planner:
    """Plans the execution of `selected`, the requested nodes; `ensemble` is the full pipeline.

    With `source_run`, the selected nodes read that run's outputs as they are, whatever code and
    settings made them.
    """

    def __init__(
        self,
        selected: Pipeline,
        ensemble: Pipeline,
        catalog: DataCatalog,
        store: RunStore,
        parameters: dict[str, Any],
        source_run: RunRecord | None = None,
    ) -> None:
        self._catalog, self._store, self._source_run = catalog, store, source_run
        self._selected = set(selected.nodes)
        input_names = {strip_transcoding(name) for name in selected.inputs()}
        training_inputs = input_names & _get_output_names(ensemble)
        # `predict` loads the saved model regardless of the current training parameters.
        is_disjoint = self._selected.isdisjoint(ensemble.nodes)
        is_standalone = source_run or (is_disjoint and training_inputs <= {"saved_model"})
        self._nodes = (selected if is_standalone else selected + ensemble).nodes
        self._producers = {
            strip_transcoding(name): node for node in self._nodes for name in node.outputs
        }
        self._produced_datasets = _get_output_names(ensemble) | set(self._producers)
        self._produced_datasets.update(source_run.datasets if source_run else ())
        self._required_inputs = sorted(input_names & self._produced_datasets)
        self.key_builder = CacheKeyBuilder(
            catalog, store, self._producers, self._produced_datasets, parameters
        )
        self._dataset_names = {strip_transcoding(name): name for name in selected.inputs()}
        for node in selected.nodes:
            self._validate_and_fingerprint(node)

    def _validate_and_fingerprint(self, node: Node) -> NodeFingerprint:
        for name in (*node.inputs, *node.outputs):
            if name not in self._catalog and strip_transcoding(name) not in self._produced_datasets:
                raise UserError(
                    f"The node {node.name!r} reads {name!r}, which is not in the catalog or the "
                    "parameters and comes from no node; correct the name or add it."
                )
            dataset = self._catalog.get(name, fallback_to_runtime_pattern=True)
            if strip_transcoding(name) not in self._produced_datasets:
                validate_unproduced_input(self._store, node, name, dataset)
            elif version := get_load_version(dataset):
                self._validate_load_version(node, name, version)
        return self.key_builder.get_fingerprint(node)

    def _validate_load_version(self, node: Node, name: str, version: str) -> None:
        if node in self._selected and name in node.outputs:
            raise UserError(
                f"--load-versions names {name!r}, which this run writes; select only the nodes "
                "that read it, with --nodes or --from-inputs."
            )
        if not list_run_versions(self._store, [version]):
            raise UserError(
                f"--load-versions gives {name!r} the version {version!r}, which no run wrote; "
                "use an id from `author-id runs list`."
            )

    def create_plan(self, run_id: str, from_run: object, forced: Collection[Node]) -> ExecutionPlan:
        """Plan run `run_id`, which executes at least the nodes in `forced`.

        A partial run continues `from_run` or the newest compatible run.
        """
        external_versions = {
            name: self._find_external_version(name, from_run)
            for name in self._required_inputs
            if name not in self._producers
        }
        if self._source_run:
            for name, hashes in self.key_builder.get_input_hashes().items():
                validate_raw_input(self._source_run, name, hashes)
        is_continuation = from_run is not None and len(self._selected) < len(self._nodes)
        if len(external_versions) == len(self._required_inputs) and not is_continuation:
            plan = self._plan_nodes(run_id, None, external_versions, forced)
            plan.continued_run_id = self._source_run.id if self._source_run else None
            return plan
        messages = []
        for previous_run in self._store.iter_complete_records(from_run):
            try:
                return self._plan_nodes(run_id, previous_run, external_versions, forced)
            except _IncompatibleRunError as error:
                if previous_run.datasets.keys() & self._producers.keys():
                    messages.append(
                        f"The run {previous_run.id} cannot be continued, since {error}."
                    )
        if messages:
            raise UserError(messages[0])
        raise self._create_missing_input_error(self._required_inputs[0], from_run)

    def _create_missing_input_error(self, name: str, from_run: object) -> UserError:
        searched_runs = (
            f"the run {from_run}" if from_run else f"any complete run in {self._store.display_path}"
        )
        return UserError(
            f"These nodes need {name!r}, which is not in {searched_runs}; "
            "run the whole pipeline first, with `kedro run --pipeline=ensemble`."
        )

    def _find_external_version(self, name: str, from_run: object) -> DatasetVersion:
        previous_run = self._store.find_latest_record(name, from_run)
        if previous_run is None or not is_versioned(self._catalog[self._dataset_names[name]]):
            raise self._create_missing_input_error(name, from_run)
        return previous_run.datasets[name]

    def _plan_nodes(
        self,
        run_id: str,
        previous_run: RunRecord | None,
        external_versions: dict[str, DatasetVersion],
        forced: Collection[Node],
    ) -> ExecutionPlan:
        """Visit the nodes in topological order, and reuse each one or add a job for it."""
        plan = ExecutionPlan(
            external_versions=external_versions,
            continued_run_id=previous_run.id if previous_run else None,
        )
        stored_keys = self._store.list_node_keys()
        versions = plan.versions = {name: each.version for name, each in external_versions.items()}
        for node in self._nodes:
            input_versions = {
                name: versions.get(name, "")
                for name in map(strip_transcoding, node.inputs)
                if name in self._produced_datasets
            }
            previous_record = previous_run.steps.get(node.name) if previous_run else None
            if node not in self._selected:
                if previous_run:
                    self._continue_node(plan, node, input_versions, previous_record)
                continue
            fingerprint = self.key_builder.get_fingerprint(node)
            key = compute_digest(fingerprint.digest, input_versions)
            can_reuse = fingerprint.is_cacheable and bool(node.outputs) and node not in forced
            if self._reads_external_objects(node, external_versions):
                key, can_reuse = compute_digest(key, run_id), False
            stored_record = self._store.read_node_record(key) if key in stored_keys else None
            # The continued run's record comes first, since its later nodes read those versions.
            for node_record in filter(None, (previous_record, stored_record) if can_reuse else ()):
                if node_record.key == key and self._is_record_valid(node, node_record):
                    plan.reuse_node(node, node_record)
                    break
            else:
                plan.jobs.append(Job(node, key, input_versions, fingerprint))
                versions |= dict.fromkeys(map(strip_transcoding, node.outputs), run_id)
        return plan

    def _reads_external_objects(self, node: Node, external_names: Collection[str]) -> bool:
        """Return whether `node` loads objects whose classes no key in this run covers."""
        return any(
            strip_transcoding(name) in external_names and holds_objects(self._catalog[name])
            for name in node.inputs
        )

    def _is_record_valid(self, node: Node, node_record: NodeRecord) -> bool:
        return not (_has_edited_file(node_record) or self._list_lost_outputs(node, node_record))

    def _list_lost_outputs(self, node: Node, node_record: NodeRecord) -> list[str]:
        """Return the outputs that have no file, or one with another stamp than recorded."""
        lost_names = []
        for name in node.outputs:
            recorded = node_record.wrote[strip_transcoding(name)]
            current = describe_version(self._store, self._catalog[name], recorded.version)
            if current.stamp is None or current.stamp != recorded.stamp:
                lost_names.append(strip_transcoding(name))
        return lost_names

    def _continue_node(
        self,
        plan: ExecutionPlan,
        node: Node,
        input_versions: dict[str, str],
        node_record: NodeRecord | None,
    ) -> None:
        """Add the continued run's outputs of the unselected `node` to `plan`, if still valid."""
        try:
            node_record = self._validate_record(node, input_versions, node_record)
        except UserError, _IncompatibleRunError:
            if node in self._upstream_nodes:
                raise
            return
        plan.reuse_node(node, node_record)
        # A lost version affects only the nodes that read it.
        for name in self._list_lost_outputs(node, node_record):
            if name in self._required_inputs:
                raise _IncompatibleRunError(
                    f"its {name!r} was not saved, or was deleted or modified; {_FULL_RUN_REMEDY}"
                )
            del plan.reused_versions[name]

    @cached_property
    def _upstream_nodes(self) -> set[Node]:
        return set(Pipeline(self._nodes).to_nodes(*(node.name for node in self._selected)).nodes)

    def _validate_record(
        self, node: Node, input_versions: dict[str, str], node_record: NodeRecord | None
    ) -> NodeRecord:
        """Return `node_record` if executing `node` now would give the same outputs."""
        name = format_names(node.outputs[-1:])
        if node_record is None:
            raise _IncompatibleRunError(
                f"it has no {name}; run the preceding stages, or {_FULL_RUN_REMEDY}"
            )
        fingerprint = self._validate_and_fingerprint(node)
        if node_record.code != fingerprint.code_digest or _has_edited_file(node_record):
            raise _IncompatibleRunError(
                f"the source code or a library behind its {name}, or a file that it reads, has "
                f"changed; {_FULL_RUN_REMEDY}{_SOURCE_RUN_REMEDY}"
            )
        if node_record.key != compute_digest(fingerprint.digest, input_versions):
            raise _IncompatibleRunError(
                f"its {name} was made from other data or settings; restore them, or "
                f"{_FULL_RUN_REMEDY}"
            )
        return node_record


def _has_edited_file(node_record: NodeRecord) -> bool:
    """Return whether a file that the node's code read has other contents now."""
    return any(hash_path(path) != digest for path, digest in node_record.files.items())


def _get_output_names(pipeline: Pipeline) -> set[str]:
    return {strip_transcoding(name) for name in pipeline.all_outputs()}
