"""An RBF support vector machine with probabilities."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt
from sklearn.svm import SVC

from author_id.models.inner_validation import make_inner_splits_or_use_all_rows
from author_id.models.member import Member, centre_scores
from author_id.models.stacker import Stacker
from author_id.utils.array_checks import check_estimator_input, check_floats
from author_id.utils.parallel import map_in_threads

# The calibration has few weights, so more validation rows do not improve it.
_MAX_CALIBRATION_ROWS = 2000
_FOLD_COUNT = 5


@dataclass(repr=False, eq=False)
class KernelSvm(Member):
    """An RBF support vector machine, fitted on all rows and calibrated on inner folds.

    libsvm's own calibration always takes five more fits; a large corpus needs only one.

    Args:
        C: The inverse strength of the penalty.
        gamma: The kernel coefficient, as in scikit-learn's `SVC`.
        most_rows: The approximate maximum number of rows in a fit, whose time is quadratic in them.
            A larger input is subsampled, stratified by label.

    Attributes:
        svm_: The fitted `SVC`.
        calibration_: The `Stacker` that converts margins to logits.

    Example:
        >>> KernelSvm(C=3.0).fit(components, y).scores(test_components)
    """

    C: PositiveFloat = 1.0
    gamma: PositiveFloat | Literal["scale", "auto"] = "scale"
    most_rows: PositiveInt = 20_000

    gives_probabilities = True

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        splits = make_inner_splits_or_use_all_rows(y, groups, _FOLD_COUNT)
        row_counts = np.cumsum([len(held_out) for _, held_out in splits])
        splits = splits[: np.searchsorted(row_counts, _MAX_CALIBRATION_ROWS) + 1]
        self.svm_, *fold_svms = map_in_threads(
            lambda rows: self._fit_svm(X, y, rows),
            [np.arange(len(y)), *(train_indices for train_indices, _ in splits)],
        )
        fold_rows = [_subsample_rows(held_out, y, self.most_rows) for _, held_out in splits]
        margins = [
            _compute_margins(svm, X[rows]) for svm, rows in zip(fold_svms, fold_rows, strict=True)
        ]
        self.calibration_ = Stacker().fit(np.concatenate(margins), y[np.concatenate(fold_rows)])
        return self

    def validate_state(self) -> None:
        check_floats(self.calibration_.weights_, (len(self.svm_.classes_), 2))

    def validate_input(self, X: np.ndarray) -> None:
        check_estimator_input(self.svm_, X)

    def scores(self, X: np.ndarray) -> np.ndarray:
        return centre_scores(self.calibration_.decision_function(_compute_margins(self.svm_, X)))

    def _fit_svm(self, X: np.ndarray, y: np.ndarray, rows: np.ndarray) -> SVC:
        rows = _subsample_rows(rows, y, self.most_rows)
        return SVC(C=self.C, gamma=self.gamma, decision_function_shape="ovo").fit(X[rows], y[rows])


def _subsample_rows(rows: np.ndarray, y: np.ndarray, max_rows: int) -> np.ndarray:
    """Return a stratified sample of about `max_rows` of `rows`, rounded up for each label."""
    if len(rows) <= max_rows:
        return rows
    shuffled = np.random.default_rng(0).permutation(rows)
    rows_by_label = [shuffled[y[shuffled] == label] for label in np.unique(y[rows])]
    return np.concatenate(
        [label_rows[: -(-len(label_rows) * max_rows // len(rows))] for label_rows in rows_by_label]
    )


def _compute_margins(svm: SVC, X: np.ndarray) -> np.ndarray:
    """Return two channels: each label's mean and minimum margin against the other labels."""
    n_labels = len(svm.classes_)
    first_labels, second_labels = np.triu_indices(n_labels, 1)
    # With two labels, scikit-learn reverses the sign.
    pairwise_margins = svm.decision_function(X).reshape(len(X), -1) * (-1 if n_labels == 2 else 1)
    channels = np.empty((len(X), n_labels, 2))
    for label in range(n_labels):
        is_first, is_second = first_labels == label, second_labels == label
        margins = np.hstack([pairwise_margins[:, is_first], -pairwise_margins[:, is_second]])
        channels[:, label] = np.column_stack([margins.mean(axis=1), margins.min(axis=1)])
    return channels
