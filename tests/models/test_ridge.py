import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from author_id.models.ridge import CommonRidge

RNG = np.random.default_rng(0)
Y, FOLDS = np.arange(60) % 3, np.arange(60) % 5
FREQUENT_COLUMNS = RNG.random((60, 20)) + 0.3 * np.eye(3, 20)[Y]
X = sparse.csr_array(np.hstack([FREQUENT_COLUMNS, np.eye(60, 10)]))


def test_scores_match_ridge_on_z_scores_of_frequent_columns():
    z_scores = StandardScaler().fit_transform(FREQUENT_COLUMNS) / np.sqrt(20)
    reference = Ridge(alpha=0.1).fit(z_scores, np.eye(3)[Y]).predict(z_scores) - 1 / 3
    np.testing.assert_allclose(CommonRidge().fit(X, Y).scores(X)[:, :, 0], reference, atol=1e-4)


def test_out_of_fold_scores_match_ridge_on_other_folds():
    z_scores, is_validation = (
        StandardScaler().fit_transform(FREQUENT_COLUMNS) / np.sqrt(20),
        FOLDS == 2,
    )
    reference = Ridge(alpha=0.1, fit_intercept=False).fit(
        z_scores[~is_validation], np.eye(3)[Y[~is_validation]] - 1 / 3
    )
    scores = CommonRidge().fit_cross_scores(X, Y, FOLDS)[is_validation, :, 0]
    np.testing.assert_allclose(scores, reference.predict(z_scores[is_validation]), atol=1e-4)


def test_constant_and_rare_columns_score_zero():
    for matrix in (np.full((60, 2), 0.3), np.eye(60)):
        member = CommonRidge()
        assert not member.fit_cross_scores(matrix, Y, FOLDS).any()
        assert not member.scores(matrix).any()
