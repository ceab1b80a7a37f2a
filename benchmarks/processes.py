"""Run the project and its peers as whole processes, on the same files."""

import compileall
import json
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score, roc_auc_score

import author_id

# pip compiles an installed package, such as the baseline's, but not an editable one.
compileall.compile_dir(Path(author_id.__file__).parent, quiet=1)

AUTHOR_ID = Path(sys.executable).with_name("author-id")
BASELINE = [sys.executable, Path(__file__).with_name("baseline.py")]

# A child inherits its parent's peak RSS, so a small intermediate process starts the command.
_MEASUREMENT_SCRIPT = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
sys.exit(status)
"""


@dataclass
class ResourceUsage:
    seconds: float
    megabytes: float
    """The peak of the largest process. The baseline's workers are not added to it."""


@dataclass
class RunResult:
    usage: ResourceUsage
    probabilities: pd.DataFrame
    metrics: dict = field(default_factory=dict)

    def score(self, test: pd.DataFrame) -> dict[str, float]:
        true_labels, labels = test["label"].to_numpy(), self.probabilities.columns.to_numpy()
        probabilities = self.probabilities.to_numpy()
        true_probabilities = np.sum(probabilities * (true_labels[:, None] == labels), axis=1)
        predicted = labels[probabilities.argmax(axis=1)]
        metrics = {
            "log_loss": -np.log(np.maximum(true_probabilities, 1e-15)).mean(),
            "accuracy": np.mean(predicted == true_labels),
            "macro_f1": f1_score(true_labels, predicted, average="macro"),
        }
        if len(labels) == 2:
            metrics["auc"] = roc_auc_score(true_labels == labels[1], probabilities[:, 1])
        return metrics


def measure_process(*command, **options) -> ResourceUsage:
    arguments = [sys.executable, "-S", "-c", _MEASUREMENT_SCRIPT, *map(str, command)]
    completed = subprocess.run(arguments, capture_output=True, text=True, check=False, **options)
    if completed.returncode:
        raise SystemExit(completed.stderr)
    return ResourceUsage(*map(float, completed.stdout.split()))


def write_split(train: pd.DataFrame, test: pd.DataFrame, directory: Path) -> None:
    for name, table, columns in [
        ("train", train, ["id", "text", "label"]),
        ("test", test, ["id", "text"]),
        ("answers", test, ["id", "label"]),
    ]:
        table.rename(columns={"document": "id"})[columns].to_csv(
            directory / f"{name}.csv", index=False
        )


def run_project(directory: Path, *options, **process_options) -> RunResult:
    """Train on the split in `directory`, whose `data` must not exist, so nothing is cached."""
    data_dir, output = directory / "data", directory / "submission.csv"
    paths = ["--test", directory / "test.csv", "--data-dir", data_dir, "--submission", output]
    usage = measure_process(
        AUTHOR_ID, "train", directory / "train.csv", *paths, *options, **process_options
    )
    (metrics,) = data_dir.glob("08_reporting/metrics.json/*/metrics.json")
    return RunResult(usage, pd.read_csv(output, index_col=0), json.loads(metrics.read_text()))


def run_baseline(directory: Path, *model_path: Path) -> RunResult:
    paths = [directory / f"{name}.csv" for name in ("train", "test", "baseline")]
    usage = measure_process(*BASELINE, "train", *paths, *model_path)
    return RunResult(usage, pd.read_csv(paths[-1], index_col=0))
