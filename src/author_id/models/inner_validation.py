"""Validation within a member's training rows: the splits, the loss and early stopping."""

import numpy as np
from scipy.special import log_softmax

from author_id.corpus.folds import split_groups

Split = tuple[np.ndarray, np.ndarray]


def make_inner_splits(y: np.ndarray, groups: np.ndarray | None, n_folds: int) -> list[Split]:
    """Return (train, validation) indices per fold; empty if every label has a single row."""
    folds = split_groups(y, groups, n_folds)
    splits = []
    for fold in np.unique(folds):
        # A label that occurs only in this fold must stay in the training rows.
        is_validation = (folds == fold) & np.isin(y, y[folds != fold])
        if is_validation.any():
            splits.append((np.flatnonzero(~is_validation), np.flatnonzero(is_validation)))
    return splits


def make_inner_splits_or_use_all_rows(
    y: np.ndarray, groups: np.ndarray | None, n_folds: int
) -> list[Split]:
    """Return the inner splits or, if there are none, one split with all rows on both sides."""
    return make_inner_splits(y, groups, n_folds) or [(np.arange(len(y)), np.arange(len(y)))]


def compute_cross_entropy(logits: np.ndarray, y: np.ndarray) -> float:
    return float(-log_softmax(logits, axis=1)[np.arange(len(y)), y].mean())


class EarlyStopping:
    """Tracks the validation loss, and signals `patience` consecutive epochs without improvement."""

    def __init__(self, patience: int) -> None:
        self.patience = patience
        self.losses: list[float] = []
        self._min_loss = np.inf
        self._epochs_since_best = 0

    def record_loss(self, loss: float) -> None:
        """Record the validation `loss` of the latest epoch."""
        self.losses.append(loss)
        if loss < self._min_loss:
            self._min_loss, self._epochs_since_best = loss, 0
        else:
            self._epochs_since_best += 1

    @property
    def is_best_epoch(self) -> bool:
        """Whether the latest epoch has the minimum loss; true if no loss has been recorded."""
        return self._epochs_since_best == 0

    @property
    def should_stop(self) -> bool:
        """Whether the last `patience` epochs, and at least one, failed to improve the loss."""
        return not self.is_best_epoch and self._epochs_since_best >= self.patience
