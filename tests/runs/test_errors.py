import time
from pathlib import Path

import pytest
from fsspec.implementations.local import LocalFileSystem
from kedro.pipeline import Node

from author_id.errors import UserError
from author_id.runs import console
from author_id.utils.progress import start_task, track_progress
from tests.runs.project import BAYES, get_executed_nodes
from tests.support import invoke_cli


@pytest.mark.parametrize(
    ("pipeline", "options", "message"),
    [
        ("ensembel", {}, "pipeline named 'ensembel'.* ensemble; `kedro registry list`"),
        ("ensemble", {"from_nodes": ["fti"]}, r"nodes named \['fti'\]; `kedro registry"),
        ("ensemble", {"tags": ["none"]}, "contains no nodes"),
        ("ensemble", {"to_outputs": ["none"]}, r"\['none'\]; `kedro registry"),
        ("train", {}, "not in any complete run in .*; run the whole pipeline first"),
        ("predict", {}, "need 'saved_model', which is not in any complete run"),
    ],
)
def test_invalid_selection_raises_and_leaves_no_record(project, pipeline, options, message):
    with pytest.raises(UserError, match=message):
        project.run(pipeline, options)
    assert project.store.list_run_ids() == []


@pytest.mark.parametrize(
    ("dataset_type", "message"),
    [
        ("pandas.Nonsense", "catalog cannot be used .*'layout'.*correct its `type`"),
        ("pandas.CSVDataset", "'layout' cannot be saved .*its `type` in the catalog"),
    ],
)
def test_invalid_catalog_type_error_names_dataset(project, dataset_type, message):
    entry = {"type": dataset_type, "filepath": str(project.data_dir / "layout"), "versioned": True}
    project.write_config("catalog", {"layout": entry})
    with pytest.raises(UserError, match=message):
        project.run()


def test_unknown_input_error_names_node_and_dataset(project, add_nodes):
    add_nodes(Node(len, "sumbission", "rows", name="count"))
    with pytest.raises(UserError, match="'count' reads 'sumbission', which is not in the catalog"):
        project.run()


def test_unwritable_data_dir_prints_one_line(project):
    process = project.start_run(data_dir=project.corpus / "train.csv" / "data")
    (line,) = process.communicate()[0].splitlines()
    assert process.returncode == 1
    assert line.startswith("Error: The data directory")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("file", ["targets.parquet", "model.pkl", "model.zip", "runs/steps/"])
def test_full_disk_preserves_last_run_and_next_run_resumes(project, first_run, monkeypatch, file):
    open_file = LocalFileSystem._open

    def open_on_full_disk(self, path, mode="rb", **options):
        if "w" in mode and file in str(path):
            open_file(self, path, mode, **options).close()
            path = "/dev/full"
        return open_file(self, path, mode, **options)

    def open_path_on_full_disk(self, mode="r", *arguments, **options):
        if mode == "xb" and file in str(self):
            open_path(self, mode).close()
            self, mode = Path("/dev/full"), "wb"
        return open_path(self, mode, *arguments, **options)

    open_path = Path.open
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", open_path_on_full_disk)
        patch.setattr(LocalFileSystem, "_open", open_on_full_disk)
        with pytest.raises(UserError, match=r"The disk that holds .* is full"):
            project.run(recompute=True)
    failed = next(project.store.iter_records())
    assert failed.status == "failed"
    assert all(path.stat().st_size for path in project.data_dir.rglob("*") if path.is_file())
    assert project.store.find_latest_record("saved_model") == first_run
    record = project.run()
    assert get_executed_nodes(record).isdisjoint(failed.steps)
    assert project.read_submission(record) == project.read_submission(first_run)


def test_progress_is_logged_without_terminal(monkeypatch, capsys):
    monkeypatch.setattr(console, "_MIN_LOG_INTERVAL_SECONDS", 0.01)
    output, deadline = "", time.monotonic() + 60
    with console.display_progress():
        start_task("lstm.fit")
        epochs = track_progress(range(5), "epochs")
        next(epochs), next(epochs)
        while "lstm.fit, epochs 1/5\n" not in output:
            assert time.monotonic() < deadline
            time.sleep(0.01)
            output += capsys.readouterr().err
    assert "\x1b" not in output


@pytest.mark.parametrize("method", ["fit", "__getstate__"])
def test_memory_error_in_node_or_dataset_prints_one_line(project, monkeypatch, method):
    def raise_memory_error(*_):
        raise MemoryError

    monkeypatch.setattr(f"{BAYES}.{method}", raise_memory_error)
    options = "--env", project.env, "--data-dir", project.data_dir
    result = invoke_cli("train", project.params["train"], *options)
    assert result.exit_code == 1
    assert result.stderr.splitlines()[-1].startswith("Error: Ran out of memory")
