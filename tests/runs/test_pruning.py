"""Which files `runs prune` deletes, also on a full disk and after an interruption."""

from dataclasses import replace

import pytest
from kedro.io import Version
from kedro_datasets.text import TextDataset

from author_id.runs.kedro_internals import describe_version
from author_id.runs.records import pruning
from author_id.runs.records.schema import RunRecord
from author_id.runs.records.store import RunStore
from author_id.utils.files import open_atomic
from tests.runs.project import run_without_disk_space

OLD_RUN, NEW_RUN = "2020-01-01T00.00.00.000Z", "2020-01-02T00.00.00.000Z"


def create_runs(data_dir, file_names, record_format=2):
    """Record two runs that each wrote `file_names` as dataset `out`; return the old directory."""
    store = RunStore(data_dir)
    dataset = TextDataset(filepath=str(data_dir / "out"), version=Version(None, None))
    for run in (OLD_RUN, NEW_RUN):
        for name in file_names:
            write_file(data_dir / "out" / run / name)
        version = describe_version(store, dataset, run)
        if record_format == 1:
            version = replace(version, members=None)
        record = RunRecord(run, "complete", "host", 1, 0, format=record_format)
        store.write_record(replace(record, datasets={"out": version}, files=[version.path]))
    return data_dir / "out" / OLD_RUN


def write_file(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("text")
    return path


def list_files(directory):
    return {path for path in directory.rglob("*") if path.is_file()}


def test_prune_keeps_user_files_beside_a_version(tmp_path):
    directory = create_runs(tmp_path, ["out"])
    user_files = {write_file(directory / name) for name in ("mine.csv", "out.bak", "notes/out")}
    write_file(directory / "out.0123abcd.part")
    assert pruning.prune_runs(RunStore(tmp_path), keep=1).freed_bytes == 8
    assert list_files(directory) == user_files


def test_prune_deletes_temporary_file_of_open_atomic(tmp_path):
    directory = create_runs(tmp_path, ["out"])
    with open_atomic(directory / "out"):
        (temporary_path,) = list_files(directory) - {directory / "out"}
    write_file(temporary_path)
    pruning.prune_runs(RunStore(tmp_path), keep=1)
    assert not directory.exists()


@pytest.mark.parametrize("record_format", [1, 2])
def test_prune_deletes_directory_dataset(tmp_path, record_format):
    directory = create_runs(tmp_path, ["out/a", "out/nested/b"], record_format)
    pruning.prune_runs(RunStore(tmp_path), keep=1)
    assert not directory.exists()
    assert len(list_files(tmp_path / "out" / NEW_RUN)) == 2


@pytest.mark.parametrize(("record_format", "expected"), [(1, {"a", "mine"}), (2, {"mine"})])
def test_prune_keeps_user_file_inside_directory_dataset(tmp_path, record_format, expected):
    directory = create_runs(tmp_path, ["out/a"], record_format)
    write_file(directory / "out" / "mine")
    pruning.prune_runs(RunStore(tmp_path), keep=1)
    assert {path.name for path in list_files(directory)} == expected


def test_prune_needs_no_disk_space(tmp_path):
    directory = create_runs(tmp_path, ["out"])
    arguments = ["runs", "prune", "--keep", "1", "--data-dir", str(tmp_path)]
    result = run_without_disk_space(f"from author_id.cli import main; main({arguments!r})")
    assert result.stdout.startswith("Deleted 1 run(s)"), result.stderr
    assert not directory.exists()
    assert [path.name for path in (tmp_path / "runs").iterdir()] == [f"{NEW_RUN}.json"]


def test_interrupted_prune_leaves_no_usable_run_and_is_resumed(tmp_path, monkeypatch):
    directory, store = create_runs(tmp_path, ["out/a", "out/b"]), RunStore(tmp_path)
    remove_file = store.filesystem.rm_file

    def remove_and_interrupt(path):
        remove_file(path)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(store.filesystem, "rm_file", remove_and_interrupt)
        with pytest.raises(KeyboardInterrupt):
            pruning.prune_runs(store, keep=1)
    assert len(list_files(directory)) == 1
    assert [record.status for record in store.iter_records()] == ["complete", "pruned"]
    pruning.prune_runs(store, keep=3)
    assert not directory.exists()
    assert store.list_run_ids() == [NEW_RUN]
