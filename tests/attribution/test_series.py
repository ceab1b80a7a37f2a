"""Texts with the same `group_by` value are judged together."""

import shutil

import numpy as np
import pandas as pd
import pytest

from author_id import Attributor
from author_id.errors import UserError
from tests.support import generate_corpus, get_latest_version, run_kedro

MESSAGES = generate_corpus(300, seed=4, words=10, author_word_fraction=0.15)
# Each account has five messages by one author, which are not adjacent.
MESSAGES["account"] = "account " + (MESSAGES.index % 60).astype(str)


@pytest.fixture(scope="module")
def model(trained):
    return Attributor.load(get_latest_version(trained, "model.zip"))


def test_series_are_more_accurate_than_single_texts_and_calibrated(model):
    table = model.predict_table(MESSAGES, group_by="account")
    assert table["id"].tolist() == MESSAGES["account"][:60].tolist()
    accuracy = np.mean(table["predicted"] == MESSAGES["author"][:60])
    assert accuracy > model.score(MESSAGES["text"], MESSAGES["author"]) + 0.1
    assert table.filter(like="p_").max(axis=1).mean() == pytest.approx(accuracy, abs=0.1)


def test_order_copies_and_empty_messages_do_not_change_a_series(model):
    texts = MESSAGES["text"][:9:3].tolist()
    variants = [texts, texts[::-1], texts * 4, ["", *texts, ""]]
    series = np.repeat(range(len(variants)), [*map(len, variants)])
    table = model.predict_table([text for each in variants for text in each], group_by=series)
    values = table.drop(columns=["id", "predicted"]).to_numpy()
    np.testing.assert_allclose(values, values[[0] * len(variants)], atol=1e-5)


def test_text_with_a_blank_value_stands_alone(model):
    texts = MESSAGES["text"][:3]
    actual = model.predict_proba(texts, group_by=["a", None, ""])
    np.testing.assert_allclose(actual, model.predict_proba(texts), atol=1e-6)


def test_series_of_empty_texts_has_no_label(model):
    assert model.predict(["", " "], group_by=[1, 1]).tolist() == [""]


def test_batches_do_not_split_a_series(model, monkeypatch):
    expected = model.predict_proba(MESSAGES, group_by="account")
    monkeypatch.setattr("author_id.attribution.model._BATCH_CHARACTERS", 10_000)
    np.testing.assert_allclose(
        model.predict_proba(MESSAGES, group_by="account"), expected, atol=1e-5
    )


def test_only_group_by_creates_series(model):
    assert len(model.predict(MESSAGES[:4].assign(series="one", group_by="one"))) == 4
    with pytest.raises(UserError, match="'sender', but X has no such column"):
        model.predict(MESSAGES, group_by="sender")


def test_predict_pipeline_gives_one_row_for_each_series(model, trained, tmp_path):
    MESSAGES[["text", "account"]].to_csv(tmp_path / "new.csv", index=False)
    data_directory = shutil.copytree(trained, tmp_path / "data")
    options = {"group_by": "account"}
    run_kedro("predict", test=tmp_path / "new.csv", data_dir=data_directory, input=options)
    written = pd.read_csv(get_latest_version(data_directory, "predictions.csv"))
    expected = model.predict_table(MESSAGES, group_by="account")
    pd.testing.assert_frame_equal(written, expected, atol=1e-3)
