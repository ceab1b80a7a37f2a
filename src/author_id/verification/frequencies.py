"""The frequencies of the most common n-grams of a view, with the name of each n-gram."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from pydantic import PositiveInt
from scipy import sparse

from author_id.component import Transformer
from author_id.features.ngram_matrix import NGramMatrix
from author_id.features.ngrams import NGramIndex, NGrams
from author_id.text.tokens import Tokens
from author_id.utils.array_checks import check_state
from author_id.utils.parallel import split_row_ranges
from author_id.verification.shared_text import TEXT_SEPARATOR

_BATCH_TOKENS = 2_000_000


@dataclass(frozen=True)
class Frequencies:
    """The square roots of the n-gram frequencies in each text, and the name of each column."""

    matrix: sparse.csr_array
    names: list[str]


@dataclass(repr=False, eq=False)
class NGramFrequencies(Transformer):
    """Measures the `max_features` n-grams of 1 to `order` tokens that occur in the most rows.

    No n-gram spans two of the texts in a row. `separator` joins the tokens in an n-gram's name.
    """

    order: PositiveInt = 2
    max_features: PositiveInt = 8000
    separator: str = " "

    def fit(self, X: Tokens, y: None = None) -> Self:
        self.index_ = NGramIndex(self.order)
        self.matrix_ = NGramMatrix([(1, self.order)], 2, "sqrt")
        self.matrix_.fit(_index_texts(self.index_.fit_transform, X))
        ngram_ids = self.matrix_.limit_columns(self.max_features).ngram_ids_[0]
        self.names_ = self.index_.format_ngrams(ngram_ids, self.separator)
        return self

    def validate_state(self) -> None:
        self.matrix_.validate_input(self.index_.transform(Tokens.from_lists([[]])))
        check_state(len(self.names_) == len(self.matrix_.ngram_ids_[0]), "a name for each n-gram")

    def transform(self, X: Tokens) -> Frequencies:
        batches = [
            self.matrix_.transform(_index_texts(self.index_.transform, X[rows])).copy()
            for rows in split_row_ranges(X.offsets, _BATCH_TOKENS)
        ]
        return Frequencies(sparse.vstack(batches, "csr"), self.names_)


def _index_texts(index_rows: Callable[[Tokens], NGrams], X: Tokens) -> NGrams:
    """Index each of the texts that `TEXT_SEPARATOR` joins on its own, and keep the rows of `X`."""
    if TEXT_SEPARATOR not in X.types:
        return index_rows(X)
    is_separator = X.types.index(TEXT_SEPARATOR) == X.ids
    separators = np.flatnonzero(is_separator)
    separator_counts = np.searchsorted(separators, X.offsets)
    offsets = np.sort(np.r_[X.offsets - separator_counts, separators - np.arange(len(separators))])
    ngrams = index_rows(Tokens(X.ids[~is_separator], offsets, X.types))
    return replace(ngrams, offsets=ngrams.offsets[np.arange(len(X) + 1) + separator_counts])
