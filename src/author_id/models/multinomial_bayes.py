"""Standard multinomial naive Bayes, with probabilities as its scores."""

from typing import Any, Self

import numpy as np
from pydantic import PositiveFloat
from scipy import sparse

from author_id.errors import UserError
from author_id.models.member import Member, centre_scores
from author_id.utils.array_checks import check_floats, check_width


class MultinomialBayes(Member):
    """Equivalent to scikit-learn's `MultinomialNB`, with sparse (columns, labels) counts.

    Args:
        alpha: The additive smoothing constant.

    Attributes:
        unseen_log_probability_: Each label's log-probability of a column with a zero count.
        log_count_ratios_: The sparse log(1 + count / `alpha`), of shape (columns, labels).
        prior_: The log prior of each label.

    Example:
        >>> MultinomialBayes(alpha=0.1).fit(counts, y).scores(test_counts)
    """

    gives_probabilities = True

    def __init__(self, alpha: PositiveFloat = 1.0) -> None:
        self.alpha = alpha

    def fit(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        X = sparse.csr_array(X)
        if (X.data < 0).any():
            raise UserError(
                "MultinomialBayes got negative values; set `input` to counts or TF-IDF."
            )
        counts = (X.T @ sparse.csr_array((np.ones(len(y)), (np.arange(len(y)), y)))).tocsr()
        # A log-probability is that of a zero count plus a sparse log ratio.
        self.unseen_log_probability_ = -np.log(counts.sum(axis=0) / self.alpha + X.shape[1])
        self.log_count_ratios_ = (counts / self.alpha).log1p()
        self.prior_ = np.log(np.bincount(y) / len(y))
        return self

    def validate_state(self) -> None:
        check_floats(self.log_count_ratios_.data, (None,), minimum=0)
        check_floats(self.unseen_log_probability_, self.log_count_ratios_.shape[1:])
        check_floats(self.prior_, self.log_count_ratios_.shape[1:])

    def validate_input(self, X: Any) -> None:
        check_width(X, self.log_count_ratios_.shape[0])

    def scores(self, X: Any) -> np.ndarray:
        X = sparse.csr_array(X, dtype=np.float64)
        zero_count_scores = np.outer(X.sum(axis=1), self.unseen_log_probability_)
        return centre_scores(
            (X @ self.log_count_ratios_).toarray() + zero_count_scores + self.prior_
        )
