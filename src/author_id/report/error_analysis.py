"""Error analysis of the ensemble's out-of-fold predictions."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from author_id.attribution.metrics import get_true_label_indices
from author_id.attribution.pooling import Predictions
from author_id.corpus.profile import get_profile
from author_id.report.intervals import compute_wilson_interval

# With fewer long documents, error patterns are visible only at the passage level.
_MIN_DOCUMENT_COUNT = 100
_MAX_BIN_COUNT, _MIN_BIN_SIZE = 8, 20
_CONFIDENCE_EDGES = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97)
_MAX_ERROR_COUNT, _MAX_EXCERPT_LENGTH = 15, 320


def analyse_errors(
    predictions: Predictions, targets: pd.DataFrame, passages: pd.DataFrame
) -> tuple[pd.DataFrame, ...]:
    """Return the confusion, the calibration, the accuracy by length and the confident errors."""
    y = get_true_label_indices(predictions, targets)
    texts = passages["text"].iloc[predictions.passage_indices]
    lengths = texts.str.len().to_numpy(float)
    outcomes = {"texts": _tabulate_outcomes(predictions.probabilities, y, np.arange(len(y)))}
    if get_profile(passages).has_long_documents:
        outcomes["passages"] = _tabulate_outcomes(
            predictions.passage_probabilities, y, predictions.document_indices
        )
        by_length = _compute_run_accuracy(predictions, y, lengths)
    else:
        text_lengths = np.bincount(predictions.document_indices, lengths)
        rows = outcomes["texts"].assign(characters=text_lengths)
        edges = np.quantile(text_lengths, np.arange(1, _MAX_BIN_COUNT) / _MAX_BIN_COUNT)
        by_length = _compute_binned_accuracy(rows, "characters", edges).assign(unit="texts")
    calibration = [
        _compute_binned_accuracy(rows, "confidence", _CONFIDENCE_EDGES).assign(unit=unit)
        for unit, rows in outcomes.items()
    ]
    unit = "passages" if "passages" in outcomes and len(y) < _MIN_DOCUMENT_COUNT else "texts"
    return (
        _compute_confusion(outcomes[unit], predictions.labels).assign(unit=unit),
        pd.concat(calibration, ignore_index=True),
        by_length,
        _find_confident_errors(outcomes[unit], predictions, texts),
    )


def _tabulate_outcomes(
    probabilities: np.ndarray, y: np.ndarray, document_indices: np.ndarray
) -> pd.DataFrame:
    """Return the true and the predicted label index of each row; `y` has one per document."""
    labels, predicted = y[document_indices], probabilities.argmax(axis=1)
    columns = {"document": document_indices, "label": labels, "predicted": predicted}
    return pd.DataFrame(columns).assign(
        confidence=probabilities.max(axis=1), is_correct=labels == predicted
    )


def _compute_confusion(outcomes: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    """Return the `count` of each (label, predicted) pair, and its `share` of the label's rows."""
    table = outcomes.groupby(["label", "predicted"]).size().reset_index(name="count")
    table["share"] = table["count"] / table.groupby("label")["count"].transform("sum")
    return table.assign(**{name: np.take(labels, table[name]) for name in ("label", "predicted")})


def _find_confident_errors(
    outcomes: pd.DataFrame, predictions: Predictions, texts: pd.Series
) -> pd.DataFrame:
    """Return the errors with the highest confidence, at most one per document."""
    errors = outcomes[~outcomes["is_correct"]]
    errors = errors.sort_values("confidence", ascending=False, kind="stable")
    records = []
    for error in errors.drop_duplicates("document").head(_MAX_ERROR_COUNT).to_dict("records"):
        # The excerpt is from the passage with the highest probability of the predicted label.
        rows = np.flatnonzero(predictions.document_indices == error["document"])
        top_index = predictions.passage_probabilities[rows, error["predicted"]].argmax()
        text = texts.iloc[rows[top_index]]
        excerpt = text if len(text) <= _MAX_EXCERPT_LENGTH else text[:_MAX_EXCERPT_LENGTH] + "…"
        labels = predictions.labels[error["label"]], predictions.labels[error["predicted"]]
        text_id = predictions.documents[error["document"]]
        records.append((text_id, *labels, error["confidence"], excerpt))
    return pd.DataFrame(records, columns=["id", "label", "predicted", "confidence", "excerpt"])


def _compute_run_accuracy(
    predictions: Predictions, y: np.ndarray, passage_lengths: np.ndarray
) -> pd.DataFrame:
    """Return the accuracy on runs of 1, 2, 4, ... consecutive passages of one document."""
    document_indices = predictions.document_indices
    log_probabilities = np.log(predictions.passage_probabilities)
    positions = pd.Series(document_indices).groupby(document_indices).cumcount().to_numpy()
    max_run_size, tables = np.quantile(np.bincount(document_indices), 0.75), []
    for run_size in 2 ** np.arange(int(np.log2(max_run_size)) + 1):
        starts = np.flatnonzero(positions % run_size == 0)
        run_scores = np.add.reduceat(log_probabilities, starts)
        runs = _tabulate_outcomes(run_scores, y, document_indices[starts])
        runs["characters"] = np.add.reduceat(passage_lengths, starts)
        is_complete = np.diff(starts, append=len(document_indices)) == run_size
        tables.append(_compute_binned_accuracy(runs[is_complete], "characters", edges=()))
    return pd.concat(tables, ignore_index=True).assign(unit="runs of passages")


def _compute_binned_accuracy(
    outcomes: pd.DataFrame, column: str, edges: Iterable[float]
) -> pd.DataFrame:
    """Return the mean of `column` between `edges`, and the accuracy with a 95% interval."""
    values = outcomes[column].to_numpy()
    # An edge is used only if it has `_MIN_BIN_SIZE` rows above it, and since the previous edge.
    used_edges = [-np.inf]
    for edge in edges:
        count_above = np.sum(values >= edge)
        if min(np.sum(values >= used_edges[-1]) - count_above, count_above) >= _MIN_BIN_SIZE:
            used_edges.append(edge)
    bins = outcomes.groupby(np.digitize(values, used_edges))
    accuracy, counts = bins["is_correct"].mean().to_numpy(), bins.size().to_numpy()
    low, high = compute_wilson_interval(accuracy, counts)
    metrics = {"accuracy": accuracy, "low": low, "high": high, "count": counts}
    return pd.DataFrame({column: bins[column].mean().to_numpy(), **metrics})
