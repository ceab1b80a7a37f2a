"""Fit one stacker, with the prior and the correlation that pool its logits, in each fold."""

from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd

from author_id.attribution.pooling import (
    Predictions,
    fit_correlation,
    pool_passages,
)
from author_id.component import Component
from author_id.corpus.folds import split_groups
from author_id.corpus.targets import compute_class_prior, get_label_indices, get_labels
from author_id.models.classifier_stacker import ClassifierStacker
from author_id.models.lazy_scores import LazyScores
from author_id.models.score_arrays import MAX_DENSE_LABELS, get_fold_thread_count
from author_id.models.stacker import Stacker
from author_id.utils.array_checks import check_floats, check_state
from author_id.utils.parallel import limit_blas_threads, map_in_threads

type AnyStacker = Stacker | ClassifierStacker

_BLEND_FOLD_COUNT = 5
# With many labels, this many documents are enough to estimate one correlation.
_CORRELATION_DOCUMENT_COUNT = 200


class Calibration(Component):
    """A stacker for passages, with the prior and the correlation that pool them into documents."""

    def fit(
        self,
        scores: LazyScores,
        targets: pd.DataFrame,
        stacker: AnyStacker | None = None,
        prepared_rows: Any = None,
    ) -> Self:
        """Fit a copy of `stacker`, by default a `Stacker` with the asinh transform.

        `prepared_rows` is the result of its `prepare_rows` for `scores`, if that is at hand.
        """
        y, weights = get_label_indices(targets), targets["weight"].to_numpy()
        stacker = copy(stacker or Stacker(apply_asinh=True))
        X: Any = stacker.prepare_rows(scores, y) if prepared_rows is None else prepared_rows
        self.labels_ = get_labels(targets)
        self.stacker_ = stacker.fit(X, y, weights, targets["group"].to_numpy())
        self.prior_ = compute_class_prior(targets)
        self.correlation_ = 1.0
        if len(rows := _select_correlation_rows(targets["document"], len(self.labels_))):
            logits = self.compute_logits(scores.select_rows(rows))
            self.correlation_ = fit_correlation(logits, targets.iloc[rows], self.prior_)
        return self

    def validate_state(self) -> None:
        check_floats(self.prior_, (len(self.labels_),))
        check_state((self.prior_ > 0).all() and abs(self.prior_.sum() - 1) < 1e-6, "a distribution")

    def compute_logits(self, scores: LazyScores) -> np.ndarray:
        """Return the logits of shape (passages, labels)."""
        logits = np.empty(scores.shape[:2])
        for rows, batch in scores.iter_batches():
            logits[rows] = self.stacker_.decision_function(batch)
        return logits

    def pool_logits(self, logits: np.ndarray, document_ids: pd.Series) -> Predictions:
        """Return the predictions for the documents that the rows of `logits` belong to."""
        return pool_passages(logits, document_ids, self.labels_, self.prior_, self.correlation_)


def cross_calibrate(scores: LazyScores, targets: pd.DataFrame, folds: np.ndarray) -> Predictions:
    """Return the out-of-fold predictions of the default stacker."""
    return pool_out_of_fold(*fit_folds(scores, targets, folds), targets)


def pool_out_of_fold(
    logits: np.ndarray, correlations: np.ndarray, targets: pd.DataFrame
) -> Predictions:
    labels, prior = get_labels(targets), compute_class_prior(targets)
    return pool_passages(
        logits, targets["document"], labels, prior, correlations, overwrite_logits=True
    )


def fit_folds(
    scores: LazyScores,
    targets: pd.DataFrame,
    folds: np.ndarray,
    stacker: AnyStacker | None = None,
    final_calibration: Calibration | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return out-of-fold logits and correlations, and fit `final_calibration` on all rows."""
    stacker = stacker or Stacker(apply_asinh=True)
    prepared_rows = stacker.prepare_rows(scores, get_label_indices(targets))
    has_many_labels = scores.shape[1] > MAX_DENSE_LABELS
    logits = np.empty(scores.shape[:2], np.float32 if has_many_labels else np.float64)
    correlations = np.empty(len(targets))

    def calibrate_fold(fold: int | None) -> None:
        if final_calibration and fold is None:
            final_calibration.fit(scores, targets, stacker, prepared_rows)
            return
        rows, held_out = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        calibration = Calibration().fit(
            scores.select_rows(rows), targets.iloc[rows], stacker, prepared_rows[rows]
        )
        logits[held_out] = calibration.compute_logits(scores.select_rows(held_out))
        correlations[held_out] = calibration.correlation_

    tasks = [*([None] if final_calibration else []), *np.unique(folds)]
    # The limit is process-wide, so it must not change while any fold is running.
    with limit_blas_threads():
        map_in_threads(calibrate_fold, tasks, get_fold_thread_count(scores.shape[1]))
    return logits, correlations


def get_stacking_folds(targets: pd.DataFrame) -> np.ndarray:
    """Return the shared folds, or new ones if `targets` holds only the blend fold."""
    if targets["fold"].nunique() > 1:
        return targets["fold"].to_numpy()
    _, y = np.unique(get_label_indices(targets), return_inverse=True)
    return split_groups(y, targets["group"].to_numpy(), _BLEND_FOLD_COUNT)


def _select_correlation_rows(document_ids: pd.Series, label_count: int) -> np.ndarray:
    """Return the rows of documents with several passages; with many labels, of a sample of them."""
    document_indices, _ = pd.factorize(document_ids)
    passage_counts = np.bincount(document_indices)
    documents = np.flatnonzero(passage_counts > 1)
    if label_count > MAX_DENSE_LABELS:
        documents = np.random.default_rng(0).permutation(documents)[:_CORRELATION_DOCUMENT_COUNT]
    return np.flatnonzero(np.isin(document_indices, documents))
