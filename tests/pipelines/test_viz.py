import json
import re
import shutil

import pytest
import yaml

from author_id.configuration import Configuration
from author_id.report.plots import CHART_BUILDERS
from author_id.runs.records.store import RunStore
from tests.support import PROJECT, run_program


@pytest.mark.slow
def test_graph_has_layers_nested_groups_and_previews(trained, corpus, tmp_path):
    # `kedro viz build` takes no parameters, and writes into the project's directory.
    shutil.copytree(PROJECT / "conf/base", tmp_path / "conf/base")
    for name in "pyproject.toml", ".telemetry":
        shutil.copy(PROJECT / name, tmp_path)
    (tmp_path / "src").mkdir()
    paths = {name: str(corpus / f"{name}.csv") for name in ("train", "test", "answers")}
    settings = yaml.safe_dump(paths | {"data_dir": str(trained)})
    (tmp_path / "conf/local").mkdir()
    (tmp_path / "conf/local/parameters.yml").write_text(settings)
    built = run_program("kedro", "viz", "build", "--include-previews", cwd=tmp_path, env=None)
    assert "Success" in built.stdout, built.stdout + built.stderr
    # Only the outputs of standalone pipelines, which have not run, may lack a preview.
    missing = re.findall(r"'([\w.]+)'\s+could\s+not\s+be\s+previewed", built.stdout + built.stderr)
    assert not {*missing} & next(RunStore(trained).iter_records()).datasets.keys()

    graph = json.loads((tmp_path / "build/api/main").read_text())
    assert graph["layers"][0] == "raw"
    assert graph["layers"][-1] == "reporting"
    assert {"primary", "feature", "models"} < set(graph["layers"])
    groups = graph["modular_pipelines"]
    assert {f"model.train.{name}" for name in Configuration(env="base").plan.models} <= {*groups}
    top_level = groups["__root__"]["children"]
    assert {item["id"] for item in top_level if item["type"] == "modularPipeline"} == {
        "ingest",
        "model",
        "submit",
    }
    assert len([item for item in top_level if item["type"] != "parameters"]) <= 25

    ids = {node["name"]: node["id"] for node in graph["nodes"]}
    kinds = dict.fromkeys(CHART_BUILDERS, "ImagePreview")
    for name, kind in (kinds | dict.fromkeys(["mistakes", "ranking"], "TablePreview")).items():
        node_metadata = json.loads(
            (tmp_path / "build/api/nodes" / ids[f"report.{name}"]).read_text()
        )
        assert node_metadata["preview_type"] == kind
        assert node_metadata["preview"]

    previews = {
        name: json.loads((tmp_path / "build/api/nodes" / node_id).read_text()).get("preview")
        for name, node_id in ids.items()
        if name in next(RunStore(trained).iter_records()).datasets
    }
    assert previews["leaderboard"]["data"][-1][0] == "ensemble"
    assert "skipped" in previews["ensemble.figures_cv"]
    assert [name for name, preview in previews.items() if preview == "{}"] == []
