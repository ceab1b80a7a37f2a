"""Multinomial naive Bayes that returns log-likelihoods instead of saturated probabilities."""

from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from author_id.errors import UserError
from author_id.models.likelihood import CHANNEL_COUNT, convert_sums_to_channels
from author_id.models.member import Member, convert_to_csr
from author_id.models.score_arrays import allocate_scores, map_folds
from author_id.models.sparse_matmul import multiply_rows
from author_id.utils.array_checks import check_array, check_indices, check_offsets, check_width
from author_id.utils.jit import jit_compile, prefetch
from author_id.utils.parallel import map_row_ranges
from author_id.utils.simd import LANES, broadcast_value, load_lanes, store_lanes

_LOG_RATIO, _VOTE = 0, 1
_PREFETCH_DISTANCE = 8
_BATCH_VALUE_COUNT = 1 << 17


class NaiveBayes(Member):
    """Naive Bayes with three channels: log-likelihood, that over sqrt(length), and votes.

    Each feature has one vote, divided among the labels in proportion to its relative frequency.

    Args:
        alpha: The additive smoothing constant.
        min_df: The `min_df` of the input, which is reapplied in each fold. Otherwise a validation
            row would retain features that it shares with only one other row, unlike a new text.

    Attributes:
        n_labels_: The number of labels.
        cell_offsets_: The first cell of each column. A cell is a (column, label) pair.
        cell_labels_: The label of each cell.
        counts_: The sum of the feature values in each cell.

    Example:
        >>> NaiveBayes(alpha=0.1, min_df=2).fit_cross_scores(counts, y, folds)
    """

    channel_count = CHANNEL_COUNT

    def __init__(self, alpha: float = 0.1, min_df: int = 1) -> None:
        self.alpha = alpha
        self.min_df = min_df

    def fit(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        X = _convert_counts(X)
        return self._fit_rows(X, y, np.arange(len(y)), _count_rows_by_column(X))

    def validate_state(self) -> None:
        check_indices(self.cell_labels_, np.uint16, (None,), self.n_labels_)
        check_offsets(self.cell_offsets_, np.uint32, None, len(self.cell_labels_))
        check_array(self.counts_, np.float32, self.cell_labels_.shape, minimum=0)

    def validate_input(self, X: Any) -> None:
        check_width(X, len(self.cell_offsets_) - 1)

    def scores(self, X: Any) -> np.ndarray:
        X, weights = convert_to_csr(X), self._weights
        rows = np.arange(X.shape[0])
        scores = allocate_scores(len(rows), self.n_labels_, self.channel_count)
        map_row_ranges(
            lambda batch: self._write_channels(X, rows[batch], weights, scores), X.indptr
        )
        return scores

    def fit_cross_scores(
        self, X: Any, y: np.ndarray, folds: np.ndarray, groups: np.ndarray | None = None
    ) -> np.ndarray:
        X = _convert_counts(X)
        frequencies = {fold: _count_rows_by_column(X[folds == fold]) for fold in np.unique(folds)}
        total_frequency = sum(frequencies.values())
        self._fit_rows(X, y, np.arange(len(y)), total_frequency)
        scores = allocate_scores(len(y), self.n_labels_, self.channel_count)

        def score_fold(fold: int) -> None:
            train_rows, rows = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            model = copy(self)._fit_rows(X, y, train_rows, total_frequency - frequencies[fold])
            model._write_channels(X, rows, model._weights, scores)

        map_folds(score_fold, folds, self.n_labels_)
        return scores

    def _fit_rows(
        self, X: sparse.csr_array, y: np.ndarray, rows: np.ndarray, document_frequency: Any
    ) -> Self:
        """Fit on `rows`, in which each column occurs `document_frequency` times."""
        self._clear_caches()
        self.n_labels_ = int(y.max()) + 1
        # With wider indices, the product would copy those of `X`.
        entries = np.ones(len(rows), np.float32), np.array([y[rows], rows], np.int32)
        cells = (sparse.csr_array(entries, (self.n_labels_, len(y))) @ X).tocsc()
        self.cell_offsets_ = cells.indptr.astype(np.uint32)
        self.cell_labels_ = cells.indices.astype(np.uint16)
        is_frequent = document_frequency >= self.min_df
        self.counts_ = cells.data * np.repeat(is_frequent, np.diff(cells.indptr))
        return self

    @property
    def _is_dense(self) -> bool:
        """Whether a column's weights for all labels fit in one SIMD vector."""
        return 2 * self.n_labels_ <= LANES

    @cached_property
    def _weights(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each cell's log ratio and vote, and each label's zero-count log-probability."""
        counts, weights = self.counts_, np.empty((len(self.counts_), 2), np.float32)
        weights[:, _LOG_RATIO] = np.log(1 + counts / np.float32(self.alpha))
        totals = np.bincount(self.cell_labels_, counts, self.n_labels_)
        cell_columns = np.repeat(
            np.arange(len(self.cell_offsets_) - 1), np.diff(self.cell_offsets_)
        )
        frequencies = counts / (totals + 1e-9)[self.cell_labels_]
        column_sums = np.bincount(cell_columns, frequencies)
        weights[:, _VOTE] = frequencies / np.maximum(column_sums, 1e-30)[cell_columns]
        denominators = totals + self.alpha * max(int(np.count_nonzero(column_sums)), 1)
        if self._is_dense:
            dense = np.zeros((len(self.cell_offsets_) - 1, self.n_labels_, 2), np.float32)
            dense[cell_columns, self.cell_labels_] = weights
            weights = dense.reshape(len(dense), 2 * self.n_labels_)
        return weights, np.log(self.alpha / denominators)

    def _write_channels(
        self, X: sparse.csr_array, rows: np.ndarray, weights: tuple, scores: np.ndarray
    ) -> None:
        """Set `scores[rows]`, in batches that bound the temporary arrays."""
        cell_weights, zero_count_log_probability = weights
        zero_count_scores = zero_count_log_probability - zero_count_log_probability.mean()
        for batch in np.array_split(rows, len(rows) * self.n_labels_ // _BATCH_VALUE_COUNT + 1):
            shape = len(batch), self.n_labels_, 2
            if self._is_dense:
                sums = multiply_rows(X, batch, cell_weights).reshape(shape)
            else:
                sums = np.zeros(shape, np.float32)
                cells = self.cell_offsets_, self.cell_labels_, cell_weights
                _sum_cells(X.indptr, X.indices, X.data, batch, *cells, sums)
            # A feature's votes sum to 1, or to 0 if it is absent from the training rows, so this
            # length excludes unseen features.
            votes = sums[..., _VOTE]
            length = votes.sum(axis=1, keepdims=True)
            total = sums[..., _LOG_RATIO] + length * zero_count_scores
            total -= total.mean(axis=1, keepdims=True)
            scores[batch] = convert_sums_to_channels(np.stack([total, votes], axis=1), length[:, 0])


def _count_rows_by_column(X: sparse.csr_array) -> np.ndarray:
    # `count_nonzero` would first sort the indices in place.
    return np.bincount(X.indices, minlength=X.shape[1])


def _convert_counts(X: Any) -> sparse.csr_array:
    X = convert_to_csr(X)
    if X.data.min(initial=0) < 0:
        raise UserError(
            f"NaiveBayes got the value {X.data.min():g}; set `input` to a feature set with no "
            "negative values."
        )
    return X


@jit_compile
def _sum_cells(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    cell_offsets: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
) -> None:
    last_entry, width = len(columns) - 1, 2 * sums.shape[1]
    for index in range(len(rows)):
        for entry in range(offsets[rows[index]], offsets[rows[index] + 1]):
            prefetch(cell_offsets, columns[min(entry + 2 * _PREFETCH_DISTANCE, last_entry)])
            prefetch_index = cell_offsets[columns[min(entry + _PREFETCH_DISTANCE, last_entry)]]
            prefetch(labels, prefetch_index)
            prefetch(weights, 2 * prefetch_index)
            column, value = np.uint32(columns[entry]), values[entry]
            first, stop = np.int64(cell_offsets[column]), np.int64(cell_offsets[column + 1])
            # If every label has a cell, as for most entries, no label lookup is needed.
            if 2 * (stop - first) == width:
                for lane in range(0, width, LANES):
                    offset, remaining_lanes = index * width + lane, width - lane
                    products = broadcast_value(value) * load_lanes(
                        weights, 2 * first + lane, remaining_lanes
                    )
                    products += load_lanes(sums, offset, remaining_lanes)
                    store_lanes(sums, offset, remaining_lanes, products)
                continue
            for cell in range(np.uint32(first), np.uint32(stop)):
                sums[index, labels[cell], _LOG_RATIO] += value * weights[cell, _LOG_RATIO]
                sums[index, labels[cell], _VOTE] += value * weights[cell, _VOTE]
