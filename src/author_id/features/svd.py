"""Latent semantic analysis for corpora of any size."""

from typing import Any, Self

import numpy as np
from pydantic import PositiveInt

from author_id.component import Transformer
from author_id.utils.array_checks import check_array, check_state, check_width
from author_id.utils.parallel import limit_blas_threads

# Smaller relative singular values are rounding error, which standardising would amplify.
_RANK_TOLERANCE = 1e-4


class Svd(Transformer):
    """Projects a matrix onto its leading right singular vectors (truncated SVD).

    Args:
        components: The maximum number of output columns; a lower-rank matrix gives fewer.
        iterations: The number of power iterations of the randomised solver.

    Attributes:
        directions_: The singular vectors as columns, by descending singular value.

    Example:
        >>> Svd(components=2).fit_transform(np.eye(5)).shape
        (5, 2)
    """

    def __init__(self, components: PositiveInt = 120, iterations: PositiveInt = 5) -> None:
        self.components = components
        self.iterations = iterations

    # BLAS rounding depends on the thread count, and would change the splits of downstream trees.
    @limit_blas_threads()
    def fit(self, X: Any, y: None = None) -> Self:
        # Imported here to shorten the start-up of prediction.
        from sklearn.utils.extmath import randomized_svd

        component_count = min(self.components, *X.shape)
        _, singular_values, directions = randomized_svd(
            X, component_count, n_iter=self.iterations, random_state=0
        )
        rank = max(1, np.sum(singular_values > _RANK_TOLERANCE * singular_values[0]))
        self.directions_ = np.ascontiguousarray(directions[:rank].T, np.float32)
        return self

    def validate_state(self) -> None:
        check_array(self.directions_, np.float32, (None, None))
        check_state(self.directions_.size, "at least one SVD component")

    def validate_input(self, X: Any) -> None:
        check_width(X, len(self.directions_))

    def transform(self, X: Any) -> np.ndarray:
        return X @ self.directions_
