"""Kernel ridge regression on the SVD components of character unigrams and bigrams."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from author_id.features.ngram_matrix import NGramMatrix
from author_id.features.ngrams import NGrams
from author_id.features.svd import Svd
from author_id.models.member import RidgeMember, encode_centred_one_hot
from author_id.utils.array_checks import check_floats, check_state
from author_id.utils.arrays import normalise_rows
from author_id.utils.parallel import limit_blas_threads

# Added to the diagonal, because duplicate landmarks would make the system singular.
_JITTER = 1e-4


@dataclass(repr=False, eq=False)
class KernelRidge(RidgeMember):
    """Ridge regression with a Gaussian kernel, which captures interactions between n-grams.

    The Nyström approximation makes time linear in the number of rows. The model builds its own
    TF-IDF matrix from `NGrams`, so it costs nothing when it is skipped.

    Args:
        components: The number of SVD components.
        landmarks: The maximum number of training rows that serve as kernel centres.
        gamma: The coefficient of the squared distance in the kernel.
        alpha: The strength of the L2 penalty.

    Attributes:
        matrix_: The fitted `NGramMatrix`.
        svd_: The fitted `Svd`.
        landmarks_: The kernel centres, of shape (landmarks, components).
        weights_: The weights, of shape (landmarks, labels).

    Example:
        >>> KernelRidge(landmarks=500).fit(ngrams, y).scores(test_ngrams)
    """

    components: PositiveInt = 100
    landmarks: PositiveInt = 1000
    gamma: PositiveFloat = 1.0
    alpha: PositiveFloat = 3.0

    @limit_blas_threads()
    def _fit(self, X: Any, y: np.ndarray, groups: Any, fold_masks: np.ndarray) -> list[np.ndarray]:
        kernel = self._fit_kernel(X)
        penalty = self._compute_kernel(self.landmarks_) + _JITTER * np.eye(len(self.landmarks_))
        system_matrix = kernel.T @ kernel + self.alpha * penalty
        self.weights_ = _solve_weights(system_matrix, kernel, y)
        fold_scores = []
        for is_validation in fold_masks:
            validation_kernel = kernel[is_validation]
            train_system = system_matrix - validation_kernel.T @ validation_kernel
            weights = _solve_weights(train_system, kernel[~is_validation], y[~is_validation])
            fold_scores.append(validation_kernel @ weights)
        return fold_scores

    def validate_state(self) -> None:
        column_count, component_count = self.svd_.directions_.shape
        check_state(column_count == self.matrix_.column_count, "one SVD row for each n-gram")
        check_floats(self.landmarks_, (None, component_count))
        check_floats(self.weights_, (len(self.landmarks_), None))

    def validate_input(self, X: NGrams) -> None:
        self.matrix_.validate_input(X)

    def scores(self, X: NGrams) -> np.ndarray:
        points = self._project_rows(self.matrix_.transform(X))
        return (self._compute_kernel(points) @ self.weights_)[:, :, None].astype(np.float32)

    def _fit_kernel(self, X: NGrams) -> np.ndarray:
        """Fit the unsupervised steps, and return the kernel matrix of shape (rows, landmarks)."""
        self.matrix_ = NGramMatrix([(1, 2)], min_df=3).fit(X)
        tfidf = self.matrix_.transform(X)
        self.svd_ = Svd(self.components, iterations=2).fit(tfidf)
        points = self._project_rows(tfidf)
        self.landmarks_ = np.random.default_rng(0).permutation(points)[: self.landmarks]
        return self._compute_kernel(points)

    def _project_rows(self, tfidf: Any) -> np.ndarray:
        return normalise_rows(self.svd_.transform(tfidf).astype(float))

    def _compute_kernel(self, points: np.ndarray) -> np.ndarray:
        return np.exp(2 * self.gamma * (points @ self.landmarks_.T - 1))


def _solve_weights(system_matrix: np.ndarray, kernel: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the weights of shape (landmarks, labels)."""
    return np.linalg.solve(system_matrix, kernel.T @ encode_centred_one_hot(y))
