"""Format numbers, unreadable records, and the atomic creation of a record."""

import json
from dataclasses import asdict, replace

import pytest
from kedro.io import DatasetError

from author_id.errors import UserError
from author_id.runs.records import heartbeat
from author_id.runs.records.schema import RunRecord, UnreadableRecord
from author_id.runs.records.store import RunStore
from tests.runs.project import run_without_disk_space
from tests.support import invoke_cli

RUN = "2020-01-01T00.00.00.000Z"


def get_record_path(data_dir, run):
    return data_dir / "runs" / f"{run}.json"


def run_predict(project, *options):
    return invoke_cli("predict", "--text", "The sea.", "--data-dir", project.data_dir, *options)


@pytest.fixture
def runs(project, first_run):
    """The records of two complete runs, the older first."""
    return first_run, project.copy_run(first_run)


@pytest.fixture
def truncated_path(project, runs):
    path = get_record_path(project.data_dir, runs[1].id)
    path.write_bytes(path.read_bytes()[:500])
    return path


@pytest.mark.parametrize("record_format", [1, 2])
def test_record_of_earlier_format_is_read_in_full(project, first_run, record_format):
    stored = asdict(first_run) | {"format": 2}
    for node_record in stored["steps"].values():
        del node_record["files"]
    text = json.dumps(stored)
    if record_format == 1:
        text = text.replace(', "format": 2', "").replace(', "members": null', "")
    get_record_path(project.data_dir, first_run.id).write_text(text)
    assert project.store.read_record(first_run.id) == replace(first_run, format=record_format)


def test_later_format_asks_for_upgrade(project, runs):
    get_record_path(project.data_dir, runs[1].id).write_text('{"format": 4}')
    for result in (
        run_predict(project),
        invoke_cli("runs", "prune", "--data-dir", project.data_dir),
    ):
        assert result.exit_code == 1
        assert "has format 4" in result.output
        assert "upgrade author-id" in result.output


def test_truncated_newest_record_stops_every_reader(project, runs, truncated_path):
    result = run_predict(project)
    (line,) = result.output.splitlines()
    assert result.exit_code == 1
    assert all(part in line for part in (str(truncated_path), "--run ID", "delete that file"))
    with pytest.raises(UserError, match=f"{truncated_path} is damaged.*from_run=ID"):
        project.run("predict")
    with pytest.raises((DatasetError, UserError), match=f"{truncated_path} is damaged"):
        project.load_catalog().load("saved_model")
    assert "is damaged" in run_predict(project, "--run", runs[1].id).output


def test_runs_list_shows_unreadable_record(project, runs, truncated_path):
    result = invoke_cli("runs", "list", "--data-dir", project.data_dir)
    rows = [line.split()[:2] for line in result.stdout.splitlines()[1:]]
    assert rows == [[runs[1].id, "unreadable"], [runs[0].id, "complete"]]
    assert str(truncated_path) in result.stderr


def test_selecting_a_run_or_deleting_the_record_uses_older_run(project, runs, truncated_path):
    selected = run_predict(project, "--run", runs[0].id)
    expected = project.load_catalog(from_run=runs[0].id).load("submission")
    truncated_path.unlink()
    assert selected.exit_code == 0
    assert run_predict(project).stdout == selected.stdout
    assert project.load_catalog().load("submission").equals(expected)


def test_training_supersedes_unreadable_record(project, truncated_path):
    project.run()
    assert run_predict(project).exit_code == 0
    assert project.load_catalog().exists("submission")


def test_prune_deletes_nothing_while_a_record_is_unreadable(project, runs):
    path = get_record_path(project.data_dir, RUN)
    path.touch()
    paths_before = set(project.data_dir.rglob("*"))
    result = invoke_cli("runs", "prune", "--keep", 1, "--data-dir", project.data_dir)
    assert result.exit_code == 1
    assert f"{path} is damaged" in result.output
    assert set(project.data_dir.rglob("*")) == paths_before


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda text: "",
        lambda text: "[]",
        lambda text: "\0" * len(text),
        lambda text: text.replace("complete", "cmmplete"),
        lambda text: text.replace('"files": [], ', ""),
        lambda text: text.replace('"files": []', '"files": null'),
        lambda text: text.replace('"format": 3', '"format": "3"'),
        lambda text: text.replace("2020", "2021"),
    ],
)
def test_invalid_record_is_unreadable(tmp_path, corrupt):
    store, path = RunStore(tmp_path), get_record_path(tmp_path, RUN)
    store.write_record(record := RunRecord(RUN, "complete", "host", 1, 0.0))
    assert store.read_record(RUN) == record
    path.write_text(corrupt(path.read_text()))
    assert store.read_record(RUN) == UnreadableRecord(RUN, str(path))


def test_record_keeps_undecodable_path_and_undefined_score(tmp_path):
    record = RunRecord(RUN, "complete", "host", 1, 0, inputs={"raw": {"a\udcff": None}})
    record.files, record.scores = ["a\udcff"], {"loss": float("inf")}
    RunStore(tmp_path).write_record(record)
    assert RunStore(tmp_path).read_record(RUN) == record


def test_claim_in_progress_is_invisible_and_exclusive(tmp_path, monkeypatch):
    store, other_store = RunStore(tmp_path), RunStore(tmp_path)
    write, observations = store.write_record, []

    def observe_and_write(record):
        observations.append((other_store.claim_run_id(record), list(other_store.read_records())))
        write(record)

    monkeypatch.setattr(store, "write_record", observe_and_write)
    with heartbeat.claim_run_id(store, RUN):
        assert observations == [(False, [])]
        assert [path.name for path in (tmp_path / "runs").rglob("*.*")] == [f"{RUN}.json"]


def test_claim_without_disk_space_leaves_no_record(tmp_path):
    result = run_without_disk_space(
        "from author_id.runs.records import heartbeat, store\n"
        f"heartbeat.claim_run_id(store.RunStore({str(tmp_path)!r}), {RUN!r}).__enter__()"
    )
    assert "cannot be written" in result.stderr
    assert list((tmp_path / "runs").rglob("*.*")) == []
