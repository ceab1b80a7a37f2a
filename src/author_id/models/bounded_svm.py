"""A member for evidence that is real but easy to change, such as typography and letter case."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import PositiveFloat

from author_id.features.z_scores import compute_moments
from author_id.models.linear_svm import LinearSVM

# The change in log odds for a unit difference between two margins, below the bound.
_LOG_ODDS_PER_MARGIN = 2.5


@dataclass(repr=False, eq=False)
class BoundedSVM(LinearSVM):
    """A linear SVM whose scores are log odds that differ by at most `max_log_odds`.

    They are added to the stacker's output. As an input of the stacker they would get any weight,
    and an edition that identifies every training text would decide the answer.

    Args:
        C: The inverse strength of the L2 penalty.
        epochs: The number of passes over the rows.
        seed: The seed for the row order.
        max_log_odds: The most that one passage can change the log odds of two labels.
    """

    is_offset = True

    epochs: int = 3
    max_log_odds: PositiveFloat = 1.5

    def find_skip_reason(self, X: Any, y: np.ndarray) -> str | None:
        if np.isfinite(compute_moments(X)[1]).any():
            return None
        return "its input is constant, as when the other models read typography in full"

    def fit(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        super().fit(X, y, groups)
        return self._centre_margins(X)

    def fit_cross_scores(
        self, X: Any, y: np.ndarray, folds: np.ndarray, groups: np.ndarray | None = None
    ) -> np.ndarray:
        margins = super().fit_cross_scores(X, y, folds, groups)
        self._centre_margins(X)
        for in_fold in folds == np.unique(folds)[:, None]:
            margins[in_fold] -= margins[in_fold].mean(axis=0)
        return self._bound_margins(margins)

    def scores(self, X: Any) -> np.ndarray:
        return self._bound_margins(super().scores(X))

    def _centre_margins(self, X: Any) -> Self:
        """Remove each label's mean margin, which holds its prior and most of the solver's error."""
        self.bias_ = -(X.mean(axis=0) @ self.weights_).astype(np.float32)
        return self

    def _bound_margins(self, margins: np.ndarray) -> np.ndarray:
        # Measured from the mean, all the likely labels would be at the bound and so tie.
        log_odds = _LOG_ODDS_PER_MARGIN * (margins - margins.max(axis=1, keepdims=True))
        return self.max_log_odds * np.tanh(log_odds / self.max_log_odds)
