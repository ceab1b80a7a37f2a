"""The vector space that the cosine and General Impostors share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat
from scipy import sparse

from author_id.errors import UserError
from author_id.features.z_scores import compute_moments, find_common_columns
from author_id.utils.array_checks import check_array, check_state
from author_id.verification.frequencies import Frequencies
from author_id.verification.method import Method

EPSILON = np.float32(1e-12)
# A topic repeats a few words far more often than the reference does; clipping limits their weight.
MAX_Z_SCORE = 2

type Views = Frequencies | tuple[Frequencies, ...]


class VectorSpace:
    """Square roots of smoothed relative frequencies, centred on the background, with unit length.

    Feature selection, centring and clipping use only the background `matrices`, one for each view.
    """

    def __init__(self, matrices: list[sparse.csr_array], method: VectorMethod) -> None:
        weights = method.weights or [1] * len(matrices)
        self.scales = np.sqrt(np.divide(weights, sum(weights)), dtype=np.float32)
        self.column_counts, self.columns = [matrix.shape[1] for matrix in matrices], []
        for matrix in matrices:
            max_count = np.bincount(matrix.indices).max()
            min_count = min(max(2, method.min_df * matrix.shape[0]), max_count)
            self.columns.append(find_common_columns(matrix, float(min_count)))
        blocks = [*map(select_frequencies, matrices, self.columns, strict=True)]
        # The square root is steepest at zero, so chance absences would dominate a short text.
        self.priors = [method.smoothing * block.mean(axis=0) for block in blocks]
        roots = [np.sqrt(x + prior) for x, prior in zip(blocks, self.priors, strict=True)]
        self.moments = [*map(compute_moments, roots)]
        self.background = self._normalise_blocks(roots)

    def embed(self, matrices: list[sparse.csr_array]) -> np.ndarray:
        column_counts = [matrix.shape[1] for matrix in matrices]
        check_state(column_counts == self.column_counts, f"{self.column_counts} input columns")
        views = zip(matrices, self.columns, self.priors, strict=True)
        roots = [np.sqrt(select_frequencies(x, columns) + prior) for x, columns, prior in views]
        return self._normalise_blocks(roots)

    def _normalise_blocks(self, blocks: list[np.ndarray]) -> np.ndarray:
        for block, (mean, std), scale in zip(blocks, self.moments, self.scales, strict=True):
            block -= mean
            np.minimum(block, MAX_Z_SCORE * std, out=block)
            block *= scale / np.sqrt(np.vecdot(block, block) + EPSILON)[:, None]
        return np.hstack(blocks)


@dataclass(repr=False, eq=False)
class VectorMethod(Method):
    """A method that reads one or more `NGramFrequencies`, with one of `weights` for each."""

    weights: Sequence[PositiveFloat] | None = None
    min_df: NonNegativeFloat = 0.05
    smoothing: NonNegativeFloat = field(default=1.0, kw_only=True)

    def fit(self, X: Views, authors: np.ndarray) -> Self:
        views = get_views(X)
        if not all(isinstance(view, Frequencies) for view in views):
            raise UserError(
                f"{type(self).__name__} reads frequencies; give it NGramFrequencies as `input`."
            )
        if self.weights is not None and len(self.weights) != len(views):
            raise UserError(
                f"`weights` must have one value for each of {len(views)} inputs; "
                f"got {self.weights}."
            )
        self._clear_caches()
        self.cohort_, self.authors_ = [view.matrix for view in views], authors
        return self

    def validate_state(self) -> None:
        check_array(self.authors_, np.int64, (None,))
        for matrix in self.cohort_:
            check_state(matrix.shape[0] == len(self.authors_), "an author for each cohort row")
            check_array(matrix.data, np.float32, (None,), minimum=0)

    def _build_space(self, background: np.ndarray) -> VectorSpace:
        return VectorSpace([matrix[background] for matrix in self.cohort_], self)


def get_views(X: Views) -> tuple[Frequencies, ...]:
    return X if isinstance(X, tuple) else (X,)


def embed_pairs(space: VectorSpace, X: Views, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the vectors of the distinct rows in `pairs`, and `pairs` as indices into them."""
    rows, indices = np.unique(pairs, return_inverse=True)
    return space.embed([view.matrix[rows] for view in get_views(X)]), indices


def select_frequencies(matrix: sparse.csr_array, columns: np.ndarray) -> np.ndarray:
    """Return each row's relative frequencies among `columns`, given their square roots."""
    frequencies = matrix.toarray().take(columns, axis=1)
    frequencies *= frequencies
    frequencies /= frequencies.sum(axis=1, keepdims=True) + EPSILON
    return frequencies


def multiply_pairs(vectors: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Return the dot product, over the last axis, of the two `vectors` of each pair."""
    return np.array([np.vecdot(vectors[first], vectors[second]) for first, second in pairs])
