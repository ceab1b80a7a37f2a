"""One-vs-rest linear SVMs, with all labels and folds solved together.

Reading the sparse matrix dominates the cost of a fit. Each (label, fold) problem is therefore a
column of one weight matrix, and a pass over the rows updates many columns with SIMD instructions.
The columns are independent and the epoch count is fixed, so no validation label leaks.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from author_id.models.member import Member, convert_to_csr
from author_id.models.sparse_matmul import multiply_rows, multiply_rows_into
from author_id.utils.array_checks import check_array, check_state, check_width
from author_id.utils.jit import jit_compile
from author_id.utils.parallel import get_cpu_count, map_in_threads, map_row_ranges
from author_id.utils.simd import LANES, broadcast_value, load_lanes, store_lanes

_MAX_PROBLEMS_PER_BATCH = 48
# With more labels than this, the negative rows are a sample that shrinks as labels are added.
_FULL_SAMPLE_LABEL_COUNT, _MIN_NEGATIVE_ROW_COUNT = 100, 500


@dataclass(repr=False, eq=False)
class LinearSVM(Member):
    """A linear SVM with squared hinge loss, as in scikit-learn's `LinearSVC`.

    It is solved by dual coordinate descent (Hsieh et al., 2008). With over 100 labels, each is
    trained on its own rows and a sample of the others, so that training time levels off.

    Args:
        C: The inverse strength of the L2 penalty.
        epochs: The number of passes over the rows.
        seed: The seed for the row order.

    Attributes:
        weights_: The weights, of shape (columns, labels).
        bias_: The intercept of each label.

    Example:
        >>> LinearSVM(C=0.5).fit_cross_scores(tfidf, y, folds)
    """

    C: float = 0.5
    epochs: int = 5
    seed: int = 0

    def fit(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        self._fit(convert_to_csr(X), y, np.zeros(len(y), int), 0)
        return self

    def fit_cross_scores(
        self, X: Any, y: np.ndarray, folds: np.ndarray, groups: np.ndarray | None = None
    ) -> np.ndarray:
        unique_folds, fold_indices = np.unique(folds, return_inverse=True)
        return self._fit(convert_to_csr(X), y, fold_indices + 1, len(unique_folds))

    def validate_state(self) -> None:
        check_array(self.weights_, np.float32, (None, None))
        check_state(self.weights_.flags.c_contiguous, "row-major weights")
        check_array(self.bias_, np.float32, self.weights_.shape[1:])

    def validate_input(self, X: Any) -> None:
        check_width(X, len(self.weights_))

    def scores(self, X: Any) -> np.ndarray:
        X = convert_to_csr(X)
        rows = np.arange(X.shape[0])
        batch_margins = map_row_ranges(
            lambda batch: multiply_rows(X, rows[batch], self.weights_), X.indptr
        )
        return (np.concatenate(batch_margins) + self.bias_)[:, :, None]

    def _fit(
        self, X: sparse.csr_array, y: np.ndarray, folds: np.ndarray, n_folds: int
    ) -> np.ndarray:
        """Store split 0, fitted on all rows, and return from split n the margins of fold n."""
        n_labels = int(y.max()) + 1
        self.weights_ = np.empty((X.shape[1], n_labels), np.float32)
        self.bias_ = np.empty(n_labels, np.float32)
        margins = np.empty((len(y), n_labels, 1), np.float32)
        rng = np.random.default_rng(self.seed)
        row_order = np.concatenate([rng.permutation(len(y)) for _ in range(self.epochs)])
        sample_fraction = max(
            (_FULL_SAMPLE_LABEL_COUNT / n_labels) ** 2, _MIN_NEGATIVE_ROW_COUNT / len(y)
        )
        negative_signs = -1 * (rng.random((len(y), 1)) < sample_fraction)

        def solve_batch(problems: np.ndarray) -> None:
            splits, labels = np.divmod(problems, n_labels)
            is_validation = (folds[:, None] == splits) & (splits > 0)
            signs = np.zeros((len(y), -(-len(problems) // LANES) * LANES), np.float32)
            signs[:, : len(problems)] = np.where(y[:, None] == labels, 1, negative_signs)
            signs[:, : len(problems)] *= ~is_validation
            used_rows = row_order[signs.any(axis=1)[row_order]]
            weights = _allocate_aligned_zeros(X.shape[1], signs.shape[1])
            bias = _run_dual_coordinate_descent(
                X.indptr, X.indices, X.data, signs, 0.5 / self.C, used_rows, weights
            )

            rows = np.flatnonzero(is_validation.any(axis=1))
            positions, lanes = np.nonzero(is_validation[rows])
            batch_margins = multiply_rows(X, rows, weights) + bias
            margins[rows[positions], labels[lanes], 0] = batch_margins[positions, lanes]
            (final,) = np.nonzero(splits == 0)
            columns = slice(labels[0], labels[0] + len(final))
            self.weights_[:, columns], self.bias_[columns] = weights[:, : len(final)], bias[final]

        n_problems = n_labels * (n_folds + 1)
        n_vectors = -(-n_problems // LANES)
        round_count = -(-n_problems // (_MAX_PROBLEMS_PER_BATCH * get_cpu_count()))
        n_batches = min(round_count * get_cpu_count(), n_vectors)
        batch_boundaries = np.arange(1, n_batches) * n_vectors // n_batches * LANES
        map_in_threads(solve_batch, np.split(np.arange(n_problems), batch_boundaries))
        return margins


def _allocate_aligned_zeros(row_count: int, lane_count: int) -> np.ndarray:
    """Return a zero matrix aligned so that no SIMD vector spans two cache lines."""
    buffer = np.zeros((row_count + 1) * lane_count, np.float32)
    start = -buffer.ctypes.data // buffer.itemsize % LANES
    return buffer[start : start + row_count * lane_count].reshape(row_count, lane_count)


@jit_compile
def _run_dual_coordinate_descent(
    row_offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    signs: np.ndarray,
    ridge: float,
    row_order: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """Update `weights` and return the bias; `signs` is +1, -1, or 0 for an excluded row."""
    width = signs.shape[1]
    duals = np.zeros(signs.shape, np.float32)
    bias, steps = np.zeros(width, np.float32), np.zeros((1, width), np.float32)
    for position, row in enumerate(row_order):
        curvature = np.float32(1 + ridge)
        for entry in range(row_offsets[row], row_offsets[row + 1]):
            curvature += values[entry] * values[entry]
        multiply_rows_into(
            row_offsets, columns, values, row_order[position : position + 1], weights, steps
        )
        has_changed = False
        for lane in range(width):
            sign, dual = signs[row, lane], duals[row, lane]
            gradient = sign * (steps[0, lane] + bias[lane]) - 1 + ridge * dual
            duals[row, lane] = max(dual - gradient / curvature, 0) if sign else 0
            steps[0, lane] = (duals[row, lane] - dual) * sign
            bias[lane] += steps[0, lane]
            has_changed |= steps[0, lane] != 0
        if has_changed:
            for entry in range(row_offsets[row], row_offsets[row + 1]):
                weight_offset, value = columns[entry] * width, broadcast_value(values[entry])
                for lane in range(0, width, LANES):
                    step = value * load_lanes(steps, lane, LANES)
                    step += load_lanes(weights, weight_offset + lane, LANES)
                    store_lanes(weights, weight_offset + lane, LANES, step)
    return bias
