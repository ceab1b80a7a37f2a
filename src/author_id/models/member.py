"""The base class of ensemble members, and the adapter for scikit-learn classifiers."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from author_id.component import Component, adapt_input
from author_id.utils.array_checks import check_estimator_input

MIN_PROBABILITY = 1e-15


def take_rows(X: Any, rows: np.ndarray) -> Any:
    """Return `rows` of a feature set: a matrix, tokens, a table, or a tuple of those."""
    if isinstance(X, tuple):
        return tuple(take_rows(part, rows) for part in X)
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]


def convert_to_csr(X: Any) -> sparse.csr_array:
    return sparse.csr_array(X).astype(np.float32, copy=False)


class Member(Component):
    """The base class of a model in the ensemble.

    A subclass implements `fit` and `scores`; the other methods and properties have defaults.
    `X` is the feature set that the model's `input` names, with several matrices concatenated by
    column, and other inputs as a tuple. Labels `y` are the integers 0 to n-1, and each occurs in
    every training set. Scores need no calibration, because the stacker fits a weight for each
    channel.

    As in scikit-learn, the constructor stores each argument unchanged under its own name, and
    fitted attributes end in an underscore. Both are saved with the model. Attributes that start
    with an underscore are caches, and are not saved.

    Override `fit_cross_scores` if the out-of-fold scores can be computed faster than by one fit
    per fold.

    Example:
        >>> class NearestCentroid(Member):
        ...     def __init__(self, norm_order: int = 2) -> None:
        ...         self.norm_order = norm_order
        ...
        ...     def fit(self, X, y, groups=None):
        ...         self.centroids_ = np.stack([X[y == label].mean(0) for label in np.unique(y)])
        ...         return self
        ...
        ...     def scores(self, X):
        ...         differences = X[:, None] - self.centroids_
        ...         return -np.linalg.norm(differences, self.norm_order, axis=2, keepdims=True)
        >>> X, y = np.eye(4), np.array([0, 0, 1, 1])
        >>> NearestCentroid().fit_cross_scores(X, y, folds=np.array([0, 1, 0, 1])).shape
        (4, 2, 1)
    """

    @property
    def gives_probabilities(self) -> bool:
        """Whether the softmax of the first channel is the model's predicted distribution."""
        return False

    @property
    def is_offset(self) -> bool:
        """Whether the first channel holds log odds that are added to the stacker's output."""
        return False

    @property
    def is_slow_to_score(self) -> bool:
        """Whether, with `cross_fit: false`, blending uses only a sample of a large corpus."""
        return False

    @property
    def notes(self) -> list[str]:
        """The diagnostics from the last fit, as sentences for the user."""
        return []

    def check_resources(self) -> None:
        """Raise `UserError`, before the run starts, if a file that `fit` needs is missing."""

    def find_skip_reason(self, X: Any, y: np.ndarray) -> str | None:
        """Return why the member cannot be trained on this corpus, or None if it can."""
        return None

    def compute_strength(self, X: Any) -> float:
        """Return 1, or a value down to 0 that fades the member out before it would be skipped."""
        return 1.0

    @property
    def likelihood_channel(self) -> int | None:
        """The index of the channel with the uncentred log-likelihood, or None.

        The next channel, if any, must be that value divided by the square root of the token count.
        """
        return None

    def fit(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """Fit on `X` and `y`; rows with equal `groups` values must share any inner fold."""
        raise NotImplementedError

    def scores(self, X: Any) -> np.ndarray:
        """Return scores of shape (rows, labels, channels); higher means more probable."""
        raise NotImplementedError

    def fit_cross_scores(
        self, X: Any, y: np.ndarray, folds: np.ndarray, groups: np.ndarray | None = None
    ) -> np.ndarray:
        """Fit on all rows, and return the out-of-fold scores for `folds`."""
        _, scores = fit_per_fold(self, X, y, folds, groups)
        self.fit(X, y, groups)
        return scores

    def continue_fit(self, X: Any, y: np.ndarray) -> Self:
        """Train further on the blend fold, after its scores are computed; by default, do nothing.

        This applies with `cross_fit: false`. The blend weights are fitted to the earlier scores, so
        an override must preserve the meaning and the approximate scale of each channel.
        """
        return self


def _clone(estimator: Any) -> Any:
    # Imported here because the default members do not need scikit-learn.
    from sklearn.base import clone

    return clone(estimator)


def fit_on_rows(
    member: Member, X: Any, y: np.ndarray, groups: np.ndarray | None, rows: np.ndarray
) -> Member:
    """Return a clone of `member` fitted on `rows`."""
    return _clone(member).fit(take_rows(X, rows), y[rows], None if groups is None else groups[rows])


def fit_per_fold(
    member: Member, X: Any, y: np.ndarray, folds: np.ndarray, groups: np.ndarray | None
) -> tuple[list[Member], np.ndarray]:
    """Return one clone of `member` fitted without each fold, and the out-of-fold scores."""
    fold_members, scores = [], []
    for fold in np.unique(folds):
        fold_members.append(fit_on_rows(member, X, y, groups, np.flatnonzero(folds != fold)))
        scores.append(fold_members[-1].scores(take_rows(X, np.flatnonzero(folds == fold))))
    return fold_members, restore_row_order(scores, folds)


def restore_row_order(fold_arrays: list[np.ndarray], folds: np.ndarray) -> np.ndarray:
    """Concatenate `fold_arrays`, one per fold in sorted order, and restore the row order."""
    return np.concatenate(fold_arrays)[np.argsort(np.argsort(folds, kind="stable"))]


def centre_scores(values: np.ndarray) -> np.ndarray:
    """Return `values` of shape (rows, labels) as one channel, centred across labels."""
    return (values - values.mean(axis=1, keepdims=True))[:, :, None].astype(np.float32)


def convert_logits_to_scores(logits: np.ndarray) -> np.ndarray:
    """Return binary or multiclass `logits` as scores whose softmax is the model's prediction."""
    if logits.ndim == 1 or logits.shape[1] == 1:
        logits = np.column_stack([np.zeros(len(logits)), logits])
    return centre_scores(logits)


def encode_centred_one_hot(y: np.ndarray) -> np.ndarray:
    """Return one-hot `y` with centred columns, the target of a regression without intercept."""
    indicators = np.eye(y.max() + 1)[y]
    return indicators - indicators.mean(axis=0)


class RidgeMember(Member):
    """The base class of a ridge regression, whose folds share the kernel of the final fit."""

    def fit(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        self._fit(X, y, groups, np.zeros((0, len(y)), bool))
        return self

    def fit_cross_scores(
        self, X: Any, y: np.ndarray, folds: np.ndarray, groups: np.ndarray | None = None
    ) -> np.ndarray:
        fold_scores = self._fit(X, y, groups, folds == np.unique(folds)[:, None])
        return restore_row_order(fold_scores, folds)[:, :, None].astype(np.float32)

    def _fit(self, X: Any, y: np.ndarray, groups: Any, fold_masks: np.ndarray) -> list[np.ndarray]:
        """Fit on all rows, and return the out-of-fold scores of each row mask in `fold_masks`."""
        raise NotImplementedError


class MemberWrapper(Member):
    """The base class of a member that fits clones of another, `member`."""

    member: Member

    @property
    def gives_probabilities(self) -> bool:
        return self.member.gives_probabilities

    @property
    def is_offset(self) -> bool:
        return self.member.is_offset

    def find_skip_reason(self, X: Any, y: np.ndarray) -> str | None:
        return self.member.find_skip_reason(X, y)


class Classifier(Member):
    """Adapts a scikit-learn classifier, using its probabilities, margins or predicted labels."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @property
    def gives_probabilities(self) -> bool:
        return hasattr(self.estimator, "predict_proba")

    def fit(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        estimator = _clone(self.estimator)
        # One-versus-one margins have a column for each pair of labels, not for each label.
        names = [
            name for name in estimator.get_params() if name.endswith("decision_function_shape")
        ]
        if names:
            estimator.set_params(**dict.fromkeys(names, "ovr"))
        self.estimator_ = estimator.fit(adapt_input(estimator, X), y)
        return self

    def validate_input(self, X: Any) -> None:
        check_estimator_input(self.estimator_, X)

    def scores(self, X: Any) -> np.ndarray:
        X = adapt_input(self.estimator_, X)
        if self.gives_probabilities:
            probabilities = self.estimator_.predict_proba(X).astype(np.float64)
            return centre_scores(np.log(np.maximum(probabilities, MIN_PROBABILITY)))
        if not hasattr(self.estimator_, "decision_function"):
            return centre_scores(self.estimator_.predict(X)[:, None] == self.estimator_.classes_)
        margins = self.estimator_.decision_function(X)
        return centre_scores(np.column_stack([-margins, margins]) if margins.ndim == 1 else margins)


class SkippedModel(Member):
    """The placeholder for a model that does not apply to the corpus. Its scores are all zero."""

    def __init__(self, reason: str, channel_count: int = 1) -> None:
        self.reason = reason
        self.channel_count = channel_count

    def fit(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        self.n_labels_ = int(y.max()) + 1
        return self

    def scores(self, X: Any) -> np.ndarray:
        first_input = X[0] if isinstance(X, tuple) else X
        row_count = first_input.shape[0] if hasattr(first_input, "shape") else len(first_input)
        return np.zeros((row_count, self.n_labels_, self.channel_count), np.float32)
