"""End-to-end tests of the `best` preset, with tiny models instead of the real ones."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

pytest.importorskip("torch")
pytest.importorskip("transformers")

from huggingface_hub import constants

from author_id import Attributor
from author_id.attribution import training
from author_id.errors import UserError
from author_id.models.pretrained.causal import CausalModel
from author_id.models.pretrained.encoder import Encoder
from tests.models.pretrained.tiny_models import write_model
from tests.support import generate_corpus, get_latest_version, invoke_cli


@pytest.fixture
def params(tmp_path):
    words = sorted(set(" ".join(generate_corpus(200)["text"]).replace(".", " .").split()))
    settings = {"presets.fast": ["word_lm"], "training.fold_count": 3}
    for name, model_type in {"encoder": "roberta", "causal_lm": "llama"}.items():
        directory = write_model(tmp_path / "models" / name, model_type, words)
        args = {"english_model": directory, "learning_rate": 0.01, "epochs": 2}
        settings |= {f"models.{name}.args.{key}": value for key, value in args.items()}
    return settings


@pytest.fixture
def corpus(tmp_path):
    """A corpus that a model with one small layer can separate."""
    generate_corpus(120, author_word_fraction=0.7).to_csv(tmp_path / "train.csv", index=False)
    generate_corpus(30, seed=1, author_word_fraction=0.7).to_csv(tmp_path / "test.csv", index=False)
    return tmp_path


def run_train_command(corpus, data_dir, params):
    test_options = ["--test", corpus / "test.csv"]
    options = ["--data-dir", data_dir, *(f"--set={key}={value}" for key, value in params.items())]
    return invoke_cli("train", corpus / "train.csv", *test_options, "--preset", "best", *options)


def test_trained_model_predicts_without_checkpoint(corpus, params, tmp_path):
    data_dir = tmp_path / "data"
    result = run_train_command(corpus, data_dir, params)
    assert result.exit_code == 0, result.output
    metrics = json.loads(get_latest_version(data_dir, "metrics.json").read_text())
    for name in ("encoder", "causal_lm"):
        assert metrics["models"][name]["cv"]["n_rows"] == 120
        assert metrics["models"][name]["test"]["accuracy"] > 0.7

    shutil.rmtree(tmp_path / "models")
    output = tmp_path / "predicted.csv"
    invoke_cli("predict", corpus / "test.csv", "--data-dir", data_dir, "--output", output)
    submitted = pd.read_csv(get_latest_version(data_dir, "submission.csv"), index_col="id")
    predicted = pd.read_csv(output)[[f"p_{label}" for label in submitted]]
    np.testing.assert_allclose(predicted, submitted, atol=1e-3)


def test_attributor_blends_on_one_fold_and_round_trips(params, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_MIN_PASSAGES_FOR_BLENDING", 100)
    texts, test_corpus = generate_corpus(300), generate_corpus(60, seed=1)
    params["models.causal_lm.args.most_labels"] = 2
    model = Attributor("best", params=params).fit(texts["text"], texts["author"])
    assert model.chain_.ensemble.stages_[-1][0] == ["encoder"]
    assert "Skipped model 'causal_lm': 3 labels exceed most_labels=2." in model.notes_
    assert model.score(test_corpus["text"], test_corpus["author"]) > 0.7

    model.save(tmp_path / "model.zip")
    shutil.rmtree(tmp_path / "models")
    loaded = Attributor.load(tmp_path / "model.zip")
    assert np.array_equal(
        loaded.predict_proba(test_corpus["text"]), model.predict_proba(test_corpus["text"])
    )


def test_blend_uses_scores_from_before_training_continues(params, monkeypatch):
    monkeypatch.setattr(training, "_MIN_PASSAGES_FOR_BLENDING", 100)
    texts, test_texts = generate_corpus(105, words=5), generate_corpus(9, seed=1)["text"]
    params |= {f"models.{name}.args.epochs": 1 for name in ("encoder", "causal_lm")}
    continued = Attributor("best", params=params).fit(texts["text"], texts["author"])
    for member in (Encoder, CausalModel):
        monkeypatch.setattr(member, "continue_fit", lambda self, X, y: self)
    stopped = Attributor("best", params=params).fit(texts["text"], texts["author"])

    blend_weights = [
        model.chain_.ensemble.stages_[-1][1].stacker_.weights_ for model in (continued, stopped)
    ]
    assert np.array_equal(*blend_weights)
    for name in ("encoder", "causal_lm"):
        # The first of three folds has a third of each label's texts, rounded up.
        blend_count = np.ceil(texts["author"].value_counts() / 3).sum()
        assert stopped.chain_.fitted[name].passage_count_ == len(texts) - blend_count
        assert continued.chain_.fitted[name].passage_count_ == 105
    assert not np.allclose(continued.predict_proba(test_texts), stopped.predict_proba(test_texts))


@pytest.mark.parametrize("books_per_author", [2, 5])
def test_large_document_corpus_is_blended_on_sample(books_per_author, params, monkeypatch):
    monkeypatch.setattr(training, "_MIN_PASSAGES_FOR_BLENDING", 100)
    monkeypatch.setattr(training, "_MAX_BLEND_ROWS", 40)
    params |= {f"models.{name}.args.training_tokens": 2000 for name in ("encoder", "causal_lm")}
    scored_row_counts, original_scores = [], Encoder.scores
    monkeypatch.setattr(
        Encoder,
        "scores",
        lambda *args: scored_row_counts.append(len(args[1])) or original_scores(*args),
    )
    # With two books per author and five for one author, the blend fold lacks some author.
    books = generate_corpus(15, words=6000).iloc[: 3 * books_per_author]
    books = pd.concat([books, generate_corpus(9, seed=2, words=6000).iloc[::3]])
    model = Attributor("best", params=params).fit(books["text"], books["author"])
    assert 40 <= sum(scored_row_counts) <= 40 + 15
    test_corpus = generate_corpus(3, seed=1, words=2500)
    assert model.predict(test_corpus["text"]).tolist() == test_corpus["author"].tolist()


def test_missing_model_fails_before_any_node_when_offline(corpus, params, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "empty"))
    del params["models.causal_lm.args.english_model"]
    result = run_train_command(corpus, tmp_path / "data", params)
    assert result.exit_code != 0
    assert "'HuggingFaceTB/SmolLM2-135M'" in result.output
    assert "set `english_model` to that directory" in result.output
    assert not list((tmp_path / "data").rglob("*.*"))
    with pytest.raises(UserError, match="SmolLM2-135M"):
        Attributor("best", params=params).fit([], [])
