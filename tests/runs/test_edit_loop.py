"""Adding and editing nodes, through real sessions."""

import json
import sys

import pytest
from kedro.io import DatasetError

from author_id import pipelines
from author_id.errors import UserError
from author_id.utils.source_hashes import loaded_sources
from tests.runs.project import Project, get_executed_nodes
from tests.support import PROJECT, run_kedro

PIPELINE_SOURCE = """
from kedro.pipeline import Node, Pipeline

def evaluate(targets, scores):
    return {"rows": len(targets), "total": float(scores.values.sum()), "revision": 1}

def count(targets):
    return {"rows": len(targets)}

def create_pipeline():
    return Pipeline([
        Node(evaluate, ["targets", "first.scores_cv"], "evaluation", name="evaluate"),
        Node(count, "targets", "row_count", name="count"),
    ])
"""
OTHER_ALPHA = {"models": {"first": {"args": {"alpha": 50.0}}}}


@pytest.fixture
def write_pipeline(project, monkeypatch):
    """Return a function that writes the user's pipeline, as a new process would find it."""
    directory = project.directory / "pipelines"
    entry = {"type": "json.JSONDataset", "versioned": True}
    names = ("evaluation", "row_count")
    project.write_config(
        "catalog", {name: entry | {"filepath": f"${{param:data_dir}}/{name}"} for name in names}
    )
    monkeypatch.setattr(pipelines, "__path__", [*pipelines.__path__, str(directory)])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(source=PIPELINE_SOURCE):
        (directory / "analysis").mkdir(parents=True, exist_ok=True)
        (directory / "analysis/__init__.py").write_text(source)
        sys.modules.pop("author_id.pipelines.analysis", None)
        sys.path_importer_cache.pop(str(directory), None)

    yield write
    sys.modules.pop("author_id.pipelines.analysis", None)


@pytest.fixture
def edit_source(monkeypatch):
    """Return a function that makes a file of the package appear edited to the cache keys."""

    def edit(name):
        path = str(PROJECT / "src/author_id" / name)
        monkeypatch.setitem(loaded_sources, path, loaded_sources[path] + b"EDITED = 1")

    return edit


def read_evaluation(project, record):
    return json.loads(project.get_dataset_path(record, "evaluation").read_text())


def run_without_data(project, options, **params):
    run_kedro("ensemble", project.env, options, data_dir=project.data_dir, **params)
    return next(project.store.iter_records())


def test_added_or_edited_node_is_executed_alone(project, first_run, write_pipeline):
    write_pipeline()
    assert get_executed_nodes(project.run()) == {"evaluate", "count"}
    write_pipeline(PIPELINE_SOURCE.replace('"revision": 1', '"revision": 2'))
    record = project.run()
    assert get_executed_nodes(record) == {"evaluate"}
    assert read_evaluation(project, record).items() >= {"rows": 90, "revision": 2}.items()


def test_edit_to_model_executes_only_its_dependents(project, first_run, edit_source):
    models = {"second": {"class": "sklearn.naive_bayes.ComplementNB"}}
    project.run(models=models)
    edit_source("models/multinomial_bayes.py")
    executed = get_executed_nodes(project.run(models=models))
    assert {"model.train.first.fit", "model.stack.fit_ensemble"} <= executed
    assert not [name for name in executed if "second" in name or "featurize" in name]


def test_only_report_depends_on_template(project, first_run, with_report):
    template = str(PROJECT / "src/author_id/report/templates/report.html")
    record = project.run()
    readers = [name for name, each in record.steps.items() if template in each.files]
    assert "report_page" in record.steps[readers[-1]].wrote
    assert all(name.startswith("model.report.") for name in readers)
    assert not [name for name, each in first_run.steps.items() if each.files]


def test_installed_library_changes_every_key(project, first_run, tmp_path, monkeypatch):
    (tmp_path / "numpy-99.dist-info").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    record = project.run("ingest")
    assert (record.packages["numpy"], get_executed_nodes(record)) == ("99", record.steps.keys())


def test_code_edited_during_run_is_not_cached_under_old_key(
    project, first_run, write_pipeline, write_module
):
    path = write_module("late_settings", "REVISION = 1")
    late_import = f"open({str(path)!r}, 'w').write('REVISION = 2'); import late_settings; return"
    source = PIPELINE_SOURCE.replace("return {", late_import + " {", 1)
    write_pipeline(source.replace('"revision": 1', '"revision": late_settings.REVISION'))
    assert read_evaluation(project, project.run())["revision"] == 2
    write_module("late_settings", "REVISION = 1")
    assert "evaluate" in get_executed_nodes(project.run())


def test_new_node_reads_selected_run_after_code_change(
    project, first_run, write_pipeline, edit_source
):
    project.run(**OTHER_ALPHA)
    write_pipeline()
    options = {"node_names": ["evaluate"]}
    latest_run = run_without_data(project, options)
    latest = read_evaluation(project, latest_run)
    edit_source("models/multinomial_bayes.py")
    with pytest.raises(UserError, match=r"code or a library behind its 'first\..*from_run=ID"):
        run_without_data(project, options)

    by_run = run_without_data(project, options, from_run=first_run.id)
    project.store.write_tag("first", first_run.id)
    load_versions = {"load_versions": {"first.scores_cv": "first"}}
    by_version = run_without_data(project, options | load_versions)
    assert by_run.continues == by_version.continues == first_run.id
    assert read_evaluation(project, by_run) == read_evaluation(project, by_version) != latest
    # An analysis of an old run must not make its model the newest.
    assert project.store.find_latest_record("saved_model").id == latest_run.id


def test_outputs_of_run_on_other_data_are_never_mixed(project, first_run, write_pipeline):
    write_pipeline()
    early_catalog = project.load_catalog()
    early_labels = early_catalog.load("documents_train")
    other = Project(project.directory / "other", seed=5)
    other.data_dir, other.env = project.data_dir, project.env
    with pytest.raises(UserError, match=r"'evaluate' reads 'first\.scores_cv', which no node"):
        other.run(preset="second")

    write_pipeline(PIPELINE_SOURCE.replace("first.", "second."))
    second = other.run(preset="second")
    with pytest.raises(DatasetError, match=rf"'first\.scores_cv' is from.*from_run={first_run.id}"):
        other.load_catalog().load("first.scores_cv")
    assert other.load_catalog(from_run=first_run.id).exists("first.scores_cv")
    assert set(early_catalog.load("targets")["document"]) == set(early_labels["document"])
    versions = {"targets": first_run.id, "second.scores_cv": second.id}
    with pytest.raises(UserError, match="would mix runs"):
        run_without_data(project, {"node_names": ["evaluate"], "load_versions": versions})


def test_catalog_loads_earlier_model_of_same_data(project, first_run):
    project.run(preset="second")
    assert project.load_catalog().exists("first.scores_cv")


@pytest.mark.parametrize(
    "options", [{"to_nodes": ["model.train.first.fit"]}, {"to_outputs": ["targets"]}]
)
def test_to_options_continue_with_data_of_previous_run(project, first_run, options, capsys):
    run_kedro("ensemble", "", options, data_dir=project.data_dir)
    assert f"Continuing the run {first_run.id}" in capsys.readouterr().out
    assert next(project.store.iter_records()).datasets["targets"] == first_run.datasets["targets"]
