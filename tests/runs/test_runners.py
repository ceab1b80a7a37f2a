import json
import os
import threading

import pytest
from kedro.framework.hooks import hook_impl
from kedro.pipeline import Node
from kedro.runner import ParallelRunner, ThreadRunner

from author_id.errors import UserError
from author_id.runs.dask import DaskRunner
from author_id.runs.execution.task import NodeTask
from author_id.runs.records import pruning
from author_id.runs.records.schema import RunRecord
from author_id.runs.records.store import RunStore
from author_id.utils.parallel import get_cpu_count
from tests.runs.node_functions import describe_worker, return_input
from tests.runs.project import get_executed_nodes, wait_for_output
from tests.support import get_latest_version, invoke_cli, run_kedro, serve_bucket


def create_dask_runner():
    pytest.importorskip("distributed")
    return DaskRunner()


@pytest.mark.parametrize(
    "runner",
    [
        ThreadRunner,
        *(
            pytest.param(factory, marks=pytest.mark.slow)
            for factory in (ParallelRunner, create_dask_runner)
        ),
    ],
)
def test_runner_matches_sequential_result_and_divides_cpus(
    project, first_run, add_nodes, runner, capsys, monkeypatch
):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    expected = project.read_submission(first_run)
    report_path = project.directory / "worker_report.json"
    project.write_config(
        "catalog", {"worker_report": {"type": "json.JSONDataset", "filepath": str(report_path)}}
    )
    add_nodes(
        Node(describe_worker, "targets", "worker_report", name="worker_report"),
        Node(return_input, "worker_report", "in_memory", name="into_memory"),
        Node(return_input, "in_memory", "still_in_memory", name="within_memory"),
    )
    environment_before = dict(os.environ)
    record = project.run(options={"runner": runner()}, recompute=True)
    assert project.read_submission(record) == expected
    assert "label from 'author'" in capsys.readouterr().out
    worker_report = json.loads(report_path.read_text())
    assert worker_report["cores"] == 1
    assert (worker_report["process"] == os.getpid()) == (runner is ThreadRunner)
    assert get_cpu_count() == 2
    assert os.environ.get("MKL_NUM_THREADS") == environment_before.get("MKL_NUM_THREADS")
    assert get_executed_nodes(project.run()) == {"into_memory", "within_memory"}


@pytest.mark.slow
@pytest.mark.parametrize("runner", [ThreadRunner, create_dask_runner])
def test_runner_matches_sequential_result_for_default_preset(
    corpus, trained, tmp_path, with_report, runner
):
    paths = {name: corpus / f"{name}.csv" for name in ("train", "test")}
    run_kedro(**paths, data_dir=tmp_path, options={"runner": runner()})
    actual, sequential = (
        get_latest_version(directory, "submission.csv") for directory in (tmp_path, trained)
    )
    assert actual.read_text() == sequential.read_text()


def test_default_runner_overlaps_only_built_in_nodes_and_gives_same_result(
    project, add_nodes, monkeypatch
):
    in_main_thread, execute = {}, NodeTask.execute

    def record_thread(task, *arguments):
        in_main_thread[task.job.node.name] = threading.current_thread() is threading.main_thread()
        return execute(task, *arguments)

    monkeypatch.setattr(NodeTask, "execute", record_thread)
    add_nodes(Node(return_input, "targets", "in_memory", name="user_node"))
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    submission = project.read_submission(project.run(recompute=True))
    assert in_main_thread["user_node"]
    assert not in_main_thread["model.stack.fit_ensemble"]
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert project.read_submission(project.run(recompute=True)) == submission
    assert all(in_main_thread.values())


def test_sequential_runner_executes_nodes_in_main_thread(project, set_hooks):
    class ThreadRecorder:
        @hook_impl
        def before_node_run(self):
            threads.add(threading.current_thread())

    threads = set()
    set_hooks(ThreadRecorder())
    project.run("ingest")
    assert threads == {threading.main_thread()}


@pytest.fixture
def bucket():
    with serve_bucket("runs"):
        yield "s3://runs"


@pytest.mark.slow
def test_data_dir_and_input_may_be_in_bucket(project, first_run, bucket):
    pytest.importorskip("distributed")
    expected, store = project.read_submission(first_run), RunStore(f"{bucket}/data")
    store.filesystem.put_file(project.corpus / "train.csv", "runs/train.csv")
    project.params["train"], project.data_dir = f"{bucket}/train.csv", f"{bucket}/data"

    def read_submission(record):
        return store.filesystem.cat_file(
            store.get_path(record.datasets["submission"].path)
        ).decode()

    assert "tcp://" not in wait_for_output(
        project.start_run("--runner", "author_id.runs.dask.DaskRunner")
    )
    dask_record = next(store.iter_complete_records())
    assert read_submission(dask_record) == expected
    third = project.run(preset="trio").datasets["third.model"].path
    record = project.run()
    assert get_executed_nodes(record).isdisjoint(dask_record.steps)
    assert read_submission(record) == expected

    assert (
        "Deleted 2"
        in invoke_cli("runs", "prune", "--keep", 1, "--data-dir", project.data_dir).output
    )
    assert not store.filesystem.exists(store.get_path(third))
    assert "coast" in invoke_cli("predict", "--text", "sea", "--data-dir", project.data_dir).stdout
    assert len(project.load_catalog().load("submission")) == 20
    edited = (project.corpus / "train.csv").read_bytes().replace(b",coast", b",field", 5)
    store.filesystem.pipe_file("runs/train.csv", edited)
    assert read_submission(project.run()) != expected


def test_records_are_claimed_and_pruned_in_an_existing_bucket_only(bucket):
    store = RunStore(f"{bucket}/data")
    old, new = (
        RunRecord(f"2020-01-0{day}T00.00.00.000Z", "complete", "host", 1, 0) for day in (1, 2)
    )
    old.files = [f"out/{old.id}/out"]
    assert [store.claim_run_id(record) for record in (old, new, new)] == [True, True, False]
    for name in ("out", "mine"):
        store.filesystem.pipe_file(store.get_path(f"out/{old.id}/{name}"), b"text")
    assert pruning.prune_runs(store, keep=1).freed_bytes == 4
    expected = [store.get_path(f"out/{old.id}/mine"), store.get_path(f"runs/{new.id}.json")]
    assert store.filesystem.find(store.get_path("")) == expected

    with pytest.raises(UserError, match="the bucket 'no-such-bucket' does not exist"):
        RunStore("s3://no-such-bucket/x").claim_run_id(new)
    assert not store.filesystem.exists("no-such-bucket")
