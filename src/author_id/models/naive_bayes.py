"""Multinomial naive Bayes that returns log-likelihoods instead of saturated probabilities."""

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
        self._fit_counts(convert_to_csr(X), y, np.zeros(len(y), np.int64))
        return self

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
        X, fold_indices = convert_to_csr(X), np.unique(folds, return_inverse=True)[1]
        fold_statistics = self._fit_counts(X, y, fold_indices)
        n_folds = fold_statistics[0].shape[1]
        scores = allocate_scores(len(y), self.n_labels_, self.channel_count)

        def score_fold(fold: int) -> None:
            counts = self._sum_fold_counts(np.arange(n_folds) != fold, *fold_statistics)
            rows = np.flatnonzero(fold_indices == fold)
            self._write_channels(X, rows, self._compute_weights(counts), scores)

        map_folds(score_fold, fold_indices, self.n_labels_)
        return scores

    def _fit_counts(
        self, X: sparse.csr_array, y: np.ndarray, folds: np.ndarray
    ) -> list[np.ndarray]:
        """Fit, and return the per-fold cell counts and per-fold document frequencies."""
        if X.data.min(initial=0) < 0:
            raise UserError(
                f"NaiveBayes got the value {X.data.min():g}; set `input` to a feature set with no "
                "negative values."
            )
        self._clear_caches()
        self.n_labels_, rows_by_label = int(y.max()) + 1, np.argsort(y, kind="stable")
        self.cell_offsets_, self.cell_labels_, *fold_statistics = _count_cells(
            X.indptr, X.indices, X.data, X.shape[1], rows_by_label, y.astype(np.int64), folds
        )
        self.counts_ = self._sum_fold_counts(np.ones(folds.max() + 1, bool), *fold_statistics)
        return fold_statistics

    def _sum_fold_counts(
        self, fold_mask: np.ndarray, counts: np.ndarray, document_frequency: np.ndarray
    ) -> np.ndarray:
        # Summed instead of subtracted from the total, so that a zero count is exactly 0.
        total, total_frequency = (
            np.einsum("cf,f->c", values, fold_mask) for values in (counts, document_frequency)
        )
        return total * np.repeat(total_frequency >= self.min_df, np.diff(self.cell_offsets_))

    @property
    def _is_dense(self) -> bool:
        """Whether a column's weights for all labels fit in one SIMD vector."""
        return 2 * self.n_labels_ <= LANES

    @cached_property
    def _weights(self) -> tuple[np.ndarray, np.ndarray]:
        return self._compute_weights(self.counts_)

    def _compute_weights(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each cell's log ratio and vote, and each label's zero-count log-probability."""
        weights = np.empty((len(counts), 2), np.float32)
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


@jit_compile
def _count_cells(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    n_columns: int,
    rows_by_label: np.ndarray,
    y: np.ndarray,
    folds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Count each column's cells in a first pass, and fill them in a second."""
    ends = np.zeros(n_columns + 1, np.uint32)
    labels, counts = np.zeros(0, np.uint16), np.zeros((0, 0), np.float32)
    document_frequency = np.zeros((n_columns, folds.max() + 1), np.int32)
    for is_fill_pass in range(2):
        last_label = np.zeros(n_columns, np.uint16)
        for row in rows_by_label:
            label, fold = y[row], folds[row]
            for entry in range(offsets[row], offsets[row + 1]):
                if is_fill_pass:
                    prefetch_index = columns[min(entry + 2 * _PREFETCH_DISTANCE, len(columns) - 1)]
                    prefetch(counts, ends[prefetch_index + 1] * counts.shape[1])
                    prefetch(document_frequency, prefetch_index * counts.shape[1])
                column = np.uint32(columns[entry])
                ends[column + 1] += last_label[column] != label + 1
                last_label[column] = label + 1
                if is_fill_pass:
                    labels[ends[column + 1] - 1] = label
                    counts[ends[column + 1] - 1, fold] += values[entry]
                    document_frequency[column, fold] += 1
        if not is_fill_pass:
            total = 0
            for index in range(1, len(ends)):
                ends[index], total = total, total + ends[index]
            labels = np.zeros(total, np.uint16)
            counts = np.zeros((total, folds.max() + 1), np.float32)
    return ends, labels, counts, document_frequency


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
