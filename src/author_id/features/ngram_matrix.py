"""Sparse n-gram matrices, built directly from integer n-gram ids."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy import sparse

from author_id.component import Transformer
from author_id.errors import UserError
from author_id.features.ngram_table import ORDER, SUFFIX, find_order_starts
from author_id.features.ngrams import NGrams
from author_id.utils.array_checks import check_array, check_state
from author_id.utils.arrays import find_top_indices
from author_id.utils.jit import jit_compile
from author_id.utils.parallel import map_in_threads, split_row_ranges, stream_in_threads

_NO_COLUMN = -1
_BATCH_CAPACITY = 1 << 19
_WEIGHTINGS = "tfidf", "binary", "sqrt", "count"
_TFIDF, _BINARY, _SQRT, _COUNT = range(len(_WEIGHTINGS))
_SUBLINEAR_TF = np.array([0, *1 + np.log(range(1, 64))], np.float32)
_scratch = threading.local()

type _SparseRows = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""The starts and ends of rows, and the columns and values that they index."""


@dataclass(repr=False, eq=False)
class NGramMatrix(Transformer):
    """Builds a sparse n-gram matrix for each input, and concatenates their columns.

    Args:
        orders: The minimum and maximum n-gram order, as one pair per input.
        min_df: The minimum document frequency of an n-gram.
        weighting: "tfidf" for sublinear TF-IDF with unit L2 norm per input, "binary", "count", or
            "sqrt" for the square root of an n-gram's count divided by the row's length.

    Attributes:
        ngram_ids_: For each input, the n-gram id of each column.
        idf_: For each input, the inverse document frequency of each column.

    Example:
        >>> ngrams = NGramIndex(order=2).fit_transform(Tokens.from_lists([["the", "sea"]]))
        >>> NGramMatrix(orders=[[1, 2]]).fit_transform(ngrams).shape
        (1, 6)
    """

    orders: Sequence[Sequence[int]] = ((1, 1),)
    min_df: int = 1
    weighting: Literal["tfidf", "binary", "sqrt", "count"] = "tfidf"

    def fit(self, X: NGrams | tuple[NGrams, ...], y: None = None) -> Self:
        inputs = _get_inputs(X)
        if len(self.orders) != len(inputs) or any(
            max_order > ngrams.order
            for (_, max_order), ngrams in zip(self.orders, inputs, strict=True)
        ):
            raise UserError(
                f"`orders` must have one [min, max] pair per input, within the inputs' orders "
                f"{[ngrams.order for ngrams in inputs]}; got {self.orders}."
            )
        selections = map_in_threads(self._select_columns, zip(inputs, self.orders, strict=True))
        self.ngram_ids_, self.idf_ = map(list, zip(*selections, strict=True))
        self._clear_caches()
        return self

    def limit_columns(self, max_count: int | None) -> Self:
        """Keep the `max_count` fitted n-grams of each input that occur in the most rows."""
        self.ngram_ids_ = [ngram_ids[:max_count] for ngram_ids in self.ngram_ids_]
        self.idf_ = [idf[:max_count] for idf in self.idf_]
        self._clear_caches()
        return self

    @property
    def column_count(self) -> int:
        return max(1, sum(map(len, self.ngram_ids_)))

    def validate_state(self) -> None:
        for _, ngram_ids, idf in zip(self.orders, self.ngram_ids_, self.idf_, strict=True):
            check_array(ngram_ids, np.int32, (None,))
            check_array(idf, np.float32, ngram_ids.shape, minimum=1)

    def validate_input(self, X: NGrams | tuple[NGrams, ...]) -> None:
        check_state(len(_get_inputs(X)) == len(self.ngram_ids_), f"{len(self.ngram_ids_)} inputs")
        for ngrams, ngram_ids, (min_order, max_order) in zip(
            _get_inputs(X), self.ngram_ids_, self.orders, strict=True
        ):
            starts = find_order_starts(ngrams.table, max_order)
            first_id = starts[min(max(min_order, 1), max_order + 1)]
            check_array(ngram_ids, np.int32, (None,), first_id, starts[-1] - 1)

    def transform(self, X: NGrams | tuple[NGrams, ...]) -> sparse.csr_array:
        inputs = _get_inputs(X)
        if not hasattr(self, "_links"):
            self._links = [*map(_build_column_links, inputs, self.ngram_ids_, strict=True)]
        # Each token adds at most one value per order, which bounds the size of each row.
        order_counts = [max_order - min_order + 1 for min_order, max_order in self.orders]
        capacity_offsets = np.dot(order_counts, [ngrams.offsets for ngrams in inputs])
        # The unused end of these arrays is never written, and is cut off below.
        columns = np.empty(capacity_offsets[-1], np.int32)
        values = np.empty(capacity_offsets[-1], np.float32)
        starts = np.zeros(len(capacity_offsets), sparse.get_index_dtype(maxval=len(values)))

        def compute_batch(rows: slice) -> _SparseRows:
            offsets = capacity_offsets[rows.start : rows.stop + 1]
            return self._compute_rows(inputs, rows, offsets - offsets[0])

        batches = split_row_ranges(capacity_offsets, _BATCH_CAPACITY)
        for rows, batch in zip(batches, stream_in_threads(compute_batch, batches), strict=True):
            _copy_rows(*batch, starts[rows.start :], columns, values)
        # scikit-learn's estimators reject a matrix with no columns, so `column_count` is >= 1.
        shape = (len(starts) - 1, self.column_count)
        columns.resize(starts[-1], refcheck=False)
        values.resize(starts[-1], refcheck=False)
        return sparse.csr_array((values, columns, starts), shape)

    def _compute_rows(
        self, inputs: tuple[NGrams, ...], rows: slice, starts: np.ndarray
    ) -> _SparseRows:
        """Return the values of `rows`, each of which has the capacity up to the next start."""
        columns, values = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)
        ends, first_column = starts[:-1].copy(), 0
        for ngrams, (by_ngram, suffixes), idf in zip(inputs, self._links, self.idf_, strict=True):
            offsets = ngrams.offsets[rows.start : rows.stop + 1]
            weighting = idf, _WEIGHTINGS.index(self.weighting), first_column
            buffers = _get_zeroed_buffer(len(idf)), columns, values, ends
            _append_values(ngrams.ids, offsets, by_ngram, suffixes, *weighting, *buffers)
            first_column += len(idf)
        return starts, ends, columns, values

    def _select_columns(self, job: tuple[NGrams, Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
        """Return the n-gram ids and IDF of the columns for one input and its order range."""
        ngrams, (min_order, max_order) = job
        orders = ngrams.table[:, ORDER]
        ngram_ids = np.flatnonzero((orders >= min_order) & (orders <= max_order)).astype(np.int32)
        document_frequency = _count_document_frequency(
            ngrams.ids, ngrams.offsets, *_build_column_links(ngrams, ngram_ids)
        )
        # Sorting by frequency puts a linear model's most used weights in the same cache lines.
        column_count = int(np.sum(document_frequency >= self.min_df))
        selected = find_top_indices(document_frequency, column_count)
        return ngram_ids[selected], compute_idf(document_frequency[selected], len(ngrams))


def compute_idf(document_frequency: np.ndarray, document_count: int) -> np.ndarray:
    """Return the smoothed IDF as float32, with scikit-learn's formula."""
    return (1 + np.log((1 + document_count) / (1 + document_frequency))).astype(np.float32)


def _get_inputs(X: NGrams | tuple[NGrams, ...]) -> tuple[NGrams, ...]:
    return X if isinstance(X, tuple) else (X,)


def _get_zeroed_buffer(size: int) -> np.ndarray:
    """Return a thread-local zeroed buffer; allocating one costs more than transforming one text."""
    if len(getattr(_scratch, "zeros", ())) <= size:
        _scratch.zeros = np.zeros(size + 1, np.int32)
    return _scratch.zeros


def _build_column_links(ngrams: NGrams, ngram_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the column of each n-gram's longest selected suffix, and each column's next suffix."""
    column_by_ngram = np.full(len(ngrams.table), _NO_COLUMN, np.int32)
    column_by_ngram[ngram_ids] = np.arange(len(ngram_ids))
    _inherit_suffix_columns(column_by_ngram, ngrams.table)
    return column_by_ngram, column_by_ngram[ngrams.table[ngram_ids, SUFFIX]]


@jit_compile
def _inherit_suffix_columns(column_by_ngram: np.ndarray, table: np.ndarray) -> None:
    for ngram_id in range(1, len(table)):
        if column_by_ngram[ngram_id] == _NO_COLUMN:
            column_by_ngram[ngram_id] = column_by_ngram[table[ngram_id, SUFFIX]]


@jit_compile
def _count_document_frequency(
    ids: np.ndarray, offsets: np.ndarray, column_by_ngram: np.ndarray, suffix_columns: np.ndarray
) -> np.ndarray:
    counts = np.zeros(len(suffix_columns), np.int32)
    last_row = np.zeros(len(suffix_columns), np.int32)
    queue = np.empty(np.diff(offsets).max() if len(ids) else 0, np.int32)
    for row in range(1, len(offsets)):
        queue_length = _queue_columns(ids[offsets[row - 1] : offsets[row]], column_by_ngram, queue)
        # One order at a time, so that no branch depends on the data.
        while queue_length:
            pending_count, queue_length = queue_length, np.uint64(0)
            for queue_index in range(pending_count):
                column = np.uint32(queue[queue_index])
                is_new, last_row[column] = last_row[column] != row, row
                counts[column] += is_new
                queue[queue_length] = suffix_columns[column]
                queue_length += np.uint64(is_new & (queue[queue_length] != _NO_COLUMN))
    return counts


@jit_compile
def _queue_columns(ids: np.ndarray, column_by_ngram: np.ndarray, queue: np.ndarray) -> np.uint64:
    """Write to `queue` the column of each of `ids` that has one, and return their count."""
    queue_length = np.uint64(0)
    for ngram_id in ids:
        column = queue[queue_length] = column_by_ngram[np.uint32(ngram_id)]
        queue_length += np.uint64(column != _NO_COLUMN)
    return queue_length


@jit_compile
def _append_values(
    ids: np.ndarray,
    offsets: np.ndarray,
    column_by_ngram: np.ndarray,
    suffix_columns: np.ndarray,
    idf: np.ndarray,
    weighting: int,
    first_column: int,
    counts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    ends: np.ndarray,
) -> None:
    """Write one input's values to each row from `ends[row]`, and advance `ends`.

    `counts` must be zero for every column on entry, and is zero again on return.
    """
    is_tfidf, max_count = weighting == _TFIDF, np.uint32(1 if weighting == _BINARY else len(ids))
    queue = np.empty(offsets[-1] - offsets[0], np.int32)
    for row in range(len(ends)):
        end = np.uint64(ends[row])
        queue_length = _queue_columns(ids[offsets[row] : offsets[row + 1]], column_by_ngram, queue)
        # One order at a time, so that no branch depends on an n-gram's length.
        while queue_length:
            pending_count, queue_length = queue_length, np.uint64(0)
            for queue_index in range(pending_count):
                column = columns[end] = np.uint32(queue[queue_index])
                end += np.uint64(counts[column] == 0)
                counts[column] += 1
                queue[queue_length] = suffix_columns[column]
                queue_length += np.uint64(queue[queue_length] != _NO_COLUMN)
        row_columns, row_values = columns[ends[row] : end], values[ends[row] : end]
        for entry in range(len(row_columns)):
            column = np.uint32(row_columns[entry])
            count, counts[column] = np.uint32(counts[column]), 0
            if weighting == _SQRT:
                row_values[entry] = np.sqrt(count / (offsets[row + 1] - offsets[row]))
                continue
            is_tabulated = count < len(_SUBLINEAR_TF)
            tf = _SUBLINEAR_TF[count] if is_tabulated else np.float32(1 + np.log(count))
            row_values[entry] = idf[column] * tf if is_tfidf else np.float32(min(count, max_count))
        squared_norm = np.float32(0)
        for entry in range(len(row_values)):
            squared_norm += row_values[entry] * row_values[entry]
        scale = np.float32(1 / np.sqrt(squared_norm) if is_tfidf else 1)
        for entry in range(len(row_values)):
            row_values[entry] *= scale
            row_columns[entry] += first_column
        ends[row] = end


@jit_compile
def _copy_rows(
    starts: np.ndarray,
    ends: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    csr_offsets: np.ndarray,
    csr_columns: np.ndarray,
    csr_values: np.ndarray,
) -> None:
    """Append rows to the arrays of a CSR matrix, from the position `csr_offsets[0]`."""
    for row in range(len(ends)):
        source, target = np.uint64(starts[row]), np.uint64(csr_offsets[row])
        for entry in range(np.uint64(ends[row] - starts[row])):
            csr_columns[target + entry] = columns[source + entry]
            csr_values[target + entry] = values[source + entry]
        csr_offsets[row + 1] = csr_offsets[row] + ends[row] - starts[row]
