"""The examples of docs/extending.md, read from that page."""

import io
import re
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from kedro.framework.project import settings
from kedro.framework.startup import bootstrap_project

from author_id import Attributor, pipelines
from author_id.configuration import Configuration
from author_id.errors import UserError
from tests.support import PROJECT, get_latest_version, invoke_cli, run_kedro

PAGE = (PROJECT / "docs" / "extending.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", PAGE, re.DOTALL))
PRESETS = {"fast": ["word_lm"], "all": ["with_model", "logistic_marks", "xgboost_stack"]}
TRUST = ["my_cleaning.remove_names", "my_features.MarkRates", "my_functions.describe_sentence"]


def install_examples(directory, monkeypatch, change=str):
    """Write every example into `directory`, which is then an environment and an import path."""
    for name, text in EXAMPLES.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(change(text))
    monkeypatch.syspath_prepend(directory)
    monkeypatch.setattr(pipelines, "__path__", [*pipelines.__path__, str(directory)])
    for module in ("my_features", "my_functions", "my_cleaning", "author_id.pipelines.doubts"):
        sys.modules.pop(module, None)
    return directory


@pytest.fixture
def examples(tmp_path, monkeypatch):
    return install_examples(tmp_path / "examples", monkeypatch)


@pytest.fixture(scope="module")
def data_dir(corpus, tmp_path_factory):
    """A run of all examples, with each YAML file where the page says to put it."""
    directory = tmp_path_factory.mktemp("extending")
    conf = shutil.copytree(PROJECT / "conf" / "base", directory / "conf" / "base").parent
    (conf / "local").mkdir()
    params = {name: str(corpus / f"{name}.csv") for name in ("train", "test")}
    params |= {"data_dir": str(directory), "preset": "all", "presets": PRESETS}
    with pytest.MonkeyPatch.context() as monkeypatch:
        for path in install_examples(directory / "examples", monkeypatch).glob("*.yml"):
            shutil.copy(path, conf / ("local" if "cleaning" in path.name else "base"))
        bootstrap_project(PROJECT)
        options = {"env": "local", "runtime_params": params, "conf_source": str(conf)}
        with settings.SESSION_CLASS.create(PROJECT, **options) as session:
            session.run()
    return directory


def test_example_models_are_trained(data_dir):
    scores = pd.read_csv(get_latest_version(data_dir, "leaderboard.csv"), index_col="model")
    assert (scores.loc[["complement_bayes", "xgboost_stack"], "cv_accuracy"] > 0.55).all()
    assert scores.loc["logistic_marks", "cv_accuracy"] > 0.4


def test_interfaces_agree(corpus, data_dir, examples):
    train, test = pd.read_csv(corpus / "train.csv"), pd.read_csv(corpus / "test.csv")
    expected = pd.read_csv(get_latest_version(data_dir, "submission.csv")).iloc[:, 1:]
    model = Attributor("all", str(examples), {"presets": PRESETS})
    model.fit(train["text"], train["author"])
    np.testing.assert_allclose(model.predict_proba(test["text"]), expected, atol=1e-6)
    options = [f"--trust={path}" for path in TRUST]
    result = invoke_cli("predict", corpus / "test.csv", "--data-dir", data_dir, *options)
    actual = pd.read_csv(io.StringIO(result.stdout)).filter(regex="^p_")
    np.testing.assert_allclose(actual, expected, atol=1e-6)


def test_cleaning_example_adds_one_step_to_the_default(data_dir):
    texts = " ".join(pd.read_parquet(get_latest_version(data_dir, "passages_test.parquet"))["text"])
    assert "someone" in texts
    assert "gull" not in texts
    cleaning = yaml.safe_load(EXAMPLES["parameters_cleaning.yml"])["cleaning"]
    cleaning.remove("remove_names")
    assert cleaning == Configuration(env="base")["parameters"]["cleaning"]


def test_node_example(data_dir):
    doubts = pd.read_csv(get_latest_version(data_dir, "doubts.csv"), index_col="id")
    assert len(doubts)
    assert (doubts < 0.6).all(axis=None)


def drop_first_row(table):
    return table[1:]


def test_cleaning_step_that_drops_rows_is_rejected(corpus):
    train = pd.read_csv(corpus / "train.csv")
    params = {"cleaners.drop": {"function": f"{__name__}.drop_first_row"}, "cleaning": ["drop"]}
    with pytest.raises(UserError, match="lost, added or reordered"):
        Attributor("word_lm", params=params).fit(train["text"], train["author"])


def test_node_before_model_is_rejected(corpus, tmp_path, monkeypatch):
    def rewire_node(text):
        return text.replace('"out_of_fold", "doubts"', '"raw_train", "documents_train"')

    env = install_examples(tmp_path / "examples", monkeypatch, rewire_node)
    with pytest.raises(UserError, match=r"'list_doubts' stands between.*`cleaners`"):
        run_kedro(env=env, train=corpus / "train.csv", data_dir=tmp_path / "data")
