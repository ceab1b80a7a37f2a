"""The default preset's metrics on each corpus, against bounds near the documented figures.

    python -m benchmarks.quality [NAME ...]

The exit status is 1 if a metric is outside its bound.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from benchmarks.arguments import parse_names
from benchmarks.corpora import (
    get_training_options,
    list_problems,
    load_split,
    load_spooky_sentences,
)
from benchmarks.processes import run_project, write_split

AT_MOST, AT_LEAST = "<=", ">="
TARGETS = {
    "spooky": {"log_loss": (AT_MOST, 0.236)},
    "spooky_outer": {"log_loss": (AT_MOST, 0.230), "cv_error": (AT_MOST, 0.01)},
    "paragraphs": {"log_loss": (AT_MOST, 0.105)},
    "sms": {"log_loss": (AT_MOST, 0.022)},
    "petitions": {"auc": (AT_LEAST, 0.79)},
    "c50": {"accuracy": (AT_LEAST, 0.766), "log_loss": (AT_MOST, 0.78)},
    "newsgroups": {"accuracy": (AT_LEAST, 0.80)},
    "pan18": {
        "macro_f1": (AT_LEAST, 0.74),
        "cv_error": (AT_MOST, 0.33),
        "worst_loss_over_uniform": (AT_MOST, 1),
    },
    "federalist": {"accuracy": (AT_LEAST, 11 / 12)},
    "novels": {"accuracy": (AT_LEAST, 1), "cv_passage_error": (AT_MOST, 0.05)},
}


def evaluate_split(train: pd.DataFrame, test: pd.DataFrame, name: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as temporary_directory:
        write_split(train, test, Path(temporary_directory))
        result = run_project(
            Path(temporary_directory),
            "--answers",
            Path(temporary_directory, "answers.csv"),
            *get_training_options(name),
        )
    metrics, reported = result.score(test), result.metrics["ensemble"]
    metrics["cv_log_loss"] = reported["cv"]["log_loss"]
    metrics["loss_over_uniform"] = metrics["log_loss"] / np.log(result.probabilities.shape[1])
    if all("passages" in split_metrics for split_metrics in reported.values()):
        cv, true = (reported[name]["passages"]["accuracy"] for name in ("cv", "test"))
        metrics |= {"cv_passages": cv, "passages": true, "cv_passage_error": abs(cv - true)}
    return metrics


def iter_outer_folds() -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    table = load_spooky_sentences()
    for train_indices, validation_indices in StratifiedKFold(5, shuffle=True, random_state=1).split(
        table, table["label"]
    ):
        yield table.iloc[train_indices], table.iloc[validation_indices]


def evaluate_corpus(name: str) -> dict[str, float]:
    if name == "pan18":
        per_problem = pd.DataFrame(
            evaluate_split(*load_split(problem), name) for problem in list_problems(name)
        )
        return {
            **per_problem.mean(),
            "cv_error": abs((per_problem["cv_log_loss"] - per_problem["log_loss"]).mean()),
            "worst_loss_over_uniform": per_problem["loss_over_uniform"].max(),
        }
    if name == "spooky_outer":
        metrics = dict(
            pd.DataFrame(evaluate_split(*split, name) for split in iter_outer_folds()).mean()
        )
        sentences = load_spooky_sentences()
        reported = evaluate_split(sentences, sentences.head(3), name)["cv_log_loss"]
        return metrics | {"cv_log_loss": reported, "cv_error": abs(reported - metrics["log_loss"])}
    return evaluate_split(*load_split(name), name)


def report_corpus(name: str) -> bool:
    """Print the metrics of corpus `name`, and return whether they meet its targets."""
    metrics, all_met = evaluate_corpus(name), True
    metric_names = [
        "log_loss",
        "cv_log_loss",
        "accuracy",
        "passages",
        "cv_passages",
        *TARGETS[name],
    ]
    for key in filter(metrics.__contains__, dict.fromkeys(metric_names)):
        line = f"{name:14}{key:25}{metrics[key]:8.4f}"
        if key in TARGETS[name]:
            operator, target = TARGETS[name][key]
            is_met = metrics[key] <= target if operator == AT_MOST else metrics[key] >= target
            line += f"  {operator} {target:.3f}  {'met' if is_met else 'MISSED'}"
            all_met &= bool(is_met)
        print(line, flush=True)
    return all_met


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    names = parse_names(parser, TARGETS).names
    sys.exit([*map(report_corpus, names)].count(False) > 0)
