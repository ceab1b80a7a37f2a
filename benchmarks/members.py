"""Ablation of `fast`: the increase in cross-validated log loss without each member.

python -m benchmarks.members spooky [c50 ...]
"""

import argparse
import pickle
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from author_id.attribution.metrics import compute_log_losses, get_true_label_indices
from author_id.attribution.stacking import Ensemble
from author_id.runs.records.store import RunStore
from benchmarks.corpora import SPLITS, get_training_options, load_split
from benchmarks.processes import run_project, write_split


class Restacker:
    """Refits the stacker on a subset of a completed run's members, from their stored scores."""

    def __init__(self, data_dir: Path, ground_truth: pd.DataFrame) -> None:
        self.store, self.ground_truth = RunStore(data_dir), ground_truth
        (self.record,) = self.store.iter_complete_records()
        self.members = list(self.record.scores["models"])

    def compute_losses(self, names: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return the per-document log losses in cross-validation and on the test input."""
        cv, test = (
            {member: self._load(f"{member}.scores_{split}") for member in names}
            for split in ("cv", "test")
        )
        ensemble, targets = Ensemble(), self._load("targets")
        cv_predictions = ensemble.fit_predict_out_of_fold(cv, targets, self._load("passages_train"))
        test_predictions = ensemble.predict(test, self._load("passages_test"))
        return (
            compute_log_losses(
                cv_predictions.probabilities, get_true_label_indices(cv_predictions, targets)
            ),
            compute_log_losses(
                test_predictions.probabilities,
                get_true_label_indices(test_predictions, self.ground_truth),
            ),
        )

    def _load(self, dataset: str):
        path = Path(self.store.get_path(self.record.datasets[dataset].path))
        return pickle.loads(path.read_bytes()) if path.suffix == ".pkl" else pd.read_parquet(path)


def format_difference(before: np.ndarray, after: np.ndarray) -> str:
    """Format the mean paired difference and its standard error."""
    differences = after - before
    return f"{differences.mean():+.4f} ± {differences.std() / len(differences) ** 0.5:.4f}"


def ablate_members(corpus: str) -> dict[str, str]:
    train, test = load_split(corpus)
    with tempfile.TemporaryDirectory() as temporary_directory:
        write_split(train, test.head(3), Path(temporary_directory))
        run_project(Path(temporary_directory), *get_training_options(corpus))
        restacker = Restacker(Path(temporary_directory, "data"), test)
        ensemble_losses = restacker.compute_losses(restacker.members)[0]
        return {"all members": f"{ensemble_losses.mean():.4f}"} | {
            name: format_difference(
                ensemble_losses,
                restacker.compute_losses(
                    [member for member in restacker.members if member != name]
                )[0],
            )
            for name in restacker.members
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", nargs="+", choices=SPLITS)
    print(
        pd.DataFrame(
            {name: ablate_members(name) for name in parser.parse_args().corpora}
        ).to_string()
    )
