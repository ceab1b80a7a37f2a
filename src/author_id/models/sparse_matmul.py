"""Multiplication of selected rows of a sparse matrix by a dense matrix."""

import numpy as np
from scipy import sparse

from author_id.utils.jit import jit_compile, prefetch
from author_id.utils.simd import LANES, broadcast_value, load_lanes, store_lanes

_PREFETCH_DISTANCE = 24


def multiply_rows(X: sparse.csr_array, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return `X[rows] @ weights` in float32."""
    product = np.empty((len(rows), weights.shape[1]), np.float32)
    multiply_rows_into(X.indptr, X.indices, X.data, rows, weights, product)
    return product


@jit_compile
def multiply_rows_into(
    row_offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    product: np.ndarray,
) -> None:
    width, last_entry = weights.shape[1], np.uint64(len(columns) - 1)
    for index, row in enumerate(rows):
        for lane in range(0, width, LANES):
            sums = broadcast_value(0)
            for entry in range(np.uint64(row_offsets[row]), np.uint64(row_offsets[row + 1])):
                prefetch_index = (
                    columns[min(entry + np.uint64(_PREFETCH_DISTANCE), last_entry)] * width + lane
                )
                prefetch(weights, prefetch_index)
                prefetch(weights, prefetch_index + LANES)
                sums += broadcast_value(values[entry]) * load_lanes(
                    weights, columns[entry] * width + lane, width - lane
                )
            store_lanes(product, index * width + lane, width - lane, sums)
