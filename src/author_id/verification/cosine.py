"""Whitened cosine similarity with symmetric score normalisation."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, PositiveFloat

from author_id.verification.vectors import (
    EPSILON,
    MAX_Z_SCORE,
    VectorMethod,
    VectorSpace,
    Views,
    embed_pairs,
    get_views,
    multiply_pairs,
    select_columns,
)

_MIN_NEIGHBOURS = 5

type Fraction = Annotated[float, Field(ge=0, le=1)]


class _Whitening:
    """The inner product x'(I + R'R / alpha)^-1 y for the background residuals R, in dual form."""

    def __init__(
        self, space: VectorSpace, authors: np.ndarray, alpha: float, within: float
    ) -> None:
        self.space = space
        same_author = authors[:, None] == authors
        centring = np.eye(len(authors)) - within * same_author / same_author.sum(axis=1)
        self.gram = (space.background @ space.background.T).astype(float)
        system = centring @ self.gram @ centring + alpha * np.eye(len(authors))
        self.inverse = centring @ np.linalg.solve(system, centring)
        self.background_norms = np.sqrt(
            np.diag(self.gram) - np.vecdot(self.gram @ self.inverse, self.gram) + EPSILON
        )

    def project(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return products with the background, their dual coefficients and whitened norms."""
        products = (vectors @ self.space.background.T).astype(float)
        coefficients = products @ self.inverse
        squares = np.vecdot(vectors, vectors) - np.vecdot(coefficients, products)
        return products, coefficients, np.sqrt(np.maximum(squares, EPSILON))


class NormalisedCosine(VectorMethod):
    """The cosine of two texts, less their mean cosine with their nearest background passages.

    Whitening first shrinks the directions in which the background varies most, which are mainly
    topic and text type.

    Args:
        weights: The weight of each input; equal by default.
        min_df: The minimum fraction of background passages that contain a feature.
        alpha: The regularisation of the whitening; larger values whiten less.
        within_author: 0 whitens the total covariance, and 1 the within-author covariance.
        neighbours: The fraction of the background that counts as nearest.
    """

    def __init__(
        self,
        weights: Sequence[PositiveFloat] | None = None,
        min_df: NonNegativeFloat = 0.05,
        alpha: PositiveFloat = 0.3,
        within_author: Fraction = 0.5,
        neighbours: Fraction = 0.1,
    ) -> None:
        super().__init__(weights, min_df)
        self.alpha = alpha
        self.within_author = within_author
        self.neighbours = neighbours

    def score_pairs(self, X: Views, pairs: np.ndarray, background: np.ndarray) -> np.ndarray:
        whitening = self._get_whitening(background)
        vectors, pairs = embed_pairs(whitening.space, X, pairs)
        products, coefficients, norms = whitening.project(vectors)
        corrections = np.vecdot(coefficients[pairs[:, 0]], products[pairs[:, 1]])
        cosines = (multiply_pairs(vectors, pairs) - corrections) / norms[pairs].prod(axis=1)
        to_background = products - coefficients @ whitening.gram
        to_background /= norms[:, None] * whitening.background_norms
        neighbour_count = max(_MIN_NEIGHBOURS, int(self.neighbours * len(background)))
        baselines = np.sort(to_background)[:, -neighbour_count:].mean(axis=1)
        return cosines - baselines[pairs].mean(axis=1)

    def explain_pair(self, X: Views, pair: np.ndarray, background: np.ndarray) -> pd.DataFrame:
        """Decompose the whitened cosine: the contributions sum to it."""
        whitening, views = self._get_whitening(background), get_views(X)
        space = whitening.space
        vectors = space.embed([view.matrix[pair] for view in views])
        _, coefficients, norms = whitening.project(vectors)
        whitened = vectors - coefficients.astype(np.float32) @ space.background
        tables = []
        for index, (view, columns) in enumerate(zip(views, space.columns, strict=True)):
            known, questioned = select_columns(view.matrix[pair], columns) ** 2
            reference = (select_columns(self.cohort_[index][background], columns) ** 2).mean(axis=0)
            rates = {"known": known, "questioned": questioned, "reference": reference}
            names = np.array(view.names or [""], object)[columns]
            tables.append(pd.DataFrame({"feature": names, "input": index, **rates}))
        contributions = (vectors * whitened[::-1]).mean(axis=0) / norms.prod()
        return pd.concat(tables, ignore_index=True).assign(contribution=contributions)

    def describe(self) -> str:
        return (
            "Normalised cosine: each text is a vector of the square roots of its relative n-gram "
            f"frequencies, for n-grams in at least {self.min_df:.0%} of the reference passages, "
            f"centred, clipped at {MAX_Z_SCORE} standard deviations above the mean, and whitened "
            f"on the reference (alpha {self.alpha:g}). The score is the "
            "cosine of the two vectors, less their mean cosine with the nearest "
            f"{self.neighbours:.0%} of the reference passages."
        )

    def _get_whitening(self, background: np.ndarray) -> _Whitening:
        """Cache the last result, because most pairs have the same `background`."""
        key, whitening = getattr(self, "_cached", (None, None))
        if whitening is None or key != background.tobytes():
            space, authors = self._build_space(background), self.authors_[background]
            whitening = _Whitening(space, authors, self.alpha, self.within_author)
            self._cached = background.tobytes(), whitening
        return whitening
