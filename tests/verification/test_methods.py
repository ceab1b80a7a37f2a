"""The methods and metrics against direct implementations of their definitions."""

from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from author_id.text.splitting import split_words
from author_id.verification.cosine import NormalisedCosine
from author_id.verification.frequencies import NGramFrequencies
from author_id.verification.lambdag import LambdaG
from author_id.verification.metrics import compute_auc, compute_c_at_1, compute_cllr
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
    vectors = np.sqrt(counts / counts.sum(axis=1, keepdims=True))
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
    rng = np.random.default_rng(0)
    same = np.arange(60) < 20
    log10_lr = np.round(rng.normal(same - 0.5), 1)
    assert compute_auc(log10_lr, same) == pytest.approx(roc_auc_score(same, log10_lr))
    loss = log_loss(same, 1 / (1 + 10**-log10_lr), sample_weight=np.where(same, 2, 1))
    assert compute_cllr(log10_lr, same) == pytest.approx(loss / np.log(2))
    decisions = np.array(["same", "different", "same", "inconclusive"])
    assert compute_c_at_1(decisions, np.array([True, False, False, True])) == (2 + 2 / 4) / 4
