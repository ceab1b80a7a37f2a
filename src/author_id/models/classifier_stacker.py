"""Use any scikit-learn classifier in place of the default stacker."""

from typing import Any, Self

import numpy as np

from author_id.component import Component
from author_id.models.lazy_scores import LazyScores
from author_id.models.member import MIN_PROBABILITY
from author_id.utils.array_checks import check_estimator_input


class ClassifierStacker(Component):
    """Adapts a classifier with `predict_proba` to scores of shape (rows, labels, channels)."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def prepare_rows(self, scores: LazyScores, y: np.ndarray) -> np.ndarray:
        """Return an `X` for `fit`, whose row subsets the fits of all folds can share."""
        return scores.read_rows(slice(None))

    def fit(
        self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray, groups: np.ndarray
    ) -> Self:
        from sklearn.base import clone
        from sklearn.utils.validation import has_fit_parameter

        is_weighted = has_fit_parameter(self.estimator, "sample_weight")
        options = {"sample_weight": sample_weight} if is_weighted else {}
        # A fold may lack a label, and XGBoost requires consecutive ones.
        labels, label_indices = np.unique(y, return_inverse=True)
        self.labels_ = labels.tolist()
        self.estimator_ = clone(self.estimator).fit(_flatten_scores(X), label_indices, **options)
        return self

    def validate_input(self, X: np.ndarray) -> None:
        check_estimator_input(self.estimator_, _flatten_scores(X))

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """Return log probabilities of shape (rows, labels)."""
        probabilities = np.zeros(X.shape[:2])
        probabilities[:, self.labels_] = self.estimator_.predict_proba(_flatten_scores(X))
        return np.log(np.maximum(probabilities, MIN_PROBABILITY))


def _flatten_scores(scores: np.ndarray) -> np.ndarray:
    # A log-likelihood depends mostly on the text's length until it is centred across labels.
    return (scores - scores.mean(axis=1, keepdims=True)).reshape(len(scores), -1)
