"""Grid search through the parameters, the CLI and the run's output directory."""

import pandas as pd
import pytest

from author_id import Attributor
from author_id.errors import UserError
from tests.support import generate_corpus, get_latest_version, invoke_cli

SCALER = {"class": "sklearn.preprocessing.MaxAbsScaler"}
LOGISTIC = {"class": "sklearn.linear_model.LogisticRegression"}


def test_grid_results_and_best_parameters_are_printed_and_saved(corpus, tmp_path):
    options = "--preset", "bayes_tuned", "--set", "training.fold_count=2"
    result = invoke_cli("train", corpus / "train.csv", "--data-dir", tmp_path, *options)
    table = pd.read_parquet(get_latest_version(tmp_path / "08_reporting", "tuning.parquet"))
    best = table.loc[table["log_loss"].idxmin()]
    assert len(table) == 6
    assert table.query("chosen")["alpha"].tolist() == [best["alpha"]]
    assert f"bayes_tuned chose alpha {best['alpha']} from 6 settings." in result.output
    assert all(f"{loss:.4f}" in result.output for loss in table["log_loss"])

    model = Attributor.load(get_latest_version(tmp_path, "model.zip"))
    grid_search = model.chain_.fitted["bayes_tuned"]
    assert grid_search.choice_ == {"alpha": float(best["alpha"])}
    assert [row["log_loss"] for row in grid_search.table_] == table["log_loss"].tolist()


@pytest.mark.parametrize(
    ("model", "grid", "message"),
    [
        ("bayes_tfidf", "alpah=[1]", "'alpah', which is not a parameter"),
        ("bayes_tfidf", "alpha=[1, 0]", "alpha is 0"),
        ("bayes_tfidf", "alpha=[one]", "alpha is 'one'"),
        ("bayes_tfidf", "alpha=[]", "give a list"),
        ("bayes_tfidf", "alpha=1", "models.bayes_tfidf.grid.alpha"),
        ("logistic_tfidf", "alpha=[1, -1]", "'alpha' parameter of LogisticRegression"),
        ("logistic_svd_tuned", "penalty=[l3]", "'l1' or 'l2'"),
        ("xgboost_svd", "subsample=[2]", "subsample is 2"),
    ],
)
def test_invalid_grid_is_rejected_before_training(model, grid, message, corpus, tmp_path):
    arguments = "--preset", model, "--set", f"models.{model}.grid.{grid}"
    result = invoke_cli("train", corpus / "train.csv", "--data-dir", tmp_path, *arguments)
    assert result.exit_code == 1
    assert message in result.output
    assert not list(tmp_path.glob("0[2-8]*"))


def create_pipeline_attributor(grid):
    steps = [["scale", SCALER], ["decide", LOGISTIC]]
    spec = {"class": "sklearn.pipeline.Pipeline", "input": "tfidf", "args": {"steps": steps}}
    return Attributor(
        "mine", "base", {"models.mine": {**spec, "grid": grid}, "training.fold_count": 2}
    )


def test_grid_accepts_nested_pipeline_parameters_and_classes(tmp_path):
    table = generate_corpus(60, author_word_fraction=0.5)
    model = create_pipeline_attributor(
        {"scale": [SCALER, "passthrough"], "decide__alpha": [1e4, 0.1]}
    )
    model.fit(table["text"], table["author"]).save(tmp_path / "model.zip")
    grid_search = Attributor.load(tmp_path / "model.zip").chain_.fitted["mine"]
    assert {row["scale"] for row in grid_search.table_} == {"MaxAbsScaler()", "passthrough"}
    assert grid_search.choice_["decide__alpha"] == 0.1
    with pytest.raises(UserError, match="`grid` contains an invalid value"):
        create_pipeline_attributor({"decide__alpha": [-1]}).fit(table["text"], table["author"])
