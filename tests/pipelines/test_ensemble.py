import json

import numpy as np
import pandas as pd
import pytest
from kedro.framework.project import pipelines
from kedro.io.core import AbstractVersionedDataset
from sklearn.metrics import log_loss

from author_id.errors import UserError
from tests.support import create_session, generate_corpus, get_latest_version, run_kedro

STAGES = ["ingest", "clean", "tokenize", "featurize", "train", "stack", "submit", "report"]


def read_output(data_dir, name):
    return pd.read_csv(get_latest_version(data_dir, name), dtype={"id": str})


def get_input_paths(corpus):
    return {"train": corpus / "train.csv", "test": corpus / "test.csv"}


def test_the_submission_has_a_row_of_probabilities_for_each_test_text(corpus, trained):
    submission = read_output(trained, "submission.csv")
    assert list(submission) == ["id", "coast", "field", "town"]
    assert submission["id"].tolist() == pd.read_csv(corpus / "test.csv")["id"].tolist()
    np.testing.assert_allclose(submission.iloc[:, 1:].sum(axis=1), 1, atol=1e-9)


def test_the_metrics_are_those_of_the_written_tables(corpus, trained):
    metrics = json.loads(get_latest_version(trained, "metrics.json").read_text())
    for part, table, truth in [("cv", "out_of_fold", "train"), ("test", "submission", "answers")]:
        merged = read_output(trained, f"{table}.csv").merge(pd.read_csv(corpus / f"{truth}.csv"))
        loss = log_loss(merged["author"], merged[["coast", "field", "town"]])
        assert metrics["ensemble"][part]["log_loss"] == pytest.approx(loss)
        assert metrics["ensemble"][part]["n_rows"] == len(merged)
        assert loss < 0.8
    assert all(model.keys() == {"cv", "test"} for model in metrics["models"].values())


def test_separate_stages_and_predict_match_a_complete_run_with_answers(corpus, tmp_path):
    params = {**get_input_paths(corpus), "preset": "word_lm"}
    for stage in STAGES:
        run_kedro(stage, **params, data_dir=tmp_path / "staged")
    options = {"to_outputs": ["submission"]}
    answers = corpus / "answers.csv"
    run_kedro(options=options, **params, answers=answers, data_dir=tmp_path / "complete")
    staged, complete = (read_output(tmp_path / x, "submission.csv") for x in ("staged", "complete"))
    assert staged.equals(complete)

    run_kedro("predict", test=corpus / "test.csv", data_dir=tmp_path / "staged")
    predictions = read_output(tmp_path / "staged", "predictions.csv")
    np.testing.assert_allclose(predictions.filter(regex="^p_"), staged.iloc[:, 1:], atol=1e-6)


def test_the_sample_submission_sets_the_order_and_a_fold_column_is_honoured(tmp_path):
    train, test = generate_corpus(120).rename(columns={"id": "Key"}), generate_corpus(4, seed=1)
    train.assign(fold=np.arange(120) // 60).to_csv(tmp_path / "train.csv", index=False)
    test = test.rename(columns={"id": "Key"})
    test[["Key", "text"]].to_csv(tmp_path / "test.csv", index=False)
    sample = test[["Key"]].assign(town=0.3, coast=0.3, field=0.4)
    sample.to_csv(tmp_path / "sample_submission.csv", index=False)
    params = {**get_input_paths(tmp_path), "preset": "word_bayes", "data_dir": tmp_path / "data"}
    run_kedro(options={"to_outputs": ["submission"]}, **params)
    submission = read_output(tmp_path / "data", "submission.csv")
    assert list(submission) == ["Key", "town", "coast", "field"]
    targets = pd.read_parquet(get_latest_version(tmp_path / "data", "targets.parquet"))
    assert targets["fold"].tolist() == [0] * 60 + [1] * 60


def test_without_a_test_input_all_models_are_ranked_on_the_blend_fold(tmp_path):
    generate_corpus(2100, words=8).to_csv(tmp_path / "train.csv", index=False)
    run_kedro(
        train=tmp_path / "train.csv",
        data_dir=tmp_path,
        preset="mine",
        presets={"mine": ["word_lm", "word_bayes"]},
        models={"word_bayes": {"cross_fit": False}},
    )
    metrics = json.loads(get_latest_version(tmp_path, "metrics.json").read_text())
    sizes = {each["cv"]["n_rows"] for each in [metrics["ensemble"], *metrics["models"].values()]}
    assert sizes == {420}
    assert metrics["ensemble"].keys() == {"cv"}
    assert get_latest_version(tmp_path, "model.zip").exists()
    assert not list(tmp_path.glob("*/submission.csv"))


def test_node_outputs_are_versioned():
    with create_session() as session:
        catalog = session.load_context().catalog
        datasets = [catalog.get(name) for name in pipelines["ensemble"].all_outputs()]
        assert catalog.get("word_lm.modle") is None
    assert all(isinstance(each, AbstractVersionedDataset) and each._version for each in datasets)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"preset": "fats"}, "no preset or model 'fats'.*'fast'"),
        ({"trian": "x.csv"}, "no parameter 'trian'.*'train'"),
        ({"env": "spoky"}, "no environment 'spoky'.*'spooky'"),
        ({"cleaning": ["tidy"]}, "not defined under `cleaners`"),
        ({"models": {"word_lm": {"class": "no.Such"}}}, "cannot be imported"),
        ({"models": {"word_lm": {"args": {"order": 3}}}}, "unexpected keyword argument 'order'"),
        ({"models": {"word_bayes": {"args": {"alpha": "much"}}}}, "alpha is 'much'"),
        ({"models": {"word_lm": {"input": "my_table"}}}, "so that the saved model includes it"),
        ({"models": {"word_lm": {"inptu": "style"}}}, "models.word_lm.inptu"),
    ],
)
def test_invalid_configuration_is_rejected_before_any_work(params, message, tmp_path):
    with pytest.raises(UserError, match=message):
        run_kedro(**params, data_dir=tmp_path)
    assert not list(tmp_path.glob("0*"))
