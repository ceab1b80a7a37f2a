"""The methods and metrics against direct implementations of their definitions."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

from author_id.text.splitting import split_characters, split_words
from author_id.verification.cosine import NormalisedCosine
from author_id.verification.frequencies import NGramFrequencies
from author_id.verification.lambdag import LambdaG
from author_id.verification.masking import ContentMasker
from author_id.verification.metrics import compute_metrics
from author_id.verification.shared_text import TEXT_SEPARATOR
from tests.verification.corpora import generate_reference, generate_text


def test_cosine_matches_primal_whitening():
    cohort, authors = generate_reference(4, 3)["text"].tolist(), np.repeat(np.arange(4), 3)
    texts, background = [generate_text(50, 0), generate_text(50, 1)], np.arange(9)
    features = NGramFrequencies(1, 80).fit(split_words(cohort))
    method = NormalisedCosine(min_df=0).fit(features.transform(split_words(cohort)), authors)
    X = features.transform(split_words(texts))

    counters = map(Counter, split_words(cohort[:9] + texts).to_lists())
    counts = np.array([[counter[name] for name in X.names] for counter in counters], float)
    counts[:, X.names.index("")] = 1  # The row boundary.
    counts = counts[:, (counts[:9] > 0).sum(axis=0) >= 2]
    frequencies = counts / counts.sum(axis=1, keepdims=True)
    vectors = np.sqrt(frequencies + frequencies[:9].mean(axis=0))
    vectors -= vectors[:9].mean(axis=0)
    vectors = np.minimum(vectors, 2 * vectors[:9].std(axis=0))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    residuals = vectors[:9] - 0.5 * np.repeat(vectors[:9].reshape(3, 3, -1).mean(axis=1), 3, axis=0)
    precision = np.linalg.inv(np.eye(vectors.shape[1]) + residuals.T @ residuals / 0.3)
    gram = vectors @ precision @ vectors.T
    cosines = gram / np.sqrt(np.outer(np.diag(gram), np.diag(gram)))
    expected = cosines[9, 10] - np.sort(cosines[9:, :9])[:, -5:].mean()

    pair = np.array([0, 1])
    assert method.score_pairs(X, pair[None], background)[0] == pytest.approx(expected, abs=1e-4)
    contributions = method.explain_pair(X, pair, background)["contribution"]
    assert contributions.sum() == pytest.approx(cosines[9, 10], abs=1e-4)


def test_lambdag_matches_unigram_definition():
    method = LambdaG(order=1, references=2, discount=0.5)
    method.fit(split_words(["b b c .", "a a a ."]), np.arange(2))
    X = split_words(["a a b .", "a c ."])

    def compute_log_probabilities(training):
        counts = Counter([*training.split(), "END"])
        # The uniform distribution covers a, b, c, the full stop, END and unknown tokens.
        backoff = 0.5 * len(counts) / 6
        tokens = ["a", "c", ".", "END"]
        return np.log10([(max(counts[x] - 0.5, 0) + backoff) / counts.total() for x in tokens])

    expected = np.mean(compute_log_probabilities("a a b .") - compute_log_probabilities("b b c ."))
    (score,) = method.score_pairs(X, np.array([[0, 1]]), np.array([0]))
    assert score == pytest.approx(expected, abs=1e-5)


def test_metrics_match_their_definitions():
    same, ratios = np.array([True, True, False, False]), np.array([3, 1.5, 1.2, 7])
    decisions = np.array(["same", "inconclusive", "inconclusive", "same"])
    costs = np.log2([1 + 1 / 3, 1 + 1 / 1.5, 1 + 1.2, 1 + 7])
    # The two abstentions tie in PAN's AUC, although their ratios are in the right order.
    expected = {"AUC": 2 / 4, "Cllr": costs.mean(), "c@1": 1.5 / 4, "PAN score": 1.5 / 4 * 1.5 / 4}
    assert compute_metrics(np.log10(ratios), decisions, same) == pytest.approx(expected)


@pytest.mark.parametrize("split_texts", [split_words, split_characters])
def test_joining_texts_creates_no_ngram(split_texts):
    cohort = ["a b a", "b a b", "a b a b"]
    features = NGramFrequencies(3).fit(split_texts(cohort))

    def count_ngrams(*texts):
        tokens = split_texts([TEXT_SEPARATOR.join(texts)])
        return features.transform(tokens).matrix.toarray() ** 2 * (len(tokens.ids) + 1)

    separate_counts = count_ngrams("b a") + count_ngrams("b a b")
    np.testing.assert_allclose(count_ngrams("b a", "b a b"), separate_counts, rtol=1e-5)


def test_masker_hides_case_layout_names_and_repeated_rare_words():
    text = "We met John at the inn, and then we all sat down to eat there."
    masker = ContentMasker().fit(pd.DataFrame({"text": [text] * 3, "author": range(3)}))
    texts = ["We met JOHN at the Große inn,\n\nand Zork met zork."]
    masked = masker.transform(pd.DataFrame({"text": [*texts, texts[0].upper()]}))["text"]
    assert masked.tolist() == ["we met Ɲ at the grosse inn, and Ɲ met Ɲ."] * 2
