import os
import random
import shutil
import signal
import time

import pytest

from tests.runs.project import Project, get_executed_nodes, wait_until
from tests.support import invoke_cli

pytestmark = pytest.mark.slow


def run_predict(project):
    return invoke_cli(
        "predict", "--text", "The sea and the lamp.", "--data-dir", project.data_dir
    ).stdout


def test_killed_run_preserves_last_model_and_is_resumed(project, first_run):
    earlier = Project(project.directory / "earlier", seed=5)
    node_count, old_prediction = len(earlier.run().steps), run_predict(earlier)
    expected, rng = project.read_submission(first_run), random.Random(0)
    old_submission, kill_count = earlier.load_catalog().load("submission"), 0
    while kill_count < 8:
        shutil.rmtree(project.data_dir, ignore_errors=True)
        shutil.copytree(earlier.data_dir, project.data_dir)
        # Count nodes instead of seconds, so that the kill falls inside the run on any machine.
        completed_count, delay = kill_count * node_count // 8, rng.uniform(0, 0.02)
        process, store = project.fork_run(), project.store
        wait_until(lambda: len(store.list_run_ids()) == 2, process)  # noqa: B023
        wait_until(lambda: len(store.list_node_keys()) >= node_count + completed_count, process)  # noqa: B023
        time.sleep(delay)
        process.kill()
        process.join()
        if len(list(store.iter_complete_records())) == 2:
            continue
        kill_count += 1
        assert run_predict(project) == old_prediction
        assert project.load_catalog().load("submission").equals(old_submission)
        record = project.run()
        assert project.read_submission(record) == expected
        assert len(get_executed_nodes(record)) <= node_count - completed_count


def test_concurrent_runs_on_two_corpora_are_isolated(project):
    other = Project(project.directory / "other", seed=5)
    other.data_dir = project.data_dir
    expected = {
        str(item.params["train"]): item.compute_fresh_submission() for item in (project, other)
    }
    paused_process = project.fork_run()
    wait_until(lambda: len(project.store.list_node_keys()) >= 8, paused_process)
    os.kill(paused_process.pid, signal.SIGSTOP)
    try:
        concurrent_process = other.fork_run()
        wait_until(lambda: len(project.store.list_node_keys()) >= 16, concurrent_process)
        prune_output = invoke_cli(
            "runs", "prune", "--keep", 1, "--data-dir", project.data_dir
        ).output
    finally:
        os.kill(paused_process.pid, signal.SIGCONT)
    for process in (paused_process, concurrent_process):
        process.join(600)
        assert process.exitcode == 0
    assert prune_output.startswith("Deleted 0")
    records = list(project.store.iter_complete_records())
    assert {item.parameters["train"]: project.read_submission(item) for item in records} == expected
    assert len(set(expected.values())) == 2
