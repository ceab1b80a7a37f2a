"""Each member's contribution to the ensemble."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from author_id.attribution.calibration import cross_calibrate, get_stacking_folds
from author_id.attribution.metrics import compute_log_losses
from author_id.attribution.training import OutOfFoldScores
from author_id.corpus.targets import get_label_indices, get_labels
from author_id.models.lazy_scores import LazyScores
from author_id.models.score_arrays import MAX_DENSE_LABELS
from author_id.report.intervals import compute_mean_interval
from author_id.utils.diagnostics import add_notes

# Rows are sampled so that all stacker fits of an ablation together read about this many scores.
_ABLATION_SCORE_BUDGET = 4_000_000


def ablate_members(targets: pd.DataFrame, **scores: OutOfFoldScores) -> pd.DataFrame:
    """Return the contributions of the stacked members, with all members' diagnostics."""
    members = {name: each for name, each in scores.items() if not each.skip_reason}
    stacked = {name: each for name, each in members.items() if not each.is_offset}
    notes = [note for each in members.values() for note in each.notes]
    return add_notes(compute_contributions(stacked, targets), *notes)


def compute_contributions(
    scores: Mapping[str, OutOfFoldScores], targets: pd.DataFrame
) -> pd.DataFrame:
    """Return the `rise` in passage log loss when the stacker is fitted without each member."""
    columns = ["model", "rise", "low", "high", "passages"]
    if len(scores) < 2:
        return pd.DataFrame(columns=columns)
    labels = np.array(get_labels(targets), object)
    # Sampling only rows would leave a row or two for each of many labels.
    label_indices = np.sort(np.random.default_rng(0).permutation(len(labels))[:MAX_DENSE_LABELS])
    rows, folds = _sample_ablation_rows(scores, targets, label_indices)
    # Only the passages' losses are compared, and documents of one passage need no pooling.
    sample_targets = targets.iloc[rows].assign(document=rows)
    sample_targets["label"] = sample_targets["label"].cat.set_categories(labels[label_indices])
    values = {
        name: each.values[np.ix_(each.rows.searchsorted(rows), label_indices)]
        for name, each in scores.items()
    }

    def compute_losses(excluded_member: str | None) -> np.ndarray:
        included = [each for name, each in values.items() if name != excluded_member]
        predictions = cross_calibrate(LazyScores.from_arrays(included), sample_targets, folds)
        y = get_label_indices(sample_targets)
        return compute_log_losses(predictions.passage_probabilities, y)

    groups, weights = sample_targets["group"].to_numpy(), sample_targets["weight"].to_numpy()
    ensemble_losses = compute_losses(None)
    records = []
    for name in scores:
        interval = compute_mean_interval(compute_losses(name) - ensemble_losses, groups, weights)
        records.append((name, *interval, len(rows)))
    table = pd.DataFrame(records, columns=columns)
    if len(label_indices) == len(labels):
        return table
    note = f"The models' contributions are measured among {len(label_indices)} random labels."
    return add_notes(table, note)


def _sample_ablation_rows(
    scores: Mapping[str, OutOfFoldScores], targets: pd.DataFrame, label_indices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return a sample of the rows of `label_indices` that all members scored, and their folds."""
    rows = min((member.rows for member in scores.values()), key=len)
    _, folds = np.unique(get_stacking_folds(targets.iloc[rows]), return_inverse=True)
    is_selected = np.isin(get_label_indices(targets)[rows], label_indices)
    rows, folds = rows[is_selected], folds[is_selected]
    scores_per_row = len(label_indices) * sum(each.values.shape[2] for each in scores.values())
    sample_size = max(_ABLATION_SCORE_BUDGET // scores_per_row, len(rows)) // (len(scores) + 1)
    # The first row of each fold is always included, so that no fold is empty.
    _, first_indices = np.unique(folds, return_index=True)
    random_indices = np.random.default_rng(0).permutation(len(rows))[:sample_size]
    sample = np.union1d(first_indices, random_indices)
    return rows[sample], folds[sample] % 2
