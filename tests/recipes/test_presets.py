"""End-to-end tests of every recipe, from the parameters to the saved model."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from author_id import Attributor
from author_id.configuration import Configuration, unflatten_keys
from author_id.errors import UserError
from tests.recipes.corpora import (
    CORPORA,
    generate_korean,
    generate_tiny,
    write_named_corpus,
)
from tests.support import PROJECT, generate_corpus, get_latest_version, invoke_cli, run_kedro

pytest.importorskip("gensim")

# Reduced model sizes; one slow case runs the default sizes.
SMALL_MODEL_PARAMS = {
    "training.fold_count": 2,
    "features.word2vec.args.size": 32,
    "features.fasttext.args.size": 32,
    "models.text_cnn.args": {"epochs": 3, "filters": 8},
    "models.mlp_fasttext.args": {"hidden": [16], "learning_rate": 0.03, "max_epochs": 30},
    "models.logistic_svd_tuned.grid": {"components": [4], "C": [1.0]},
    "models.xgboost_tfidf.args.n_estimators": 10,
    "models.xgboost_counts.args.n_estimators": 10,
    "models.xgboost_svd.args.n_estimators": 10,
    **{
        f"models.{name}.args": {"epochs": 3, "learning_rate": 0.02, "hidden": [16, 16]}
        for name in ("dense_vectors", "mlp_tfidf")
    },
    "models.embedding_bag.args": {"epochs": 4, "learning_rate": 0.02, "hidden": [16]},
    **{
        f"models.{name}.args": {"epochs": 3, "learning_rate": 0.01, "hidden": [], "units": 8}
        for name in ("lstm", "bilstm", "gru")
    },
}


@pytest.fixture(params=["classic", "neural"])
def preset(request):
    if request.param == "neural":
        pytest.importorskip("torch")
    return request.param


def get_vector_params(preset, vector_file):
    return {"pretrained_vectors": vector_file if preset == "classic" else None}


def score_members(model, texts):
    table = pd.DataFrame({"document": texts.index.astype(str), "text": texts})
    return model.chain_.score_members(model.chain_.clean_documents(table))


def fit_and_reload(model, generate, directory):
    """Assert that saving and loading preserves all scores."""
    train = generate(0)
    model.fit(train["text"], train["author"]).save(directory / "model.zip")
    loaded = Attributor.load(directory / "model.zip")
    texts = pd.Series([*generate(1)["text"], "", "zzz", "日本語"])
    expected_scores, loaded_scores = score_members(model, texts), score_members(loaded, texts)
    for name, scores in expected_scores.items():
        assert np.isfinite(scores).all(), name
        np.testing.assert_array_equal(loaded_scores[name], scores, err_msg=name)
    np.testing.assert_array_equal(loaded.predict_proba(texts), model.predict_proba(texts))


@pytest.mark.parametrize(
    "corpus",
    ["three_labels", *(pytest.param(x, marks=pytest.mark.slow) for x in ("two_labels", "korean"))],
)
def test_every_recipe_learns_and_reloads(preset, corpus, vector_file, tmp_path):
    params = {**SMALL_MODEL_PARAMS, **get_vector_params(preset, vector_file)}
    model, test = Attributor(preset, "base", params), CORPORA[corpus](1)
    fit_and_reload(model, CORPORA[corpus], tmp_path)
    accuracies = {
        name: np.mean(model.classes_[scores[:, :, 0].argmax(axis=1)] == test["author"])
        for name, scores in score_members(model, test["text"]).items()
    }
    assert accuracies.keys() == set(Configuration(env="base")["parameters"]["presets"][preset])
    assert {name: accuracy for name, accuracy in accuracies.items() if accuracy < 0.8} == {}


def test_api_and_kedro_agree_on_a_tiny_corpus(preset, vector_file, tmp_path):
    params = {**SMALL_MODEL_PARAMS, **get_vector_params(preset, vector_file)}
    train, texts = generate_tiny(0), generate_tiny(1)["text"]
    model = Attributor(preset, "base", params).fit(train["text"], train["author"])
    options = {"to_outputs": ["submission", "saved_model"]}
    paths = write_named_corpus(tmp_path, generate_tiny)
    run_kedro(options=options, preset=preset, data_dir=tmp_path, **paths, **unflatten_keys(params))
    saved = Attributor.load(get_latest_version(tmp_path, "model.zip"))
    submission = pd.read_csv(get_latest_version(tmp_path, "submission.csv"))[model.classes_]
    for actual in submission, saved.predict_proba(texts):
        np.testing.assert_allclose(actual, model.predict_proba(texts), atol=1e-5)


@pytest.mark.slow
def test_default_sizes_fit_a_tiny_corpus_and_reload(preset, vector_file, tmp_path):
    params = {"training.fold_count": 2, **get_vector_params(preset, vector_file)}
    fit_and_reload(Attributor(preset, "base", params), generate_tiny, tmp_path)


def test_networks_use_pretrained_vectors(vector_file, tmp_path):
    pytest.importorskip("torch")
    model = Attributor("lstm", "base", {**SMALL_MODEL_PARAMS, "pretrained_vectors": vector_file})
    fit_and_reload(model, generate_tiny, tmp_path)
    assert model.chain_.fitted["sequence_vectors"].vectors_.shape[1] == 32


def test_petitions_environment_tokenizes_morphemes_and_nouns(tmp_path):
    pytest.importorskip("torch")
    pytest.importorskip("kiwipiepy")
    table = generate_korean(0)
    columns = table["text"].str.split("\n\n", expand=True).set_axis(["title", "content"], axis=1)
    columns["count"] = table["author"].map({"바다": "2,127", "도시": "3"})
    columns.to_csv(tmp_path / "petitions.csv", index=False)
    paths = {"train": tmp_path / "petitions.csv", "data_dir": tmp_path}
    params = {"preset": "text_cnn", **paths, **unflatten_keys(SMALL_MODEL_PARAMS)}
    run_kedro(env="petitions", options={"to_outputs": ["saved_model"]}, **params)

    model = Attributor.load(get_latest_version(tmp_path, "model.zip"))
    words = model.chain_.fitted["korean_vectors"].words_
    assert "갈매기" in words
    assert not any(word.startswith("좋") for word in words)
    assert model.predict(["항구\n\n파도와 소금", "거리\n\n버스와 공원"]).tolist() == ["yes", "no"]


def test_preset_skips_glove_without_vector_file():
    plan = Configuration(env="base", runtime_params={"preset": "classic"}).plan
    assert "svm_glove" not in plan.models
    with pytest.raises(UserError, match="pretrained_vectors=FILE"):
        Attributor("svm_glove", "base").fit(["a", "b"], [0, 1])


def test_missing_vector_file_is_rejected_before_training(corpus, tmp_path):
    arguments = "--preset", "classic", "--set", f"pretrained_vectors={tmp_path / 'gone.txt'}"
    result = invoke_cli("train", corpus / "train.csv", "--data-dir", tmp_path, *arguments)
    assert result.exit_code == 1
    assert "There is no file" in result.output
    assert not list(tmp_path.glob("0[2-8]*"))


def test_custom_preset_combines_presets_and_models():
    params = {"presets.mine": ["fast", "bayes_counts"], "preset": "mine"}
    configuration = Configuration(env="base", runtime_params=unflatten_keys(params))
    fast = configuration["parameters"]["presets"]["fast"]
    assert list(configuration.plan.models) == [*fast, "bayes_counts"]


@pytest.mark.parametrize(
    ("module", "install_command", "arguments"),
    [
        ("gensim", "python scripts/install_gensim.py", ["--preset", "svm_word2vec"]),
        ("torch", 'pip install ".[neural]"', ["--preset", "neural"]),
        ("kiwipiepy", 'pip install ".[korean]"', ["--preset", "text_cnn", "--env", "petitions"]),
    ],
)
def test_missing_extra_is_rejected_before_training(
    module, install_command, arguments, corpus, tmp_path, monkeypatch
):
    monkeypatch.setitem(sys.modules, module, None)
    result = invoke_cli("train", corpus / "train.csv", "--data-dir", tmp_path, *arguments)
    assert result.exit_code == 1
    assert install_command in result.output
    assert not list(tmp_path.glob("0[2-8]*"))


@pytest.mark.slow
def test_classic_preset_skips_word_vector_models_without_gensim(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    generate_corpus(30).to_csv(tmp_path / "train.csv", index=False)
    options = "--preset", "classic", "--set", "training.fold_count=2"
    result = invoke_cli("train", tmp_path / "train.csv", "--data-dir", tmp_path, *options)
    assert result.exit_code == 0
    assert result.output.count("run `python scripts/install_gensim.py`") == 3
    metrics = json.loads(get_latest_version(tmp_path, "metrics.json").read_text())
    assert list(metrics["skipped"]) == ["svm_word2vec", "svm_fasttext", "mlp_fasttext"]
    assert len(metrics["models"]) == 10


def test_classic_preset_imports_no_extra_except_gensim():
    script = f"""if True:
        import sys
        from author_id import Attributor
        model = Attributor("classic", "base", {SMALL_MODEL_PARAMS})
        model.fit(["sea gull", "sea", "old lamp", "lamp"], [0, 0, 1, 1])
        print(sorted({{"torch", "kiwipiepy", "gensim"}} & set(sys.modules)))
    """
    output = subprocess.check_output([sys.executable, "-c", script], cwd=PROJECT, text=True)
    assert output.strip() == "['gensim']"
