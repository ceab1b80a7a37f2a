"""The Kedro pipeline and `Attributor` run the same steps, so they give the same probabilities."""

import json

import numpy as np
import pandas as pd
import pytest

from author_id import Attributor
from author_id.errors import UserError
from tests.support import generate_corpus, get_latest_version, run_kedro


def generate_long_documents(count, seed):
    sentences = generate_corpus(count * 60, seed)
    document_numbers = sentences.index // 180 * 3 + sentences.index % 3
    documents = sentences.groupby(document_numbers).agg({"text": " ".join, "author": "first"})
    return documents.rename_axis("id").reset_index()


def train_both_ways(train, test, directory, with_report=False, **params):
    """Assert equal probabilities, and return the fitted `Attributor`."""
    train.to_csv(directory / "train.csv", index=False)
    test[["id", "text"]].to_csv(directory / "test.csv", index=False)
    paths = {name: directory / f"{name}.csv" for name in ("train", "test")}
    options = None if with_report else {"to_outputs": ["submission"]}
    run_kedro(**paths, options=options, data_dir=directory, **params)
    submission = pd.read_csv(get_latest_version(directory, "submission.csv"), index_col="id")
    model = Attributor(env="base", params=params).fit(train["text"], train["author"])
    np.testing.assert_allclose(model.predict_proba(test["text"]), submission, atol=1e-6)
    return model


def test_interfaces_agree_on_long_documents(tmp_path):
    train, test = generate_long_documents(18, seed=0), generate_long_documents(6, seed=1)
    train_both_ways(train, test, tmp_path, preset="word_lm")
    passages = pd.read_parquet(get_latest_version(tmp_path, "passages_test.parquet"))
    assert len(passages) > 2 * len(test)


def test_interfaces_agree_with_a_blended_member(tmp_path):
    model = train_both_ways(
        generate_corpus(2100, words=8),
        generate_corpus(30, seed=1),
        tmp_path,
        preset="blend",
        presets={"blend": ["word_lm", "word_bayes"]},
        models={"word_bayes": {"cross_fit": False}},
    )
    assert [names for names, _ in model.chain_.ensemble.stages_] == [["word_lm"], ["word_bayes"]]


def test_skipped_model_is_named_once_and_has_no_scores(tmp_path, capsys):
    model = train_both_ways(
        generate_corpus(90),
        generate_corpus(9, seed=1),
        tmp_path,
        with_report=True,
        preset="limited",
        presets={"limited": ["word_lm", "word_bayes"]},
        models={"word_bayes": {"most_passages": 89, "grid": {"alpha": [0.1, 1.0]}}},
    )
    reason = "90 passages exceed most_passages=89"
    assert capsys.readouterr().out.count(f"Skipped model 'word_bayes': {reason}.") == 1
    metrics = json.loads(get_latest_version(tmp_path, "metrics.json").read_text())
    assert metrics["skipped"] == {"word_bayes": reason}
    assert list(metrics["models"]) == model.chain_.ensemble.member_names == ["word_lm"]
    assert "word_bayes" not in get_latest_version(tmp_path, "leaderboard.csv").read_text()
    assert get_latest_version(tmp_path, "report.html").read_text().count("word_bayes") == 1


def test_files_and_a_table_of_the_same_texts_give_the_same_model():
    train = generate_corpus(60)
    train["text"] = "By " + train["author"].str.title() + "\n\n“So--\n" + train["text"] + "”"
    files = train.assign(file=train["author"] + "/" + train["id"] + ".txt")
    from_table, from_files = (
        Attributor("character_lm").fit(X, train["author"]).predict_proba(train["text"])
        for X in (train["text"], files[["text", "file"]])
    )
    np.testing.assert_array_equal(from_table, from_files)


def test_fit_rejects_a_preset_whose_models_are_all_skipped():
    train = generate_corpus(30)
    model = Attributor("word_lm", env="base", params={"models.word_lm.most_labels": 2})
    with pytest.raises(UserError, match=r"3 labels exceed most_labels=2\. No model is left"):
        model.fit(train["text"], train["author"])
