import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold, cross_val_score, cross_validate

from author_id import Attributor
from author_id.errors import UserError
from tests.support import PROJECT, generate_corpus, get_latest_version

TRAIN, TEST = generate_corpus(240), generate_corpus(60, seed=1000)


@pytest.fixture(scope="module")
def model():
    return Attributor().fit(TRAIN["text"], TRAIN["author"])


def test_probabilities_equal_pipeline_submission(model, trained):
    submission = pd.read_csv(get_latest_version(trained, "submission.csv"), index_col="id")
    assert list(submission) == list(model.classes_)
    np.testing.assert_allclose(model.predict_proba(TEST["text"]), submission, atol=1e-6)
    assert model.score(TEST["text"], TEST["author"]) > 0.7


def test_attributor_supports_clone_and_cross_validation(model):
    copy = clone(model).set_params(preset="word_lm")
    assert is_classifier(copy)
    with pytest.raises(NotFittedError):
        copy.predict(["the sea"])
    losses = -cross_val_score(copy, TRAIN["text"], TRAIN["author"], cv=2, scoring="neg_log_loss")
    assert losses.max() < 0.9


def test_numeric_labels_keep_type_and_order(model, tmp_path):
    y = TRAIN["author"].map({"coast": 10, "field": 2, "town": 1}).to_numpy()
    Attributor("word_lm").fit(TRAIN["text"].tolist(), y).save(tmp_path / "model.zip")
    loaded = Attributor.load(tmp_path / "model.zip")
    assert loaded.classes_.tolist() == [1, 2, 10]
    assert loaded.predict(["Sea gull tide harbour salt.", "Lamp street clerk!"]).tolist() == [10, 1]
    assert loaded.predict(["Sea gull tide harbour salt.", ""]).tolist() == [10, None]
    assert loaded.score(["Sea gull tide harbour salt.", ""], [10, 1]) == 0.5


@pytest.mark.parametrize("X", ["one text", b"bytes", [["nested"]], [1.5], None])
def test_predict_rejects_input_that_is_not_a_list_of_texts(model, X):
    with pytest.raises(UserError, match="pass"):
        model.predict(X)


def test_labels_must_match_the_texts():
    with pytest.raises(UserError, match="one value for each of 240"):
        Attributor().fit(TRAIN["text"], TRAIN["author"][:5])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.text(max_size=40), max_size=5))
def test_prediction_is_distribution_independent_of_batch(model, others):
    text = TEST["text"][0]
    probabilities = model.predict_proba([*others, text])
    assert ((probabilities > 0) & (probabilities < 1)).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-9)
    np.testing.assert_allclose(probabilities[-1], model.predict_proba([text])[0], atol=1e-5)


def test_text_without_known_characters_gets_prior_and_empty_text_no_label():
    imbalanced = TRAIN[(TRAIN["author"] != "town") | (TRAIN.index < 120)]
    model = Attributor("character_lm").fit(imbalanced["text"], imbalanced["author"])
    probabilities = model.predict_proba(["", None, "   ", "청원 합니다."])
    np.testing.assert_allclose(probabilities, [[0.4, 0.4, 0.2]] * 4, atol=1e-6)
    assert model.predict(["", None, "   "], open_set=True).tolist() == [""] * 3
    assert model.predict_proba([]).shape == (0, 3)


def test_shuffled_labels_score_no_better_than_the_prior():
    table = generate_corpus(1500)
    y = np.random.default_rng(0).permutation(table["author"].to_numpy())
    model = Attributor(env="base").fit(table["text"][:900], y[:900])
    loss = log_loss(y[900:], model.predict_proba(table["text"][900:]))
    assert np.log(3) - 0.01 < loss < np.log(3) + 0.05


def generate_book(author, sentences, seed):
    table = generate_corpus(3 * sentences, seed, author_word_fraction=0.04)
    return " ".join(table["text"][table["author"] == author])


def test_one_book_per_author_gives_uniform_prior():
    books = [generate_book("coast", 600, seed=1), generate_book("town", 150, seed=2)]
    model = Attributor("word_lm").fit(books, ["coast", "town"])
    assert any("optimistic" in note for note in model.notes_)
    new = [generate_book("town", 100, seed=3), generate_book("coast", 100, seed=4), ""]
    assert model.predict(new)[:2].tolist() == ["town", "coast"]
    np.testing.assert_allclose(model.predict_proba(new)[2], 0.5)


def test_groups_are_held_out_together():
    groups = np.arange(len(TRAIN)) % 9
    model = Attributor("word_lm").fit(TRAIN["text"], TRAIN["author"], groups=groups)
    assert any("for 3 folds" in note for note in model.notes_)


@pytest.mark.parametrize(("limit", "count"), [("most_labels", 3), ("most_passages", 90)])
def test_model_fades_out_before_it_is_skipped_above_size_limit(limit, count):
    train = generate_corpus(90)
    probabilities = []
    for maximum, is_skipped in [(count, False), (count - 1, True)]:
        params = {f"models.ngram_svm.{limit}": maximum, "presets.pair": ["ngram_svm", "word_lm"]}
        model = Attributor("pair", params=params)
        model.fit(train["text"], train["author"])
        unit = limit.removeprefix("most_")
        expected = f"Skipped model 'ngram_svm': {count} {unit} exceed {limit}={maximum}."
        assert model.notes_.count(expected) == is_skipped
        assert ("ngram_svm" in model.chain_.ensemble.member_names) != is_skipped
        probabilities.append(model.predict_proba(TEST["text"]))
    # At its limit, the model has faded out of the stacker.
    np.testing.assert_allclose(*probabilities, atol=0.02)
    assert model.predict(["The gull, the tide and the sea."]).tolist() == ["coast"]


def test_model_trained_on_short_texts_attributes_long_texts(model):
    new = generate_corpus(600, seed=5).groupby("author")["text"]
    for sentences in (10, 40, 200):
        texts = new.agg(lambda rows, sentences=sentences: " ".join(rows[:sentences]))
        assert model.predict(texts).tolist() == texts.index.tolist()


def test_batches_keep_input_order(model, monkeypatch):
    expected = model.predict_proba(TEST["text"])
    monkeypatch.setattr("author_id.attribution.model._BATCH_CHARACTERS", 2000)
    np.testing.assert_allclose(model.predict_proba(TEST["text"]), expected, atol=1e-5)


def test_labels_are_kept_exactly(tmp_path):
    labels = {"coast": "Shelley ", "field": "Poe", "town": "poe"}
    y = TRAIN["author"].map(labels)
    Attributor("word_lm").fit(TRAIN["text"], y).save(tmp_path / "model.zip")
    model = Attributor.load(tmp_path / "model.zip")
    assert model.classes_.tolist() == ["Poe", "Shelley ", "poe"]
    expected = Attributor("word_lm").fit(TRAIN["text"], TRAIN["author"]).predict(TEST["text"])
    assert model.predict(TEST["text"]).tolist() == [*map(labels.get, expected)]
    assert len(set(expected)) == 3


def test_load_restores_env_and_params_with_numpy_values(tmp_path):
    params = {"models.word_bayes.args.alpha": np.float64(0.5), "training.seed": np.int64(3)}
    model = Attributor("word_bayes", env="sms", params=params).fit(TRAIN["text"], TRAIN["author"])
    assert model.chain_.fitted["word_bayes"].alpha == 0.5
    model.save(tmp_path / "model.zip")
    assert Attributor.load(tmp_path / "model.zip").get_params() == model.get_params()


def test_fit_ignores_the_working_directory(tmp_path, monkeypatch):
    shutil.copytree(PROJECT / "conf/base", tmp_path / "conf/base")
    (tmp_path / "conf/local").mkdir()
    (tmp_path / "conf/local/parameters.yml").write_text("models: {word_bayes: {args: {alpha: 9}}}")
    monkeypatch.chdir(tmp_path)
    model = Attributor("word_bayes").fit(TRAIN["text"], TRAIN["author"])
    assert model.chain_.fitted["word_bayes"].alpha == 0.1


@pytest.mark.parametrize("library", ["pyarrow", "polars"])
def test_arrow_and_polars_tables_are_accepted(library):
    module = pytest.importorskip(library)
    table = module.table(TRAIN) if library == "pyarrow" else module.from_pandas(TRAIN)
    model = Attributor("word_lm").fit(table.select(["text"]), table["author"])
    expected = (
        Attributor("word_lm").fit(TRAIN["text"], TRAIN["author"]).predict_proba(TRAIN["text"])
    )
    np.testing.assert_array_equal(model.predict_proba(table["text"]), expected)


def test_cross_val_score_passes_groups_to_fit():
    groups = np.arange(len(TRAIN)) % 12
    results = cross_validate(
        Attributor("word_lm"),
        TRAIN["text"],
        TRAIN["author"],
        groups=groups,
        cv=GroupKFold(2),
        params={"groups": groups},
        return_estimator=True,
    )
    assert all(any("folds" in note for note in each.notes_) for each in results["estimator"])
