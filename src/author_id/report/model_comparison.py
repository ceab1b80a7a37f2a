"""Each member's contribution to the ensemble."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from author_id.attribution.calibration import Calibration, get_stacking_folds
from author_id.attribution.metrics import compute_log_losses
from author_id.attribution.pooling import compute_probabilities
from author_id.attribution.training import OutOfFoldScores
from author_id.corpus.targets import get_label_indices, get_labels
from author_id.models.inner_validation import Split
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
    splits = _split_ablation_rows(scores, targets, label_indices)
    # Only the passages' losses are compared, and documents of one passage need no pooling.
    label_column = targets["label"].cat.set_categories(labels[label_indices])
    targets = targets.assign(label=label_column, document=np.arange(len(targets)))
    held_out = targets.iloc[np.concatenate([rows for _, rows in splits])]

    def read_scores(rows: np.ndarray) -> dict[str, np.ndarray]:
        return {
            name: each.values[np.ix_(each.rows.searchsorted(rows), label_indices)]
            for name, each in scores.items()
        }

    samples = [(targets.iloc[split[0]], [*map(read_scores, split)]) for split in splits]

    def compute_losses(excluded_member: str | None) -> np.ndarray:
        logits = []
        for train_targets, sides in samples:
            train, validation = (
                LazyScores.from_arrays([side[name] for name in side if name != excluded_member])
                for side in sides
            )
            logits.append(Calibration().fit(train, train_targets).compute_logits(validation))
        probabilities = compute_probabilities(np.concatenate(logits))
        return compute_log_losses(probabilities, get_label_indices(held_out))

    groups, weights = held_out["group"].to_numpy(), held_out["weight"].to_numpy()
    ensemble_losses = compute_losses(None)
    records = []
    for name in scores:
        interval = compute_mean_interval(compute_losses(name) - ensemble_losses, groups, weights)
        records.append((name, *interval, len(held_out)))
    table = pd.DataFrame(records, columns=columns)
    if len(label_indices) == len(labels):
        return table
    note = f"The models' contributions are measured among {len(label_indices)} random labels."
    return add_notes(table, note)


def _split_ablation_rows(
    scores: Mapping[str, OutOfFoldScores], targets: pd.DataFrame, label_indices: np.ndarray
) -> list[Split]:
    """Return samples of the rows of `label_indices` that all members scored, in separate folds."""
    rows = min((member.rows for member in scores.values()), key=len)
    _, folds = np.unique(get_stacking_folds(targets.iloc[rows]), return_inverse=True)
    is_selected = np.isin(get_label_indices(targets)[rows], label_indices)
    order = np.random.default_rng(0).permutation(np.flatnonzero(is_selected))
    even, odd = (rows[order[folds[order] % 2 == parity]] for parity in (0, 1))
    scores_per_row = len(label_indices) * sum(each.values.shape[2] for each in scores.values())
    sample_size = max(_ABLATION_SCORE_BUDGET // scores_per_row, len(order)) // (len(scores) + 1)
    if targets["group"].iloc[odd].nunique() >= sample_size:
        # These folds have enough independent texts, so the second fit is not needed.
        return [(even[: sample_size // 2], odd[:sample_size])]
    even, odd = even[: sample_size // 2], odd[: sample_size // 2]
    return [(even, odd), (odd, even)]
