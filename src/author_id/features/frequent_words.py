"""Relative frequencies of the most frequent words, the input of Burrows's Delta."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt
from scipy import sparse

from author_id.component import Transformer
from author_id.errors import UserError
from author_id.text.names import get_work_indices
from author_id.text.tokens import Tokens
from author_id.utils.arrays import find_top_indices

type TokensWithPassages = Tokens | tuple[Tokens, pd.DataFrame]


@dataclass(repr=False, eq=False)
class FrequentWords(Transformer):
    """Computes each row's relative frequencies of the most frequent lowercase words.

    The input is a view, or a view and the passages.

    Args:
        words: The maximum vocabulary size.
        culling: As in stylo, the minimum percentage of the training texts that contain a word. A
            text is a group or a document if the input includes the passages, and otherwise a row.

    Attributes:
        words_: The word of each column, in descending order of training count.

    Example:
        >>> tokens = Tokens.from_lists([["The", "sea", ",", "the", "sky"]])
        >>> FrequentWords(words=1).fit_transform(tokens).toarray().tolist()
        [[0.5]]
    """

    words: PositiveInt = 150
    culling: Annotated[float, Field(ge=0, le=100)] = 0

    def fit(self, X: TokensWithPassages, y: None = None) -> Self:
        tokens = extract_lower_case_words(X)
        if not len(tokens.ids):
            raise UserError("The training texts have no words to count; choose another model.")
        counts = tokens.count_types()
        if self.culling:
            text_indices = get_work_indices(X[1]) if isinstance(X, tuple) else np.arange(len(X))
            min_text_count = self.culling * (text_indices.max() + 1) / 100
            counts[np.diff(tokens.count_by_group(text_indices).indptr) < min_text_count] = 0
            if not counts.any():
                raise UserError(
                    f"No word occurs in {self.culling:g}% of the training texts; lower `culling`."
                )
        type_ids = find_top_indices(counts, min(self.words, int(np.count_nonzero(counts))))
        self.words_ = [tokens.types[type_id] for type_id in type_ids]
        return self

    def transform(self, X: TokensWithPassages) -> sparse.csr_array:
        return compute_word_frequencies(extract_lower_case_words(X), self.words_)


def compute_word_frequencies(tokens: Tokens, words: list[str]) -> sparse.csr_array:
    """Return the relative frequency of each of `words` in each row of `tokens`."""
    columns = pd.Index(words, dtype="O").get_indexer(pd.Index(tokens.types, dtype="O"))[tokens.ids]
    lengths = np.diff(tokens.offsets)
    rows = np.repeat(np.arange(len(tokens), dtype=np.int32), lengths)[columns >= 0]
    coordinates = rows, columns[columns >= 0].astype(np.int32)
    return sparse.csr_array((1 / lengths[rows], coordinates), (len(tokens), len(words)))


def extract_lower_case_words(X: TokensWithPassages) -> Tokens:
    tokens = X[0] if isinstance(X, tuple) else X
    return tokens.rewrite(lambda token: token.lower() if token[:1].isalnum() else None)
