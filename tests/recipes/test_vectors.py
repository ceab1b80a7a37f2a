"""Trained word vectors in the catalog and through `author-id vectors`."""

import numpy as np
import pytest

from tests.support import create_session, get_latest_version, invoke_cli, run_kedro

KeyedVectors = pytest.importorskip("gensim.models").KeyedVectors


@pytest.fixture(scope="module")
def data_dir(corpus, tmp_path_factory):
    directory = tmp_path_factory.mktemp("vectors")
    presets = {"both": ["svm_word2vec", "svm_fasttext"]}
    run_kedro(
        options={"to_outputs": ["saved_model"]},
        train=corpus / "train.csv",
        data_dir=directory,
        preset="both",
        presets=presets,
        features={name: {"args": {"size": 16}} for name in ("word2vec", "fasttext")},
    )
    return directory


@pytest.mark.parametrize("file", ["vectors.txt", "vectors.bin"])
def test_catalog_cli_and_gensim_agree(data_dir, tmp_path, file):
    with create_session(data_dir=data_dir) as session:
        vectors = session.load_context().catalog.load("word2vec.featurizer")
    options = "--name", "word2vec", "--top", 3, "--output", tmp_path / file
    result = invoke_cli("vectors", "sea", "--data-dir", data_dir, *options)
    assert result.stdout.splitlines() == [
        f"sea\t{word}\t{cosine:.3f}" for word, cosine in vectors.nearest("sea", 3)
    ]
    exported = KeyedVectors.load_word2vec_format(tmp_path / file, binary=file.endswith(".bin"))
    assert exported.index_to_key == vectors.words_
    actual, expected = vectors.nearest("sea", 100), exported.most_similar("sea", topn=100)
    np.testing.assert_allclose(
        [dict(actual)[word] for word, _ in expected], [cosine for _, cosine in expected], 1e-5
    )
    assert len(actual) == len(expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give a WORD"),
        (["sea"], "choose one with --name"),
        (["sea", "--name", "glove"], "'word2vec'"),
        (["zzz", "--name", "word2vec"], "'zzz' has no vector"),
    ],
)
def test_invalid_arguments_error_states_remedy(data_dir, arguments, message):
    result = invoke_cli("vectors", "--data-dir", data_dir, *arguments)
    assert result.exit_code == 1
    assert message in result.output


def test_model_without_vectors_reports_error(trained):
    assert "has no word vectors" in invoke_cli("vectors", "sea", "--data-dir", trained).output


def test_export_does_not_overwrite_model(data_dir, tmp_path):
    model = get_latest_version(data_dir, "model.zip").copy(tmp_path / "model.bin")
    result = invoke_cli("vectors", "--model", model, "--name", "word2vec", "--output", model)
    assert "would overwrite" in result.output
