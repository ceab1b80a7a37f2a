"""scikit-learn's text vectorizers as feature sets, and as the first step of a model."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from author_id import Attributor
from author_id.errors import UserError
from tests.support import generate_corpus

TRAIN, TEST = generate_corpus(90, words=30), generate_corpus(30, seed=1, words=30)
VECTORIZER = {
    "class": "sklearn.feature_extraction.text.TfidfVectorizer",
    "args": {"ngram_range": [1, 2]},
}
BAYES = {"class": "sklearn.naive_bayes.MultinomialNB"}


def build_pipeline_spec(first_step):
    steps = [["vectorizer", first_step], ["classifier", BAYES]]
    return {"class": "sklearn.pipeline.Pipeline", "args": {"steps": steps}}


PIPELINE = build_pipeline_spec(VECTORIZER)
MODELS = {
    "library": {**BAYES, "input": "vectors"},
    "built_in": {"class": "author_id.models.linear_svm.LinearSVM", "input": "vectors"},
    "on_view": {**BAYES, "input": "view_vectors"},
    "pipeline": PIPELINE,
    "tuned": {**PIPELINE, "grid": {"vectorizer__ngram_range": [[1, 1], [1, 2]]}},
    "wrapped": {"class": "sklearn.multiclass.OneVsRestClassifier", "args": {"estimator": PIPELINE}},
    "union": build_pipeline_spec(
        {
            "class": "sklearn.pipeline.FeatureUnion",
            "args": {"transformer_list": [["words", VECTORIZER]]},
        }
    ),
    "columns": build_pipeline_spec(
        {
            "class": "sklearn.compose.ColumnTransformer",
            "args": {"transformers": [["words", VECTORIZER, "text"]]},
        }
    ),
}
PARAMS = {
    "features": {"vectors": VECTORIZER, "view_vectors": {**VECTORIZER, "input": "style"}},
    "models": MODELS,
    "presets.mine": list(MODELS),
}


@pytest.fixture(scope="module")
def model():
    return Attributor("mine", params=PARAMS).fit(TRAIN["text"], TRAIN["author"])


def test_vectorizer_is_fitted_on_the_texts(model):
    expected = TfidfVectorizer(ngram_range=(1, 2)).fit(TRAIN["text"]).vocabulary_
    assert model.chain_.fitted["vectors"].vocabulary_ == expected
    assert model.chain_.fitted["pipeline"].estimator_[0].vocabulary_ == expected


def test_every_model_learns(model):
    passages = model.chain_.clean_documents(TEST.rename(columns={"id": "document"}))
    scores = model.chain_.score_members(passages)
    assert scores.keys() == MODELS.keys()
    for name, values in scores.items():
        assert (model.classes_[values[:, :, 0].argmax(axis=1)] == TEST["author"]).mean() > 0.7, name


def test_model_loads_without_trust(model, tmp_path):
    model.save(tmp_path / "model.zip")
    actual = Attributor.load(tmp_path / "model.zip").predict_proba(TEST["text"])
    np.testing.assert_array_equal(actual, model.predict_proba(TEST["text"]))


def test_vectorizer_on_a_matrix_is_rejected():
    params = {"features.vectors": {**VECTORIZER, "input": "style_words"}, "models": MODELS}
    with pytest.raises(UserError, match="TfidfVectorizer cannot be fitted on 'style_words'"):
        Attributor("library", params=params).fit(TRAIN["text"], TRAIN["author"])
