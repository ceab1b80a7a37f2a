"""Bag-of-words features that match scikit-learn's vectorisers and have a compact state."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import PositiveInt
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer
from sklearn.preprocessing import normalize

from author_id.component import OnePassTransformer
from author_id.features.ngram_matrix import compute_idf
from author_id.features.ngrams import PruneOrder
from author_id.text.tokens import Tokens
from author_id.text.views import ContentTokens
from author_id.utils.array_checks import check_array

# Only Latin, Greek and Cyrillic accents: in other scripts, combining marks are part of a letter.
_ACCENTS = re.compile(r"[\u0300-\u036f]")


class RecipeWords(ContentTokens):
    """`ContentTokens` with scikit-learn's English stop words by default.

    Args:
        field: The column to tokenize.
        strip_accents: Whether to remove accents from Latin, Greek and Cyrillic letters.

    Attributes:
        stop_words_: The tokens that `transform` drops; empty if the corpus is not English.

    Example:
        >>> table = pd.DataFrame({"translated": ["The café"]})
        >>> RecipeWords(strip_accents=True).fit_transform(table).to_lists()
        [['cafe']]
    """

    def __init__(self, field: str = "translated", strip_accents: bool = False) -> None:
        self.field = field
        self.strip_accents = strip_accents

    def fit(
        self, X: pd.DataFrame, y: None = None, stop_words: Iterable[str] = ENGLISH_STOP_WORDS
    ) -> Self:
        return super().fit(X, stop_words=stop_words)

    def transform(self, X: pd.DataFrame) -> Tokens:
        words = super().transform(X)
        return words.rewrite(_strip_accents) if self.strip_accents else words


@dataclass(repr=False, eq=False)
class WordGrams(OnePassTransformer):
    """Builds a sparse matrix of word n-gram counts or TF-IDF values.

    Args:
        longest: The maximum n-gram length in tokens.
        min_df: The minimum document frequency; it is lowered if no n-gram reaches it.
        tfidf: Whether to return sublinear TF-IDF with unit L2 norm instead of counts.
        prune_from_order: An n-gram of this length or more is left out if it occurs in only one
            row, as in `NGramIndex`. None keeps every n-gram.

    Attributes:
        ngrams_: The n-gram of each column.
        idf_: The inverse document frequency of each column, or None without `tfidf`.

    Example:
        >>> WordGrams(longest=2).fit(Tokens.from_lists([["grey", "sea"]])).ngrams_
        ['grey', 'grey sea', 'sea']
    """

    longest: PositiveInt = 3
    min_df: PositiveInt = 1
    tfidf: bool = False
    prune_from_order: PruneOrder = 3

    def fit_transform(self, X: Tokens, y: None = None, **resources: Any) -> sparse.csr_matrix:
        self._clear_caches()
        # Without any words, produce one zero column: estimators reject a matrix with none.
        vectoriser = self._create_vectoriser(None if len(X.ids) else [""])
        counts = vectoriser.fit_transform(X.to_lists())
        document_frequency = counts.getnnz(axis=0)
        ngrams = vectoriser.get_feature_names_out()
        is_selected = document_frequency >= min(self.min_df, document_frequency.max())
        if self.prune_from_order:
            orders = np.array([ngram.count(" ") + 1 for ngram in ngrams])
            is_selected &= (orders < self.prune_from_order) | (document_frequency > 1)
        columns = np.flatnonzero(is_selected)
        self.ngrams_: list[str] = ngrams[columns].tolist()
        self.idf_ = compute_idf(document_frequency[columns], len(X)) if self.tfidf else None
        return self._apply_weighting(counts[:, columns].sorted_indices())

    def validate_state(self) -> None:
        if self.tfidf:
            check_array(self.idf_, np.float32, (len(self.ngrams_),), minimum=1)

    def transform(self, X: Tokens) -> sparse.csr_matrix:
        return self._apply_weighting(self._vectoriser.transform(X.to_lists()))

    def _apply_weighting(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        if self.idf_ is None:
            return counts
        counts.data = (1 + np.log(counts.data)) * self.idf_[counts.indices]
        return normalize(counts, copy=False)

    def _create_vectoriser(self, vocabulary: list[str] | None) -> CountVectorizer:
        return CountVectorizer(
            preprocessor=list,
            tokenizer=list,
            token_pattern=None,
            ngram_range=(1, self.longest),
            vocabulary=vocabulary,
            dtype=np.float32,
        )

    @cached_property
    def _vectoriser(self) -> CountVectorizer:
        return self._create_vectoriser(self.ngrams_)


def _strip_accents(word: str) -> str:
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", word)))
