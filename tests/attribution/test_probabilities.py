"""Probabilities of texts whose length or content differs from the training passages."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from author_id import Attributor
from author_id.attribution.pooling import fit_correlation
from author_id.attribution.steps import fit_ensemble
from author_id.attribution.training import fit_member
from author_id.features.ngrams import NGramIndex
from author_id.graph.specs import ComponentSpec, ModelSpec
from author_id.text.splitting import split_characters
from tests.attribution.authors import FOREIGN_TEXTS, VOCABULARY, generate_texts
from tests.support import get_latest_version

AUTHORS = range(3)


@pytest.fixture(scope="module", params=["fast", "cosine_delta"])
def model(request):
    """Author 0 has a sixth of the others' text, which biases the stacker at other lengths."""
    train = pd.concat([generate_texts(0, [0], 3, 700, 8), generate_texts(0, [1, 2], 8, 1600, 8)])
    return Attributor(request.param).fit(train["text"], train["author"])


@pytest.mark.parametrize("word_count", [3, 10, 25, 100, 1000])
def test_log_loss_beats_uniform_guess_without_overconfidence(model, word_count):
    test = generate_texts(1, AUTHORS, 100 if word_count < 1000 else 5, word_count, 8)
    probabilities = model.predict_proba(test["text"])
    accuracy = np.mean(probabilities.argmax(axis=1) == test["author"])
    assert log_loss(test["author"], probabilities) < np.log(3)
    assert probabilities.max(axis=1).mean() < accuracy + 0.1


def test_a_few_tiny_training_documents_do_not_disable_short_text_calibration():
    train = pd.concat(
        [
            generate_texts(0, [0], 3, 700, 8),
            generate_texts(0, [1, 2], 8, 1600, 8),
            generate_texts(4, [1, 2], 3, 1, 8),
        ]
    )
    model = Attributor("character_lm").fit(train["text"], train["author"])
    assert np.abs(model.predict_proba(VOCABULARY) - model.predict_proba([""])).mean() < 0.05


def test_single_word_stays_near_prior(model):
    assert np.abs(model.predict_proba(VOCABULARY) - 1 / 3).mean() < 0.05


def test_long_document_is_attributed_with_high_probability(model):
    test = generate_texts(2, AUTHORS, 2, 5000, 8)
    assert model.predict_proba(test["text"])[np.arange(6), test["author"]].min() > 0.95


@pytest.mark.parametrize("word_count", [2, 12, 300])
def test_repeating_a_phrase_changes_nothing(model, word_count):
    (phrase,) = generate_texts(3, [1], 1, word_count)["text"]
    table = model.predict_table([" ".join([phrase] * count) for count in (1, 2, 200)])
    values = table.drop(columns=["id", "predicted"]).to_numpy()
    np.testing.assert_allclose(values, values[[0, 0, 0]], atol=1e-6)


@pytest.mark.parametrize(("seed", "open_set"), [(0, False), (1, True)])
def test_table_is_coherent_for_any_text(model, seed, open_set):
    rng = np.random.default_rng(seed)
    tokens = [*VOCABULARY, *FOREIGN_TEXTS, "\n", "\0", "!", "😀", "\u0301"]
    texts = [" ".join(rng.choice(tokens, int(size))) for size in np.geomspace(0.5, 3000, 25)]
    table = model.predict_table(texts, open_set)
    probabilities = table.filter(like="p_").to_numpy()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(probabilities, model.predict_proba(texts))
    assert probabilities.min() > 0
    assert table["confidence"].between(0, 1).all()
    assert table["predicted"][0] is None
    is_known = (table["predicted"] != "<unknown>").to_numpy()
    assert (table["confidence"][is_known] <= probabilities.max(axis=1)[is_known]).all()
    assert table["predicted"].tolist() == model.predict(texts, open_set).tolist()
    alone = pd.concat([model.predict_table([text], open_set) for text in texts[::8]])
    np.testing.assert_allclose(alone["confidence"], table["confidence"][::8], atol=1e-4)


def test_saved_model_keeps_the_cross_validated_metrics_of_its_run(trained):
    expected = json.loads(get_latest_version(trained, "metrics.json").read_text())["ensemble"]["cv"]
    actual = Attributor.load(get_latest_version(trained, "model.zip")).chain_.cv_metrics
    assert actual == pytest.approx(
        {key: expected[key] for key in ("log_loss", "accuracy", "n_rows")}
    )


def test_out_of_fold_predictions_get_the_adjustments_of_new_texts():
    train = generate_texts(0, AUTHORS, 60, 60)
    train.loc[[0, 60], "text"] = ["ban", FOREIGN_TEXTS[0]]
    y, rows = train["author"].to_numpy(), np.arange(len(train))
    targets = pd.DataFrame(
        {
            "document": rows,
            "label": pd.Categorical(y),
            "fold": rows % 5,
            "group": rows,
            "weight": 1.0,
        }
    )
    ngrams = NGramIndex(3).fit_transform(split_characters(train["text"].tolist()))
    spec = ModelSpec.model_validate(
        {"class": "author_id.models.language_model.LanguageModel", "input": "X"}
    )
    stacker = ComponentSpec.model_validate({"class": "author_id.models.stacker.Stacker"})
    _, scores = fit_member(spec, targets, X=ngrams)
    passages = train[["text"]].assign(document=rows)
    ensemble, _, predictions = fit_ensemble(stacker, targets, passages, lm=scores)
    expected = ensemble.predict({"lm": scores.values}, passages).probabilities[[0, 60]]
    np.testing.assert_allclose(predictions.probabilities[[0, 60]], expected, atol=0.01)
    np.testing.assert_allclose(expected[1], 1 / 3, atol=0.01)


@pytest.mark.parametrize("correlation", [0.1, 0.5, 0.9])
def test_correlation_is_recovered_when_every_document_is_correct(correlation):
    rng, documents = np.random.default_rng(0), np.repeat(np.arange(900), 8)
    y = documents % 3
    logits = 20 * np.eye(3)[y] + np.sqrt(correlation) * rng.normal(size=(900, 3))[documents]
    logits += np.sqrt(1 - correlation) * rng.normal(size=logits.shape)
    targets = pd.DataFrame({"document": documents, "label": pd.Categorical(y)})
    estimate = fit_correlation(logits, targets, np.full(3, 1 / 3))
    assert estimate == pytest.approx(correlation, abs=0.04)
