"""Prediction with the average of the per-fold models, instead of a refit on all rows."""

from typing import Any, Self

import numpy as np

from author_id.corpus.folds import split_groups
from author_id.models.member import Member, MemberWrapper, centre_scores, fit_per_fold
from author_id.utils.array_checks import check_state

_FOLD_COUNT = 5


class FoldAverage(MemberWrapper):
    """Fits one clone of `member` per fold, and averages their scores."""

    def __init__(self, member: Member) -> None:
        self.member = member

    def fit(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        self.fit_cross_scores(X, y, split_groups(y, groups, _FOLD_COUNT), groups)
        return self

    def fit_cross_scores(
        self, X: Any, y: np.ndarray, folds: np.ndarray, groups: np.ndarray | None = None
    ) -> np.ndarray:
        self.members_, scores = fit_per_fold(self.member, X, y, folds, groups)
        return scores

    def validate_input(self, X: Any) -> None:
        for member in self.members_:
            member.validate_input(X)

    def scores(self, X: Any) -> np.ndarray:
        # Imported here because every pipeline imports this module, and few use it.
        from scipy.special import log_softmax, logsumexp

        fold_scores = [member.scores(X) for member in self.members_]
        check_state(len({array.shape for array in fold_scores}) == 1, "one shape for all folds")
        stacked_scores = np.stack(fold_scores)
        scores = stacked_scores.mean(axis=0)
        if self.gives_probabilities:
            log_probabilities = log_softmax(stacked_scores[..., 0], axis=2)
            scores[:, :, :1] = centre_scores(logsumexp(log_probabilities, axis=0))
        return scores
