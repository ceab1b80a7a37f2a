"""The catalog outside a run, as in a notebook or `kedro viz`, which loads only complete runs."""

import posixpath
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from kedro.framework.context import CatalogCommandsMixin, KedroContext
from kedro.io import DataCatalog
from kedro.io.core import VersionNotFoundError

from author_id.runs.cache.keys import strip_transcoding
from author_id.runs.cache.run_selection import find_conflicting_data, list_run_versions
from author_id.runs.kedro_internals import (
    GlobFunction,
    create_catalog,
    is_versioned,
    wrap_version_glob,
)
from author_id.runs.records.schema import RunRecord
from author_id.runs.records.store import RunStore, select_latest_record


@dataclass
class _VersionResolver:
    store: RunStore
    from_run: object

    @cached_property
    def _reference_run(self) -> RunRecord | None:
        """The training run whose data counts. It is fixed, so two loads cannot mix data."""
        model_run = self.store.find_latest_record("saved_model")
        has_user_model = model_run and not model_run.uses_sample
        records = self.store.iter_complete_records()
        return select_latest_record(
            (each for each in records if not (has_user_model and each.uses_sample)),
            "documents_train",
        )

    def glob_versions(self, dataset: str, glob: GlobFunction, pattern: str) -> list[str]:
        """Return the paths of one complete run's version, and of versions saved by hand."""
        paths = {posixpath.basename(posixpath.dirname(path)): path for path in glob(pattern)}
        manual_versions = set()
        if self.from_run is None:
            manual_versions = paths.keys() - list_run_versions(self.store, paths)
        try:
            version = self._find_version(dataset) if paths.keys() - manual_versions else None
        except VersionNotFoundError:
            if not manual_versions:
                raise
            version = None
        return [path for each, path in paths.items() if each in {version, *manual_versions}]

    def _find_version(self, dataset: str) -> str | None:
        errors = []
        for record in self.store.iter_complete_records(self.from_run):
            if dataset not in record.datasets:
                continue
            reference_run = record if self.from_run else self._reference_run or record
            lineage = [record, *self.store.iter_records(filter(None, [record.continues]))]
            if not (name := find_conflicting_data(dataset, lineage, reference_run)):
                return record.datasets[dataset].version
            errors.append(
                f"The dataset {dataset!r} is from the run {record.id}, whose {name!r} differs "
                f"from that of the run {reference_run.id}, which this catalog reads; load "
                f"the catalog with the parameter from_run={record.id}."
            )
        if errors:
            raise VersionNotFoundError(errors[0])
        return None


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
                        value, partial(resolver.glob_versions, strip_transcoding(key))
                    )
                super().__setitem__(key, value)

        return create_catalog(self, Catalog)
