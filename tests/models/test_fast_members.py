import numpy as np
import pytest
from scipy.special import log_softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from author_id.attribution.training import build_member
from author_id.configuration import Configuration
from author_id.features.ngram_matrix import NGramMatrix
from author_id.features.ngrams import NGramIndex
from author_id.graph.specs import select_inputs
from author_id.graph.transformers import fit_transformer
from author_id.models.linear_svm import LinearSVM
from author_id.models.member import fit_per_fold
from author_id.models.naive_bayes import NaiveBayes
from author_id.text.splitting import split_characters
from tests.support import generate_corpus

CONFIGURATION = Configuration(env="base")
PLAN = CONFIGURATION.plan
TABLE = generate_corpus(150)
Y, FOLDS = np.arange(150) % 3, np.arange(150) // 3 % 5


@pytest.fixture(scope="module")
def datasets():
    passages = TABLE.assign(
        document=range(150), translated=TABLE["text"], surface_text=TABLE["text"]
    )
    outputs = {"passages": passages, **CONFIGURATION.load_resources()}
    for name, spec in (PLAN.views | PLAN.features).items():
        outputs[name] = fit_transformer(spec, **outputs)[1]
    return outputs


def build_member_and_input(name, datasets):
    return build_member(PLAN.models[name]), select_inputs(PLAN.models[name].input, datasets)


# The ridge models share their unsupervised z-scores and kernel across folds, so a refit differs.
# `surface_svm` centres its margins on the rows of each fold, without their labels.
MODELS_UNLIKE_REFIT = {"common_ridge", "character_kernel", "document_kernel", "surface_svm"}


@pytest.mark.parametrize("name", sorted({*PLAN.models} - MODELS_UNLIKE_REFIT))
def test_out_of_fold_scores_match_refit_per_fold(name, datasets):
    member, X = build_member_and_input(name, datasets)
    if isinstance(member, LinearSVM):
        # A refit uses another row order, so the results agree only at convergence.
        member.set_params(epochs=200)
    _, expected = fit_per_fold(member, X, Y, FOLDS, None)
    np.testing.assert_allclose(member.fit_cross_scores(X, Y, FOLDS), expected, atol=2e-3)


@pytest.mark.parametrize("name", PLAN.models)
def test_fold_scores_are_independent_of_fold_labels(name, datasets):
    member, X = build_member_and_input(name, datasets)
    permuted_labels = np.where(FOLDS == 2, (Y + 1) % 3, Y)
    before, after = (member.fit_cross_scores(X, y, FOLDS) for y in (Y, permuted_labels))
    np.testing.assert_allclose(before[FOLDS == 2], after[FOLDS == 2], atol=1e-4)
    assert np.abs(before[FOLDS != 2] - after[FOLDS != 2]).max() > 0.01


def test_ngram_matrix_matches_scikit_learn_tfidf():
    ngrams = NGramIndex(4).fit_transform(split_characters(TABLE["text"].tolist()))
    actual = NGramMatrix([[2, 4]], min_df=2).fit_transform(ngrams)
    reference = TfidfVectorizer(
        analyzer="char", ngram_range=(2, 4), min_df=2, sublinear_tf=True, lowercase=False
    ).fit_transform("|" + TABLE["text"] + "|")
    assert actual.shape == reference.shape
    similarities = [(matrix @ matrix.T).toarray() for matrix in (actual, reference)]
    np.testing.assert_allclose(*similarities, atol=1e-5)


@pytest.mark.parametrize("n_labels", [3, 19])
def test_linear_svm_converges_to_scikit_learn_solution(n_labels):
    X, y = TfidfVectorizer().fit_transform(TABLE["text"]), np.arange(150) % n_labels
    reference = LinearSVC(C=0.5, tol=1e-8).fit(X, y).decision_function(X)
    svm = LinearSVM(epochs=200)
    svm.fit_cross_scores(X, y, FOLDS)
    np.testing.assert_allclose(svm.scores(X)[..., 0], reference, atol=1e-3)


@pytest.mark.parametrize("n_labels", [3, 19])
def test_naive_bayes_matches_scikit_learn_with_one_vote_per_feature(n_labels):
    X, y = TfidfVectorizer().fit_transform(TABLE["text"]), np.arange(150) % n_labels
    reference = MultinomialNB(alpha=0.1, fit_prior=False).fit(X, y).predict_log_proba(X)
    total, _, votes = NaiveBayes(0.1).fit(X, y).scores(X).transpose(2, 0, 1)
    np.testing.assert_allclose(log_softmax(total, axis=1), reference, atol=1e-4)
    np.testing.assert_allclose(votes.sum(axis=1) ** 2, X.toarray().sum(axis=1), rtol=1e-4)
