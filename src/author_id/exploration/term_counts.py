"""Document-term matrices of the training texts, independent of the configured models."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from author_id.corpus.targets import get_label_indices, get_labels
from author_id.features.ngram_matrix import NGramMatrix
from author_id.features.ngrams import NGramIndex
from author_id.text.tokens import Tokens

_PATTERN_VOCABULARY_SIZE = 120
_MAX_SAMPLED_TOKENS = 1_000_000
_MIN_PATTERN_ROWS = 5


@dataclass(frozen=True)
class TermCounts:
    matrix: sparse.csr_array
    """Counts of shape (documents, terms)."""
    terms: np.ndarray


@dataclass(frozen=True)
class CorpusCounts:
    documents: np.ndarray
    y: np.ndarray
    """The label index of each document."""
    works: np.ndarray
    """The index of each document's work, which may also include other documents."""
    labels: list[str]
    words: TermCounts
    """Lower-case words."""
    patterns: TermCounts
    """Punctuation, and bigrams and trigrams of the most frequent tokens."""

    @classmethod
    def from_tokens(cls, tokens: Tokens, targets: pd.DataFrame) -> Self:
        """Count `tokens`, which holds the words and punctuation of each passage."""
        document_indices, documents = pd.factorize(targets["document"])
        y = np.empty(len(documents), int)
        y[document_indices] = get_label_indices(targets)
        works = np.empty(len(documents), int)
        works[document_indices] = pd.factorize(targets["group"])[0]
        tokens = tokens.rewrite(str.lower)
        types = np.array(tokens.types, object)
        is_word = np.array([token[0].isalnum() for token in types], bool)
        matrix = tokens.count_by_group(document_indices).T.tocsr().astype(np.int32)
        ngrams = _count_frequent_ngrams(tokens, document_indices)
        patterns = TermCounts(
            sparse.hstack([matrix[:, ~is_word], ngrams.matrix], format="csr"),
            np.concatenate([types[~is_word], ngrams.terms]),
        )
        words = TermCounts(matrix[:, is_word], types[is_word])
        return cls(documents.to_numpy(), y, works, get_labels(targets), words, patterns)

    @property
    def lengths(self) -> np.ndarray:
        """The word count of each document."""
        return self.words.matrix.sum(axis=1)


def sum_rows_by_group(
    groups: np.ndarray, matrix: sparse.csr_array, group_count: int | None = None
) -> sparse.csr_array:
    """Return a matrix whose row i is the sum of the rows of `matrix` where `groups` is i."""
    rows = np.arange(len(groups))
    shape = group_count or groups.max() + 1, len(rows)
    return sparse.csr_array((np.ones(len(rows), np.int32), (groups, rows)), shape) @ matrix


def _count_frequent_ngrams(tokens: Tokens, document_indices: np.ndarray) -> TermCounts:
    """Count bigrams and trigrams of frequent tokens; sample the passages of a large corpus."""
    document_count = document_indices.max() + 1
    sample_size = len(tokens) * _MAX_SAMPLED_TOKENS // (len(tokens.ids) + 1)
    if sample_size < len(tokens):
        sample = np.sort(np.random.default_rng(0).permutation(len(tokens))[:sample_size])
        tokens, document_indices = tokens[sample], document_indices[sample]
    frequent = {tokens.types[i] for i in tokens.find_frequent_types(_PATTERN_VOCABULARY_SIZE)}
    index = NGramIndex(3)
    ngrams = index.fit_transform(tokens.rewrite(lambda token: token if token in frequent else ""))
    counter = NGramMatrix([(2, 3)], _MIN_PATTERN_ROWS, "count").fit(ngrams)
    terms = np.array(index.format_ngrams(counter.ngram_ids_[0]), object)
    counts = sum_rows_by_group(document_indices, counter.transform(ngrams), document_count)
    return TermCounts(counts[:, np.flatnonzero(terms)], terms[terms != ""])
