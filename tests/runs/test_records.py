import hashlib
import json
import subprocess
import sys
import time
from dataclasses import replace
from importlib.metadata import version

import pytest

from author_id.runs.records import heartbeat, pruning
from author_id.runs.records.store import RunStore
from tests.runs.project import get_executed_nodes
from tests.support import invoke_cli


def test_record_lists_inputs_and_outputs_without_credentials(project, with_metrics):
    secrets = {
        "api_key": "hunter2",
        "url": "https://me:hunter2@host/a?sig=hunter2",
        "max_tokens": 9,
    }
    project.write_config("parameters_own", {"service": {}})
    record = project.run(service=secrets, answers=project.corpus / "answers.csv")
    train = project.corpus / "train.csv"
    assert record.inputs["raw_train"] == {
        str(train): hashlib.sha256(train.read_bytes()).hexdigest()
    }
    assert record.packages["numpy"] == version("numpy")
    assert record.scores == json.loads(project.get_dataset_path(record, "metrics").read_text())
    node_record = record.steps["model.train.first.fit"]
    assert node_record.read == {"targets": record.id, "content_bag.features_train": record.id}
    assert node_record.wrote.keys() == {"first.model", "first.scores_cv"}
    assert 0 < node_record.seconds < record.seconds
    redacted = {"api_key": "<hidden>", "url": "https://host/a", "max_tokens": 9}
    assert record.parameters["service"] == redacted
    assert not any(
        "hunter2" in path.read_text() for path in (project.data_dir / "runs").rglob("*.json")
    )

    newer = project.copy_run(record, parameters={**record.parameters, "preset": "trio"})
    _, first, second = invoke_cli(
        "runs", "list", "--data-dir", project.data_dir
    ).output.splitlines()
    assert first.split()[:4] == [newer.id, "complete", "ensemble", "trio"]
    for part in ("cv", "test"):
        assert f"{record.scores['ensemble'][part]['log_loss']:.4f}" in second


def test_predict_and_runs_import_no_kedro(trained):
    script = f"""
import sys
from author_id.cli import main
for line in (["runs", "list"], ["predict", "--text", "The sea."]):
    main([*line, "--data-dir", {str(trained)!r}], standalone_mode=False)
assert "kedro.framework" not in sys.modules
"""
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert "complete" in result.stdout
    assert "predicted" in result.stdout


def test_simultaneous_runs_get_distinct_ids(tmp_path):
    store, run = RunStore(tmp_path), "2020-01-01T00.00.00.000Z"
    with heartbeat.claim_run_id(store, run) as first, heartbeat.claim_run_id(store, run) as second:
        assert store.list_run_ids() == [second.id, first.id]


def list_data_files(directory):
    paths = set(directory.rglob("*")) - set(directory.glob("runs/**"))
    return {path for path in paths if path.is_file()}


def run_prune(project, *options):
    return invoke_cli("runs", "prune", "--data-dir", project.data_dir, "--keep", 1, *options).output


def test_prune_keeps_latest_runs_their_versions_and_user_files(project, first_run):
    oldest, other = first_run, project.run(preset="trio")
    expected, newest = project.read_submission(other), project.run()
    user_file = project.data_dir / "01_raw" / "mine.csv" / oldest.id / "mine.csv"
    user_file.parent.mkdir(parents=True)
    user_file.write_text("kept")
    files_before = list_data_files(project.data_dir)
    assert run_prune(project, "--dry-run").startswith("Would delete 2 run(s)")
    assert list_data_files(project.data_dir) == files_before

    assert run_prune(project).startswith("Deleted 2 run(s)")
    assert project.store.list_run_ids() == [newest.id]
    assert (
        list_data_files(project.data_dir)
        == {user_file, *(project.data_dir / file for file in newest.files)}
        < files_before
    )
    assert project.get_dataset_path(oldest, "first.model").exists()
    assert not project.get_dataset_path(other, "third.model").parent.exists()
    assert project.load_catalog().load("first.model").alpha == 1
    assert not get_executed_nodes(project.run())
    assert project.read_submission(project.run(preset="trio")) == expected


def test_prune_keeps_latest_model_and_live_runs_but_deletes_timed_out_run(project, first_run):
    live, remote = first_run, project.copy_run(first_run)
    timed_out, model = project.run(preset="third"), project.run(preset="second")
    project.store.write_record(replace(live, status="running"))
    project.store.write_record(
        replace(remote, status="running", host="elsewhere", seen=time.time())
    )
    project.store.write_record(replace(timed_out, status="running", host="elsewhere", seen=0))
    predicted = project.run("predict")
    assert invoke_cli("runs", "--data-dir", project.data_dir).output.count("killed") == 1
    run_prune(project)
    assert list(project.store.iter_records())[-3:] == [
        *project.store.iter_records([model.id, remote.id, live.id])
    ]
    assert project.store.read_record(predicted.id)
    assert not project.get_dataset_path(timed_out, "third.model").exists()
    assert all(
        (project.data_dir / file).exists() for run in (live, remote, model) for file in run.files
    )


def test_prune_waits_for_starting_run_and_keeps_its_files(project, first_run, monkeypatch):
    project.copy_run(first_run, files=[])
    with heartbeat.claim_run_id(project.store, "2999-01-01T00.00.00.000Z") as starting:

        def record_selected_files(seconds):
            starting.status, starting.files = "running", [first_run.datasets["first.model"].path]
            project.store.write_record(starting)

        monkeypatch.setattr(pruning.time, "sleep", record_selected_files)
        run_prune(project)
    assert project.get_dataset_path(first_run, "first.model").exists()
    assert not project.get_dataset_path(first_run, "first.scores_cv").exists()


@pytest.mark.parametrize("file", ["../corpus/train.csv", "01_raw/train.csv"])
def test_prune_ignores_recorded_path_that_is_not_a_version(project, first_run, file):
    (path := project.data_dir / file).parent.mkdir(exist_ok=True)
    path.touch()
    project.store.write_record(replace(first_run, files=[file]))
    project.copy_run(first_run)
    run_prune(project)
    assert path.exists()
