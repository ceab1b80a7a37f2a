"""The frequencies of the most common n-grams of a view, with the name of each n-gram."""

from dataclasses import dataclass
from typing import Self

from pydantic import PositiveInt
from scipy import sparse

from author_id.component import Transformer
from author_id.features.ngram_matrix import NGramMatrix
from author_id.features.ngram_table import EMPTY, PREFIX, TOKEN
from author_id.features.ngrams import NGramIndex
from author_id.text.tokens import Tokens
from author_id.utils.array_checks import check_state
from author_id.utils.parallel import split_row_ranges

_BATCH_TOKENS = 2_000_000


@dataclass(frozen=True)
class Frequencies:
    """The square roots of the n-gram frequencies in each text, and the name of each column."""

    matrix: sparse.csr_array
    names: list[str]


class NGramFrequencies(Transformer):
    """Measures the `max_features` n-grams of 1 to `order` tokens that occur in the most rows.

    `separator` joins the tokens in an n-gram's name.
    """

    def __init__(
        self, order: PositiveInt = 2, max_features: PositiveInt = 8000, separator: str = " "
    ) -> None:
        self.order = order
        self.max_features = max_features
        self.separator = separator

    def fit(self, X: Tokens, y: None = None) -> Self:
        self.index_ = NGramIndex(self.order)
        self.matrix_ = NGramMatrix([(1, self.order)], 2, "sqrt")
        self.matrix_.fit(self.index_.fit_transform(X)).limit_columns(self.max_features)
        tokens = ["", *self.index_.vocabulary_]
        self.names_ = [self._format_name(gram, tokens) for gram in self.matrix_.ngram_ids_[0]]
        return self

    def validate_state(self) -> None:
        self.matrix_.validate_input(self.index_.transform(Tokens.from_lists([[]])))
        check_state(len(self.names_) == len(self.matrix_.ngram_ids_[0]), "a name for each n-gram")

    def transform(self, X: Tokens) -> Frequencies:
        batches = [
            self.matrix_.transform(self.index_.transform(X[rows])).copy()
            for rows in split_row_ranges(X.offsets, _BATCH_TOKENS)
        ]
        return Frequencies(sparse.vstack(batches, "csr"), self.names_)

    def _format_name(self, gram: int, tokens: list[str]) -> str:
        """Return the n-gram's text, or "" if it includes the boundary of a row."""
        parts = []
        while gram != EMPTY:
            parts.append(tokens[self.index_.table_[gram, TOKEN]])
            gram = self.index_.table_[gram, PREFIX]
        return self.separator.join(reversed(parts)) if all(parts) else ""
