"""The catalog outside a run, as in a notebook or `kedro viz`, which loads only complete runs."""

import posixpath
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from kedro.framework.context import CatalogCommandsMixin, KedroContext
from kedro.io import DataCatalog
from kedro.io.core import VersionNotFoundError

from author_id.runs.cache.keys import strip_transcoding
from author_id.runs.cache.run_selection import find_conflicting_data
from author_id.runs.kedro_internals import (
    GlobFunction,
    create_catalog,
    is_versioned,
    wrap_version_glob,
)
from author_id.runs.records.schema import RunRecord, UnreadableRecord
from author_id.runs.records.store import RunStore, select_latest_record


@dataclass
class _VersionResolver:
    store: RunStore
    from_run: object
    _complete_records: dict[str, RunRecord] = field(default_factory=dict)
    _reference_run: RunRecord | None = None

    def get_visible_versions(self, dataset: str, versions: set[str]) -> set[str]:
        """Return the newest complete run's version of `dataset`, and manually saved versions.

        Only runs on the data of the reference run count. That is the newest training run at the
        first call, so that a run which ends between two loads cannot mix the data either.
        """
        if self.from_run is not None:
            selected_run = next(self.store.iter_complete_records(self.from_run))
            dataset_version = selected_run.datasets.get(dataset)
            return {dataset_version.version} if dataset_version else set()
        run_ids = self.store.list_run_ids()
        entries = [
            self._complete_records.get(run_id) or self.store.read_record(run_id)
            for run_id in run_ids
        ]
        records = {record.id: record for record in entries if isinstance(record, RunRecord)}
        self._complete_records = {
            run_id: record for run_id, record in records.items() if record.status == "complete"
        }
        # A pruned run's versions remain while a later run references them.
        files = (file for record in records.values() for file in record.files)
        manual_versions = versions - {*run_ids, *map(_parse_version, files)}
        if manual_versions:
            # Node records still identify the outputs of a run whose record was deleted.
            manual_versions -= {node_record.run for node_record in self.store.iter_node_records()}
        conflicts = []
        for record in filter(None, entries):
            if isinstance(record, UnreadableRecord):
                if versions != manual_versions:
                    raise record.create_lookup_error()
                continue
            if record.status == "complete" and dataset in record.datasets:
                conflict = self._describe_conflict(dataset, record, records)
                if conflict is None:
                    return manual_versions | {record.datasets[dataset].version}
                conflicts.append(conflict)
        if conflicts and not manual_versions:
            raise VersionNotFoundError(conflicts[0])
        return manual_versions

    def _describe_conflict(
        self, dataset: str, record: RunRecord, records: dict[str, RunRecord]
    ) -> str | None:
        self._reference_run = self._reference_run or self._select_reference_run()
        if self._reference_run is None:
            return None
        lineage = [record, *filter(None, [records.get(record.continues or "")])]
        if name := find_conflicting_data(dataset, lineage, self._reference_run):
            return (
                f"The dataset {dataset!r} is from the run {record.id}, whose {name!r} differs "
                f"from that of the run {self._reference_run.id}, which this catalog reads; load "
                f"the catalog with the parameter from_run={record.id}."
            )
        return None

    def _select_reference_run(self) -> RunRecord | None:
        records = list(self._complete_records.values())
        model_run = select_latest_record(records, "saved_model")
        if model_run and not model_run.uses_sample:
            records = [record for record in records if not record.uses_sample]
        return select_latest_record(records, "documents_train")


@dataclass
class _FilteredGlob:
    """Wraps a dataset's `glob` function so that it lists only the visible versions."""

    resolver: _VersionResolver
    dataset: str
    glob: GlobFunction

    def __call__(self, pattern: str) -> list[str]:
        paths = {_parse_version(path): path for path in self.glob(pattern)}
        visible_versions = self.resolver.get_visible_versions(self.dataset, set(paths))
        return [path for version, path in paths.items() if version in visible_versions]


def _parse_version(path: str) -> str:
    return posixpath.basename(posixpath.dirname(path))


class Context(KedroContext):
    """A Kedro context whose catalog hides the dataset versions of incomplete runs."""

    @property
    def catalog(self) -> Any:
        parameters = self.config_loader["parameters"]
        resolver = _VersionResolver(
            RunStore(parameters["data_dir"], self.project_path), parameters["from_run"]
        )

        class Catalog(DataCatalog, CatalogCommandsMixin):
            # Kedro calls this when it instantiates a dataset, on first use.
            def __setitem__(self, key: str, value: Any) -> None:
                if is_versioned(value):
                    wrap_version_glob(
                        value, partial(_FilteredGlob, resolver, strip_transcoding(key))
                    )
                super().__setitem__(key, value)

        return create_catalog(self, Catalog)
