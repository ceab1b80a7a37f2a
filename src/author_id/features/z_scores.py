"""Z-scores of feature frequencies, which every distance and kernel between texts starts from."""

import numpy as np
from scipy import sparse

type Matrix = np.ndarray | sparse.csr_array

# Below this ratio of standard deviation to mean, the variance of a column is rounding error.
_MIN_RELATIVE_STD = 1e-4


def find_common_columns(matrix: sparse.csr_array, min_row_count: float) -> np.ndarray:
    """Return the indices of the columns that have a value in at least `min_row_count` rows."""
    return np.flatnonzero(np.bincount(matrix.indices, minlength=matrix.shape[1]) >= min_row_count)


def compute_moments(matrix: Matrix, ddof: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's mean and standard deviation, without copying a dense `matrix`.

    A constant column gets an infinite standard deviation, so that its z-scores are zero.
    """
    row_count = matrix.shape[0]
    mean = matrix.sum(axis=0, dtype=np.float64) / row_count
    if isinstance(matrix, np.ndarray):
        squares = np.einsum("rc,rc->c", matrix, matrix, dtype=np.float64)
    else:
        squares = matrix.astype(np.float64).power(2).sum(axis=0)
    std = np.sqrt(np.maximum(squares - row_count * mean**2, 0) / max(row_count - ddof, 1))
    std[std <= _MIN_RELATIVE_STD * np.abs(mean)] = np.inf
    return mean.astype(matrix.dtype), std.astype(matrix.dtype)


def compute_z_scores(matrix: Matrix, mean: np.ndarray, std: np.ndarray) -> np.ndarray:
    """Return the dense z-scores of `matrix` for the result of `compute_moments`."""
    z_scores = matrix.copy() if isinstance(matrix, np.ndarray) else matrix.toarray()
    z_scores -= mean
    z_scores /= std
    return z_scores
