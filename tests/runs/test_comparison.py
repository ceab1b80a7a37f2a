import re

import numpy as np
import pandas as pd
import pytest

from tests.runs.project import Project
from tests.support import invoke_cli


def read_losses(project, record):
    table = pd.read_csv(project.get_dataset_path(record, "out_of_fold"), index_col="id")
    labels = pd.read_csv(project.corpus / "train.csv", index_col="id")["author"]
    return -np.log([table.loc[index, label] for index, label in labels.items()])


def test_diff_and_show_print_changed_parameters_and_paired_log_loss(
    project, first_run, with_metrics
):
    first, second = project.run(), project.run(models={"first": {"args": {"alpha": 50.0}}})
    output = invoke_cli("runs", "diff", first.id, second.id, "--data-dir", project.data_dir).stdout
    _, difference, scores, *_ = output.splitlines()
    assert difference.split() == ["models.first.args.alpha", "1.0", "50.0"]
    assert scores.startswith("CV log loss")
    assert "folds differ" not in output
    changes = read_losses(project, second) - read_losses(project, first)
    printed = re.search(r"log loss: (\S+) \(standard error (\S+), 90 texts", output).groups()
    expected = [changes.mean(), changes.std(ddof=1) / np.sqrt(90)]
    assert [*map(float, printed)] == pytest.approx(expected, abs=1e-4)

    shown = invoke_cli("runs", "--data-dir", project.data_dir, "show", second.id[11:]).stdout
    assert shown.endswith(output)
    assert str(project.get_dataset_path(second, "submission")) in shown


def test_diff_reports_other_folds_other_texts_and_missing_scores(project, first_run, with_metrics):
    other = Project(project.directory / "other", seed=5)
    other.data_dir = project.data_dir
    scored_run = project.run()
    for record, expected in (
        (project.run(training={"seed": 1}), ["folds differ", "Paired change"]),
        (other.run(), ["folds differ", "share too few", "input raw_train"]),
        (first_run, ["has no 'training_predictions'"]),
    ):
        result = invoke_cli(
            "runs", "diff", scored_run.id, record.id, "--data-dir", project.data_dir
        )
        assert [part for part in expected if part in result.stdout] == expected
