"""Measure the language, the genre and the subject of texts against the reference."""

from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from author_id.features.frequent_words import FrequentWords, extract_lower_case_words
from author_id.features.z_scores import compute_moments, compute_z_scores
from author_id.text.splitting import split_words
from author_id.text.tokens import Tokens
from author_id.utils.array_checks import check_array
from author_id.verification.frequencies import Frequencies, NGramFrequencies
from author_id.verification.masking import fold_case
from author_id.verification.method import Method
from author_id.verification.vectors import EPSILON, select_columns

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
    every method would take for shared authorship. The score of a pair is that shared deviation:
    the mean product of the two texts' z-scores.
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
        reference, and else near 0. The subject similarity is the cosine of the other words' counts.
        """
        words = extract_lower_case_words(tokens)
        counts = sparse.csr_array(
            (np.ones(len(words.ids), np.float32), words.ids, words.offsets),
            (len(words), len(words.types) + 1),
        ).T.tocsr()
        counts.sum_duplicates()
        # The index -1 of a word that no text has selects the additional, empty row.
        stop_ids = pd.Index(words.types, dtype=object).get_indexer(pd.Index(self.words_.words_))
        expected = self.word_frequencies_[:_FEATURE_COUNT]
        rates = counts[stop_ids[:_FEATURE_COUNT]].toarray() / np.diff(words.offsets).clip(1)
        coverages = np.minimum(rates.T, _MAX_FREQUENCY_RATIO * expected).sum(axis=1)
        content = counts[np.setdiff1d(np.arange(len(words.types)), stop_ids)].T.tocsr()
        products = [
            content[batch[:, 0]].multiply(content[batch[:, 1]]).sum(axis=1)
            for batch in np.array_split(pairs, len(pairs) // _BATCH_PAIRS + 1)
        ]
        norms = np.sqrt(content.power(2).sum(axis=1) + EPSILON)
        subjects = np.concatenate(products, dtype=float) / norms[pairs].prod(axis=1)
        return coverages[pairs].min(axis=1) / expected.sum(), subjects

    def score_halves(self, tokens: Tokens, background: np.ndarray) -> np.ndarray:
        """Return the deviation that the first and the second half of each row share."""
        middles = (tokens.offsets[:-1] + tokens.offsets[1:]) // 2
        halves = Tokens(tokens.ids, np.sort([*tokens.offsets, *middles]), tokens.types)
        pairs = np.arange(len(halves)).reshape(-1, 2)
        return self.score_pairs(self.frequencies_.transform(halves), pairs, background)

    def score_pairs(self, X: Frequencies, pairs: np.ndarray, background: np.ndarray) -> np.ndarray:
        columns = np.arange(X.matrix.shape[1])
        mean, std = compute_moments(select_columns(self.cohort_[background], columns))
        # The floor keeps a feature that hardly varies in a small background from dominating.
        std = np.maximum(std, np.median(std) / 2)
        z_scores = compute_z_scores(select_columns(X.matrix, columns), mean, std)
        return np.vecdot(z_scores[pairs[:, 0]], z_scores[pairs[:, 1]]).astype(float) / len(columns)
