"""Training and prediction on real Dask workers."""

import signal
import sys
import time

import pandas as pd
import pytest

from author_id.attribution import model
from author_id.corpus.documents import as_documents
from author_id.errors import UserError
from author_id.persistence.archive import load_model
from author_id.runs.dask import DaskRunner
from author_id.runs.execution import scheduling
from author_id.runs.execution.cluster import use_cluster
from author_id.runs.execution.prediction import iter_prediction_tables
from benchmarks.loopback_cluster import start_cluster
from tests.runs.project import FUNCTION_PARAMS, start_program, wait_until
from tests.support import generate_corpus, invoke_cli

cluster_prediction = pytest.importorskip("author_id.runs.execution.cluster_prediction")

CRASHING_MODEL_SOURCE = """
import os, signal
from author_id.models.multinomial_bayes import MultinomialBayes

class CrashingModel(MultinomialBayes):
    def __getstate__(self):
        trigger_path = __file__.replace("crashing.py", "trigger")
        if "log_count_ratios_" in vars(self) and os.path.exists(trigger_path):
            os.remove(trigger_path)
            os.kill(os.getpid(), signal.SIGKILL)
        return super().__getstate__()
"""
FUNCTION_SOURCE = """
LETTERS = open(__file__.replace("custom_counts.py", "letters.txt")).read()

def count_letters(text):
    return [text.count(letter) for letter in LETTERS + "a"]
"""
BATCHES = [as_documents(generate_corpus(20, seed)["text"]) for seed in range(30)]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with start_cluster(tmp_path_factory.mktemp("cluster"), worker_count=2) as started:
        yield started


@pytest.fixture
def pipeline(project, first_run):
    return load_model(project.get_dataset_path(first_run, "saved_model"))[0]


def add_to_worker_path(cluster, directory):
    cluster.client.run(lambda: sys.path.append(str(directory)))


def count_finished_batches(cluster):
    return cluster.client.run_on_scheduler(
        lambda dask_scheduler: sum(
            prefix.state_counts["memory"] for prefix in dask_scheduler.task_prefixes.values()
        )
    )


def list_model_plugins(cluster):
    """Return the names of the model's plugins on the scheduler and on every worker."""
    names = cluster.client.run_on_scheduler(
        lambda dask_scheduler: [*dask_scheduler.plugins, *dask_scheduler.worker_plugins]
    )
    for worker_names in cluster.client.run(lambda dask_worker: [*dask_worker.plugins]).values():
        names += worker_names
    return [name for name in names if name.startswith("author-id")]


def test_command_gives_local_output_and_leaves_no_model(cluster, corpus, trained):
    arguments = "predict", corpus / "test.csv", "--data-dir", trained, "--open-set"
    finished_count = count_finished_batches(cluster)
    result = invoke_cli(*arguments, "--scheduler", cluster.address)
    assert (result.exit_code, result.stdout) == (0, invoke_cli(*arguments).stdout)
    assert count_finished_batches(cluster) == finished_count + 1
    wait_until(lambda: not list_model_plugins(cluster), cluster.scheduler)


def test_pipeline_sends_batches_to_workers(cluster, project, first_run, monkeypatch):
    monkeypatch.setattr(model, "_BATCH_CHARACTERS", 400)
    finished_count = count_finished_batches(cluster)
    remote, local = (
        pd.read_csv(project.get_dataset_path(project.run("predict", options), "predictions"))
        for options in ({"runner": DaskRunner(cluster.address)}, {})
    )
    pd.testing.assert_frame_equal(remote, local, rtol=1e-12)
    assert count_finished_batches(cluster) > finished_count + 2


@pytest.mark.parametrize(
    ("code_suffix", "letters", "message"),
    [("b", "e", "another version of the module 'custom_counts'"), ("a", "o", "letters.txt")],
)
def test_worker_with_old_function_or_lexicon_is_rejected(
    cluster, project, first_run, write_module, code_suffix, letters, message
):
    directory = write_module("custom_counts", FUNCTION_SOURCE).parent
    (directory / "letters.txt").write_text("e")
    cluster.client.run(lambda: sys.modules.pop("custom_counts", None) and None)
    cluster.client.run(lambda: sys.path.insert(0, str(directory)))
    # Every worker loads the old version, as it would in an earlier run.
    cluster.client.run(exec, "import author_id.runs.cache.observation, custom_counts")
    write_module("custom_counts", FUNCTION_SOURCE.replace('"a"', f'"{code_suffix}"'))
    (directory / "letters.txt").write_text(letters)
    with pytest.raises(UserError, match=message):
        project.run(options={"runner": DaskRunner(cluster.address)}, **FUNCTION_PARAMS)
    record = project.run(**FUNCTION_PARAMS)
    assert record.steps["model.featurize.letters.fit"].run == record.id

    options = "--data-dir", project.data_dir, "--trust", "custom_counts.count_letters"
    result = invoke_cli("predict", "--text", "Sea.", *options, "--scheduler", cluster.address)
    assert (result.exit_code, message in result.stderr) == (1, True)


def test_client_reads_a_bounded_number_of_batches_ahead(cluster, pipeline):
    remaining_batches = iter(BATCHES)
    with use_cluster(cluster.address):
        next(iter_prediction_tables(pipeline, remaining_batches, open_set=False))
        # Two entries on the scheduler, and one on each worker.
        assert len(list_model_plugins(cluster)) == 4
    assert len(list(remaining_batches)) == len(BATCHES) - 6


def test_worker_with_other_source_code_is_rejected(cluster, project, pipeline, monkeypatch):
    monkeypatch.setattr(scheduling, "describe_installation", lambda: ("edited",))
    with pytest.raises(UserError, match="A worker has other source code"):
        project.run(options={"runner": DaskRunner(cluster.address)}, recompute=True)
    monkeypatch.setattr(cluster_prediction, "describe_installation", lambda: ("edited",))
    with (
        use_cluster(cluster.address),
        pytest.raises(UserError, match="A worker has other source code"),
    ):
        list(iter_prediction_tables(pipeline, BATCHES[:1], open_set=False))


@pytest.mark.slow
def test_killed_workers_cost_only_time(pipeline, tmp_path):
    expected = pd.concat(iter_prediction_tables(pipeline, BATCHES, open_set=False))
    with (
        start_cluster(tmp_path, worker_count=2) as cluster,
        use_cluster(cluster.address),
    ):
        tables = []
        for table in iter_prediction_tables(pipeline, BATCHES, open_set=False):
            tables.append(table)
            if len(tables) == 5:
                cluster.workers[0].kill()
            elif len(tables) == 15:
                # Only a worker that joined after the model was sent remains.
                cluster.start_workers(1)
                cluster.workers[1].kill()
    pd.testing.assert_frame_equal(pd.concat(tables), expected, check_exact=True)


@pytest.mark.slow
def test_run_survives_killed_worker_but_not_the_last(project, first_run, write_module, tmp_path):
    directory = write_module("crashing", CRASHING_MODEL_SOURCE).parent
    project.params["models"] = {"second": {"class": "crashing.CrashingModel"}}
    with start_cluster(tmp_path, worker_count=2) as cluster:
        add_to_worker_path(cluster, directory)
        (directory / "trigger").touch()
        record = project.run(options={"runner": DaskRunner(cluster.address)})
        assert project.read_submission(record) == project.read_submission(first_run)
        assert {worker.poll() for worker in cluster.workers} == {None, -9}
        (directory / "trigger").touch()
        with pytest.raises(UserError, match="has no workers"):
            project.run(options={"runner": DaskRunner(cluster.address, timeout=3)}, recompute=True)
    with pytest.raises(UserError, match="No Dask scheduler answers"):
        project.run(options={"runner": DaskRunner(cluster.address, timeout=1)}, recompute=True)


@pytest.mark.slow
def test_prediction_without_workers_is_an_error(pipeline, tmp_path):
    with start_cluster(tmp_path, worker_count=1) as cluster, use_cluster(cluster.address, 5):
        tables = iter_prediction_tables(pipeline, BATCHES, open_set=False)
        next(tables)
        cluster.workers[0].kill()
        with pytest.raises(UserError, match="has no workers"):
            list(tables)


@pytest.mark.slow
def test_lost_scheduler_gives_one_line_in_each_command(project, first_run, tmp_path):
    texts = project.params["test"]
    with start_cluster(tmp_path, worker_count=1) as cluster:
        cluster.workers[0].send_signal(signal.SIGSTOP)
        options = "--env", project.env, "--data-dir", project.data_dir, "--scheduler"
        processes = [
            start_program("author-id", *arguments, *options, cluster.address)
            for arguments in (["train", project.corpus, "--recompute"], ["predict", texts])
        ]

        def has_tasks_of_both_commands(dask_scheduler):
            return len(dask_scheduler.tasks) > 0 and len(dask_scheduler.worker_plugins) > 0

        wait_until(
            lambda: time.sleep(0.2) or cluster.client.run_on_scheduler(has_tasks_of_both_commands),
            processes[0],
        )
        cluster.scheduler.kill()
        for process in processes:
            output = process.communicate(timeout=300)[0]
            assert (process.returncode, "Traceback" in output) == (1, False), output
            assert output.splitlines()[-1].startswith("Error: The "), output
            assert "Dask scheduler" in output.splitlines()[-1]
