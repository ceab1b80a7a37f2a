"""Error analysis of the ensemble's out-of-fold predictions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from author_id.attribution.pooling import Predictions
from author_id.report.intervals import compute_wilson_interval
from author_id.utils.arrays import find_top_indices

DOCUMENTS, PASSAGES = "texts", "passages"

# With fewer documents, error patterns are visible only at the passage level.
_MIN_DOCUMENT_COUNT = 100
_MAX_BIN_COUNT, _MIN_BIN_SIZE = 8, 20
_CONFIDENCE_EDGES = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97)
_MAX_ERROR_COUNT, _MAX_EXCERPT_LENGTH = 15, 320


@dataclass(frozen=True)
class LabelledPredictions:
    """Predictions with their ground truth.

    Attributes:
        predictions: The document and passage probabilities.
        y: The true label index of each document.
        texts: The text of each passage.
        is_split: Whether the corpus profile is that of long documents.
    """

    predictions: Predictions
    y: np.ndarray
    texts: pd.Series
    is_split: bool

    @property
    def unit(self) -> str:
        """The unit in which errors are counted: `PASSAGES` or `DOCUMENTS`."""
        return PASSAGES if self.is_split and len(self.y) < _MIN_DOCUMENT_COUNT else DOCUMENTS

    def select_unit(self, unit: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the probabilities and true label indices, with one row per `unit`."""
        if unit == DOCUMENTS:
            return self.predictions.probabilities, self.y
        return self.predictions.passage_probabilities, self.y[self.predictions.document_indices]


def compute_confusion(labelled: LabelledPredictions) -> pd.DataFrame:
    """Return the `count` of each (label, predicted) pair, and its `share` of the label's rows."""
    probabilities, y = labelled.select_unit(labelled.unit)
    labels = np.array(labelled.predictions.labels, object)
    pairs, counts = np.unique(y * len(labels) + probabilities.argmax(axis=1), return_counts=True)
    true, predicted = np.divmod(pairs, len(labels))
    table = {"label": labels[true], "predicted": labels[predicted], "count": counts}
    return pd.DataFrame(table | {"share": counts / np.bincount(y)[true], "unit": labelled.unit})


def compute_calibration(labelled: LabelledPredictions) -> pd.DataFrame:
    """Return the accuracy in each bin of confidence, the predicted label's probability."""
    tables = []
    for unit in (DOCUMENTS, PASSAGES) if labelled.is_split else (DOCUMENTS,):
        probabilities, y = labelled.select_unit(unit)
        confidence, is_correct = probabilities.max(axis=1), probabilities.argmax(axis=1) == y
        bins = _merge_small_bins(np.digitize(confidence, _CONFIDENCE_EDGES))
        table = _compute_binned_accuracy(bins, "confidence", confidence, is_correct)
        tables.append(table.assign(unit=unit))
    return pd.concat(tables, ignore_index=True)


def compute_accuracy_by_length(labelled: LabelledPredictions) -> pd.DataFrame:
    """Return the accuracy by length in characters, of documents or of runs of passages."""
    passage_lengths = labelled.texts.str.len().to_numpy(float)
    if labelled.is_split:
        return _compute_run_accuracy(labelled, passage_lengths).assign(unit="runs of passages")
    lengths = np.bincount(labelled.predictions.document_indices, passage_lengths).astype(float)
    bin_count = np.clip(len(lengths) // _MIN_BIN_SIZE, 1, _MAX_BIN_COUNT)
    edges = np.quantile(lengths, np.linspace(0, 1, bin_count + 1)[1:-1])
    bins = _merge_small_bins(np.digitize(lengths, edges))
    is_correct = labelled.predictions.probabilities.argmax(axis=1) == labelled.y
    return _compute_binned_accuracy(bins, "characters", lengths, is_correct).assign(unit=DOCUMENTS)


def find_confident_errors(labelled: LabelledPredictions) -> pd.DataFrame:
    """Return the errors with the highest confidence, at most one per document."""
    predictions = labelled.predictions
    probabilities, y = labelled.select_unit(labelled.unit)
    row_documents = predictions.document_indices if labelled.unit == PASSAGES else np.arange(len(y))
    predicted, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
    order = find_top_indices(confidence)
    error_rows = order[predicted[order] != y[order]]
    error_rows = error_rows[~pd.Index(row_documents[error_rows]).duplicated()]
    records = [
        (
            predictions.documents[row_documents[row]],
            predictions.labels[y[row]],
            predictions.labels[predicted[row]],
            confidence[row],
            _select_excerpt(labelled, row_documents[row], predicted[row]),
        )
        for row in error_rows[:_MAX_ERROR_COUNT]
    ]
    return pd.DataFrame(records, columns=["id", "label", "predicted", "confidence", "excerpt"])


def _select_excerpt(labelled: LabelledPredictions, document_index: int, label_index: int) -> str:
    """Return the start of the document's passage with the highest probability of the label."""
    rows = np.flatnonzero(labelled.predictions.document_indices == document_index)
    top_row = rows[labelled.predictions.passage_probabilities[rows, label_index].argmax()]
    text: str = labelled.texts.iloc[top_row]
    return text if len(text) <= _MAX_EXCERPT_LENGTH else text[:_MAX_EXCERPT_LENGTH] + "…"


def _compute_run_accuracy(
    labelled: LabelledPredictions, passage_lengths: np.ndarray
) -> pd.DataFrame:
    """Return the accuracy on runs of 1, 2, 4, ... consecutive passages of one document."""
    document_indices = labelled.predictions.document_indices
    log_probabilities = np.log(labelled.predictions.passage_probabilities)
    passage_counts = np.bincount(document_indices)
    document_offsets = np.cumsum(passage_counts) - passage_counts
    positions = np.arange(len(document_indices)) - document_offsets[document_indices]
    tables = []
    for run_size in 2 ** np.arange(int(np.log2(np.quantile(passage_counts, 0.75))) + 1):
        starts = np.flatnonzero(positions % run_size == 0)
        is_complete = np.diff(starts, append=len(document_indices)) == run_size
        predicted = np.add.reduceat(log_probabilities, starts).argmax(axis=1)
        is_correct = (predicted == labelled.y[document_indices[starts]])[is_complete]
        run_lengths = np.add.reduceat(passage_lengths, starts)[is_complete]
        single_bin = np.zeros(len(run_lengths), int)
        tables.append(_compute_binned_accuracy(single_bin, "characters", run_lengths, is_correct))
    return pd.concat(tables, ignore_index=True)


def _merge_small_bins(bins: np.ndarray) -> np.ndarray:
    """Merge adjacent `bins` until each has `_MIN_BIN_SIZE` rows, and renumber them from 0."""
    merged_indices, merged_index, merged_size = [], 0, 0
    counts = np.bincount(bins)
    for count, remaining_count in zip(counts, np.cumsum(counts[::-1])[::-1], strict=True):
        if min(merged_size, remaining_count) >= _MIN_BIN_SIZE:
            merged_index, merged_size = merged_index + 1, 0
        merged_indices.append(merged_index)
        merged_size += int(count)
    return np.array(merged_indices)[bins]


def _compute_binned_accuracy(
    bins: np.ndarray, column: str, values: np.ndarray, is_correct: np.ndarray
) -> pd.DataFrame:
    """Return each bin's mean of `values` as `column`, and its accuracy with a 95% interval."""
    counts = np.bincount(bins)
    accuracy = np.bincount(bins, is_correct) / counts
    low, high = compute_wilson_interval(accuracy, counts)
    metrics = {"accuracy": accuracy, "low": low, "high": high, "count": counts}
    return pd.DataFrame({column: np.bincount(bins, values) / counts, **metrics})
