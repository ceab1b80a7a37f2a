import shutil
import sys
from functools import cached_property

import pytest
from kedro.pipeline import Pipeline

from author_id import pipeline_registry, settings
from author_id.configuration import Configuration
from author_id.graph.executor import Executor
from author_id.pipelines.report import pipeline as report
from tests.runs.project import Project

_build_report_steps = report.build_steps
_resolved_sections = {}


def build_no_steps():
    return []


@pytest.fixture(autouse=True)
def omit_report(monkeypatch):
    """Leave out the report stage, which takes longer than the rest of a small run."""
    monkeypatch.setattr(report, "build_steps", build_no_steps)


@pytest.fixture
def with_report(monkeypatch):
    monkeypatch.setattr(report, "build_steps", _build_report_steps)


@pytest.fixture
def with_metrics(monkeypatch):
    """Restore the nodes of the report stage that compute scores."""

    def build_steps(plan, with_test):
        steps = _build_report_steps(plan, with_test)
        inputs = pipeline_registry.convert_steps(steps).inputs()
        return Executor(steps, inputs, ["leaderboard", "training_predictions"]).steps

    monkeypatch.setattr(report, "build_steps", build_steps)


@pytest.fixture(scope="session")
def project_directory(tmp_path_factory):
    """Cache keys include the input paths, so tests that share a run share this path."""
    return tmp_path_factory.mktemp("project")


def cache_section(monkeypatch, name):
    """Resolve the configuration's section `name` once for the same files and parameters."""
    resolve = getattr(Configuration, name).func

    def resolve_once(loader):
        paths = sorted(path for each in loader._directories for path in each.glob("*.*"))
        key = name, repr(loader.runtime_params), *((path, path.read_bytes()) for path in paths)
        if key not in _resolved_sections:
            _resolved_sections[key] = resolve(loader)
        return _resolved_sections[key]

    monkeypatch.setattr(Configuration, name, section := cached_property(resolve_once))
    section.__set_name__(Configuration, name)


@pytest.fixture
def project(project_directory, monkeypatch):
    cache_section(monkeypatch, "_parameters")
    cache_section(monkeypatch, "_catalog")
    return Project(project_directory)


@pytest.fixture(scope="session")
def first_data_dir(project_directory, tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(report, "build_steps", build_no_steps)
        Project(project_directory).run(data_dir=(data_dir := tmp_path_factory.mktemp("first_run")))
    return data_dir


@pytest.fixture
def first_run(first_data_dir, project):
    """Give `project` one complete run with its default settings, and return the record."""
    shutil.copytree(first_data_dir, project.data_dir)
    return next(project.store.iter_records())


@pytest.fixture
def add_nodes(monkeypatch):
    """Return a function that registers nodes as the user's pipeline `custom`."""

    def register_nodes(*nodes):
        create_pipelines = pipeline_registry._create_custom_pipelines
        custom = {"custom": Pipeline(nodes)}
        monkeypatch.setattr(
            pipeline_registry, "_create_custom_pipelines", lambda: create_pipelines() | custom
        )

    return register_nodes


@pytest.fixture
def set_hooks(monkeypatch):
    """Return a function that sets the user's hooks."""
    built_in_hooks = settings.HOOKS
    return lambda *hooks: monkeypatch.setattr(settings, "HOOKS", (*built_in_hooks, *hooks))


@pytest.fixture
def write_module(tmp_path, monkeypatch):
    """Return a function that writes a user's module and unloads all, as in a new process."""
    directory, module_names = tmp_path / "modules", set()
    directory.mkdir()
    monkeypatch.syspath_prepend(directory)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def unload_modules():
        for name in module_names:
            sys.modules.pop(name, None)
        sys.path_importer_cache.pop(str(directory), None)

    def write(name, source):
        (directory / f"{name}.py").write_text(source)
        module_names.add(name)
        unload_modules()
        return directory / f"{name}.py"

    yield write
    unload_modules()
