import threading

import pytest
from kedro.framework.hooks import hook_impl
from kedro.framework.project import settings
from kedro.pipeline import Node
from threadpoolctl import ThreadpoolController, threadpool_limits

from author_id.errors import UserError
from author_id.runs.execution import overlap
from author_id.runs.execution.task import NodeTask
from tests.runs.node_functions import return_input
from tests.runs.project import BAYES

MEMBER_NODES = "model.train.first.fit", "model.train.second.fit"


@pytest.fixture
def project(project, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    project.params |= {"preset": "fast", "presets": {"fast": ["pair"]}}
    return project


@pytest.fixture
def threads_by_node(monkeypatch):
    threads, execute = {}, NodeTask.execute

    def record_thread(task, *arguments):
        threads[task.job.node.name] = threading.current_thread()
        return execute(task, *arguments)

    monkeypatch.setattr(NodeTask, "execute", record_thread)
    return threads


def list_background_nodes(threads_by_node):
    return {name for name, thread in threads_by_node.items() if thread != threading.main_thread()}


def test_built_in_nodes_overlap_and_give_sequential_result(
    project, add_nodes, threads_by_node, monkeypatch
):
    add_nodes(Node(return_input, "targets", "in_memory", name="user_node"))
    submission = project.read_submission(project.run())
    background_nodes = list_background_nodes(threads_by_node)
    assert len({threads_by_node[name] for name in background_nodes}) == 2
    assert background_nodes.issuperset(MEMBER_NODES)
    assert {"user_node", "ingest.drop_test_labels"} <= threads_by_node.keys() - background_nodes

    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert project.compute_fresh_submission() == submission
    assert not list_background_nodes(threads_by_node)


def test_only_node_that_runs_alone_has_several_blas_threads(project, monkeypatch):
    thread_counts, execute = set(), NodeTask.execute

    def record_thread_counts(*arguments):
        is_alone = threading.current_thread() == threading.main_thread()
        libraries = ThreadpoolController().select(user_api="blas").info()
        thread_counts.update((is_alone, library["num_threads"]) for library in libraries)
        return execute(*arguments)

    project.run("ingest")
    monkeypatch.setattr(NodeTask, "execute", record_thread_counts)
    with threadpool_limits(2, "blas"):
        project.run(recompute=True)
    assert thread_counts == {(True, 2), (False, 1)}


@pytest.mark.parametrize("limit", [("_MAX_MEMBER_INPUT_BYTES", 1000), ("MAX_DENSE_LABELS", 2)])
def test_members_above_limit_run_in_main_thread(project, threads_by_node, monkeypatch, limit):
    monkeypatch.setattr(overlap, *limit)
    assert project.run().status == "complete"
    background_nodes = list_background_nodes(threads_by_node)
    assert background_nodes and background_nodes.isdisjoint(MEMBER_NODES)


def test_user_component_disables_overlap(project, threads_by_node, write_module):
    module, _, name = BAYES.rpartition(".")
    write_module("mine", f"from {module} import {name}\nclass Mine({name}): pass")
    project.run(models={"second": {"class": "mine.Mine"}})
    assert threads_by_node and not list_background_nodes(threads_by_node)


def test_node_hook_disables_overlap(project, threads_by_node, monkeypatch):
    class NodeHooks:
        @hook_impl
        def before_node_run(self):
            pass

    project.load_catalog()
    monkeypatch.setattr("tests.support.bootstrap_project", lambda _: None)
    monkeypatch.setattr(settings, "HOOKS", (*settings.HOOKS, NodeHooks()))
    project.run()
    assert threads_by_node and not list_background_nodes(threads_by_node)


@pytest.mark.parametrize("error", [UserError, KeyboardInterrupt])
def test_error_in_overlapping_node_fails_run_and_next_run_resumes(project, monkeypatch, error):
    def raise_error(*_):
        raise error("stop")

    with monkeypatch.context() as patch, pytest.raises(error):
        patch.setattr(f"{BAYES}.__getstate__", raise_error)
        project.run()
    assert next(project.store.iter_records()).status == "failed"
    assert not list(project.data_dir.glob("06_models/*/model.pkl/*/*"))
    assert project.read_submission(project.run()) == project.compute_fresh_submission()
