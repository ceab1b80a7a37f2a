import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from author_id.io import reading
from author_id.io.tables import grids
from tests.support import (
    PROJECT,
    generate_corpus,
    get_latest_version,
    invoke_cli,
    run_kedro,
    run_program,
)


def parse_csv(text):
    return pd.read_csv(io.StringIO(text), dtype={"id": str}, keep_default_na=False)


@pytest.fixture
def short_batches(monkeypatch):
    monkeypatch.setattr(grids, "BATCH_ROWS", 20)
    monkeypatch.setattr(grids, "HEAD_ROWS", 20)
    monkeypatch.setattr(reading.iter_documents, "__defaults__", (None, 20))


def test_kedro_run_uses_sample_corpus_and_reports_it(tmp_path):
    result = run_program("kedro", "run", "--pipeline=ensemble", "--params", f"data_dir={tmp_path}")
    assert result.returncode == 0, result.stderr
    assert "SAMPLE corpus" in result.stdout
    assert str(get_latest_version(tmp_path, "submission.csv")) in result.stdout
    assert len((result.stdout + result.stderr).splitlines()) < 40
    scores = pd.read_csv(get_latest_version(tmp_path, "leaderboard.csv"), index_col="model")
    assert scores.loc["ensemble", "test_accuracy"] > 0.75


def test_environment_reports_download_source_for_missing_files(tmp_path):
    result = invoke_cli("train", tmp_path / "missing", "--env=spooky", "--data-dir", tmp_path)
    assert result.exit_code == 1
    (error_line,) = result.output.splitlines()
    assert "kaggle.com" in error_line


def test_commands_import_heavy_modules_only_when_they_need_them():
    script = """
import sys, author_id.cli
print(*sys.modules)
author_id.cli.main(standalone_mode=False)
print(*sys.modules)
import author_id.io.reading, author_id.server.startup
print(*sys.modules)
"""
    arguments = ["predict", "--model", PROJECT / "tests/saved/format_1/fast.zip", "--text", "Sea."]
    # This also fills the Numba cache.
    expected = invoke_cli(*arguments).stdout.splitlines()
    output = subprocess.check_output([sys.executable, "-c", script, *arguments], text=True)
    at_start, *table, after_prediction, with_server = output.splitlines()
    assert table == expected
    assert {"numpy", "kedro"}.isdisjoint(at_start.split())
    assert "numba" in after_prediction.split()
    assert {"matplotlib", "sklearn", "kedro"}.isdisjoint(after_prediction.split())
    assert {"kedro", "lxml", "selectolax"}.isdisjoint(with_server.split())


def test_train_writes_submission_with_escaped_formulas_and_markup(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    labels = {"coast": "=1+1", "field": "007", "town": "[red]\x1b[2J"}
    texts = generate_corpus(90)
    texts.assign(author=texts["author"].map(labels)).to_csv(tmp_path / "a.csv", index=False)
    texts[["id", "text"]][:3].assign(id=["@x", "NA", "-5"]).to_csv(tmp_path / "b.csv", index=False)
    (output := tmp_path / "submission.csv").write_text("earlier")
    locations = "~/a.csv", "--test=~/b.csv", "--data-dir=~/runs", "--submission=~/submission.csv"
    result = invoke_cli("train", *locations, "--preset", "word_lm")
    assert result.exit_code == 0, result.output
    assert "\x1b" not in result.output
    submission = parse_csv(output.read_text())
    assert list(submission) == ["id", "007", "'=1+1", "[red]\x1b[2J"]
    assert submission["id"].tolist() == ["'@x", "NA", "-5"]
    assert invoke_cli("predict", "--text=Sea", f"--data-dir=file://{tmp_path}/runs").exit_code == 0
    assert not (tmp_path / "~").exists()

    # The second run reuses every node. Parquet needs no escaping.
    result = invoke_cli("train", *locations[:3], "--preset=word_lm", "--submission=~/s.parquet")
    assert result.exit_code == 0, result.output
    submission = pd.read_parquet(tmp_path / "s.parquet")
    assert (submission.columns[2], submission["id"].tolist()) == ("=1+1", ["@x", "NA", "-5"])


def test_predict_reads_tables_directories_texts_and_stdin(corpus, trained, tmp_path):
    expected = pd.read_csv(get_latest_version(trained, "submission.csv")).iloc[:, 1:].to_numpy()
    first = pd.read_csv(corpus / "test.csv")["text"][0]
    (tmp_path / "part").mkdir()
    (tmp_path / "part" / "one.txt").write_text(first)

    def predict_table(*arguments, **options):
        return parse_csv(invoke_cli("predict", *arguments, "--data-dir", trained, **options).stdout)

    predictions = predict_table(corpus / "test.csv")
    assert list(predictions) == ["id", "predicted", "confidence", "p_coast", "p_field", "p_town"]
    np.testing.assert_allclose(predictions.iloc[:, 3:], expected, atol=1e-6)
    assert predict_table("-", input=(corpus / "test.csv").read_text()).equals(predictions)
    from_directory = predict_table(tmp_path)
    assert from_directory["id"].tolist() == ["part/one.txt"]
    for single_row in (from_directory, predict_table("--text", first)):
        np.testing.assert_allclose(single_row.iloc[:, 3:], expected[:1], atol=1e-5)


def test_series_that_span_reading_batches_give_one_row_each(trained, tmp_path, short_batches):
    table = generate_corpus(6, author_word_fraction=0.6).sample(60, replace=True, random_state=0)
    table.assign(id=range(len(table))).to_csv(tmp_path / "a.csv", index=False)
    result = invoke_cli("predict", tmp_path / "a.csv", "--data-dir", trained, "--group-by=author")
    predictions = parse_csv(result.stdout)
    assert predictions["id"].tolist() == table["author"].unique().tolist()
    assert predictions["predicted"].equals(predictions["id"])
    data_dir = trained.copy(tmp_path / "data")
    run_kedro("predict", test=tmp_path / "a.csv", input={"group_by": "author"}, data_dir=data_dir)
    assert get_latest_version(data_dir, "predictions.csv").read_text() == result.stdout


def test_predict_preserves_rows_across_batches(trained, tmp_path, short_batches):
    texts = pd.DataFrame({"id": np.arange(250) % 200, "text": "The sea, the tide."})
    texts.to_csv(tmp_path / "many.csv", index=False)
    model = get_latest_version(trained, "model.zip")
    invoke_cli("predict", tmp_path / "many.csv", "--model", model, "--output", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["id"].tolist() == texts["id"].tolist()


@pytest.mark.parametrize(
    ("command_line", "message"),
    [
        ("train {tmp}/missing.csv --data-dir {tmp}", "missing.csv does not exist"),
        ("train {tmp}/missing.csv --submission {tmp}/s.csv", "missing.csv does not exist"),
        ("train {train} --data-dir {tmp} --submission {tmp}/s.csv", "needs texts to predict"),
        ("predict {test} --data-dir {tmp}", "author-id train"),
        ("predict --data-dir {trained}", "either INPUT"),
        ("predict --text a --group-by id --data-dir {trained}", "--text has no columns"),
        ("predict {tmp}/missing.csv --data-dir {trained} --output {tmp}/s.csv", "does not exist"),
    ],
)
def test_invalid_command_reports_error_and_writes_nothing(
    command_line, message, corpus, trained, tmp_path
):
    paths = {"train": corpus / "train.csv", "test": corpus / "test.csv", "trained": trained}
    before = paths["test"].read_bytes()
    result = invoke_cli(*(word.format(**paths, tmp=tmp_path) for word in command_line.split()))
    assert result.exit_code == 1
    assert message in result.stderr.splitlines()[-1]
    assert "SAMPLE" not in result.output
    assert paths["test"].read_bytes() == before
    assert not list(tmp_path.glob("s.csv*"))


def test_phrases_lists_uncovered_french(tmp_path):
    text = "He said that it was not his fault, je vous assure mon vieux, and they believed him. "
    (tmp_path / "book.txt").write_text(text * 3)
    assert "je vous assure mon vieux =" in invoke_cli("phrases", tmp_path / "book.txt").stdout
