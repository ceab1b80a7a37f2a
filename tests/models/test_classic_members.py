import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import softmax
from sklearn.datasets import make_blobs, make_circles
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.naive_bayes import MultinomialNB
from xgboost import XGBClassifier

from author_id.errors import UserError
from author_id.models.boosting import BoostedTrees
from author_id.models.inner_validation import make_inner_splits
from author_id.models.kernel_svm import KernelSvm
from author_id.models.logistic import LeadingLogistic, WideLogistic
from author_id.models.mlp import Mlp
from author_id.models.multinomial_bayes import MultinomialBayes

SPARSE_MEMBERS = [WideLogistic(), MultinomialBayes(), BoostedTrees(n_estimators=5)]
DENSE_MEMBERS = [
    LeadingLogistic(),
    LeadingLogistic(penalty="l1"),
    KernelSvm(),
    Mlp(hidden=(16,), learning_rate=0.02, max_epochs=20),
    BoostedTrees(n_estimators=5),
]


def predict_probabilities(member, X):
    return softmax(member.scores(X)[:, :, 0].astype(float), axis=1)


def generate_word_counts(row_count, label_count, seed=0):
    """Return counts in which each label favours one frequent column and most columns are rare."""
    rng = np.random.default_rng(seed)
    y = np.arange(row_count) % label_count
    rates = np.tile(3 / np.arange(1, 401), (row_count, 1))
    rates[np.arange(row_count), y + 5] += 2
    return sparse.csr_array(rng.poisson(rates).astype(np.float32)), y


@pytest.mark.parametrize("label_count", [2, 4])
def test_wide_logistic_matches_unmerged_optimum(label_count):
    (X, y), (X_test, _) = (
        generate_word_counts(60, label_count),
        generate_word_counts(30, label_count, seed=1),
    )
    member = WideLogistic().fit(X, y)
    reference = LogisticRegression(tol=1e-8, max_iter=1000).fit(X.astype(float), y)
    assert len(member.weights_) < 0.8 * len(np.unique(X.indices))
    np.testing.assert_allclose(
        predict_probabilities(member, X_test), reference.predict_proba(X_test), atol=5e-3
    )


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(2, 6), st.sampled_from([0.001, 1.0, 100.0]), st.integers(0, 100))
def test_multinomial_bayes_matches_scikit_learn(label_count, alpha, seed):
    (X, y), (X_test, _) = (
        generate_word_counts(31, label_count, seed),
        generate_word_counts(9, label_count, seed + 1),
    )
    expected = MultinomialNB(alpha=alpha).fit(X.astype(float), y).predict_proba(X_test)
    actual = predict_probabilities(MultinomialBayes(alpha).fit(X, y), X_test)
    np.testing.assert_allclose(actual, expected, atol=1e-4)


@pytest.mark.parametrize("label_count", [2, 3])
def test_boosted_trees_match_xgboost_on_all_columns(label_count):
    (X, y), (X_test, _) = (
        generate_word_counts(90, label_count),
        generate_word_counts(30, label_count, seed=1),
    )
    trees = BoostedTrees(n_estimators=10).fit(X, y)
    reference = XGBClassifier(**trees.trees_.get_params()).fit(X, y)
    assert len(trees.columns_) < X.shape[1] / 2
    np.testing.assert_allclose(
        predict_probabilities(trees, X_test), reference.predict_proba(X_test), atol=1e-5
    )


@pytest.mark.parametrize("label_count", [2, 12])
@pytest.mark.parametrize("member", DENSE_MEMBERS, ids=repr)
def test_dense_member_is_accurate_after_pickling(member, label_count):
    X, y = make_blobs(25 * label_count, 8, centers=label_count, random_state=0)
    X = ((X - X.mean(axis=0)) / X.std(axis=0)).astype(np.float32)
    test_rows, train_rows = slice(0, 50), slice(50 if label_count > 2 else 10, None)
    fitted = pickle.loads(pickle.dumps(member.fit(X[train_rows], y[train_rows])))
    assert np.mean(predict_probabilities(fitted, X[test_rows]).argmax(axis=1) == y[test_rows]) > 0.9


@pytest.mark.parametrize("y", [[0, 1], [0, 1, 2], [0, 0, 0, 1], [0, 1, 2, 2, 1]], ids=str)
@pytest.mark.parametrize("is_all_zero", [False, True])
def test_members_fit_minimal_training_sets(y, is_all_zero):
    y = np.array(y)
    X = np.eye(len(y), dtype=np.float32) * (not is_all_zero)
    for members, matrix in [(DENSE_MEMBERS, X), (SPARSE_MEMBERS, sparse.csr_array(X))]:
        for member in members:
            scores = member.fit(matrix, y).scores(matrix)
            assert scores.shape == (len(y), y.max() + 1, 1)
            assert np.isfinite(scores).all()


def test_kernel_svm_is_calibrated_on_nonlinear_boundary():
    X, y = make_circles(900, noise=0.2, factor=0.5, random_state=0)
    actual = predict_probabilities(KernelSvm().fit(X[:500], y[:500]), X[500:])
    assert log_loss(y[500:], actual) < 0.35
    assert actual.max(axis=1).mean() == pytest.approx(
        np.mean(actual.argmax(1) == y[500:]), abs=0.05
    )


def test_kernel_svm_is_not_overconfident_on_noise():
    X, y = np.random.default_rng(0).normal(size=(400, 30)), np.arange(400) % 2
    actual = predict_probabilities(KernelSvm(C=100).fit(X[:200], y[:200]), X[200:])
    assert log_loss(y[200:], actual) < 0.72


def test_kernel_svm_subsampling_retains_rarest_label():
    X, y = make_blobs([300, 300, 1], random_state=0)
    svm = KernelSvm(most_rows=60).fit(X, y).svm_
    assert svm.shape_fit_[0] <= 63
    assert svm.classes_.tolist() == [0, 1, 2]


def test_mlp_stops_before_overfitting_noise():
    X, y = np.random.default_rng(0).normal(size=(600, 30)), np.arange(600) % 2
    fitted = Mlp(hidden=(64,), learning_rate=0.01).fit(X[:300], y[:300])
    assert log_loss(y[300:], predict_probabilities(fitted, X[300:])) < 0.85


def test_inner_splits_separate_groups_and_train_on_every_label():
    y, groups = np.array([0] * 12 + [1] * 12 + [2]), np.arange(25) // 3
    splits = make_inner_splits(y, groups, 3)
    assert len(splits) == 3
    for train_indices, validation_indices in splits:
        assert set(y[train_indices]) == {0, 1, 2}
        assert set(groups[train_indices]).isdisjoint(groups[validation_indices])


def test_multinomial_bayes_rejects_negative_values():
    with pytest.raises(UserError, match="negative values"):
        MultinomialBayes().fit(np.array([[1.0], [-1.0]]), np.array([0, 1]))
