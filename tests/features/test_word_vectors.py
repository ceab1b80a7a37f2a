import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

from author_id.errors import UserError
from author_id.features.embedded import EmbeddedTokens, MeanVectors
from author_id.features.word_vectors import WordVectors
from author_id.text.tokens import Tokens

KeyedVectors = pytest.importorskip("gensim.models").KeyedVectors

SEA_WORDS = [f"sailing{index}" for index in range(30)]
LAND_WORDS = [f"plough{index}" for index in range(30)]


@pytest.fixture(scope="module", params=["word2vec", "fasttext"])
def fitted_vectors(request):
    rng = np.random.default_rng(0)
    rows = [rng.choice(topic, 12).tolist() for topic in [SEA_WORDS, LAND_WORDS] * 300]
    return WordVectors(request.param, size=16).fit(Tokens.from_lists(rows))


@pytest.fixture
def glove_path(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_text("the 1 0\nof 0 1\nraven 3 4\nwhale 5 6\n")
    return path


def test_nearest_words_share_topic(fitted_vectors):
    assert {word for word, _ in fitted_vectors.nearest(SEA_WORDS[0], 5)} < set(SEA_WORDS[1:])


def test_only_fasttext_embeds_unseen_word(fitted_vectors):
    mean = MeanVectors().transform(fitted_vectors.transform(Tokens.from_lists([["sailing"], []])))
    assert not mean[1].any()
    if fitted_vectors.algorithm == "fasttext":
        assert mean[0].any()
        assert fitted_vectors.nearest("sailing", 1)[0][0] in SEA_WORDS
    else:
        assert not mean[0].any()
        with pytest.raises(UserError, match="'sailing' has no vector"):
            fitted_vectors.nearest("sailing")


@pytest.mark.parametrize("name", ["vectors.txt", "vectors.bin"])
def test_gensim_reads_exported_vectors(fitted_vectors, tmp_path, name):
    pickle.loads(pickle.dumps(fitted_vectors)).export(tmp_path / name)
    exported = KeyedVectors.load_word2vec_format(tmp_path / name, binary=name.endswith(".bin"))
    embedded = fitted_vectors.transform(Tokens.from_lists([SEA_WORDS]))
    assert exported.index_to_key == fitted_vectors.words_
    np.testing.assert_array_equal(exported[SEA_WORDS], embedded.vectors[embedded.ids])


def test_row_mean_is_independent_of_batch(fitted_vectors):
    embedded = fitted_vectors.transform(
        Tokens.from_lists([LAND_WORDS, ["ploughs", SEA_WORDS[0]], SEA_WORDS])
    )
    single_row = fitted_vectors.transform(Tokens.from_lists([["ploughs", SEA_WORDS[0]]]))
    means = MeanVectors()
    np.testing.assert_allclose(
        means.transform(embedded[np.array([1])]), means.transform(single_row)
    )


@pytest.mark.slow
def test_training_is_deterministic_across_processes():
    script = (
        "from author_id.features.word_vectors import Tokens, WordVectors\n"
        "rows = [[f'word{row * step % 97}' for step in range(40)] for row in range(900)]\n"
        "print(WordVectors('fasttext', size=8).fit(Tokens.from_lists(rows)).vectors_.tobytes())"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second


@pytest.mark.parametrize("algorithm", ["word2vec", "fasttext"])
@pytest.mark.parametrize("rows", [[[], []], [["once"], ["only"]]])
def test_corpus_without_repeated_words_produces_means(algorithm, rows):
    embedded = WordVectors(algorithm, size=4).fit_transform(Tokens.from_lists(rows))
    means = MeanVectors(unit_length=True).transform(embedded)
    np.testing.assert_allclose(np.linalg.norm(means, axis=1), [len(row) for row in rows], 1e-6)


def test_pretrained_file_loads_training_words_and_top_entries(glove_path):
    vectors = WordVectors(commonest=1).fit(
        Tokens.from_lists([["Raven"]]), pretrained_vectors=glove_path
    )
    glove_path.unlink()
    assert vectors.words_ == ["the", "raven"]
    embedded = vectors.transform(Tokens.from_lists([["The", "raven", "whale"], ["raven"]]))
    assert MeanVectors().transform(embedded).tolist() == [[2, 2], [3, 4]]
    np.testing.assert_allclose(MeanVectors(unit_length=True).transform(embedded)[1], [0.6, 0.8])


def test_invalid_arguments_error_states_remedy(glove_path):
    tokens = Tokens.from_lists([["ворон"]])
    with pytest.raises(UserError, match="None of the training words"):
        WordVectors().fit(tokens, pretrained_vectors=glove_path)
    with pytest.raises(UserError, match="parameter `pretrained_vectors`"):
        WordVectors("pretrained").fit(tokens)
    with pytest.raises(UserError, match="'word2vec', 'fasttext'"):
        WordVectors("glove").fit(tokens)


def test_centring_subtracts_training_mean_and_preserves_zero_rows():
    vectors = np.array([[0, 0], [9, 9], [4, 0], [0, 4]], np.float32)
    training = EmbeddedTokens(np.array([2, 2, 2, 3, 1]), np.array([0, 5]), vectors)
    test = EmbeddedTokens(np.array([3, 1, 1]), np.array([0, 2, 3, 3]), vectors)
    means = MeanVectors(centre=True).fit(training).transform(test)
    np.testing.assert_allclose(means, [[-3, 3], [0, 0], [0, 0]])
