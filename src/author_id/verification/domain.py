"""Measure the language, the genre and the subject of texts against the reference."""

from typing import Self

import numpy as np
import pandas as pd

from author_id.features.frequent_words import FrequentWords, extract_lower_case_words
from author_id.features.z_scores import compute_moments, compute_z_scores
from author_id.text.splitting import split_words
from author_id.text.tokens import Tokens
from author_id.utils.array_checks import check_array
from author_id.verification.frequencies import Frequencies, NGramFrequencies
from author_id.verification.masking import fold_case
from author_id.verification.method import Method
from author_id.verification.vectors import EPSILON, select_frequencies

_FEATURE_COUNT = 100
# Words below this rank in the reference show the subject.
_STOP_WORD_COUNT = 500
# One word counts for at most this multiple of its reference frequency, because languages share
# some frequent words, such as "de" or "in".
_MAX_FREQUENCY_RATIO = 4
MIN_COVERAGE = 0.33
_BATCH_PAIRS = 2_000


class DomainCheck(Method):
    """Compares texts with the reference on its most frequent words and punctuation.

    Two texts in a genre that the reference lacks deviate from it in the same direction, which
    every method would take for shared authorship. The score of a pair is the mean product of the
    z-scores of its known text's two halves, so that it is the same for every questioned text.
    """

    def fit(self, X: list[str], authors: np.ndarray) -> Self:
        self.folds_case_ = True
        tokens = self.tokenize(X)
        self.frequencies_ = NGramFrequencies(2, _FEATURE_COUNT).fit(tokens)
        self.cohort_ = self.frequencies_.transform(tokens).matrix
        self.words_ = FrequentWords(_STOP_WORD_COUNT)
        self.word_frequencies_ = self.words_.fit_transform(tokens).mean(axis=0)
        return self

    def validate_state(self) -> None:
        check_array(self.word_frequencies_, np.float64, (len(self.words_.words_),), minimum=0)

    def tokenize(self, texts: list[str]) -> Tokens:
        return split_words([*map(fold_case, texts)] if self.folds_case_ else texts)

    def compare_words(self, tokens: Tokens, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the coverage and the subject similarity of each of `pairs` of rows of `tokens`.

        The coverage by the frequent words is near 1 if both texts are in the language of the
        reference, and else near 0. The subject similarity is the cosine of the square roots of the
        other words' counts.
        """
        words = extract_lower_case_words(tokens)
        counts = words.count_by_group(np.arange(len(words)))
        ranks = pd.Index(self.words_.words_).get_indexer(pd.Index(words.types, dtype=object))
        is_frequent = (ranks >= 0) & (ranks < _FEATURE_COUNT)
        rates = counts[is_frequent].toarray() / np.diff(words.offsets).clip(1)
        expected = self.word_frequencies_[:_FEATURE_COUNT]
        limits = _MAX_FREQUENCY_RATIO * expected[ranks[is_frequent], None]
        coverages = np.minimum(rates, limits).sum(axis=0) / expected.sum()
        content = counts[ranks < 0].T.tocsr().sqrt()
        products = [
            content[batch[:, 0]].multiply(content[batch[:, 1]]).sum(axis=1)
            for batch in np.array_split(pairs, len(pairs) // _BATCH_PAIRS + 1)
        ]
        norms = np.sqrt(content.power(2).sum(axis=1) + EPSILON)
        subjects = np.concatenate(products, dtype=float) / norms[pairs].prod(axis=1)
        return coverages[pairs].min(axis=1), subjects

    def transform_halves(self, tokens: Tokens) -> Frequencies:
        """Return the input of `score_pairs`, which has a row for each half of each text."""
        middles = (tokens.offsets[:-1] + tokens.offsets[1:]) // 2
        offsets = np.sort(np.r_[tokens.offsets, middles])
        return self.frequencies_.transform(Tokens(tokens.ids, offsets, tokens.types))

    def score_pairs(self, X: Frequencies, pairs: np.ndarray, background: np.ndarray) -> np.ndarray:
        columns = np.arange(X.matrix.shape[1])
        mean, std = compute_moments(np.sqrt(select_frequencies(self.cohort_[background], columns)))
        # The floor keeps a feature that hardly varies in a small background from dominating.
        std = np.maximum(std, np.median(std) / 2)
        rows, indices = np.unique(pairs[:, 0], return_inverse=True)
        halves = (select_frequencies(X.matrix[2 * rows + half], columns) for half in (0, 1))
        z_scores = (compute_z_scores(np.sqrt(half), mean, std) for half in halves)
        return np.vecdot(*z_scores).astype(float)[indices] / len(columns)
