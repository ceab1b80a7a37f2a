import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import sem
from sklearn.metrics import log_loss

from author_id import Attributor
from author_id.report.evaluation import compare_predictions
from tests.support import generate_corpus, get_latest_version, invoke_cli, run_kedro


def evaluate_texts(*arguments):
    result = invoke_cli("evaluate", *arguments)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_command_and_pipeline_give_the_test_metrics_of_the_run(corpus, trained, tmp_path):
    expected = json.loads(get_latest_version(trained, "metrics.json").read_text())["ensemble"]
    test, answers = corpus / "test.csv", corpus / "answers.csv"
    from_command = evaluate_texts(test, "--answers", answers, "--data-dir", trained)
    assert from_command["run"] == get_latest_version(trained, "model.zip").parent.name

    data_dir = trained.copy(tmp_path / "data")
    run_kedro("predict", test=test, answers=answers, data_dir=data_dir)
    from_pipeline = json.loads(get_latest_version(data_dir, "evaluation.json").read_text())
    for name, value in expected["test"].items():
        assert from_command[name] == pytest.approx(value, abs=1e-5)
        assert from_pipeline[name] == pytest.approx(value, abs=1e-5)


def test_unknown_and_unlabelled_texts_are_counted_apart(trained, tmp_path):
    table = generate_corpus(30, seed=5)
    table.loc[:3, ["text", "author"]] = "Quartz jugs vex my dizzy bishop, Kwame!", "outsider"
    table.loc[4, "author"] = ""
    table.to_csv(tmp_path / "new.csv", index=False)
    path = get_latest_version(trained, "model.zip")
    metrics = evaluate_texts(tmp_path / "new.csv", "--model", path)

    model, known = Attributor.load(path), table[5:]
    is_rejected = model.predict(table["text"], open_set=True) == "<unknown>"
    expected_loss = log_loss(known["author"], model.predict_proba(known["text"]))
    assert (metrics["n_rows"], metrics["n_unlabelled"]) == (25, 1)
    assert metrics["log_loss"] == pytest.approx(expected_loss, abs=1e-5)
    assert metrics["unknown_authors"] == {
        "n_rows": 4,
        "labels": ["outsider"],
        "recall": is_rejected[:4].mean(),
        "false_positive_rate": is_rejected[5:].mean(),
    }


@pytest.mark.parametrize(
    ("labels", "message"), [({}, "has no labels"), ({"author": "nobody"}, "No text has one of")]
)
def test_input_without_usable_labels_is_refused(trained, tmp_path, labels, message):
    generate_corpus(6)[["id", "text"]].assign(**labels).to_csv(tmp_path / "new.csv", index=False)
    result = invoke_cli("evaluate", tmp_path / "new.csv", "--data-dir", trained)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_comparison_pairs_the_texts_whose_labels_both_models_have():
    random, labels = np.random.default_rng(0), pd.Series(["a", "b", "c"] * 10)
    table = pd.DataFrame(random.dirichlet([1] * 3, 30), columns=["p_c", "p_a", "p_b"])
    baseline = pd.DataFrame(random.dirichlet([1] * 2, 30), columns=["p_a", "p_b"])
    changes = [
        np.log(baseline.loc[row, f"p_{label}"] / table.loc[row, f"p_{label}"])
        for row, label in labels[labels != "c"].items()
    ]
    paired = compare_predictions(table, baseline, labels, np.arange(30))
    assert paired["n_rows"] == 20
    expected = {"difference": np.mean(changes), "standard_error": sem(changes)}
    assert paired["log_loss"] == pytest.approx(expected)
