import json
import os
import shutil

import pandas as pd
import pytest
from kedro.pipeline import Node

from author_id.errors import UserError
from author_id.io import reading
from tests.runs.node_functions import count_rows, create_report
from tests.runs.project import get_executed_nodes
from tests.support import generate_corpus, get_latest_version, invoke_cli

CUSTOM_MODEL_SOURCE = """
from author_id.models.multinomial_bayes import MultinomialBayes
import custom_settings, pyarrow

class CustomModel(MultinomialBayes):
    def __init__(self, directory: str = "") -> None:
        self.directory, self.alpha = directory, custom_settings.ALPHA

    def fit(self, X, y, groups=None):
        if self.directory:
            # Like a pretrained model's loader, this reads without Python's `open`.
            with pyarrow.OSFile(self.directory + "/alpha") as stream:
                self.alpha = float(stream.read())
        return super().fit(X, y)
"""


def test_unchanged_rerun_executes_nothing_and_prints_same_output(
    project, with_metrics, capsys, monkeypatch
):
    # Concurrent nodes would print their notes in either order.
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    first, first_output = project.run(), capsys.readouterr().out
    second, second_output = project.run(), capsys.readouterr().out
    assert get_executed_nodes(first) == set(second.steps)
    assert not get_executed_nodes(second)
    reused = [line for line in second_output.splitlines(True) if line.startswith("Reused all")]
    assert second_output.replace(reused[0], "").replace(second.id, first.id) == first_output
    assert "label from 'author'" in first_output
    assert project.read_submission(second) == project.read_submission(first)
    assert (
        json.loads(get_latest_version(project.data_dir, "metrics.json").read_text()) == first.scores
    )


def test_new_model_executes_only_that_model_and_stacker(project, first_run, capsys):
    record = project.run(preset="trio")
    stages = {name.rpartition(".")[0] for name in get_executed_nodes(record)}
    assert stages == {"model.train.third", "model.stack", "submit"}
    assert "first, " in capsys.readouterr().out.partition("Reused")[2].splitlines()[0]
    recomputed = project.run(preset="trio", recompute=True)
    assert get_executed_nodes(recomputed) == recomputed.steps.keys()
    assert project.read_submission(record) == project.read_submission(recomputed)


def relabel_preserving_size_and_mtime(project):
    path = project.corpus / "train.csv"
    before = path.stat()
    path.write_text(path.read_text().replace(",coast", ",field", 5))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def replace_test_texts(project):
    generate_corpus(20, seed=7)[["id", "text"]].to_csv(project.corpus / "test.csv", index=False)


def create_env_file_writer(name, content):
    return lambda project: (project.env / name).write_text(content)


def write_sample_submission(project):
    table = pd.read_csv(project.corpus / "test.csv")[["id"]].assign(town=0, coast=0, field=0)
    table.to_csv(project.corpus / "sample_submission.csv", index=False)


def change_model_argument(project):
    project.params["models"] = {"first": {"args": {"alpha": 50.0}}}


@pytest.mark.parametrize(
    ("change", "reused_nodes"),
    [
        (relabel_preserving_size_and_mtime, set()),
        (replace_test_texts, {"model.train.first.fit", "model.stack.fit_ensemble"}),
        (
            create_env_file_writer("glossary.txt", "sea = barley\n"),
            {"model.clean.cut_passages.fit"},
        ),
        (create_env_file_writer("stop_words.txt", "sea gull\n"), {"model.train.second.fit"}),
        (write_sample_submission, {"model.stack.apply_ensemble"}),
        (change_model_argument, {"model.train.second.fit", "model.featurize.content_bag.fit"}),
    ],
)
def test_changed_input_gives_result_of_fresh_run(project, first_run, change, reused_nodes):
    before = project.read_submission(first_run)
    change(project)
    record = project.run(options={"only_missing_outputs": True})
    assert project.read_submission(record) == project.compute_fresh_submission() != before
    assert reused_nodes <= record.steps.keys() - get_executed_nodes(record)


def test_cache_key_covers_custom_class_its_imports_and_directory_argument(
    project, first_run, write_module
):
    write_module("custom_model", CUSTOM_MODEL_SOURCE)
    write_module("custom_settings", "ALPHA = 1.0")
    project.params["models"] = {"second": {"class": "custom_model.CustomModel"}}
    submissions = {project.read_submission(project.run())}
    write_module("custom_settings", "ALPHA = 90.0")
    record = project.run()
    assert "model.train.first.fit" not in get_executed_nodes(record)
    submissions.add(project.read_submission(record))

    (weights := project.directory / "weights").mkdir()
    project.params["models"]["second"]["args"] = {"directory": str(weights)}
    for alpha in ("3.0", "9.0"):
        (weights / "alpha").write_text(alpha)
        submissions.add(project.read_submission(project.run()))
    assert len(submissions) == 4


def test_deleted_or_modified_version_is_recomputed_with_downstream_nodes(project, first_run):
    expected = project.read_submission(first_run)
    project.get_dataset_path(first_run, "content_bag.featurizer").unlink()
    project.get_dataset_path(first_run, "second.model").write_bytes(b"cut")
    record = project.run()
    assert {
        "model.featurize.content_bag.fit",
        "model.featurize.content_bag.apply",
        "model.train.first.fit",
        "model.train.second.fit",
    } <= get_executed_nodes(record)
    assert "model.featurize.style_bag.fit" not in get_executed_nodes(record)
    project.get_dataset_path(record, "submission").write_text(expected.replace("0.", "1."))
    assert project.read_submission(project.run()) == expected


def test_moved_data_dir_is_reused_and_results_are_copied_to_latest_version(project, first_run):
    project.data_dir = shutil.move(project.data_dir, project.directory / "moved [2]")
    record = project.run()
    assert not get_executed_nodes(record)
    for dataset in ("submission", "saved_model"):
        original, copy = (project.get_dataset_path(each, dataset) for each in (first_run, record))
        assert (copy.parent.name, copy.read_bytes()) == (record.id, original.read_bytes())


def test_corpus_directory_may_contain_data_dir_and_submission(project):
    line = ["train", project.corpus, "--env", project.env, "--data-dir", project.corpus / "data"]
    invoke_cli(*line, "--submission", project.corpus / "first.csv")
    result = invoke_cli(*line, "--submission", project.corpus / "second.csv")
    assert "Reused all" in result.output
    assert (project.corpus / "first.csv").read_text() == (project.corpus / "second.csv").read_text()
    assert "Reused" not in invoke_cli(*line, "--recompute").output


def test_moved_file_in_corpus_directory_invalidates_cache(project):
    for row in generate_corpus(30).itertuples():
        (path := project.directory / "texts" / row.author / f"{row.id}.txt").parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_text(row.text)
    project.params["train"] = project.directory / "texts"
    first = project.run("ingest")
    assert not get_executed_nodes(project.run("ingest"))
    path.rename(path.parents[1] / "coast" / path.name)
    assert project.run("ingest").datasets["documents_train"].version > first.id


def test_standard_input_is_read_once_and_never_reused(project, with_metrics):
    line = ["train", "-", "--env", project.env, "--data-dir", project.data_dir]
    for seed in (1, 2):
        assert invoke_cli(*line, input=generate_corpus(60, seed).to_csv(index=False)).exit_code == 0
    second, first = project.store.iter_records()
    assert second.scores != first.scores


def test_input_edited_during_run_raises_and_caches_nothing_stale(project, monkeypatch):
    path, read = project.corpus / "train.csv", reading.read_documents
    original = path.read_text()

    def edit_then_read(*arguments, **options):
        path.write_text(original.replace(",coast", ",field", 5))
        return read(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(reading, "read_documents", edit_then_read)
        with pytest.raises(UserError, match=r"train\.csv changed during the run"):
            project.run("ingest")
    path.write_text(original)
    project.run("ingest")
    assert (project.load_catalog().load("documents_train")["label"] == "coast").sum() == 30


def test_custom_nodes_with_builtin_and_memory_datasets(project, first_run, add_nodes):
    factors, report = project.directory / "factors.csv", project.directory / "report.json"
    entries = {
        "factors": {"type": "pandas.CSVDataset", "filepath": str(factors)},
        "rows_report": {"type": "json.JSONDataset", "filepath": str(report)},
        "twice": {"type": "json.JSONDataset", "filepath": str(project.data_dir / "twice.json")},
    }
    project.write_config("catalog", entries)
    add_nodes(
        Node(count_rows, ["submission", "factors"], "rows", name="count"),
        Node(create_report, "rows", "rows_report", name="write"),
        Node(lambda table: 2 * len(table), "submission", "twice", name="double"),
    )
    for factor in (1, 3):
        factors.write_text(f"factor\n{factor}\n")
        record = project.run()
        assert json.loads(report.read_text()) == {"rows": 20 * factor}
    assert get_executed_nodes(record) == {"count", "write", "double"}
    with pytest.raises(UserError, match="its 'rows' was not saved"):
        project.run(options={"node_names": ["write"]})
    assert "count" in get_executed_nodes(project.run("custom"))
