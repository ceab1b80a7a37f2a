"""Logistic regression for high-dimensional counts, and for the leading columns of an SVD."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from author_id.models.member import Member, convert_logits_to_scores
from author_id.utils.array_checks import check_floats, check_width


class WideLogistic(Member):
    """L2 logistic regression that reaches the same optimum with far fewer weights.

    Under an L2 penalty, columns that occur in a single row get weights proportional to their
    values, so they are merged into one column per row. Most word n-grams occur in a single row.

    Args:
        C: The inverse strength of the penalty.

    Attributes:
        projection_: The sparse matrix that merges the columns.
        weights_: The weights of the merged columns.
        bias_: The intercepts.

    Example:
        >>> WideLogistic(C=1.0).fit(counts, y).scores(test_counts)
    """

    gives_probabilities = True

    def __init__(self, C: PositiveFloat = 1.0) -> None:
        self.C = C

    def fit(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        X = sparse.csr_array(X)
        self.projection_ = _build_projection(X)
        # L-BFGS would store twenty copies of the weights.
        model = LogisticRegression(alpha=1 / self.C, solver="newton-cg").fit(
            X @ self.projection_, y
        )
        self.weights_ = np.ascontiguousarray(model.coef_.T, np.float32)
        self.bias_ = model.intercept_
        return self

    def validate_state(self) -> None:
        check_floats(self.projection_.data, (None,))
        check_floats(self.weights_, (self.projection_.shape[1], None))
        check_floats(self.bias_, self.weights_.shape[1:])

    def validate_input(self, X: Any) -> None:
        check_width(X, self.projection_.shape[0])

    def scores(self, X: Any) -> np.ndarray:
        return convert_logits_to_scores(X @ self.projection_ @ self.weights_ + self.bias_)


@dataclass(repr=False, eq=False)
class LeadingLogistic(Member):
    """Logistic regression on the first columns of `X`, so that a grid can vary their number.

    Args:
        components: The number of leading columns to use.
        C: The inverse strength of the penalty.
        penalty: "l1" or "l2".

    Attributes:
        weights_: The weights of the leading columns.
        bias_: The intercepts.

    Example:
        >>> LeadingLogistic(components=50, penalty="l1").fit(svd_components, y)
    """

    components: PositiveInt = 120
    C: PositiveFloat = 1.0
    penalty: Literal["l1", "l2"] = "l2"

    gives_probabilities = True

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        l1_ratio = float(self.penalty == "l1")
        model = LogisticRegression(alpha=1 / self.C, l1_ratio=l1_ratio, max_iter=1000)
        model.fit(X[:, : self.components], y)
        self.weights_, self.bias_ = model.coef_.T, model.intercept_
        return self

    def validate_state(self) -> None:
        check_floats(self.weights_, (None, None))
        check_floats(self.bias_, self.weights_.shape[1:])

    def validate_input(self, X: np.ndarray) -> None:
        check_width(X[:, : self.components], len(self.weights_))

    def scores(self, X: np.ndarray) -> np.ndarray:
        return convert_logits_to_scores(X[:, : self.components] @ self.weights_ + self.bias_)


def _build_projection(X: sparse.csr_array) -> sparse.csr_array:
    """Return orthonormal columns: one per shared column, then one per row that has singletons."""
    rows, columns, values = sparse.find(X)
    document_frequency = np.bincount(columns, minlength=X.shape[1])
    shared_columns = np.flatnonzero(document_frequency > 1)
    is_singleton = document_frequency[columns] == 1
    singleton_rows, singleton_row_indices = np.unique(rows[is_singleton], return_inverse=True)
    norms = np.sqrt(np.bincount(singleton_row_indices, values[is_singleton] ** 2))
    weights = np.concatenate(
        [np.ones(len(shared_columns)), values[is_singleton] / norms[singleton_row_indices]]
    )
    input_columns = np.concatenate([shared_columns, columns[is_singleton]]).astype(np.int32)
    output_columns = np.concatenate(
        [np.arange(len(shared_columns)), len(shared_columns) + singleton_row_indices]
    ).astype(np.int32)
    shape = (X.shape[1], max(1, len(shared_columns) + len(singleton_rows)))
    return sparse.csr_array((weights, (input_columns, output_columns)), shape)
