"""`confidence` and `unknown_probability` allow for authors outside the training labels."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest

from author_id import Attributor
from author_id.attribution.domain import DomainDetector
from author_id.attribution.prediction_table import build_prediction_table
from author_id.attribution.training import OutOfFoldScores
from author_id.corpus.documents import as_documents
from author_id.errors import UserError
from tests.attribution.authors import FOREIGN_TEXTS, generate_texts
from tests.support import generate_corpus, get_latest_version, invoke_cli, run_kedro


def fit_model(train, preset="character_lm", **options):
    return Attributor(preset, params={"training": options}).fit(train["text"], train["author"])


@pytest.mark.parametrize(
    ("author_count", "text_count", "word_count"), [(5, 30, 120), (5, 5, 700), (2, 8, 700)]
)
def test_absent_authors_are_unknown_and_known_authors_are_named(
    author_count, text_count, word_count, tmp_path
):
    authors = range(author_count)
    train = generate_texts(0, authors, text_count, word_count)
    fit_model(train, "word_lm").save(tmp_path / "model.zip")
    model = Attributor.load(tmp_path / "model.zip")
    known = generate_texts(1, authors, 8, word_count)
    absent = generate_texts(2, range(5, 45), 1, word_count)["text"]

    assert np.mean(model.predict(known["text"], open_set=True) == known["author"]) > 0.85
    assert np.mean(model.predict(absent, open_set=True) == "<unknown>") > 0.6
    assert model.predict_table(known["text"])["confidence"].median() > 0.7
    closed = model.predict_table(absent)
    assert set(closed["predicted"]) <= set(authors)
    assert closed["confidence"].max() < 0.9


def test_preset_without_language_model_has_an_open_set():
    model = fit_model(generate_texts(0, range(5), 5, 1200), "cosine_delta")
    known, absent = (
        model.predict_table(generate_texts(1, authors, 2, 1200)["text"], open_set=True)
        for authors in (range(5), range(5, 15))
    )
    assert known["unknown_probability"].max() < 0.5 < absent["unknown_probability"].median()


@pytest.mark.parametrize(
    ("text_count", "word_count", "closed_set"), [(60, 20, True), (60, 20, False), (5, 700, False)]
)
def test_foreign_text_has_no_more_confidence_than_the_prior(text_count, word_count, closed_set):
    model = fit_model(generate_texts(0, range(3), text_count, word_count), closed_set=closed_set)
    texts = [*FOREIGN_TEXTS, " ".join(map(str, range(0, 9000, 97)))]
    assert model.predict_table(texts)["confidence"].max() < 1 / 3 + 0.02
    assert set(model.predict(texts, open_set=True)) == {"<unknown>"}


def test_only_a_declared_closed_set_gives_the_top_probability_as_confidence():
    train, texts = generate_texts(0, range(3), 60, 40), generate_texts(1, range(3), 10, 40)["text"]
    closed, default = (
        fit_model(train, closed_set=flag).predict_table(texts) for flag in (True, False)
    )
    np.testing.assert_allclose(
        closed["confidence"], closed.filter(like="p_").max(axis=1), atol=0.01
    )
    assert (default["confidence"] < 0.92 * default.filter(like="p_").max(axis=1)).all()


def test_reason_names_why_a_text_has_no_evidence(trained):
    pipeline = Attributor.load(get_latest_version(trained, "model.zip")).chain_
    (regular_text,) = generate_corpus(1, words=30)["text"]
    documents = as_documents(["", " \n", "the", *FOREIGN_TEXTS[:2], regular_text])
    table = build_prediction_table(pipeline, documents, open_set=False, with_reasons=True)
    expected = ["empty", "empty", "too short", "another language", "another language", ""]
    assert table["reason"].tolist() == expected
    assert table["predicted"].isna().tolist() == [True] * 2 + [False] * 4
    top_probabilities = table.filter(like="p_").max(axis=1)
    known_shares = (1 - table["unknown_probability"]) * top_probabilities
    np.testing.assert_allclose(table["confidence"], [0, 0, *known_shares[2:]], atol=1e-9)


@pytest.mark.parametrize("open_set", [False, True])
def test_empty_input_gives_empty_table(trained, open_set):
    model = Attributor.load(get_latest_version(trained, "model.zip"))
    table = model.predict_table([], open_set)
    expected = ["id", "predicted", "confidence", "p_coast", "p_field", "p_town"]
    assert list(table) == expected + ["unknown_probability"] * open_set
    assert table.empty


def test_open_set_option_reports_the_probability_of_its_own_answer(trained):
    known_texts = generate_corpus(9, seed=7, words=30, author_word_fraction=0.5)["text"]
    texts = [*FOREIGN_TEXTS, *known_texts]
    arguments = ["predict", "--data-dir", trained, *(f"--text={text}" for text in texts)]
    closed, opened = (
        pd.read_csv(io.StringIO(invoke_cli(*arguments, *flag).stdout))
        for flag in ([], ["--open-set"])
    )
    assert list(opened) == [*closed, "unknown_probability"]
    assert opened.filter(like="p_").equals(closed.filter(like="p_"))
    assert "<unknown>" not in closed["predicted"].tolist()
    foreign, known = opened[: len(FOREIGN_TEXTS)], opened[len(FOREIGN_TEXTS) :]
    assert set(foreign["predicted"]) == {"<unknown>"}
    assert foreign["confidence"].tolist() == foreign["unknown_probability"].tolist()
    assert known["predicted"].equals(closed["predicted"][known.index])
    expected = known.filter(like="p_").max(axis=1) * (1 - known["unknown_probability"])
    np.testing.assert_allclose(known["confidence"], expected, atol=1e-3)


def test_predict_pipeline_agrees_with_predict_table(trained, tmp_path):
    texts = [FOREIGN_TEXTS[0], *generate_corpus(60, seed=3, author_word_fraction=0.1)["text"]]
    pd.DataFrame({"text": texts}).to_csv(tmp_path / "new.csv", index=False)
    data_directory = shutil.copytree(trained, tmp_path / "data")
    run_kedro("predict", test=tmp_path / "new.csv", data_dir=data_directory, open_set=True)

    written = pd.read_csv(get_latest_version(data_directory, "predictions.csv"))
    model = Attributor.load(get_latest_version(trained, "model.zip"))
    expected = model.predict_table(texts, open_set=True)
    pd.testing.assert_frame_equal(
        written.drop(columns="id"), expected.drop(columns="id"), atol=1e-3
    )
    assert set(written["predicted"]) == {"<unknown>", "coast", "field", "town"}


def test_reserved_label_is_rejected_only_in_open_set_prediction():
    model = fit_model(generate_corpus(60).replace({"author": {"town": "<unknown>"}}))
    assert len(model.predict_table(["The sea."])) == 1
    with pytest.raises(UserError, match="rename it"):
        model.predict(["The sea."], open_set=True)


def test_domain_is_judged_per_token_because_masked_names_shorten_the_text():
    def generate_scores(entropy, token_count):
        channels = -entropy * np.array([token_count, np.sqrt(token_count)])
        return np.broadcast_to(channels, (10, 2, 2))

    lengths = np.full(10, 1000.0)
    training_scores = OutOfFoldScores(
        generate_scores(1.5, 1000), np.arange(10), False, likelihood_channel=0
    )
    detector = DomainDetector().fit({"lm": training_scores}, lengths)
    assert detector.predict_in_domain({"lm": generate_scores(1.5, 500)}, lengths).min() > 0.99
    assert detector.predict_in_domain({"lm": generate_scores(3.0, 500)}, lengths).max() < 0.01
