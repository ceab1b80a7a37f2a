"""Pool the logits of passages into probabilities for their documents or series."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from author_id.corpus.targets import get_label_indices
from author_id.models.score_arrays import MAX_DENSE_LABELS

# This floor keeps every written probability from rounding to 0 or 1.
_MIN_PROBABILITY = 1e-7
# A few documents give a noisy correlation. It is averaged with a value that is typical of novels
# and essays, which counts as this many documents.
_PRIOR_CORRELATION, _PRIOR_DOCUMENT_COUNT = 0.55, 20
# The correlation between the documents of one series, which share a topic and a recipient. Random
# folds cannot measure it, so it is a constant that `benchmarks.series` checks.
SERIES_CORRELATION = 0.2


@dataclass(frozen=True)
class Predictions:
    """Probabilities for documents and for their passages.

    Attributes:
        documents: The ids of the documents, or of the series, in input order.
        labels: The label of each column of the probabilities.
        probabilities: An array of shape (documents, labels).
        passage_probabilities: An array of shape (passages, labels).
        document_indices: For each passage, the index of its document in `documents`.
        passage_indices: For each passage, its row in the table of passages.
        passage_weights: Each passage's factor in the sum that is its document's evidence.
    """

    documents: np.ndarray
    labels: list[str]
    probabilities: np.ndarray
    passage_probabilities: np.ndarray
    document_indices: np.ndarray
    passage_indices: np.ndarray
    passage_weights: np.ndarray

    def average_passages(self, values: np.ndarray) -> np.ndarray:
        """Return each document's mean of `values`, which has an entry for each passage."""
        if len(values) == len(self.documents):
            return values
        # The offset keeps the mean defined for a series whose weights are all 0.
        indices, weights = self.document_indices, self.passage_weights + 1e-12
        return np.bincount(indices, values * weights) / np.bincount(indices, weights)

    def select_documents(self, document_ids: np.ndarray | pd.Series) -> Self:
        """Return the predictions for those of `document_ids` that are present."""
        unique_ids = pd.Index(document_ids, dtype=object).unique()
        document_mask = unique_ids.get_indexer(pd.Index(self.documents, dtype=object)) >= 0
        if document_mask.all():
            return self
        passage_mask = document_mask[self.document_indices]
        return type(self)(
            self.documents[document_mask],
            self.labels,
            self.probabilities[document_mask],
            self.passage_probabilities[passage_mask],
            (np.cumsum(document_mask) - 1)[self.document_indices[passage_mask]],
            self.passage_indices[passage_mask],
            self.passage_weights[passage_mask],
        )


def pool_passages(
    logits: np.ndarray,
    document_ids: pd.Series,
    labels: list[str],
    prior: np.ndarray,
    correlation: float | np.ndarray,
    overwrite_logits: bool = False,
    weights: np.ndarray | None = None,
) -> Predictions:
    """Pool `logits` by document, given the intraclass `correlation` of a document's passages.

    `weights` replaces the passage weights that follow from `correlation`.
    """
    ids = document_ids.array
    # For a single text, `factorize` would take longer than most members.
    document_indices, documents = (
        pd.factorize(ids) if len(ids) != 1 else (np.zeros(1, np.intp), ids)
    )
    passage_counts = np.bincount(document_indices)[document_indices]
    if weights is None:
        weights = _compute_weights(passage_counts, correlation)
    if len(documents) == len(document_indices):
        passage_probabilities = probabilities = compute_probabilities(logits, overwrite_logits)
    else:
        rows = np.flatnonzero(passage_counts > 1)
        split_documents, split_indices = np.unique(document_indices[rows], return_inverse=True)
        evidence = (logits[rows] - np.log(prior)) * weights[rows, None]
        passage_probabilities = compute_probabilities(logits, overwrite_logits)
        # A document of one passage keeps that passage's probabilities.
        probabilities = passage_probabilities[np.unique(document_indices, return_index=True)[1]]
        probabilities[split_documents] = compute_probabilities(
            _sum_by_document(evidence, split_indices) + np.log(prior)
        )
    return Predictions(
        documents.to_numpy(),
        labels,
        probabilities,
        passage_probabilities,
        document_indices,
        document_ids.index.to_numpy(),
        weights,
    )


def compute_series_weights(
    passages: pd.DataFrame, is_readable: np.ndarray, correlation: float
) -> np.ndarray:
    """Return the weights that pool `passages` into documents, and those into their series.

    A passage that is not readable, or that repeats an earlier one of its series, gets 0.
    """
    is_counted = is_readable & ~passages.duplicated(["group_by", "text"]).to_numpy()
    documents, series = (pd.factorize(passages[name])[0] for name in ("document", "group_by"))
    passage_counts = np.maximum(np.bincount(documents, is_counted), 1)[documents]
    document_counts = np.maximum(np.bincount(series, is_counted / passage_counts), 1)[series]
    weights = is_counted * _compute_weights(passage_counts, correlation)
    return weights * _compute_weights(document_counts, SERIES_CORRELATION)


def fit_correlation(logits: np.ndarray, targets: pd.DataFrame, prior: np.ndarray) -> float:
    """Return the intraclass correlation of the residuals of `logits` within documents.

    Unlike a fit to the log loss, this is well defined when every document is attributed correctly.
    """
    document_indices, documents = pd.factorize(targets["document"])
    evidence = logits - np.log(prior)
    evidence -= evidence.mean(axis=1, keepdims=True)
    indicators = (get_label_indices(targets)[:, None] == np.arange(len(prior))) - 1 / len(prior)
    residuals = evidence - indicators * np.vdot(evidence, indicators) / np.sum(indicators**2)
    means = _sum_by_document(residuals, document_indices) / np.bincount(document_indices)[:, None]
    deviations = residuals - means[document_indices]
    within_variance = np.sum(deviations**2) / (len(logits) - len(documents))
    total_variance = np.sum(residuals**2) / len(logits)
    estimate = max(1 - within_variance / max(total_variance, 1e-12), 0)
    weights = len(documents), _PRIOR_DOCUMENT_COUNT
    return float(np.average([estimate, _PRIOR_CORRELATION], weights=weights))


def _sum_by_document(values: np.ndarray, document_indices: np.ndarray) -> np.ndarray:
    passage_counts = np.bincount(document_indices)
    sorted_values = values[np.argsort(document_indices, kind="stable")]
    return np.add.reduceat(sorted_values, np.cumsum(passage_counts) - passage_counts)


def _compute_weights(counts: np.ndarray, correlation: float | np.ndarray) -> np.ndarray:
    """Return the weight of one of `counts` correlated parts: its share of the effective count."""
    return 1 / (1 + (counts - 1) * correlation)


def compute_probabilities(logits: np.ndarray, overwrite_logits: bool = False) -> np.ndarray:
    """Return the softmax of `logits`; with many labels it keeps their dtype, to save memory."""
    dtype = logits.dtype if logits.shape[1] > MAX_DENSE_LABELS else np.float64
    # Importing SciPy's softmax would add 5% to the cold start of a prediction.
    values = logits.astype(dtype, copy=not overwrite_logits)
    values -= values.max(axis=1, keepdims=True)
    np.exp(values, out=values)
    values /= values.sum(axis=1, keepdims=True)
    values *= 1 - _MIN_PROBABILITY * logits.shape[1]
    values += _MIN_PROBABILITY
    return values
