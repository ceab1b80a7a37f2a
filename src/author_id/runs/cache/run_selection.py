"""Select an earlier run, and reject inputs that would mix runs on different data."""

from collections.abc import Iterable
from typing import Any

from kedro.io.core import VersionNotFoundError
from kedro.pipeline import Node

from author_id.errors import UserError, format_names
from author_id.runs.cache.keys import strip_transcoding
from author_id.runs.kedro_internals import is_versioned, unwrap_cached_dataset
from author_id.runs.records.schema import RunRecord
from author_id.runs.records.store import RUN_ID, RunStore

# These fix the rows, labels and folds to which all later datasets are aligned.
_DATA_DATASETS = ("documents_train", "documents_test", "passages_train", "passages_test", "targets")


def select_run(
    store: RunStore, from_run: object, load_versions: dict[str, str]
) -> RunRecord | None:
    """Return the complete run that `from_run` names, or the one that has all `load_versions`."""
    if from_run is None and not load_versions:
        return None
    records = list(store.iter_complete_records(from_run))
    # Any other version was saved by hand, and Kedro loads it as usual.
    run_versions = {
        strip_transcoding(name): version
        for name, version in load_versions.items()
        if list_run_versions(store, [version])
    }
    if from_run is None and not run_versions:
        return None
    # The run that wrote a version comes before the later runs that reused it.
    for record in sorted(records, key=lambda record: record.id not in run_versions.values()):
        if all(
            name in record.datasets and version in (record.id, record.datasets[name].version)
            for name, version in run_versions.items()
        ):
            return record
    subject = "No complete run has" if from_run is None else f"The run {records[0].id} lacks"
    raise UserError(
        f"{subject} those versions of {format_names(run_versions)} together, so --load-versions "
        "would mix runs; give one id from `author-id runs list` for every dataset."
    )


def validate_unproduced_input(store: RunStore, node: Node, name: str, dataset: Any) -> None:
    """Raise UserError if `dataset`, which no node writes, would load an earlier run's output."""
    if not is_versioned(dataset):
        return
    try:
        version = unwrap_cached_dataset(dataset).resolve_load_version()
    except VersionNotFoundError:
        version = None
    if version is None or list_run_versions(store, [version]):
        raise UserError(
            f"The node {node.name!r} reads {name!r}, which no node writes with this preset and "
            "input; add its model to the preset or supply its input, or run the node alone on "
            f"one earlier run with `--nodes {node.name} --params from_run=ID`."
        )


def validate_raw_input(run: RunRecord, name: str, hashes: dict[str, str | None]) -> None:
    """Raise UserError if the raw input `name` has other contents than it had in `run`."""
    if name in run.inputs and [*run.inputs[name].values()] != [*hashes.values()]:
        raise UserError(
            f"The input {name!r} has changed since the run {run.id}, so it does not match that "
            "run's outputs; restore it, or run the whole pipeline."
        )


def find_conflicting_data(
    dataset: str, lineage: list[RunRecord], reference_run: RunRecord
) -> str | None:
    """Return the data behind `dataset` that `reference_run` has in another version, if any.

    `lineage` is the run that has `dataset`, followed by the run that it continues.
    """
    producers = {
        (name, version.version): node_record
        for record in lineage
        for node_record in record.steps.values()
        for name, version in node_record.wrote.items()
    }
    # A reused result is copied to a new version, so its producer is found by name.
    ancestors = [
        (dataset, node_record.wrote[dataset].version)
        for node_record in lineage[0].steps.values()
        if dataset in node_record.wrote
    ]
    for name, version in ancestors:
        expected = reference_run.datasets.get(name) if name in _DATA_DATASETS else None
        if expected and expected.version != version:
            return name
        if producer := producers.get((name, version)):
            ancestors += [each for each in producer.read.items() if each not in ancestors]
    return None


def list_run_versions(store: RunStore, versions: Iterable[str]) -> set[str]:
    """Return those of `versions` that a run wrote. Any other was saved by hand."""
    versions, run_versions = set(versions), set(store.list_run_ids())
    if not versions <= run_versions:
        # Versions outlast their run's record if it is deleted, or pruned while they are in use.
        run_versions.update(node_record.run for node_record in store.iter_node_records())
        records = (each for each in store.read_records() if isinstance(each, RunRecord))
        run_versions.update(RUN_ID.findall(str([record.files for record in records])))
    return versions & run_versions
