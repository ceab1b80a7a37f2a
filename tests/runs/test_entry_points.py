"""Kedro's own ways to configure, start and observe a run."""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pandas as pd
import pytest
from kedro.framework.hooks import hook_impl
from kedro.framework.session import KedroSession
from kedro.framework.startup import bootstrap_project

from author_id.__main__ import main
from author_id.errors import UserError
from tests.runs.project import get_executed_nodes, start_program, wait_for_output
from tests.support import PROJECT, invoke_cli, run_program


def write_parquet_entry(project, split):
    path = project.directory / f"{split}.parquet"
    pd.read_csv(project.corpus / f"{split}.csv", index_col="id").to_parquet(path)
    return {"type": "pandas.ParquetDataset", "filepath": str(path)}


@pytest.mark.parametrize("splits", [["train"], ["test"], ["train", "test"]])
def test_pandas_dataset_gives_same_submission_as_file(project, first_run, splits):
    expected = project.read_submission(first_run)
    entries = {f"raw_{split}": write_parquet_entry(project, split) for split in splits}
    project.write_config("catalog", entries)
    with pytest.raises(UserError, match=f"Both the parameter `{splits[0]}` and the catalog entry"):
        project.run()
    assert project.read_submission(project.run(**dict.fromkeys(splits))) == expected


def test_sql_table_is_reused_until_it_changes_and_sample_is_not_predicted(project):
    pytest.importorskip("sqlalchemy")
    database, table = project.directory / "texts.db", pd.read_csv(project.corpus / "train.csv")
    entry = {"type": "pandas.SQLTableDataset", "table_name": "texts", "credentials": "database"}
    project.write_config("catalog", {"raw_train": entry})
    project.write_config("credentials", {"database": {"con": f"sqlite:///{database}"}})
    project.params = {}
    for row_count in (90, 60):
        with closing(sqlite3.connect(database)) as connection:
            table[:row_count].to_sql("texts", connection, index=False, if_exists="replace")
        record = project.run()
        assert len(pd.read_csv(project.get_dataset_path(record, "out_of_fold"))) == row_count
    assert "submission" not in record.datasets
    assert not get_executed_nodes(project.run())
    assert "(catalog)" in invoke_cli("runs", "--data-dir", project.data_dir).stdout
    with pytest.raises(UserError, match="nothing to predict"):
        project.run("predict")


def test_path_in_catalog_entry_replaces_sample(project):
    entry = {"type": "author_id.datasets.corpus.TrainingInput", "train": str(project.corpus)}
    project.write_config("catalog", {"raw_train": entry})
    assert "\nt1000-0," in project.read_submission(project.run(train=None, test=None))


def test_plain_kedro_session_is_recorded(project):
    bootstrap_project(PROJECT)
    params = {"train": str(project.corpus), "data_dir": str(project.data_dir)}
    with KedroSession.create(PROJECT, env=str(project.env), runtime_params=params) as session:
        session.run()
    assert project.store.find_latest_record("saved_model").id == session.session_id


def run_module(project, *arguments, **variables):
    params = f"train={project.corpus},data_dir={project.data_dir}"
    command = ["python", "-m", "author_id", "--params", params, *arguments]
    cache = str(project.directory / "cache")
    process = start_program(*command, cwd=project.directory, XDG_CACHE_HOME=cache, **variables)
    wait_for_output(process)
    return next(project.store.iter_complete_records())


@pytest.mark.slow
def test_wheel_and_conf_archive_from_kedro_package_run(project):
    copy = project.directory / "copy"
    for name in ("src", "conf"):
        shutil.copytree(PROJECT / name, copy / name)
    for name in ("pyproject.toml", "README.md", ".telemetry"):
        shutil.copy(PROJECT / name, copy)
    shutil.copytree(project.env, copy / "conf/small")
    result = run_program("kedro", "package", cwd=copy)
    assert result.returncode == 0, result.stdout + result.stderr
    (wheel,), (archive,) = copy.glob("dist/*.whl"), copy.glob("dist/conf-*.tar.gz")
    target = project.directory / "installed"
    pip = [
        sys.executable,
        "-m",
        "pip",
        "--quiet",
        "install",
        "--no-deps",
        "--target",
        target,
        wheel,
    ]
    subprocess.run(pip, check=True)
    arguments = ["--conf-source", archive, "--env", "small", "--to-outputs=submission"]
    assert "submission" in run_module(project, *arguments, PYTHONPATH=str(target)).datasets
    assert not get_executed_nodes(run_module(project, *arguments, PYTHONPATH=str(target)))


def test_python_module_runs_outside_project_with_conf_archive(project, monkeypatch):
    conf = shutil.copytree(PROJECT / "conf/base", project.directory / "package/conf/base").parent
    shutil.copytree(project.env, conf / "small")
    archive = shutil.make_archive(project.directory / "conf", "gztar", conf.parent, "conf")
    monkeypatch.chdir(project.directory)
    monkeypatch.setattr(os, "environ", os.environ | {"XDG_CACHE_HOME": str(project.directory)})
    options = ["--conf-source", archive, "--env", "small", "--to-outputs=targets"]
    main([*options, "--params", f"train={project.corpus}"], standalone_mode=False)
    record = next(project.store.iter_complete_records())
    assert record.parameters["preset"] == "pair"
    assert "glossary" in record.inputs


def test_python_module_uses_packaged_configuration(project):
    assert "documents_train" in run_module(project, "--pipelines=ingest").datasets


def test_http_server_rejects_run(project):
    from fastapi.testclient import TestClient
    from kedro.server.http_server import create_http_server

    params = {"train": str(project.corpus), "data_dir": str(project.data_dir)}
    with TestClient(create_http_server(PROJECT, env="base")) as client:
        response = client.post("/run", json={"params": params}).json()
    assert response["status"] == "failure"
    assert "use `author-id serve`" in response["error"]["message"]


@pytest.mark.parametrize("name", [".hidden/parameters.yml", "a[1]/parameters.yml", "env2/own.yml"])
def test_environment_that_loads_nothing_is_rejected(project, name):
    (path := project.directory / name).parent.mkdir()
    path.write_text("preset: word_lm")
    result = invoke_cli("train", "--env", path.parent, "--data-dir", project.data_dir)
    assert (result.exit_code, "loads no parameters" in result.output) == (1, True)


def test_train_in_corpus_directory_ignores_data_directory(project, monkeypatch):
    for row in pd.read_csv(project.corpus / "train.csv").itertuples():
        (path := project.directory / "texts" / row.author / f"{row.id}.txt").parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_text(row.text)
    monkeypatch.chdir(project.directory / "texts")
    first, second = (invoke_cli("train", ".", "--env", project.env) for _ in range(2))
    assert first.exit_code == 0, first.output
    assert "Reused all" in second.output


class RecordingHooks:
    def __init__(self):
        self.values = {}

    @hook_impl
    def before_node_run(self, inputs):
        if "params:models.first" in inputs:
            self.values["spec"] = inputs["params:models.first"]

    @hook_impl
    def after_node_run(self, node, outputs):
        self.values[node.name] = outputs.get("metrics")

    @hook_impl
    def after_dataset_saved(self, dataset_name, data):
        if dataset_name == "submission":
            self.values["submission"] = data.shape


def test_hooks_see_reused_nodes_like_executed_ones(project, with_metrics, set_hooks):
    set_hooks(hooks := RecordingHooks())
    record = project.run()
    expected, hooks.values = hooks.values, {}
    assert not get_executed_nodes(project.run())
    assert hooks.values == expected
    assert hooks.values["model.report.collect_metrics"] == record.scores


def test_mlflow_recipe_logs_reused_run(project, first_run, with_metrics, set_hooks, monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    pytest.importorskip("mlflow")
    page = (PROJECT / "docs/runs.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(# src/author_id/hooks.py\n.*?)```", page, re.S)[1], recipe := {})
    set_hooks(hooks := recipe["MLflowHooks"](project.directory / "mlruns"))
    records = [project.run(), project.run()]
    assert not get_executed_nodes(records[1])
    runs = hooks.client.search_runs(
        [hooks.client.get_experiment_by_name("author-id").experiment_id]
    )
    assert {run.info.run_name for run in runs} == {record.id for record in records}
    for run in runs:
        assert run.data.params["preset"] == "pair"
        assert run.data.metrics["cv_log_loss"] == records[0].scores["ensemble"]["cv"]["log_loss"]
        assert [file.path for file in hooks.client.list_artifacts(run.info.run_id)] == [
            "submission.csv"
        ]
