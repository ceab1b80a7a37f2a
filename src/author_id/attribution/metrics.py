"""Classification metrics of the ensemble, and of each member on its own."""

from typing import Any

import numpy as np
import pandas as pd

from author_id.attribution.calibration import Calibration, cross_calibrate, get_stacking_folds
from author_id.attribution.pooling import Predictions, pool_passages
from author_id.attribution.training import OutOfFoldScores
from author_id.corpus.targets import compute_class_prior, get_labels
from author_id.models.lazy_scores import LazyScores

# The probability that is scored for a true label that did not occur in training.
_UNSEEN_LABEL_PROBABILITY = 1e-15


def predict_member_out_of_fold(scores: OutOfFoldScores, targets: pd.DataFrame) -> Predictions:
    """Return a member's own probabilities, or else its calibrated scores, for training rows."""
    scored_targets = targets.iloc[scores.rows]
    if scores.are_probabilities:
        return _pool_uncalibrated(scores.values, scored_targets["document"], targets)
    # Two folds are enough to fit the few weights of a single member.
    _, fold_indices = np.unique(get_stacking_folds(scored_targets), return_inverse=True)
    channels = LazyScores.from_arrays([scores.values])
    return cross_calibrate(channels, scored_targets, fold_indices % 2)


def predict_member(
    scores: np.ndarray, document_ids: pd.Series, cv_scores: OutOfFoldScores, targets: pd.DataFrame
) -> Predictions:
    """Return a member's predictions from test `scores`, calibrated on `cv_scores` if needed."""
    if cv_scores.are_probabilities:
        return _pool_uncalibrated(scores, document_ids, targets)
    cv_channels = LazyScores.from_arrays([cv_scores.values])
    calibration = Calibration().fit(cv_channels, targets.iloc[cv_scores.rows])
    logits = calibration.compute_logits(LazyScores.from_arrays([scores]))
    return calibration.pool_logits(logits, document_ids)


def get_true_label_indices(predictions: Predictions, ground_truth: pd.DataFrame) -> np.ndarray:
    """Return each document's label index in `ground_truth`, or -1 for a label not in training."""
    documents = ground_truth.drop_duplicates("document")
    y = pd.Index(predictions.labels).get_indexer(pd.Index(documents["label"].astype(str)))
    ids = pd.Index(documents["document"], dtype=object)
    return y[ids.get_indexer(pd.Index(predictions.documents, dtype=object))]


def compute_log_losses(probabilities: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the log loss of each row."""
    true_label_probabilities = probabilities[np.arange(len(y)), y].astype(np.float64)
    return -np.log(np.where(y >= 0, true_label_probabilities, _UNSEEN_LABEL_PROBABILITY))


def compute_metrics(predictions: Predictions, y: np.ndarray) -> dict[str, Any]:
    """Return the metrics for documents and, where documents were split, for passages."""
    metrics = compute_row_metrics(predictions.probabilities, y)
    metrics |= _compute_label_metrics(predictions, y)
    if len(predictions.document_indices) > len(y):
        passage_y = y[predictions.document_indices]
        metrics["passages"] = compute_row_metrics(predictions.passage_probabilities, passage_y)
    return metrics


def compute_row_metrics(probabilities: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    """Return `log_loss`, `accuracy` and `n_rows`."""
    return {
        "log_loss": float(compute_log_losses(probabilities, y).mean()),
        "accuracy": float(np.mean(probabilities.argmax(axis=1) == y)),
        "n_rows": len(y),
    }


def _compute_label_metrics(predictions: Predictions, y: np.ndarray) -> dict[str, Any]:
    """Return the metrics that weight all labels equally, as scikit-learn defines them."""
    # Importing sklearn.metrics would add about a tenth to a small run.
    is_known = y >= 0
    predicted, y = predictions.probabilities.argmax(axis=1)[is_known], y[is_known]
    labels = np.array(predictions.labels, object)
    true_counts, predicted_counts, correct_counts = (
        np.bincount(indices, minlength=len(labels)) for indices in (y, predicted, y[predicted == y])
    )
    is_present, totals = true_counts > 0, true_counts + predicted_counts
    recalls = correct_counts[is_present] / true_counts[is_present]
    metrics = {
        "macro_f1": float(np.mean(2 * correct_counts[totals > 0] / totals[totals > 0])),
        "balanced_accuracy": float(recalls.mean()),
        "recall": dict(zip(labels[is_present], recalls.tolist(), strict=True)),
        "never_predicted": labels[is_present & (predicted_counts == 0)].tolist(),
    }
    if len(labels) == 2 and is_present.all():
        mean_rank = pd.Series(predictions.probabilities[is_known, 1]).rank()[y == 1].mean()
        metrics["auc"] = float((mean_rank - (true_counts[1] + 1) / 2) / true_counts[0])
    return metrics


def _pool_uncalibrated(
    scores: np.ndarray, document_ids: pd.Series, targets: pd.DataFrame
) -> Predictions:
    labels, prior = get_labels(targets), compute_class_prior(targets)
    return pool_passages(scores[:, :, 0], document_ids, labels, prior, correlation=1.0)
