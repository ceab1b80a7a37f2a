import shutil

import pandas as pd
import pytest

from author_id.attribution import model
from author_id.corpus.documents import as_documents
from author_id.errors import UserError
from author_id.persistence.archive import load_model
from author_id.runs.dask import DaskRunner
from author_id.runs.execution.cluster import use_cluster
from author_id.runs.execution.dask_client import connect_to_scheduler
from author_id.runs.execution.prediction import iter_prediction_tables
from benchmarks.loopback_cluster import start_cluster
from tests.runs.project import wait_until
from tests.support import generate_corpus, get_latest_version, invoke_cli, run_kedro

cluster_prediction = pytest.importorskip("author_id.runs.execution.cluster_prediction")

BATCHES = [as_documents(generate_corpus(20, seed)["text"]) for seed in range(30)]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with start_cluster(tmp_path_factory.mktemp("cluster"), worker_count=2) as started:
        yield started


@pytest.fixture(scope="module")
def pipeline(trained):
    return load_model(get_latest_version(trained, "model.zip"))[0]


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


def test_pipeline_sends_batches_to_workers(cluster, corpus, trained, tmp_path, monkeypatch):
    monkeypatch.setattr(model, "_BATCH_CHARACTERS", 2000)
    data_dir = shutil.copytree(trained, tmp_path / "data")
    finished_count, outputs = count_finished_batches(cluster), []
    for options in {"runner": DaskRunner(cluster.address)}, {}:
        run_kedro(
            "predict", options=options, test=corpus / "test.csv", data_dir=data_dir, recompute=True
        )
        outputs.append(get_latest_version(data_dir, "predictions.csv").read_text())
    assert outputs[0] == outputs[1]
    assert count_finished_batches(cluster) > finished_count + 2


def test_client_reads_a_bounded_number_of_batches_ahead(cluster, pipeline):
    remaining_batches = iter(BATCHES)
    with use_cluster(connect_to_scheduler(cluster.address)):
        next(iter_prediction_tables(pipeline, remaining_batches, open_set=False))
        # Two entries on the scheduler, and one on each worker.
        assert len(list_model_plugins(cluster)) == 4
    assert len(list(remaining_batches)) == len(BATCHES) - 6


def test_worker_with_other_source_code_is_rejected(cluster, pipeline, monkeypatch):
    monkeypatch.setattr(cluster_prediction, "describe_installation", lambda: ("edited",))
    with (
        use_cluster(connect_to_scheduler(cluster.address)),
        pytest.raises(UserError, match="A worker has other source code"),
    ):
        list(iter_prediction_tables(pipeline, BATCHES[:1], open_set=False))


@pytest.mark.slow
def test_killed_workers_cost_only_time(pipeline, tmp_path):
    expected = pd.concat(iter_prediction_tables(pipeline, BATCHES, open_set=False))
    with (
        start_cluster(tmp_path, worker_count=2) as cluster,
        use_cluster(connect_to_scheduler(cluster.address)),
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
@pytest.mark.parametrize("kills_scheduler", [False, True])
def test_lost_cluster_is_an_error(pipeline, tmp_path, kills_scheduler):
    with (
        start_cluster(tmp_path, worker_count=1) as cluster,
        use_cluster(connect_to_scheduler(cluster.address, timeout=5), timeout=1),
    ):
        tables = iter_prediction_tables(pipeline, BATCHES, open_set=False)
        next(tables)
        (cluster.scheduler if kills_scheduler else cluster.workers[0]).kill()
        with pytest.raises(UserError, match="Dask"):
            list(tables)
