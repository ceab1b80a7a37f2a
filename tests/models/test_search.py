import json

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from author_id.corpus.folds import split_groups
from author_id.errors import UserError
from author_id.models.logistic import LeadingLogistic
from author_id.models.member import Classifier
from author_id.models.search import GridSearch

X, Y = make_classification(150, 10, n_informative=4, n_classes=3, random_state=0)


def test_table_contains_validation_log_loss_of_each_combination():
    search = GridSearch(Classifier(LogisticRegression()), {"alpha": [1e4, 2.0]}).fit(X, Y)
    folds = PredefinedSplit(split_groups(Y, None, 3))
    for row in search.table_:
        model = LogisticRegression(alpha=row["alpha"])
        expected = log_loss(Y, cross_val_predict(model, X, Y, cv=folds, method="predict_proba"))
        assert row["log_loss"] == pytest.approx(expected, abs=1e-5)
    assert search.choice_ == {"alpha": 2.0}
    assert search.member.estimator.alpha == 1.0
    np.testing.assert_allclose(search.scores(X), Classifier(model).fit(X, Y).scores(X))


def test_search_covers_all_combinations_of_member_parameters():
    search = GridSearch(LeadingLogistic(), {"components": [1, 10], "C": [1e-4, 1.0]}).fit(X, Y)
    assert len(search.table_) == 4
    assert search.choice_ == {"components": 10, "C": 1.0}


def test_margins_are_calibrated_before_comparison():
    search = GridSearch(Classifier(SVC(kernel="linear")), {"C": [0.1, 1.0]}).fit(X, Y)
    assert not search.gives_probabilities
    first, second = (row["log_loss"] for row in search.table_)
    assert max(first, second) < np.log(3) - 0.1
    assert first == pytest.approx(second, abs=0.05)


def test_groups_prevent_selection_of_overfitted_combination():
    noise, groups = np.random.default_rng(0).normal(size=(40, 5)), np.repeat(np.arange(40), 6)
    search = GridSearch(Classifier(KNeighborsClassifier()), {"n_neighbors": [1, 100]})
    assert search.fit(noise[groups], groups % 2).choice_ == {"n_neighbors": 1}
    assert search.fit(noise[groups], groups % 2, groups).choice_ == {"n_neighbors": 100}


def test_fold_scores_are_independent_of_fold_labels():
    search = GridSearch(Classifier(LogisticRegression()), {"alpha": [30, 10, 3, 1]})
    folds = np.arange(len(Y)) % 2
    original_scores = search.fit_cross_scores(X, Y, folds)
    permuted_scores = search.fit_cross_scores(X, np.where(folds == 0, np.roll(Y, 1), Y), folds)
    np.testing.assert_array_equal(original_scores[folds == 0], permuted_scores[folds == 0])
    assert not np.allclose(original_scores[folds == 1], permuted_scores[folds == 1])


def test_table_is_json_serialisable_with_estimator_values():
    pipeline = Classifier(make_pipeline(StandardScaler(), LogisticRegression()))
    scaler = StandardScaler(with_mean=False)
    search = GridSearch(pipeline, {"standardscaler": [scaler, None]}).fit(X, Y)
    serialised_values = [row["standardscaler"] for row in json.loads(json.dumps(search.table_))]
    assert serialised_values == ["StandardScaler(with_mean=False)", None]
    assert not hasattr(scaler, "scale_")


def test_first_combination_is_used_without_validation_split():
    search = GridSearch(LeadingLogistic(), {"C": [3.0, 1.0]}).fit(np.eye(2), np.arange(2))
    assert search.choice_ == {"C": 3.0}
    assert [row["log_loss"] for row in search.table_] == [None, None]


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"c": [1]}, "'c', which is not a parameter of LogisticRegression; use 'C', .*'tol'"),
        ({"alpha": 1.0}, "give a list"),
        ({"alpha": []}, "give a list"),
        ({"solver": "saga"}, "give a list"),
    ],
)
def test_fit_rejects_invalid_grid(grid, message):
    with pytest.raises(UserError, match=message):
        GridSearch(Classifier(LogisticRegression()), grid).fit(X, Y)
