"""Ridge regression on z-scores of frequent features, for small corpora."""

from typing import Any

import numpy as np

from author_id.features.z_scores import compute_moments, compute_z_scores, find_common_columns
from author_id.models.member import RidgeMember, convert_to_csr, encode_centred_one_hot
from author_id.utils.array_checks import check_array, check_floats, check_indices
from author_id.utils.parallel import limit_blas_threads

_MIN_DOCUMENT_FREQUENCY = 3


class CommonRidge(RidgeMember):
    """Ridge regression on the z-scores of the columns that occur in many rows.

    Rare n-grams indicate the topic, and TF-IDF favours them; frequent ones identify the author
    across topics. Time is cubic in the number of rows, so set `most_passages` in the model's spec.

    Args:
        min_row_fraction: The minimum fraction of rows in which a column must occur.
        alpha: The strength of the L2 penalty.

    Attributes:
        columns_: The indices of the selected columns.
        weights_: The weights of the unscaled columns, of shape (columns, labels).
        bias_: The intercept of each label.

    Example:
        >>> CommonRidge(min_row_fraction=0.1).fit_cross_scores(tfidf, y, folds)
    """

    def __init__(self, min_row_fraction: float = 0.05, alpha: float = 0.1) -> None:
        self.min_row_fraction = min_row_fraction
        self.alpha = alpha

    def validate_state(self) -> None:
        check_array(self.columns_, np.int64, (None,))
        check_floats(self.weights_, (len(self.columns_), None))
        check_floats(self.bias_, self.weights_.shape[1:])

    def validate_input(self, X: Any) -> None:
        check_indices(self.columns_, np.int64, (None,), np.shape(X)[1])

    def scores(self, X: Any) -> np.ndarray:
        return (convert_to_csr(X)[:, self.columns_] @ self.weights_ + self.bias_)[:, :, None]

    @limit_blas_threads()
    def _fit(self, X: Any, y: np.ndarray, groups: Any, fold_masks: np.ndarray) -> list[np.ndarray]:
        X = convert_to_csr(X)
        min_row_count = max(self.min_row_fraction * len(y), _MIN_DOCUMENT_FREQUENCY)
        self.columns_ = find_common_columns(X, min_row_count)
        mean, std = compute_moments(common := X[:, self.columns_])
        scale = std * np.float32(np.sqrt(len(std)))
        z_scores = compute_z_scores(common, mean, scale)
        kernel = z_scores @ z_scores.T
        self.weights_ = z_scores.T @ self._solve_dual(kernel, y).astype(np.float32) / scale[:, None]
        self.bias_ = -mean @ self.weights_
        return [
            kernel[np.ix_(~is_train, is_train)]
            @ self._solve_dual(kernel[np.ix_(is_train, is_train)], y[is_train])
            for is_train in ~fold_masks
        ]

    def _solve_dual(self, kernel: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return the dual weights of shape (rows, labels)."""
        return np.linalg.solve(kernel + self.alpha * np.eye(len(y)), encode_centred_one_hot(y))
