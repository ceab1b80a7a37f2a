"""Burrows's Delta and Cosine Delta: distances between z-scores of word frequencies."""

from typing import Any, Literal, Self

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from author_id.features.z_scores import compute_moments, compute_z_scores
from author_id.models.member import Member
from author_id.utils.array_checks import check_array, check_floats, check_indices, check_state
from author_id.utils.arrays import normalise_rows


class Delta(Member):
    """Scores each label by the negated distance from a row to the label's mean z-score profile.

    Args:
        distance: "burrows" for the mean absolute difference of z-scores, or "cosine" for 1 minus
            their cosine similarity.

    Attributes:
        columns_: The indices of the input columns that are not constant in training.
        mean_: The training mean of each of those columns.
        std_: The training standard deviation of each of those columns.
        profiles_: The mean z-scores of each label, of shape (labels, columns).

    Example:
        >>> Delta("cosine").fit(frequencies, y).compute_distances(test_frequencies)
    """

    def __init__(self, distance: Literal["burrows", "cosine"] = "burrows") -> None:
        self.distance = distance

    def fit(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        X = sparse.csr_array(X, dtype=np.float64)
        mean, std = compute_moments(X, ddof=1)
        self.columns_ = np.flatnonzero(np.isfinite(std))
        self.mean_, self.std_ = mean[self.columns_], std[self.columns_]
        label_mean_matrix = sparse.csr_array((1 / np.bincount(y)[y], (y, np.arange(len(y)))))
        self.profiles_ = self._compute_z_scores(label_mean_matrix @ X)
        return self

    def validate_state(self) -> None:
        check_array(self.columns_, np.int64, (None,))
        check_floats(self.mean_, self.columns_.shape)
        check_floats(self.std_, self.columns_.shape)
        check_state((self.std_ > 0).all(), "positive standard deviations")
        check_floats(self.profiles_, (None, len(self.columns_)))

    def validate_input(self, X: Any) -> None:
        check_indices(self.columns_, np.int64, (None,), np.shape(X)[1])

    def compute_distances(self, X: Any) -> np.ndarray:
        """Return the distances of shape (rows, labels)."""
        z_scores = self._compute_z_scores(sparse.csr_array(X, dtype=np.float64))
        if self.distance == "burrows":
            return cdist(z_scores, self.profiles_, "cityblock") / max(len(self.columns_), 1)
        return 1 - normalise_rows(z_scores) @ normalise_rows(self.profiles_).T

    def scores(self, X: Any) -> np.ndarray:
        return -self.compute_distances(X)[:, :, None].astype(np.float32)

    def _compute_z_scores(self, X: sparse.csr_array) -> np.ndarray:
        return compute_z_scores(X[:, self.columns_], self.mean_, self.std_)
