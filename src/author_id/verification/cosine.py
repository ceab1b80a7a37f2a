"""Whitened cosine similarity with symmetric score normalisation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pydantic import PositiveFloat
from scipy import linalg
from scipy.special import stdtr

from author_id.features.style_vectors import Fraction
from author_id.verification.vectors import (
    EPSILON,
    MAX_Z_SCORE,
    VectorMethod,
    VectorSpace,
    Views,
    embed_pairs,
    get_views,
    multiply_pairs,
    select_frequencies,
)

_MIN_NEIGHBOURS = 5
# Keeps C invertible at `within_author` 1.
_MIN_MEAN_WEIGHT = 0.05
# The chance that the nearest of the background's authors is such an outlier by accident.
_RECOGNITION_LEVEL = 0.02


class _Whitening:
    """The inner product x'(I + R'R / alpha)^-1 y for the background residuals R, in dual form.

    R is the background less `within` times each author's mean, which is C times the background.
    `ridge` is alpha times C^-2, and `inverse` is that of the Gram matrix plus `ridge`.
    """

    def __init__(
        self, space: VectorSpace, authors: np.ndarray, alpha: float, within: float
    ) -> None:
        self.space, same_author = space, authors[:, None] == authors
        gain = max(1 - within, _MIN_MEAN_WEIGHT) ** -2 - 1
        ridge = alpha * (np.eye(len(authors)) + gain * same_author / same_author.sum(axis=1))
        self.ridge = ridge = ridge.astype(np.float32)
        self.inverse = linalg.inv(space.background @ space.background.T + ridge, assume_a="pos")
        squares = np.diag(ridge) - np.vecdot(ridge @ self.inverse, ridge)
        self.background_norms = np.sqrt(np.maximum(squares, EPSILON))

    def project(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return products with the background, their dual coefficients and whitened norms."""
        products = vectors @ self.space.background.T
        coefficients = products @ self.inverse
        squares = np.vecdot(vectors, vectors) - np.vecdot(coefficients, products)
        return products, coefficients, np.sqrt(np.maximum(squares, EPSILON))


@dataclass(repr=False, eq=False)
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
        smoothing: The weight of the background's frequencies, which are added to each text's.
    """

    alpha: PositiveFloat = 0.3
    within_author: Fraction = 0.5
    neighbours: Fraction = 0.1

    def score_pairs(self, X: Views, pairs: np.ndarray, background: np.ndarray) -> np.ndarray:
        whitening = self._get_whitening(background)
        vectors, pairs = embed_pairs(whitening.space, X, pairs)
        products, coefficients, norms = whitening.project(vectors)
        corrections = np.vecdot(coefficients[pairs[:, 0]], products[pairs[:, 1]])
        cosines = (multiply_pairs(vectors, pairs) - corrections) / norms[pairs].prod(axis=1)
        to_background = coefficients @ whitening.ridge
        to_background /= norms[:, None] * whitening.background_norms
        neighbour_count = max(_MIN_NEIGHBOURS, int(self.neighbours * len(background)))
        baselines = np.sort(to_background)[:, -neighbour_count:].mean(axis=1)
        return cosines - baselines[pairs].mean(axis=1)

    def find_authors(self, X: Views, rows: np.ndarray, background: np.ndarray) -> np.ndarray:
        """Apply Grubbs's outlier test to each row's whitened cosines with the authors' means."""
        whitening = self._get_whitening(background)
        authors = np.unique(self.authors_[background])
        members = (authors[:, None] == self.authors_[background]).astype(np.float32)
        coefficients = members @ whitening.ridge @ whitening.inverse
        squares = np.vecdot(members - coefficients, members @ whitening.ridge)
        directions = coefficients @ whitening.space.background / np.sqrt(squares + EPSILON)[:, None]
        similarities = embed_pairs(whitening.space, X, rows)[0] @ directions.T
        ranked, other_count = np.sort(similarities), len(authors) - 1
        errors = ranked[:, :-1].std(axis=1, ddof=1) * np.sqrt(1 + 1 / other_count) + EPSILON
        tails = stdtr(other_count - 1, (ranked[:, :-1].mean(axis=1) - ranked[:, -1]) / errors)
        is_outlier = tails * len(authors) < _RECOGNITION_LEVEL
        return np.where(is_outlier, authors[similarities.argmax(axis=1)], -1)

    def explain_pair(self, X: Views, pair: np.ndarray, background: np.ndarray) -> pd.DataFrame:
        """Decompose the whitened cosine: the contributions sum to it."""
        whitening, views = self._get_whitening(background), get_views(X)
        space = whitening.space
        vectors = space.embed([view.matrix[pair] for view in views])
        _, coefficients, norms = whitening.project(vectors)
        whitened = vectors - coefficients @ space.background
        tables = []
        for index, (view, columns) in enumerate(zip(views, space.columns, strict=True)):
            known, questioned = select_frequencies(view.matrix[pair], columns)
            reference = select_frequencies(self.cohort_[index][background], columns).mean(axis=0)
            rates = {"known": known, "questioned": questioned, "reference": reference}
            names = np.array(view.names or [""], object)[columns]
            tables.append(pd.DataFrame({"feature": names, "input": index, **rates}))
        contributions = (vectors * whitened[::-1]).mean(axis=0) / norms.prod()
        return pd.concat(tables, ignore_index=True).assign(contribution=contributions)

    def describe(self) -> str:
        return (
            "Normalised cosine: each text is a vector of the square roots of its relative n-gram "
            f"frequencies, for n-grams in at least {self.min_df:.0%} of the reference passages, "
            f"smoothed with the reference's (weight {self.smoothing:g}), centred, clipped at "
            f"{MAX_Z_SCORE} standard deviations above the mean, and whitened on the reference "
            f"(alpha {self.alpha:g}). The score is the cosine of the two vectors, less their mean "
            f"cosine with the nearest {self.neighbours:.0%} of the reference passages."
        )

    def _get_whitening(self, background: np.ndarray) -> _Whitening:
        """Cache the last result, because most pairs have the same `background`."""
        key, whitening = getattr(self, "_cached", (None, None))
        if whitening is None or key != background.tobytes():
            space, authors = self._build_space(background), self.authors_[background]
            whitening = _Whitening(space, authors, self.alpha, self.within_author)
            self._cached = background.tobytes(), whitening
        return whitening
