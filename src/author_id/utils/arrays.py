"""Array operations that several packages share."""

import numpy as np

_MIN_NORM = 1e-12


def find_top_indices(values: np.ndarray, count: int | None = None) -> np.ndarray:
    """Return the indices of the `count` largest `values`, descending; ties keep their order."""
    return np.argsort(-values, kind="stable")[:count]


def normalise_rows(matrix: np.ndarray) -> np.ndarray:
    """Return the dense `matrix` with each row scaled to unit L2 norm; a zero row stays zero."""
    return matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), _MIN_NORM)
