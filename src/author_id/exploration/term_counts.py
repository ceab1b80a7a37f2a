"""Document-term matrices of the training texts, independent of the configured models."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from author_id.corpus.targets import get_label_indices, get_labels
from author_id.text.tokens import Tokens
from author_id.utils.arrays import find_top_indices

_PATTERN_VOCABULARY_SIZE = 120
_MAX_SAMPLED_TOKENS = 1_000_000
_MIN_PATTERN_FREQUENCY = 5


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
        lower_case_ids, types = pd.factorize(
            np.array([token.lower() for token in tokens.types], object)
        )
        ids = lower_case_ids.astype(np.int32)[tokens.ids]
        is_word = np.array([token[0].isalnum() for token in types], bool)
        rows = np.repeat(document_indices.astype(np.int32), np.diff(tokens.offsets))
        matrix = _build_count_matrix(rows, ids, (len(y), len(types)))

        ngrams = _count_frequent_ngrams(
            Tokens(ids, tokens.offsets, types.tolist()), document_indices
        )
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


def sum_rows_by_group(groups: np.ndarray, matrix: sparse.csr_array) -> sparse.csr_array:
    """Return a matrix whose row i is the sum of the rows of `matrix` where `groups` is i."""
    rows = np.arange(len(groups))
    return _build_count_matrix(groups, rows, (groups.max() + 1, len(rows))) @ matrix


def _build_count_matrix(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]
) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), np.int32), (rows, columns)), shape)


def _count_frequent_ngrams(tokens: Tokens, document_indices: np.ndarray) -> TermCounts:
    """Count bigrams and trigrams of frequent tokens; sample the passages of a large corpus."""
    document_count = document_indices.max() + 1
    sample_size = len(tokens) * _MAX_SAMPLED_TOKENS // (len(tokens.ids) + 1)
    if sample_size < len(tokens):
        sample = np.sort(np.random.default_rng(0).permutation(len(tokens))[:sample_size])
        tokens, document_indices = tokens[sample], document_indices[sample]
    frequent_ids = find_top_indices(tokens.count_types(), _PATTERN_VOCABULARY_SIZE)
    names = ["", *(tokens.types[token_id] for token_id in frequent_ids)]
    digits = np.zeros(len(tokens.types), np.int32)
    digits[frequent_ids] = np.arange(1, len(names))
    # An n-gram is encoded in base `len(names)`; digit 0 is any other token or a passage's end.
    sequence = np.insert(digits[tokens.ids], tokens.offsets[1:], 0)
    rows = np.repeat(document_indices, np.diff(tokens.offsets) + 1)
    starts = np.flatnonzero((sequence[:-1] > 0) & (sequence[1:] > 0))
    bigrams = sequence[starts] * len(names) + sequence[starts + 1]
    has_third_token = sequence[starts + 2] > 0
    trigrams = (bigrams * len(names) + sequence[starts + 2])[has_third_token]
    codes = np.concatenate([bigrams, trigrams])
    frequent_codes = np.flatnonzero(np.bincount(codes) >= _MIN_PATTERN_FREQUENCY)
    matrix = _build_count_matrix(
        rows[np.concatenate([starts, starts[has_third_token]])],
        codes,
        (document_count, len(names) ** 3),
    )
    ngram_tokens = np.array(names, object)[
        np.array(np.unravel_index(frequent_codes, [len(names)] * 3)).T
    ]
    return TermCounts(
        matrix[:, frequent_codes],
        np.array([" ".join(ngram).lstrip() for ngram in ngram_tokens], object),
    )
