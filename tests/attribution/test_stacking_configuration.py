"""Functions as steps, concatenated inputs, second-level models and custom stackers."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as reference

from author_id import Attributor
from author_id.attribution.training import compute_nested_scores, fit_member
from author_id.errors import UserError
from author_id.graph.functions import FunctionStep
from author_id.graph.specs import ModelSpec
from author_id.models.member import Classifier, Member
from tests.support import generate_corpus, get_latest_version, run_kedro

TRAIN, TEST = generate_corpus(150), generate_corpus(60, seed=1)
LOGISTIC = "sklearn.linear_model.LogisticRegression"


def fit_attributor(**params):
    return Attributor(**{"preset": "tested", "params": params}).fit(TRAIN["text"], TRAIN["author"])


def count_character(text, character=","):
    return text.count(character)


def count_words(document: str):
    return Counter(document.split())


def measure_texts(texts):
    return texts.str.len()


def describe_table(passages):
    return passages[["text"]].map(len).assign(constant=1)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (count_character, [[0], [2]]),
        (count_words, [[2, 0], [0, 0]]),
        (measure_texts, [[5], [2]]),
        (describe_table, [[5, 1], [2, 1]]),
    ],
)
def test_function_gives_a_matrix_with_the_training_columns(function, expected):
    step = FunctionStep(function).fit(pd.DataFrame({"document": ["1"], "text": ["a b"]}))
    new = pd.DataFrame({"document": ["1", "2"], "text": ["c a a", ",,"]})
    assert step.transform(new).tolist() == expected


def test_function_with_an_unknown_argument_is_rejected():
    spec = {"function": f"{__name__}.count_character", "args": {"letter": "a"}}
    with pytest.raises(UserError, match=r"count_character are invalid.*'letter'"):
        fit_attributor(
            features={"commas": spec}, models={"tested": {"class": LOGISTIC, "input": "commas"}}
        )


def test_sparse_and_dense_inputs_are_concatenated():
    model = fit_attributor(
        features={"commas": {"function": f"{__name__}.count_character"}},
        models={"tested": {"class": LOGISTIC, "input": ["style_words", "commas"]}},
    )
    word_count = len(model.chain_.fitted["style_words"].ngram_ids_[0])
    assert model.chain_.fitted["tested"].estimator_.n_features_in_ == word_count + 1
    assert model.score(TEST["text"], TEST["author"]) > 0.6


class ColumnCounter(Member):
    def fit(self, X, y, groups=None):
        self.column_count_ = X.shape[1]
        return self

    def scores(self, X):
        return np.zeros((X.shape[0], 3, 1))


def test_custom_member_receives_several_matrices_concatenated():
    model = fit_attributor(
        features={"commas": {"function": f"{__name__}.count_character"}},
        models={"tested": {"class": f"{__name__}.ColumnCounter", "input": ["commas", "commas"]}},
    )
    assert model.chain_.fitted["tested"].column_count_ == 2


def test_second_level_scores_do_not_depend_on_the_labels_of_their_fold():
    random = np.random.default_rng(0)
    X, y, folds = random.normal(size=(100, 30)), np.arange(100) % 2, np.arange(100) // 20
    first = ModelSpec.model_validate({"class": LOGISTIC, "input": "X"})
    second = ModelSpec.model_validate({"class": LOGISTIC, "input": ["first"]})

    def score_second_level(y):
        labels = pd.Categorical(y.astype(str))
        targets = pd.DataFrame({"label": labels, "fold": folds, "group": np.arange(100)})
        nested = compute_nested_scores(first, targets, fit_member(first, targets, X=X)[1], X=X)
        return fit_member(second, targets, first=nested)[1].values

    original, flipped = score_second_level(y), score_second_level(np.where(folds == 0, 1 - y, y))
    np.testing.assert_array_equal(original[folds == 0], flipped[folds == 0])
    assert not np.allclose(original[folds == 1], flipped[folds == 1])


@pytest.mark.parametrize(
    ("first", "message"),
    [({"input": "word_bayes"}, "only two levels"), ({"cross_fit": False}, "cross_fit: false")],
)
def test_unsupported_model_input_is_rejected(first, message):
    models = {"first": {"class": LOGISTIC} | first, "tested": {"class": LOGISTIC, "input": "first"}}
    with pytest.raises(UserError, match=message):
        fit_attributor(models=models)


def test_custom_stacker_reaches_the_submission_and_the_saved_model(corpus, tmp_path):
    paths = {name: corpus / f"{name}.csv" for name in ("train", "test")}
    options = {"to_outputs": ["submission", "saved_model"]}
    run_kedro(
        **paths, options=options, data_dir=tmp_path, preset="word_lm", stacker={"class": LOGISTIC}
    )
    model = Attributor.load(get_latest_version(tmp_path, "model.zip"))
    assert model.chain_.ensemble.stages_[0][1].stacker_.estimator_.coef_.shape == (3, 18)
    submission = pd.read_csv(get_latest_version(tmp_path, "submission.csv"), index_col="id")
    texts = pd.read_csv(paths["test"])["text"]
    np.testing.assert_allclose(model.predict_proba(texts), submission, atol=1e-6)
    train = pd.read_csv(paths["train"])
    refitted = model.fit(train["text"], train["author"])
    np.testing.assert_allclose(refitted.predict_proba(texts), submission, atol=1e-6)


@pytest.mark.parametrize("label_count", [3, 4])
def test_one_versus_one_svc_scores_each_label(label_count):
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import SVC

    y = np.arange(40) % label_count
    svc = SVC(decision_function_shape="ovo")
    for estimator in (svc, make_pipeline(svc)):
        scores = Classifier(estimator).fit(np.eye(label_count)[y], y).scores(np.eye(label_count))
        assert scores[:, :, 0].argmax(axis=1).tolist() == [*range(label_count)]


def run_on_table(table, directory, **params):
    table.to_csv(directory / "train.csv", index=False)
    params.setdefault("options", {"to_outputs": ["metrics", "training_predictions"]})
    run_kedro(train=directory / "train.csv", data_dir=directory, preset="word_lm", **params)
    metrics = json.loads(get_latest_version(directory, "metrics.json").read_text())
    rows = pd.read_parquet(get_latest_version(directory, "training_predictions.parquet"))
    return metrics["ensemble"]["cv"], rows


def test_metrics_equal_those_of_scikit_learn_on_the_training_predictions(tmp_path):
    table = TRAIN[TRAIN["author"] != "town"].iloc[5:]
    metrics, rows = run_on_table(table, tmp_path, training={"fold_count": 3})
    assert rows[["id", "text", "label"]].values.tolist() == table.values.tolist()
    assert set(rows["fold"]) == {0, 1, 2}
    y, predicted = rows["label"], rows["predicted"]
    recalls = reference.recall_score(y, predicted, average=None)
    assert metrics["macro_f1"] == pytest.approx(reference.f1_score(y, predicted, average="macro"))
    assert metrics["balanced_accuracy"] == pytest.approx(recalls.mean())
    assert metrics["recall"] == pytest.approx({"coast": recalls[0], "field": recalls[1]})
    assert metrics["auc"] == pytest.approx(reference.roc_auc_score(y, rows["p_field"]))
    _, reseeded = run_on_table(table, tmp_path, training={"fold_count": 3, "seed": 1})
    assert reseeded["fold"].tolist() != rows["fold"].tolist()


def test_label_that_is_never_predicted_is_reported(tmp_path, capsys):
    table = TRAIN.assign(author=np.where(TRAIN.index % 25 == 0, "rare", "frequent"))
    metrics, _ = run_on_table(table, tmp_path, options={})
    assert metrics["never_predicted"] == ["rare"]
    assert "never predicts 'rare'" in capsys.readouterr().out


@pytest.mark.parametrize(("class_prior", "expected"), [("empirical", 0.2), ("uniform", 1 / 3)])
def test_class_prior_sets_the_probability_of_an_empty_text(class_prior, expected):
    table = TRAIN[(TRAIN["author"] != "town") | (TRAIN.index < 75)]
    model = Attributor("word_lm", params={"training.class_prior": class_prior})
    probabilities = model.fit(table["text"], table["author"]).predict_proba([""])
    assert probabilities[0, 2] == pytest.approx(expected, abs=1e-6)


def test_invalid_training_option_is_rejected():
    with pytest.raises(UserError, match=r"training\.class_prior"):
        Attributor(params={"training.class_prior": "flat"}).fit(TRAIN["text"], TRAIN["author"])
