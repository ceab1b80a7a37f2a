"""Rows of tokens as indices into an embedding table, and mean pooling over them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from author_id.component import Transformer
from author_id.text.tokens import RaggedIds
from author_id.utils.array_checks import check_floats

PADDING, OUT_OF_VOCABULARY, FIRST_WORD = range(3)


@dataclass(frozen=True)
class EmbeddedTokens(RaggedIds):
    """Row `r` is `vectors[ids[offsets[r]:offsets[r + 1]]]`.

    `vectors[PADDING]` is zero, and `PADDING` never occurs in `ids`.
    """

    vectors: np.ndarray
    subword_sums: np.ndarray | None = None
    """For each row, the sum of FastText's subword vectors of its out-of-vocabulary words."""

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        subword_sums = None if self.subword_sums is None else self.subword_sums[rows]
        return replace(super().__getitem__(rows), subword_sums=subword_sums)


class MeanVectors(Transformer):
    """Averages the word vectors of each row; a row without any gives a zero vector.

    Args:
        unit_length: Whether to scale each result to unit L2 norm.
        centre: Whether to subtract the mean training vector, a component common to all rows.

    Attributes:
        centre_: The mean vector of the training tokens, if `centre` is set.

    Example:
        >>> embedded = BlankVectors(size=8).fit_transform(Tokens.from_lists([["sea", "sea"]]))
        >>> MeanVectors().fit_transform(embedded).shape
        (1, 8)
    """

    def __init__(self, unit_length: bool = False, centre: bool = False) -> None:
        self.unit_length = unit_length
        self.centre = centre

    def fit(self, X: EmbeddedTokens, y: None = None) -> Self:
        if self.centre:
            counts = np.bincount(X.ids[X.ids >= FIRST_WORD], minlength=len(X.vectors))
            self.centre_ = (counts / max(1, int(counts.sum()))).astype(np.float32) @ X.vectors
        return self

    def validate_input(self, X: EmbeddedTokens) -> None:
        if self.centre:
            check_floats(self.centre_, X.vectors.shape[1:])

    def transform(self, X: EmbeddedTokens) -> np.ndarray:
        in_vocabulary = X.ids != OUT_OF_VOCABULARY
        sums = sum_by_row(X.vectors, X.ids, X.offsets, in_vocabulary)
        divisors = np.diff(np.searchsorted(np.flatnonzero(in_vocabulary), X.offsets))
        if X.subword_sums is not None:
            sums, divisors = sums + X.subword_sums, np.diff(X.offsets)
        if self.centre:
            sums -= np.outer(divisors.astype(np.float32), self.centre_)
        if self.unit_length:
            divisors = np.linalg.norm(sums, axis=1)
        return np.divide(sums, divisors[:, None], out=sums, where=divisors[:, None] > 0)


def sum_by_row(
    table: np.ndarray, ids: np.ndarray, offsets: np.ndarray, mask: np.ndarray | bool = True
) -> np.ndarray:
    """Sum `table[ids]` over each row of a ragged array, without materialising `table[ids]`."""
    weights = np.full(len(ids), mask, np.float32)
    return sparse.csr_array((weights, ids, offsets), (len(offsets) - 1, len(table))) @ table
