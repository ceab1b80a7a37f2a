"""Adding and editing nodes, through real sessions."""

import json
import sys
from pathlib import Path

import pytest
from kedro.io import DatasetError

from author_id import pipelines
from author_id.errors import UserError
from author_id.runs.cache.libraries import InstalledLibraries
from tests.runs.project import Project, get_executed_nodes, start_program, wait_for_output
from tests.support import run_kedro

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
        read_bytes = Path.read_bytes

        def read_edited(path):
            return read_bytes(path) + (b"\nEDITED = 1\n" if path.as_posix().endswith(name) else b"")

        monkeypatch.setattr(Path, "read_bytes", read_edited)

    return edit


def read_evaluation(project, record):
    return json.loads(project.get_dataset_path(record, "evaluation").read_text())


def run_without_data(project, options, **params):
    run_kedro("ensemble", project.env, options, data_dir=project.data_dir, **params)
    return next(project.store.iter_records())


def test_added_or_edited_node_is_executed_alone(project, write_pipeline):
    project.run()
    write_pipeline()
    assert get_executed_nodes(project.run()) == {"evaluate", "count"}
    write_pipeline(PIPELINE_SOURCE.replace("def count", "# A comment.\ndef count"))
    assert not get_executed_nodes(project.run())
    write_pipeline(PIPELINE_SOURCE.replace('"revision": 1', '"revision": 2'))
    record = run_without_data(project, {"node_names": ["evaluate"]})
    assert get_executed_nodes(record) == {"evaluate"}
    assert read_evaluation(project, record).items() >= {"rows": 90, "revision": 2}.items()


def test_edit_to_report_or_model_executes_only_its_dependents(project, edit_source):
    models = {"second": {"class": "author_id.models.linear_svm.LinearSVM", "input": "ngram_tfidf"}}
    project.run(models=models)
    edit_source("templates/report.html")
    (page_node,) = get_executed_nodes(project.run(models=models))
    assert page_node.startswith("model.report.")
    edit_source("models/multinomial_bayes.py")
    executed = get_executed_nodes(project.run(models=models))
    assert {"model.train.first.fit", "model.stack.fit_ensemble"} <= executed
    assert not [name for name in executed if "second" in name or "featurize" in name]


def test_library_version_affects_only_nodes_that_use_it(project, monkeypatch):
    all_nodes = get_executed_nodes(project.run())
    versions = InstalledLibraries().versions
    for name, is_expected in {
        "pytest": lambda executed: not executed,
        "jinja2": lambda executed: executed,
        "numpy": lambda executed: executed == all_nodes,
    }.items():
        versions = versions | {name: "99"}
        monkeypatch.setattr(InstalledLibraries, "versions", versions)
        assert is_expected(get_executed_nodes(project.run())), name


def test_key_covers_function_of_spec(project, write_module):
    features = {"letter_counts": {"function": "custom_counts.count_letters"}}
    source = "def count_letters(text):\n    return [text.count('a'), text.count('e')]\n"
    models = {"second": {"class": "sklearn.naive_bayes.GaussianNB", "input": "letter_counts"}}
    project.params |= {"features": features, "models": models}
    write_module("custom_counts", source)
    before = project.read_submission(project.run())
    write_module("custom_counts", source.replace("'e'", "'w'"))
    record = project.run()
    assert "model.train.first.fit" not in get_executed_nodes(record)
    assert project.read_submission(record) != before


def test_code_edited_during_run_is_not_cached_under_old_key(project, write_pipeline, write_module):
    path = write_module("late_settings", "REVISION = 1")
    late_import = f"open({str(path)!r}, 'w').write('REVISION = 2'); import late_settings; return"
    source = PIPELINE_SOURCE.replace("return {", late_import + " {", 1)
    write_pipeline(source.replace('"revision": 1', '"revision": late_settings.REVISION'))
    assert read_evaluation(project, project.run())["revision"] == 2
    write_module("late_settings", "REVISION = 1")
    assert "evaluate" in get_executed_nodes(project.run())


def test_new_node_reads_selected_run_after_code_change(project, write_pipeline, edit_source):
    first, _ = project.run(), project.run(**OTHER_ALPHA)
    write_pipeline()
    options = {"node_names": ["evaluate"]}
    latest_run = run_without_data(project, options)
    latest = read_evaluation(project, latest_run)
    edit_source("models/multinomial_bayes.py")
    with pytest.raises(UserError, match=r"code or a library behind its 'first\..*from_run=ID"):
        run_without_data(project, options)

    by_run = run_without_data(project, options, from_run=first.id)
    load_versions = {"load_versions": {"first.scores_cv": first.id}}
    by_version = run_without_data(project, options | load_versions)
    assert by_run.continues == by_version.continues == first.id
    assert read_evaluation(project, by_run) == read_evaluation(project, by_version) != latest
    # An analysis of an old run must not make its model the newest.
    assert project.store.find_latest_record("saved_model").id == latest_run.id


def test_outputs_of_run_on_other_data_are_never_mixed(project, write_pipeline):
    write_pipeline()
    first = project.run()
    early_catalog = project.load_catalog()
    early_labels = early_catalog.load("documents_train")
    other = Project(project.directory / "other", seed=5)
    other.data_dir, other.env = project.data_dir, project.env
    with pytest.raises(UserError, match=r"'evaluate' reads 'first\.scores_cv', which no node"):
        other.run(preset="second")

    write_pipeline(PIPELINE_SOURCE.replace("first.", "second."))
    second = other.run(preset="second")
    with pytest.raises(DatasetError, match=rf"'first\.scores_cv' is from.*from_run={first.id}"):
        other.load_catalog().load("first.scores_cv")
    assert other.load_catalog(from_run=first.id).exists("first.scores_cv")
    assert set(early_catalog.load("targets")["document"]) == set(early_labels["document"])
    versions = {"targets": first.id, "second.scores_cv": second.id}
    with pytest.raises(UserError, match="would mix runs"):
        run_without_data(project, {"node_names": ["evaluate"], "load_versions": versions})


def test_catalog_loads_earlier_model_of_same_data(project):
    project.run(preset="trio")
    project.run()
    assert project.load_catalog().exists("third.scores_cv")


@pytest.mark.parametrize("option", ["--to-nodes=model.train.first.fit", "--to-outputs=targets"])
def test_to_options_continue_with_data_of_previous_run(project, option):
    first = project.run()
    arguments = ["run", option, "--params", f"data_dir={project.data_dir}"]
    assert f"Continuing the run {first.id}" in wait_for_output(start_program("kedro", *arguments))
    record = next(project.store.iter_records())
    assert record.datasets["targets"] == first.datasets["targets"]
