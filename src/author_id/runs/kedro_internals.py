"""Access to private Kedro names, for what Kedro has no public API.

`tests/runs/test_kedro_internals.py` checks each of them against the installed version.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from contextlib import suppress
from functools import cached_property, partial
from importlib.metadata import entry_points
from typing import Any, NamedTuple

from fsspec.implementations.local import LocalFileSystem
from kedro.framework.context import KedroContext
from kedro.framework.project import pipelines, settings
from kedro.framework.session import KedroSession, session
from kedro.io import AbstractVersionedDataset, CachedDataset, DataCatalog, Version
from kedro.io.core import get_filepath_str
from kedro.pipeline import Node, Pipeline
from kedro.runner import AbstractRunner, Task

from author_id.runs.records.schema import DatasetVersion
from author_id.runs.records.stamps import compute_stamp, list_files
from author_id.runs.records.store import RunStore
from author_id.utils.parallel import get_cpu_count

type GlobFunction = Callable[[str], list[str]]


class CachedConfigSession(KedroSession):
    """A session that creates its configuration loader once instead of on every access."""

    @cached_property
    def config_loader(self) -> Any:
        return super()._get_config_loader()

    def reconfigure(self, env: str | None, runtime_params: Any) -> None:
        """Replace the session's `env` and `runtime_params`, and discard the cached loader."""
        self._store.update(env=env, runtime_params=runtime_params)
        vars(self).pop("config_loader", None)

    def _get_config_loader(self) -> Any:
        return self.config_loader


def redirect_base_session() -> None:
    """Make `KedroSession.create()` return the project's `SESSION_CLASS`, as `kedro run` does."""

    # No hook can replace a run's parameters or its runner.
    def create_instance(cls: type, *arguments: Any, **options: Any) -> Any:
        is_redirected = cls is KedroSession and issubclass(settings.SESSION_CLASS, KedroSession)
        return object.__new__(settings.SESSION_CLASS if is_redirected else cls)

    KedroSession.__new__ = staticmethod(create_instance)  # type: ignore[method-assign]


def skip_disabled_plugins() -> None:
    """Keep a session from importing the disabled plugins, only to unregister them."""
    plugins = entry_points(group="kedro.hooks")

    def register_plugins(hook_manager: Any, disabled_plugins: Iterable[str]) -> None:
        for plugin in plugins:
            if plugin.dist and plugin.dist.name not in disabled_plugins:
                hook_manager.register(plugin.load(), plugin.name)

    session._register_hooks_entry_points = register_plugins


def is_pipeline_requested(name: str) -> bool:
    """Return False during a run that names only other pipelines."""
    return name in (pipelines._requested_pipelines or [name])


def create_catalog(context: KedroContext, catalog_class: type) -> Any:
    return context._get_catalog(catalog_class)


def create_catalog_subset(catalog: DataCatalog, names: list[str]) -> DataCatalog:
    """Return a catalog of the datasets `names`, with the validators of `catalog`."""
    datasets = {name: catalog[name] for name in names}
    subset = DataCatalog(datasets, validation_enabled=catalog.validation_enabled)
    subset._validator_specs = catalog.validator_specs
    return subset


def create_hook_manager() -> Any:
    """Return a hook manager with the hooks of the configured project and its plugins."""
    return Task._run_node_synchronization()


def get_node_bindings(node: Node) -> tuple[Any, Any]:
    """Return the node's inputs and outputs as declared, including the keys of a mapping."""
    return node._inputs, node._outputs


def is_async_runner(runner: AbstractRunner) -> bool:
    return runner._is_async


def create_executor(runner: AbstractRunner, pipeline: Pipeline) -> tuple[Executor | None, int]:
    """Return the runner's pool (None for a sequential runner), and its size."""
    worker_count = min(runner._get_required_workers_count(pipeline), get_cpu_count())
    return runner._get_executor(worker_count), worker_count


def wrap_version_glob(dataset: Any, wrapper: Callable[[GlobFunction, str], list[str]]) -> None:
    """Make a versioned `dataset` list its versions by calling `wrapper(glob, pattern)`."""
    dataset = unwrap_cached_dataset(dataset)
    dataset._glob_function = partial(wrapper, dataset._glob_function)


def unwrap_cached_dataset(dataset: Any) -> Any:
    return dataset._dataset if isinstance(dataset, CachedDataset) else dataset


def is_versioned(dataset: Any) -> bool:
    dataset = unwrap_cached_dataset(dataset)
    return isinstance(dataset, AbstractVersionedDataset) and dataset._version is not None


def get_load_version(dataset: Any) -> str | None:
    """Return the version that `--load-versions` set for `dataset`, or None."""
    return unwrap_cached_dataset(dataset)._version.load if is_versioned(dataset) else None


def pin_version(dataset: Any, load_version: str, save_version: str) -> None:
    if is_versioned(dataset):
        unwrap_cached_dataset(dataset)._version = Version(load_version, save_version)


class DatasetFile(NamedTuple):
    """The file or directory in which a dataset version is stored."""

    filesystem: Any
    path: str

    def remove(self) -> None:
        with suppress(OSError):
            if self.filesystem.isdir(self.path):
                self.filesystem.rm(self.path, recursive=True)
            else:
                self.filesystem.rm_file(self.path)


def locate_dataset(dataset: Any, version: str | None = None) -> DatasetFile | None:
    """Return the file of `version` (default: the load version); None if not file-based."""
    dataset = unwrap_cached_dataset(dataset)
    if is_versioned(dataset):
        path = dataset._get_versioned_path(version or dataset.resolve_load_version())
    elif isinstance(dataset, AbstractVersionedDataset):
        path = dataset._filepath
    else:
        return None
    filesystem = getattr(dataset, "_fs", None) or LocalFileSystem()
    return DatasetFile(filesystem, get_filepath_str(path, getattr(dataset, "_protocol", "file")))


def get_relative_path(store: RunStore, dataset: Any, version: str) -> str | None:
    """Return the path of `version` relative to the data directory, or None if it has none."""
    location = locate_dataset(dataset, version) if is_versioned(dataset) else None
    return store.get_relative_path(location.filesystem, location.path) if location else None


def describe_version(store: RunStore, dataset: Any, version: str) -> DatasetVersion:
    """Return the record of `version`, which has no stamp unless its file exists."""
    path, location = get_relative_path(store, dataset, version), locate_dataset(dataset, version)
    with suppress(FileNotFoundError, NotADirectoryError):
        if location:
            listing = list_files(*location)
            members = sorted(listing) if path and "" not in listing else None
            return DatasetVersion(version, path, compute_stamp(listing), members)
    return DatasetVersion(version, path)
