"""Gradient-boosted trees."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from scipy import sparse
from scipy.special import softmax

from author_id.models.member import Member, convert_logits_to_scores
from author_id.utils.array_checks import check_indices
from author_id.utils.parallel import get_cpu_count

Fraction = Annotated[float, Field(gt=0, le=1)]


@dataclass(repr=False, eq=False)
class BoostedTrees(Member):
    """XGBoost's classifier, with its parameter names and defaults.

    With more than two labels, the Hessian is 2p(1 - p), as in XGBoost before 3.5 and in the
    published recipes. XGBoost's own is |p - y|, which overfits more with the same parameters.

    Args:
        n_estimators: The number of boosting rounds.
        max_depth: The maximum depth of a tree.
        learning_rate: The shrinkage applied to each tree.
        subsample: The fraction of rows sampled for each tree.
        colsample_bytree: The fraction of columns sampled for each tree.
        min_child_weight: The minimum sum of Hessians in a leaf.

    Attributes:
        columns_: The indices of the input columns that a split can use.
        trees_: The fitted `XGBClassifier`.

    Example:
        >>> BoostedTrees(n_estimators=200, max_depth=4).fit(X, y).scores(X_test)
    """

    n_estimators: PositiveInt = 100
    max_depth: PositiveInt = 6
    learning_rate: PositiveFloat = 0.3
    subsample: Fraction = 1.0
    colsample_bytree: Fraction = 1.0
    min_child_weight: NonNegativeFloat = 1.0

    gives_probabilities = True

    def fit(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        from xgboost import XGBClassifier

        self.columns_ = self._find_splittable_columns(X, y)
        # "hist" scans every column at each node, however sparse it is; "exact" does not.
        tree_method = "exact" if sparse.issparse(X) else "hist"
        trees = XGBClassifier(
            **self.get_params(), tree_method=tree_method, n_jobs=get_cpu_count(), random_state=0
        )
        if y.max() > 1:
            # XGBoost does not estimate the intercept of a custom objective.
            log_counts = np.log(np.bincount(y))
            intercept = (log_counts - log_counts.mean()).tolist()
            trees.set_params(objective=_compute_softmax_derivatives, base_score=intercept)
        self.trees_ = trees.fit(X[:, self.columns_], y)
        return self

    def validate_input(self, X: Any) -> None:
        check_indices(self.columns_, np.int64, (self.trees_.n_features_in_,), X.shape[1])

    def scores(self, X: Any) -> np.ndarray:
        return convert_logits_to_scores(
            self.trees_.predict(X[:, self.columns_], output_margin=True)
        )

    def _find_splittable_columns(self, X: Any, y: np.ndarray) -> np.ndarray:
        """Return the columns whose non-zero rows can reach a Hessian sum of `min_child_weight`."""
        if not sparse.issparse(X):
            return np.arange(X.shape[1])
        document_frequency = np.bincount(X.tocsr().indices, minlength=X.shape[1])
        # One row's Hessian is at most 1/4 with two labels, and below 1/2 with more.
        min_weight = self.min_child_weight
        is_splittable = (
            document_frequency >= 4 * min_weight
            if y.max() == 1
            else document_frequency > 2 * min_weight
        )
        return np.flatnonzero(is_splittable) if is_splittable.any() else np.arange(1)


def _compute_softmax_derivatives(y: np.ndarray, logits: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the gradient of the log loss and its Hessian bound, each of shape (rows, labels)."""
    probabilities = softmax(logits, axis=1)
    is_true_label = y[:, None] == np.arange(logits.shape[1])
    return probabilities - is_true_label, 2 * probabilities * (1 - probabilities)
