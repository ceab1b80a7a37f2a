"""Kernel ridge regression on the style vectors of document-sized samples."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import PositiveFloat, PositiveInt
from scipy import sparse

from author_id.features.ngram_matrix import NGramMatrix
from author_id.features.ngrams import NGrams
from author_id.features.style_vectors import Fraction, StyleVectors
from author_id.models.member import (
    RidgeMember,
    encode_centred_one_hot,
    take_rows,
)
from author_id.models.sparse_matmul import multiply_rows
from author_id.utils.array_checks import check_array, check_state
from author_id.utils.parallel import split_row_ranges, stream_in_threads

type Views = tuple[NGrams, ...]

# The model fades out as the lower quartile of the passage lengths falls over this range.
_MIN_PASSAGE_LENGTH, _FULL_PASSAGE_LENGTH = 350, 450
# A sample of this size identifies the frequent n-grams.
_MAX_SELECTION_ROWS = 3000
_BATCH_TOKENS = 200_000


@dataclass(repr=False, eq=False)
class DocumentKernel(RidgeMember):
    """Ridge regression with the mean cosine kernel of several views, trained on documents.

    Frequent n-grams in z-scores still identify an author when the topic changes, but they are
    noisy in one passage. Each training sample is therefore the mean of consecutive passages of a
    document. The fitted model is linear, so it scores each passage independently.

    Args:
        orders: The shortest and longest n-gram of each input.
        min_share: The minimum fraction of the training passages that contain an n-gram.
        max_features: The maximum number of n-grams of each input.
        alpha: The ridge penalty.
        sample_length: The target length of a sample, in tokens of the first input.
        max_samples: Above this count, samples grow and may span documents of one label and fold.
    """

    orders: Sequence[Sequence[int]] = ((1, 4), (1, 2))
    min_share: Fraction = 0.01
    max_features: PositiveInt = 20_000
    alpha: PositiveFloat = 0.03
    sample_length: PositiveInt = 4500
    max_samples: PositiveInt = 1200

    def compute_strength(self, X: Views) -> float:
        quartile = np.quantile(_get_lengths(X), 0.25)
        return float(np.interp(quartile, (_MIN_PASSAGE_LENGTH, _FULL_PASSAGE_LENGTH), (0, 1)))

    def find_skip_reason(self, X: Views, y: np.ndarray) -> str | None:
        if not self.compute_strength(X):
            return (
                f"over a quarter of the passages have fewer than {_MIN_PASSAGE_LENGTH} characters"
            )
        return None

    def scores(self, X: Views) -> np.ndarray:
        rows = np.arange(len(_get_lengths(X)))
        return self._score_rows(X, rows, self.weights_, self.bias_)[:, :, None]

    def validate_state(self) -> None:
        check_state(isinstance(self.matrix_, NGramMatrix), "an n-gram matrix")
        check_array(self.weights_, np.float32, (self.matrix_.column_count, None))
        check_state(self.weights_.flags.c_contiguous, "row-major weights")
        check_array(self.bias_, np.float32, self.weights_.shape[1:])

    def validate_input(self, X: Views) -> None:
        self.matrix_.validate_input(X)

    def _fit(self, X: Any, y: np.ndarray, groups: Any, fold_masks: np.ndarray) -> list[np.ndarray]:
        folds = np.arange(len(fold_masks)) @ fold_masks
        style = StyleVectors(self.orders, self.min_share, self.max_features)
        selection_rows = np.random.default_rng(0).permutation(len(y))[:_MAX_SELECTION_ROWS]
        self.matrix_ = style.fit_matrix(take_rows(X, selection_rows))
        samples = self._assign_samples(_get_lengths(X), y, folds, groups)
        _, first_rows = np.unique(samples, return_index=True)
        vectors = style.fit_standardise(self._average_samples(X, samples))
        kernel = vectors @ vectors.T + self.alpha * np.eye(len(vectors))

        def solve(in_training: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            coefficients = np.zeros((len(vectors), y.max() + 1), np.float32)
            coefficients[in_training] = np.linalg.solve(
                kernel[np.ix_(in_training, in_training)],
                encode_centred_one_hot(y[first_rows][in_training]),
            )
            weights = vectors.T @ coefficients * style.scale_[:, None]
            return weights, -style.mean_ @ weights

        self.weights_, self.bias_ = solve(np.ones(len(vectors), bool))
        return [
            self._score_rows(X, np.flatnonzero(mask), *solve(~mask[first_rows]))
            for mask in fold_masks
        ]

    def _map_batches[Result](
        self, function: Callable[[np.ndarray, sparse.csr_array], Result], X: Views, rows: np.ndarray
    ) -> Iterator[Result]:
        """Call `function` on each batch of `rows` and its frequencies, which bounds the memory."""
        offsets = np.concatenate([[0], np.cumsum(_get_lengths(X)[rows])])
        return stream_in_threads(
            lambda batch: function(batch, self.matrix_.transform(take_rows(X, batch))),
            (rows[each] for each in split_row_ranges(offsets, _BATCH_TOKENS)),
        )

    def _score_rows(
        self, X: Views, rows: np.ndarray, weights: np.ndarray, bias: np.ndarray
    ) -> np.ndarray:
        def multiply_batch(batch: np.ndarray, frequencies: sparse.csr_array) -> np.ndarray:
            return multiply_rows(frequencies, np.arange(len(batch)), weights)

        return np.concatenate([*self._map_batches(multiply_batch, X, rows)]) + bias

    def _average_samples(self, X: Views, samples: np.ndarray) -> np.ndarray:
        """Return the mean frequencies of the rows of each of `samples`."""

        def sum_batch(rows: np.ndarray, frequencies: sparse.csr_array) -> tuple[np.ndarray, ...]:
            ids, starts = np.unique(samples[rows], return_index=True)
            # Joining rows repeats their columns, whose values `toarray` adds up.
            offsets = frequencies.indptr[[*starts, len(rows)]]
            parts = frequencies.data, frequencies.indices, offsets
            return ids, sparse.csr_array(parts, (len(ids), frequencies.shape[1])).toarray()

        means = np.zeros((samples.max() + 1, self.matrix_.column_count), np.float32)
        for ids, sums in self._map_batches(sum_batch, X, np.argsort(samples, kind="stable")):
            means[ids] += sums
        means /= np.bincount(samples)[:, None]
        return means

    def _assign_samples(
        self, lengths: np.ndarray, y: np.ndarray, folds: np.ndarray, groups: np.ndarray | None
    ) -> np.ndarray:
        """Return a sample id for each row. No sample mixes labels or folds."""
        groups = np.arange(len(y)) if groups is None else groups
        samples = _split_evenly(lengths, [y, folds, groups], self.sample_length)
        if samples.max() < self.max_samples:
            return samples
        return _split_evenly(lengths, [y, folds], lengths.sum() / self.max_samples)


def _get_lengths(X: Views) -> np.ndarray:
    return np.diff((X[0] if isinstance(X, tuple) else X).offsets)


def _split_evenly(lengths: np.ndarray, keys: list[np.ndarray], target_length: float) -> np.ndarray:
    """Number the runs of about `target_length` tokens among rows that agree in all `keys`."""
    by_key = pd.Series(lengths).groupby(keys)
    totals = by_key.transform("sum").to_numpy()
    midpoints = by_key.cumsum().to_numpy() - lengths / 2
    runs = (midpoints * np.maximum(np.round(totals / target_length), 1) / totals).astype(np.int64)
    return pd.factorize(by_key.ngroup().to_numpy() * (runs.max() + 1) + runs)[0]
