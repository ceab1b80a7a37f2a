"""Pool the logits of passages into probabilities for their documents."""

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


@dataclass(frozen=True)
class Predictions:
    """Probabilities for documents and for their passages.

    Attributes:
        documents: The document ids, in input order.
        labels: The label of each column of the probabilities.
        probabilities: An array of shape (documents, labels).
        passage_probabilities: An array of shape (passages, labels).
        document_indices: For each passage, the index of its document in `documents`.
        passage_indices: For each passage, its row in the table of passages.
    """

    documents: np.ndarray
    labels: list[str]
    probabilities: np.ndarray
    passage_probabilities: np.ndarray
    document_indices: np.ndarray
    passage_indices: np.ndarray

    def average_passages(self, values: np.ndarray) -> np.ndarray:
        """Return each document's mean of `values`, which has a row for each passage."""
        return _average_by_document(values, self.document_indices)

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
        )


def pool_passages(
    logits: np.ndarray,
    document_ids: pd.Series,
    labels: list[str],
    prior: np.ndarray,
    correlation: float | np.ndarray,
    overwrite_logits: bool = False,
) -> Predictions:
    """Pool `logits` by document, given the intraclass `correlation` of a document's passages."""
    ids = document_ids.array
    # For a single text, `factorize` would take longer than most members.
    document_indices, documents = (
        pd.factorize(ids) if len(ids) != 1 else (np.zeros(1, np.intp), ids)
    )
    if len(documents) == len(document_indices):
        passage_probabilities = probabilities = _compute_probabilities(logits, overwrite_logits)
    else:
        passage_counts = np.bincount(document_indices)
        correlations = np.broadcast_to(correlation, len(document_indices))
        mean_correlations = np.bincount(document_indices, correlations) / passage_counts
        sample_sizes = _compute_effective_sample_size(passage_counts, mean_correlations)
        is_split = passage_counts > 1
        split_rows = is_split[document_indices]
        _, split_indices = np.unique(document_indices[split_rows], return_inverse=True)
        evidence = _average_by_document(logits[split_rows], split_indices) - np.log(prior)
        passage_probabilities = _compute_probabilities(logits, overwrite_logits)
        # A document of one passage keeps that passage's probabilities.
        probabilities = passage_probabilities[np.unique(document_indices, return_index=True)[1]]
        probabilities[is_split] = _compute_probabilities(
            evidence * sample_sizes[is_split] + np.log(prior)
        )
    return Predictions(
        documents.to_numpy(),
        labels,
        probabilities,
        passage_probabilities,
        document_indices,
        document_ids.index.to_numpy(),
    )


def fit_correlation(logits: np.ndarray, targets: pd.DataFrame, prior: np.ndarray) -> float:
    """Return the intraclass correlation of the residuals of `logits` within documents.

    Unlike a fit to the log loss, this is well defined when every document is attributed correctly.
    """
    document_indices, documents = pd.factorize(targets["document"])
    evidence = logits - np.log(prior)
    evidence -= evidence.mean(axis=1, keepdims=True)
    indicators = (get_label_indices(targets)[:, None] == np.arange(len(prior))) - 1 / len(prior)
    residuals = evidence - indicators * np.vdot(evidence, indicators) / np.sum(indicators**2)
    deviations = residuals - _average_by_document(residuals, document_indices)[document_indices]
    within_variance = np.sum(deviations**2) / (len(logits) - len(documents))
    total_variance = np.sum(residuals**2) / len(logits)
    estimate = max(1 - within_variance / max(total_variance, 1e-12), 0)
    weights = len(documents), _PRIOR_DOCUMENT_COUNT
    return float(np.average([estimate, _PRIOR_CORRELATION], weights=weights))


def _average_by_document(values: np.ndarray, document_indices: np.ndarray) -> np.ndarray:
    passage_counts = np.bincount(document_indices)
    if len(passage_counts) == len(values):
        return values
    sorted_values = values[np.argsort(document_indices, kind="stable")]
    sums = np.add.reduceat(sorted_values, np.cumsum(passage_counts) - passage_counts)
    return (sums.T / passage_counts).T


def _compute_effective_sample_size(
    passage_counts: np.ndarray, correlation: float | np.ndarray
) -> np.ndarray:
    """Return n / (1 + (n - 1) * `correlation`) for each n in `passage_counts`, as a column."""
    return (passage_counts / (1 + (passage_counts - 1) * correlation))[:, None]


def _compute_probabilities(logits: np.ndarray, overwrite_logits: bool = False) -> np.ndarray:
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
