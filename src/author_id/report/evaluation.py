"""Score prediction tables against true labels, for `evaluate` and the `predict` pipeline."""

from typing import Any

import numpy as np
import pandas as pd

from author_id.attribution.metrics import compute_log_losses, compute_metrics
from author_id.attribution.model import FittedPipeline
from author_id.attribution.open_set import UNKNOWN
from author_id.attribution.pooling import Predictions
from author_id.attribution.prediction_table import build_prediction_table
from author_id.corpus.labels import match_spellings
from author_id.errors import UserError, format_names
from author_id.io.layouts.ground_truth import look_up_labels
from author_id.io.options import InputOptions
from author_id.io.tables.formulas import unescape_formulas
from author_id.report.intervals import Z_SCORE, compute_mean_interval


def predict_with_unknown_authors(model: FittedPipeline, documents: pd.DataFrame) -> pd.DataFrame:
    """Return the open-set prediction table, or the closed-set one if `model` has no detector."""
    try:
        model.open_set.check_available()
    except UserError:
        return build_prediction_table(model, documents, open_set=False)
    return build_prediction_table(model, documents, open_set=True)


def evaluate_predictions(table: pd.DataFrame, true_labels: pd.Series) -> dict[str, Any]:
    """Return a `metrics.json` entry for the rows by known authors, plus `unknown_authors`.

    `true_labels` has a label, or "", for each row of the prediction `table`.
    """
    labels, probabilities, y = _align_predictions(table, true_labels)
    is_known, is_unknown = y >= 0, (y < 0) & (true_labels != "").to_numpy()
    if not is_known.any():
        raise UserError(
            f"No text has one of the model's labels ({format_names(labels, 5)}) as its true label; "
            "check that the labels belong to this model."
        )
    # A prediction table has no passages, so each row stands for one.
    rows, known = np.arange(is_known.sum()), probabilities[is_known]
    predictions = Predictions(rows, labels, known, known, rows, rows, np.ones(len(rows)))
    is_rejected = table["predicted"].eq(UNKNOWN).to_numpy()
    is_open_set = "unknown_probability" in table
    return compute_metrics(predictions, y[is_known]) | {
        "n_unlabelled": int((true_labels == "").sum()),
        "unknown_authors": {
            "n_rows": int(is_unknown.sum()),
            "labels": sorted(set(true_labels[is_unknown])),
            "recall": _compute_mean(is_rejected[is_unknown]) if is_open_set else None,
            "false_positive_rate": _compute_mean(is_rejected[is_known]) if is_open_set else None,
        },
    }


def evaluate_on_answers(
    table: pd.DataFrame, answers: pd.DataFrame, options: dict[str, Any] | None
) -> dict[str, Any]:
    """Return `evaluate_predictions` for a stored `table`, with the true labels in `answers`."""
    table = table.assign(id=unescape_formulas(table["id"]))
    threshold = InputOptions.from_parameters(options).threshold
    true_labels = look_up_labels(answers, table["id"], get_table_labels(table), None, threshold)
    return evaluate_predictions(table, true_labels)


def compare_predictions(
    table: pd.DataFrame, baseline: pd.DataFrame, true_labels: pd.Series, groups: np.ndarray
) -> dict[str, Any]:
    """Return the metrics of `table` minus those of `baseline`, on the labels that both have.

    The standard errors treat the rows with one value of `groups` as dependent.
    """
    aligned = [_align_predictions(each, true_labels)[1:] for each in (table, baseline)]
    rows = np.all([y >= 0 for _, y in aligned], axis=0)
    if len(set(groups[rows])) < 2:
        raise UserError(
            "The comparison needs two independent texts whose labels both models know; add texts."
        )
    scores = {
        "log_loss": [compute_log_losses(p[rows], y[rows]) for p, y in aligned],
        "accuracy": [(p.argmax(axis=1) == y)[rows].astype(float) for p, y in aligned],
    }
    differences: dict[str, Any] = {"n_rows": int(rows.sum())}
    for name, (values, baseline_values) in scores.items():
        mean, _, high = compute_mean_interval(values - baseline_values, groups[rows])
        differences[name] = {"difference": mean, "standard_error": (high - mean) / Z_SCORE}
    return differences


def get_table_labels(table: pd.DataFrame) -> list[str]:
    """Return the labels of a prediction table's `p_<label>` columns."""
    return [name.removeprefix("p_") for name in table.columns.tolist() if name.startswith("p_")]


def _align_predictions(
    table: pd.DataFrame, true_labels: pd.Series
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Return the labels, the probabilities, and each true label's index or -1."""
    labels = get_table_labels(table)
    y = pd.Index(labels).get_indexer(pd.Index(match_spellings(true_labels, labels)))
    return labels, table[[f"p_{label}" for label in labels]].to_numpy(), y


def _compute_mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None
