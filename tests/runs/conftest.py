import sys

import pytest
from kedro.pipeline import Pipeline

from author_id import pipeline_registry
from tests.runs.project import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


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
def write_module(tmp_path, monkeypatch):
    """Return a function that writes a user's module and unloads its earlier version."""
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
