import shutil

import pytest
from kedro.framework.project import pipelines
from kedro.pipeline import Node

from tests.support import PROJECT, invoke_cli

run_events = pytest.importorskip("kedro_viz.api.rest.responses.run_events")
hooks_utils = pytest.importorskip("kedro_viz.integrations.kedro.hooks_utils")


def test_kedro_viz_reads_status_of_last_run(project, first_run, add_nodes, monkeypatch):
    arguments = "train", project.params["train"], "--test", project.params["test"]
    monkeypatch.chdir(project.directory)
    invoke_cli(*arguments, "--env", project.env)
    assert not (project.directory / ".viz").exists()

    shutil.copy(PROJECT / "pyproject.toml", project.directory)
    invoke_cli(*arguments, "--env", project.env, "--preset", "trio")
    status, pipeline = run_events.get_run_status_response(), pipelines["__default__"]
    assert status.pipeline.status == "success"
    assert status.pipeline.start_time < status.pipeline.end_time
    assert status.nodes.keys() == set(map(hooks_utils.hash_node, pipeline.nodes))
    assert status.datasets.keys() == set(map(hooks_utils.hash_node, pipeline.datasets()))

    add_nodes(Node(abs, "layout", "number"))
    with pytest.raises(TypeError):
        invoke_cli(*arguments, "--env", project.env)
    assert run_events.get_run_status_response().pipeline.status == "failed"
