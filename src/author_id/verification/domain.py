"""Detect cases that the reference does not represent."""

from typing import Self

import numpy as np

from author_id.features.frequent_words import FrequentWords
from author_id.text.splitting import split_words
from author_id.text.tokens import Tokens
from author_id.utils.array_checks import check_array
from author_id.verification.frequencies import Frequencies, NGramFrequencies
from author_id.verification.method import Method
from author_id.verification.vectors import select_columns

_FEATURE_COUNT = 100
# One word counts for at most this multiple of its reference frequency, because languages share
# some frequent words, such as "de" or "in".
_MAX_FREQUENCY_RATIO = 4
MIN_COVERAGE = 0.33


class DomainCheck(Method):
    """Compares texts with the reference on its most frequent words and punctuation.

    Two texts in a genre that the reference lacks deviate from it in the same direction, which
    every method would take for shared authorship. The score of a pair is that shared deviation:
    the mean product of the two texts' z-scores.
    """

    def fit(self, X: Tokens, authors: np.ndarray) -> Self:
        self.frequencies_ = NGramFrequencies(2, _FEATURE_COUNT).fit(X)
        self.cohort_ = self.frequencies_.transform(X).matrix
        self.words_ = FrequentWords(_FEATURE_COUNT).fit(X)
        self.word_frequencies_ = self.words_.transform(X).mean(axis=0)
        return self

    def validate_state(self) -> None:
        check_array(self.word_frequencies_, np.float64, (len(self.words_.words_),), minimum=0)

    def transform(self, texts: list[str]) -> tuple[Frequencies, np.ndarray]:
        """Return the input of `score_pairs`, and each text's coverage by the frequent words.

        The coverage is near 1 in the language of the reference, and near 0 in others.
        """
        tokens = split_words(texts)
        frequencies = self.words_.transform(tokens).toarray()
        capped = np.minimum(frequencies, _MAX_FREQUENCY_RATIO * self.word_frequencies_)
        return self.frequencies_.transform(tokens), capped.sum(
            axis=1
        ) / self.word_frequencies_.sum()

    def score_pairs(self, X: Frequencies, pairs: np.ndarray, background: np.ndarray) -> np.ndarray:
        columns = np.arange(X.matrix.shape[1])
        cohort = select_columns(self.cohort_[background], columns)
        deviations = cohort.std(axis=0)
        # The floor keeps a feature that is constant in a small background from dominating.
        deviations = np.maximum(deviations, max(np.median(deviations) / 2, 1e-6))
        z_scores = (select_columns(X.matrix, columns) - cohort.mean(axis=0)) / deviations
        return np.vecdot(z_scores[pairs[:, 0]], z_scores[pairs[:, 1]]).astype(float) / len(columns)
