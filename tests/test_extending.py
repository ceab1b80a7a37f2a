"""The examples of docs/extending.md, read from that page."""

import io
import re
import sys

import numpy as np
import pandas as pd
import pytest

from author_id import Attributor, pipelines
from author_id.errors import UserError
from tests.support import PROJECT, get_latest_version, invoke_cli, run_kedro

PAGE = (PROJECT / "docs" / "extending.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", PAGE, re.DOTALL))


@pytest.fixture
def install(tmp_path, monkeypatch):
    directory = tmp_path / "mine"

    def install_examples(*names, change=str):
        for name in names:
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(change(EXAMPLES[name]))
        monkeypatch.syspath_prepend(directory)
        monkeypatch.setattr(pipelines, "__path__", [*pipelines.__path__, str(directory)])
        return directory

    yield install_examples
    for module in ("my_features", "my_functions", "my_cleaning", "author_id.pipelines.doubts"):
        sys.modules.pop(module, None)


@pytest.fixture
def run(corpus, tmp_path):
    def run_with_env(env, **params):
        paths = {name: corpus / f"{name}.csv" for name in ("train", "test")}
        run_kedro(env=env, **paths, data_dir=tmp_path / "data", **params)
        return tmp_path / "data"

    return run_with_env


def assert_interfaces_agree(corpus, data_dir, env, preset, *trusted):
    train, test = pd.read_csv(corpus / "train.csv"), pd.read_csv(corpus / "test.csv")
    submitted = pd.read_csv(get_latest_version(data_dir, "submission.csv")).iloc[:, 1:]
    model = Attributor(preset, env=str(env)).fit(train["text"], train["author"])
    np.testing.assert_allclose(model.predict_proba(test["text"]), submitted, atol=1e-6)
    options = [f"--trust={path}" for path in trusted]
    result = invoke_cli("predict", corpus / "test.csv", "--data-dir", data_dir, *options)
    np.testing.assert_allclose(
        pd.read_csv(io.StringIO(result.stdout)).iloc[:, 3:], submitted, atol=1e-6
    )


def test_model_example(install, run):
    data_dir = run(install("parameters_model.yml"), preset="with_model")
    scores = pd.read_csv(get_latest_version(data_dir, "leaderboard.csv"), index_col="model")
    assert scores.loc["complement_bayes", "cv_accuracy"] > 0.6


def test_feature_set_example(install, run, corpus):
    env = install("my_features.py", "parameters_features.yml")
    data_dir = run(env, preset="with_features")
    assert_interfaces_agree(corpus, data_dir, env, "with_features", "my_features.MarkRates")


def test_stacking_example(install, run, corpus):
    env = install("my_functions.py", "parameters_stack.yml")
    data_dir = run(env, preset="xgboost_stack")
    functions = ["my_functions.describe_sentence", "my_functions.collapse_spaces"]
    assert_interfaces_agree(corpus, data_dir, env, "xgboost_stack", *functions)
    scores = pd.read_csv(get_latest_version(data_dir, "leaderboard.csv"), index_col="model")
    assert scores.loc["xgboost_stack", "cv_accuracy"] > 0.6
    with pytest.raises(UserError, match=r"--trust my_functions\.collapse_spaces"):
        Attributor.load(get_latest_version(data_dir, "model.zip"))


def test_cleaning_step_example(install, run, corpus):
    env = install("my_cleaning.py", "parameters_cleaning.yml")
    data_dir = run(env, preset="word_lm")
    texts = " ".join(pd.read_parquet(get_latest_version(data_dir, "passages_test.parquet"))["text"])
    assert "someone" in texts
    assert "gull" not in texts
    assert_interfaces_agree(corpus, data_dir, env, "word_lm", "my_cleaning.NameRemover")


def test_cleaning_step_that_drops_rows_is_rejected(install, run):
    names = "my_cleaning.py", "parameters_cleaning.yml"
    env = install(*names, change=lambda text: text.replace("X.assign(", "X[1:].assign("))
    with pytest.raises(UserError, match="lost, added or reordered"):
        run(env, preset="word_lm")


def test_node_example(install, run):
    data_dir = run(install("doubts/__init__.py", "catalog_doubts.yml"), preset="word_lm")
    doubts = pd.read_csv(get_latest_version(data_dir, "doubts.csv"), index_col="id")
    assert len(doubts)
    assert (doubts < 0.6).all(axis=None)


def test_node_before_model_is_rejected(install, run):
    def rewire_node(text):
        return text.replace('"out_of_fold", "doubts"', '"raw_train", "documents_train"')

    with pytest.raises(UserError, match=r"'list_doubts' stands between.*`cleaners`"):
        run(install("doubts/__init__.py", "catalog_doubts.yml", change=rewire_node))
