import io
import shutil
from dataclasses import replace

import pandas as pd
import pytest

from author_id.errors import UserError
from tests.runs.project import Project, get_executed_nodes
from tests.support import invoke_cli, run_kedro

FROM_STACKER = {"from_nodes": ["model.stack.fit_ensemble"]}


@pytest.fixture
def other_project(project):
    """A project with another corpus and the same data directory."""
    other_project = Project(project.directory / "other", seed=5)
    other_project.data_dir = project.data_dir
    return other_project


def test_partial_run_continues_run_with_same_data(project, first_run, other_project):
    first, second = first_run, other_project.run()
    record = project.run(options=FROM_STACKER, recompute=True)
    assert record.continues == first.id
    assert "model.stack.fit_ensemble" in get_executed_nodes(record)
    assert "model.train.first.fit" not in get_executed_nodes(record)
    assert (
        project.read_submission(record)
        == project.read_submission(first)
        != other_project.read_submission(second)
    )
    with pytest.raises(UserError, match=f"{second.id} cannot be continued.*other data or settings"):
        project.run(options=FROM_STACKER, from_run=second.id)


def test_partial_run_without_train_continues_latest_or_selected_run(
    project, first_run, other_project
):
    first, second = first_run, other_project.run(preset="trio")
    for params, earlier in (({}, second), ({"from_run": first.id}, first)):
        run_kedro("stack", project.env, data_dir=project.data_dir, recompute=True, **params)
        run_kedro("submit", project.env, data_dir=project.data_dir)
        record = next(project.store.iter_records())
        assert get_executed_nodes(record) == {
            "submit.format_submission",
            "submit.format_out_of_fold",
        }
        assert project.read_submission(record) == project.read_submission(earlier)


def test_partial_run_allows_changed_parameters_only_for_selected_nodes(project, first_run):
    changed = {"models": {"first": {"args": {"alpha": 50.0}}}}
    with pytest.raises(UserError, match=r"'first\.(model|scores_cv)' was made from other data"):
        project.run(options=FROM_STACKER, **changed)
    assert "saved_model" not in project.run("train", **changed).datasets
    project.run("stack", **changed)
    record = project.run("submit", **changed)
    assert project.read_submission(record) == project.compute_fresh_submission(**changed)


def test_partial_run_rejects_edited_input_missing_versions_and_load_versions(project, first_run):
    first = first_run
    with pytest.raises(UserError, match="--load-versions names 'targets', which this run writes"):
        project.run("clean", {"load_versions": {"targets": first.id}})
    project.get_dataset_path(first, "first.scores_cv").unlink()
    with pytest.raises(UserError, match=r"'first\.scores_cv' was not saved, or was deleted"):
        project.run("stack")
    with (project.corpus / "train.csv").open("a") as file:
        file.write("new,The sea.,coast\n")
    with pytest.raises(UserError, match=r"'documents_(train|test)' was made from other data"):
        project.run("clean")
    assert project.store.list_run_ids() == [first.id]


def read_probabilities(table):
    return pd.read_csv(table).iloc[:, -3:].to_numpy()


def test_predict_and_catalog_read_latest_complete_or_selected_run(project, first_run):
    first, second = first_run, project.run(preset="trio")
    # Simulate a run that is killed while it saves.
    unfinished = project.run(preset="third")
    unfinished.status = "running"
    project.store.write_record(unfinished)
    for name in ("saved_model", "submission", "first.model"):
        if name in unfinished.datasets:
            project.get_dataset_path(unfinished, name).write_text("half")

    arguments = ["predict", project.corpus / "test.csv", "--data-dir", project.data_dir]
    for run_id, record in ((first.id[11:], first), (None, second)):
        expected = pytest.approx(
            read_probabilities(project.get_dataset_path(record, "submission")), abs=1e-6
        )
        printed = invoke_cli(*arguments, *(["--run", run_id] if run_id else [])).stdout
        assert read_probabilities(io.StringIO(printed)) == expected
        predicted = project.run("predict", from_run=run_id)
        assert read_probabilities(project.get_dataset_path(predicted, "predictions")) == expected
        assert (
            project.load_catalog(from_run=run_id).load("submission").iloc[:, 1:].to_numpy()
            == expected
        )
    assert "is not complete" in invoke_cli(*arguments, "--run", unfinished.id).output
    assert "No run has '1999'" in invoke_cli(*arguments, "--run", "1999").output
    assert "saved no model" in invoke_cli(*arguments, "--run", predicted.id).output


def test_catalog_shows_manual_version_and_hides_incomplete_run(project, first_run):
    project.store.write_record(replace(first_run, status="failed"))
    catalog = project.load_catalog()
    assert not catalog.exists("layout")
    catalog.save("layout", {"by": "hand"})
    assert project.load_catalog().load("layout") == {"by": "hand"}


def test_predict_needs_no_training_input(project, first_run):
    texts = shutil.move(project.corpus / "test.csv", project.directory)
    shutil.rmtree(project.corpus)
    assert "predictions" in project.run("predict", test=texts).datasets


def test_run_on_sample_does_not_replace_user_model(project, first_run):
    assert project.run(train=None, test=None, preset="second").uses_sample
    predictions = project.get_dataset_path(project.run("predict"), "predictions")
    assert "p_coast" in predictions.read_text()
    assert "coast" in project.load_catalog().load("saved_model").labels
