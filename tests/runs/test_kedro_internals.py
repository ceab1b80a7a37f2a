"""Contract tests: the private Kedro names that the project uses behave as it assumes."""

from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import entry_points
from pathlib import Path

import pytest
from kedro.framework.project import pipelines
from kedro.io import CachedDataset, DataCatalog, DatasetError, MemoryDataset, Version
from kedro.pipeline import Node, Pipeline
from kedro.runner import SequentialRunner, ThreadRunner
from kedro_datasets.text import TextDataset

from author_id import settings
from author_id.configuration import Configuration
from author_id.errors import UserError
from author_id.runs import kedro_internals
from author_id.runs.console import ConsoleHooks
from author_id.runs.dask import DaskRunner
from tests.support import create_session


@pytest.fixture(params=["plain", "cached"])
def dataset(request, tmp_path):
    text_dataset = TextDataset(filepath=str(tmp_path / "out"), version=Version(None, None))
    return CachedDataset(text_dataset) if request.param == "cached" else text_dataset


def test_pin_version_sets_load_and_save_paths(dataset, tmp_path):
    assert kedro_internals.is_versioned(dataset)
    assert kedro_internals.get_load_version(dataset) is None
    kedro_internals.pin_version(dataset, "v1", "v1")
    dataset.save("text")
    assert kedro_internals.get_load_version(dataset) == "v1"
    path = Path(kedro_internals.locate_dataset(dataset).path)
    assert (path, path.read_text()) == (tmp_path / "out" / "v1" / "out", "text")


def test_locate_dataset_handles_unversioned_remote_and_memory_datasets():
    remote_dataset = TextDataset(filepath="memory:///directory/out")
    file = kedro_internals.locate_dataset(remote_dataset)
    assert not kedro_internals.is_versioned(remote_dataset)
    assert (file.filesystem.protocol, file.path) == ("memory", "/directory/out")
    assert kedro_internals.locate_dataset(MemoryDataset()) is None


def test_wrapped_glob_selects_load_version(dataset, tmp_path):
    for version in ("v1", "v2"):
        (tmp_path / "out" / version).mkdir(parents=True)
        (tmp_path / "out" / version / "out").write_text(version)
    kedro_internals.wrap_version_glob(dataset, lambda glob, pattern: [min(glob(pattern))])
    assert dataset.load() == "v1"


def test_node_bindings_keep_argument_names():
    node = Node(lambda left, right: left, {"left": "a", "right": "b"}, "c")
    assert kedro_internals.get_node_bindings(node) == ({"left": "a", "right": "b"}, "c")


def test_runner_exposes_worker_count_executor_and_async_mode(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    pipeline = Pipeline([Node(len, "text", name, name=name) for name in "abc"])
    assert kedro_internals.create_executor(SequentialRunner(), pipeline) == (None, 1)
    executor, worker_count = kedro_internals.create_executor(ThreadRunner(2), pipeline)
    assert (type(executor), worker_count) == (ThreadPoolExecutor, 2)
    assert kedro_internals.is_async_runner(DaskRunner(is_async=True))
    assert not kedro_internals.is_async_runner(SequentialRunner())


def test_catalog_subset_keeps_validators():
    entry = {"type": "MemoryDataset"}
    catalog = DataCatalog.from_config({"a": {**entry, "validator": "json.dumps"}, "b": entry})
    subset = kedro_internals.create_catalog_subset(catalog, ["a"])
    assert subset.keys() == ["a"]
    assert subset.validator_specs.keys() == {"a"}


def test_session_caches_loader_until_reconfigured():
    with create_session() as session:
        assert session.load_context().config_loader is session.config_loader
        session.reconfigure("base", {"preset": "classic"})
        context = session.load_context()
        assert context.config_loader["parameters"]["preset"] == "classic"
        catalog = kedro_internals.create_catalog(context, DataCatalog)
        assert catalog.load("params:preset") == "classic"


def test_hook_manager_has_project_hooks():
    with create_session():
        plugins = kedro_internals.create_hook_manager().get_plugins()
    assert any(isinstance(plugin, ConsoleHooks) for plugin in plugins)


def test_session_registers_only_enabled_plugins(monkeypatch):
    for disabled, expected in (("kedro-viz", "kedro-telemetry"), ("kedro-telemetry", "kedro-viz")):
        monkeypatch.setattr(settings, "DISABLE_HOOKS_FOR_PLUGINS", (disabled,))
        with create_session() as session:
            names = dict(session._hook_manager.list_name_plugin())
        plugins = entry_points(group="kedro.hooks")
        assert {each.dist.name for each in plugins if each.name in names} == {expected}


def test_only_requested_standalone_pipelines_are_built():
    with create_session() as session:
        session.load_context()
        pipelines.set_requested(["phrases"])
        assert {"phrases", "verify", "ensemble"} - set(pipelines) == {"verify"}
        pipelines.set_requested(None)
        assert "verify" in pipelines


def test_raw_config_excludes_runtime_params():
    with pytest.raises(UserError, match="no parameter 'unknown'"):
        Configuration(env="base", runtime_params={"unknown": 1})["parameters"]


def test_catalog_error_starts_with_dataset_name(tmp_path):
    with pytest.raises(DatasetError, match=r"^name: "):
        DataCatalog({"name": TextDataset(filepath=str(tmp_path / "missing"))}).load("name")
