"""Delete old runs. Only dataset versions that a run record lists are deleted."""

import posixpath
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from author_id.errors import UserError
from author_id.runs.records.heartbeat import is_in_progress
from author_id.runs.records.schema import DatasetVersion, RunRecord
from author_id.runs.records.stamps import compute_stamp
from author_id.runs.records.store import RUN_ID, RunStore, select_latest_record

# The newest complete run that has one of these datasets is never pruned.
_PROTECTED_DATASETS = ("saved_model", "submission")
PRUNE_TIMEOUT_SECONDS = 30
_ADVICE = " and may reference any version, so no data was deleted", ", then prune again"
# The suffix of the temporary file that a killed `utils.files.open_atomic` leaves.
_TEMPORARY_SUFFIX = re.compile(r"\.[0-9a-f]{8}\.part$")


@dataclass(frozen=True)
class PruneResult:
    deleted_ids: list[str]
    retained_count: int
    freed_bytes: int


def prune_runs(
    store: RunStore, keep: int, dry_run: bool = False, pinned_runs: Iterable[object] = ()
) -> PruneResult:
    """Delete old runs and the versions that only they use.

    The newest `keep` complete runs remain, as do tagged runs and those that `pinned_runs` names.
    """
    pinned_ids = {
        run_id for run in (*pinned_runs, *store.read_tags()) for run_id in store.match_run_ids(run)
    }
    records = [*store.iter_records(advice=_ADVICE)]
    retained_ids = pinned_ids | _select_retained_ids(records, keep)
    expired = [record for record in records if record.id not in retained_ids]
    expired_ids = {record.id for record in expired}
    retained = [record for record in records if record.id in retained_ids]
    files = _collect_files(expired) - _collect_files(retained)
    node_records = [
        node_record
        for node_record in store.iter_node_records()
        if any(version.path in files for version in node_record.wrote.values())
    ]
    versions = [version for node_record in node_records for version in node_record.wrote.values()]
    versions += [version for record in expired for version in record.datasets.values()]
    versions_by_path = {version.path: version for version in versions}
    if not dry_run:
        # Invalidate the records first, so that an interrupted prune leaves no usable run.
        # Deleting node records before renaming frees a block if the directory has to grow.
        for node_record in node_records:
            store.delete_node_record(node_record.key)
        for record in expired:
            store.mark_pruned(record.id)
        # A run that has just started may have selected some of the files.
        files -= _collect_files(_wait_for_starting_runs(store, excluded_ids=expired_ids))
    freed_bytes = sum(
        _delete_version(store, file, versions_by_path.get(file), dry_run) for file in files
    )
    for run_id in () if dry_run else expired_ids:
        store.delete_record(run_id)
    return PruneResult(sorted(expired_ids), len(retained), freed_bytes)


def _select_retained_ids(records: list[RunRecord], keep: int) -> set[str]:
    complete = [record for record in records if record.status == "complete"]
    retained = [*complete[:keep], *filter(is_in_progress, records)]
    retained += filter(None, (select_latest_record(complete, name) for name in _PROTECTED_DATASETS))
    # The next run resumes from an interrupted one.
    retained += [record for record in records[:1] if record.status in ("running", "failed")]
    return {record.id for record in retained}


def _collect_files(records: list[RunRecord]) -> set[str]:
    return {file for record in records for file in record.files}


def _wait_for_starting_runs(store: RunStore, excluded_ids: set[str]) -> list[RunRecord]:
    """Return the records outside `excluded_ids` once every live run has listed its files."""
    deadline = time.monotonic() + PRUNE_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        records = [*store.iter_records(set(store.list_run_ids()) - excluded_ids, _ADVICE)]
        if not any(record.status == "starting" and is_in_progress(record) for record in records):
            return records
        time.sleep(0.2)
    raise UserError("A run is just starting, so no data was deleted; prune again in a minute.")


def _delete_version(
    store: RunStore, file: str, version: DatasetVersion | None, dry_run: bool
) -> int:
    """Delete one version and the directories that this empties; return the bytes freed."""
    version_directory = posixpath.dirname(file)
    if ".." in file.split("/") or not RUN_ID.fullmatch(posixpath.basename(version_directory)):
        return 0
    directory, path = store.get_path(version_directory), store.get_path(file)
    listing = store.filesystem.find(directory, detail=True)
    recorded_paths = {path, *_list_recorded_members(path, version, listing)}
    deletable = {
        name: info
        for name, info in listing.items()
        if name in recorded_paths or _TEMPORARY_SUFFIX.sub("", name) == path
    }
    if not dry_run:
        for name in deletable:
            # A concurrent prune may delete it first.
            with suppress(FileNotFoundError):
                store.filesystem.rm_file(name)
        subdirectories = store.filesystem.find(path, withdirs=True)
        for name in sorted({directory, *subdirectories} - listing.keys(), reverse=True):
            # An object store has no directories to delete.
            with suppress(OSError, ValueError):
                store.filesystem.rmdir(name)
    files = [info for info in deletable.values() if info["type"] == "file"]
    return sum(info["size"] for info in files if info.get("nlink", 1) == 1)


def _list_recorded_members(
    path: str, version: DatasetVersion | None, listing: dict[str, dict[str, Any]]
) -> list[str]:
    """Return the paths of the files that the run wrote in the directory dataset at `path`."""
    if version is None:
        return []
    if version.members is not None:
        return [f"{path}/{member}" for member in version.members]
    # Format 1 lists no members, but an equal stamp shows that no file was added.
    members = {name: info for name, info in listing.items() if name.startswith(f"{path}/")}
    return list(members) if members and compute_stamp(members) == version.stamp else []
