"""Dense vectors of frequent n-grams, whose dot product compares the style of two texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt

from author_id.component import OnePassTransformer
from author_id.features.ngram_matrix import NGramMatrix
from author_id.features.ngrams import NGrams
from author_id.features.z_scores import compute_moments
from author_id.utils.array_checks import check_array, check_state

type Fraction = Annotated[float, Field(ge=0, le=1)]

_MIN_DOCUMENT_FREQUENCY = 3


@dataclass(repr=False, eq=False)
class StyleVectors(OnePassTransformer):
    """Z-scores of the square roots of n-gram frequencies, with one block for each input.

    All blocks of a row have the same norm, and the row has unit norm. The dot product of two rows
    is therefore the mean of the inputs' cosine kernels.

    Args:
        orders: The shortest and longest n-gram of each input.
        min_share: The minimum fraction of the training rows that contain an n-gram.
        max_features: The maximum number of n-grams of each input; the most frequent are kept.
    """

    orders: Sequence[Sequence[int]] = ((1, 4), (1, 2))
    min_share: Fraction = 0.05
    max_features: PositiveInt | None = None

    def fit_transform(
        self, X: tuple[NGrams, ...], y: None = None, **resources: object
    ) -> np.ndarray:
        return self.fit_standardise(self.fit_matrix(X).transform(X).toarray())

    def fit_matrix(self, X: tuple[NGrams, ...]) -> NGramMatrix:
        """Select the n-grams, and return the transformer to the square roots of frequencies."""
        row_count = len(X[0] if isinstance(X, tuple) else X)
        min_df = max(int(np.ceil(self.min_share * row_count)), _MIN_DOCUMENT_FREQUENCY)
        self.matrix_ = NGramMatrix(self.orders, min(min_df, row_count), "sqrt")
        return self.matrix_.fit(X).limit_columns(self.max_features)

    def fit_standardise(self, vectors: np.ndarray) -> np.ndarray:
        """Fit the z-scores to rows of `matrix_`, or to means of them, and convert them in place."""
        self.mean_, std = compute_moments(vectors)
        self.scale_ = 1 / std
        for block in self._blocks:
            self.scale_[block] /= np.sqrt(len(self._blocks) * max(block.stop - block.start, 1))
        return self._standardise(vectors)

    def transform(self, X: tuple[NGrams, ...]) -> np.ndarray:
        return self._standardise(self.matrix_.transform(X).toarray())

    def validate_state(self) -> None:
        check_state(isinstance(self.matrix_, NGramMatrix), "an n-gram matrix")
        check_array(self.mean_, np.float32, (self.matrix_.column_count,))
        check_array(self.scale_, np.float32, self.mean_.shape)

    def validate_input(self, X: tuple[NGrams, ...]) -> None:
        self.matrix_.validate_input(X)

    @property
    def _blocks(self) -> list[slice]:
        bounds = np.cumsum([0, *map(len, self.matrix_.ngram_ids_)]).tolist()
        return [slice(*pair) for pair in pairwise(bounds)]

    def _standardise(self, vectors: np.ndarray) -> np.ndarray:
        """Centre and scale the columns, then normalise each block of each row, in place."""
        vectors -= self.mean_
        vectors *= self.scale_
        for block in self._blocks:
            values = vectors[:, block]
            norms = np.sqrt(len(self._blocks) * np.einsum("rc,rc->r", values, values))
            values /= np.where(norms > 0, norms, 1)[:, None]
        return vectors
