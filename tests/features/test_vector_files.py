import gzip
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from author_id.errors import UserError
from author_id.features.vector_files import read_vectors
from tests.io.documents import build_zip

GLOVE_TEXT = "the 1 2\ncafé -0.5 1e-3\n2010 3 4\n"
EXPECTED = {"the": [1, 2], "café": [-0.5, np.float32(1e-3)], "2010": [3, 4]}


def read_as_lists(path, words=(), top_count=100):
    return {word: row.tolist() for word, row in read_vectors(path, words, top_count).items()}


@pytest.mark.parametrize(
    "text",
    [
        GLOVE_TEXT,
        "3 2\n" + GLOVE_TEXT,
        "\ufeff3 2\r\n" + GLOVE_TEXT.replace("\n", " \r\n"),
        "\n" + GLOVE_TEXT.replace("\n", "\n\n"),
        GLOVE_TEXT.replace(" ", "\t"),
        GLOVE_TEXT.rstrip(),
        GLOVE_TEXT + ". . . 7 8\nat name@example.org 9 9\nthe 0 0\n",
    ],
)
def test_reads_text_format_variants(tmp_path, text):
    (tmp_path / "v.txt").write_bytes(text.encode())
    assert read_as_lists(tmp_path / "v.txt") == EXPECTED


def test_reads_compressed_file(tmp_path):
    (tmp_path / "v [1].txt.gz").write_bytes(gzip.compress(GLOVE_TEXT.encode()))
    assert read_as_lists(tmp_path / "v [1].txt.gz") == EXPECTED


def test_lowercase_words_use_first_casing(tmp_path):
    (tmp_path / "v.txt").write_text("the 1 1\nParis 2 2\nparis 3 3\nrare 4 4\n")
    assert read_as_lists(tmp_path / "v.txt", ["paris"], 1) == {"the": [1, 1], "paris": [2, 2]}
    assert read_as_lists(tmp_path / "v.txt", ["paris", "Paris"], 0) == {
        "Paris": [2, 2],
        "paris": [3, 3],
    }


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    words=st.lists(
        st.text("abé語01.", min_size=1, max_size=4), min_size=1, max_size=6, unique=True
    ),
    size=st.integers(2, 9),
    seed=st.integers(0, 1000),
    file_format=st.sampled_from(
        ["text", "binary", "glove", "gensim", "gensim with separate arrays"]
    ),
)
def test_reads_every_gensim_format(tmp_path_factory, words, size, seed, file_format):
    table = np.random.default_rng(seed).normal(size=(len(words), size)).astype(np.float32)
    gensim = pytest.importorskip("gensim.models")
    keyed_vectors, path = (
        gensim.KeyedVectors(size),
        str(tmp_path_factory.mktemp("vectors") / "file"),
    )
    keyed_vectors.add_vectors(words, table)
    if file_format.startswith("gensim"):
        keyed_vectors.save(path, separately=[] if file_format == "gensim" else ["vectors"])
    else:
        keyed_vectors.save_word2vec_format(
            path, binary=file_format == "binary", write_header=file_format != "glove"
        )
    assert read_as_lists(path) == dict(zip(words, table.tolist(), strict=True))


def test_reads_full_gensim_model(tmp_path):
    gensim = pytest.importorskip("gensim.models")
    model = gensim.Word2Vec([["raven", "whale"]], vector_size=4, min_count=1, workers=1)
    model.save(str(tmp_path / "model"))
    assert read_as_lists(tmp_path / "model")["raven"] == model.wv["raven"].tolist()


def test_pickle_does_not_execute_code(tmp_path):
    class OpensFile:
        def __reduce__(self):
            return open, (str(tmp_path / "created"), "w")

    (tmp_path / "v.kv").write_bytes(pickle.dumps(OpensFile()))
    with pytest.raises(UserError, match="a pickle without gensim word vectors"):
        read_as_lists(tmp_path / "v.kv")
    assert not (tmp_path / "created").exists()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a word followed by numbers"),
        (b"id,text\n1,hello\n", "not a word followed by numbers"),
        (GLOVE_TEXT.encode("utf-16"), "UTF-8"),
        (b"the 1 2\rof 3 4\r", "carriage returns"),
        (b"the 1 2\nof 3", "'of' has 1 numbers, not 2"),
        (b"the 1 2\nof 3 nan\n", "not finite"),
        (b"5 2\nthe 1 2\n", "declares 5 words but it has 1"),
        (b"2 2\nthe " + bytes(8) + b"of " + bytes(3), "declares 2 words but it has 1"),
        (pickle.dumps([1, 2]), "a pickle without gensim word vectors"),
    ],
)
def test_invalid_file_error_states_cause(tmp_path, data, cause):
    (tmp_path / "v").write_bytes(data)
    with pytest.raises(UserError, match=cause):
        read_as_lists(tmp_path / "v")


def test_archive_of_several_vector_files_is_rejected_with_their_names(tmp_path):
    files = {"README": "About", "a.50d.txt": "sea 1 2\n"}
    (tmp_path / "a.zip").write_bytes(build_zip(files))
    assert read_vectors(tmp_path / "a.zip", ["sea"], 0)["sea"].tolist() == [1, 2]
    (tmp_path / "a.zip").write_bytes(build_zip(files | {"a.100d.txt": "sea 1 2 3\n"}))
    with pytest.raises(UserError, match=r"'a.50d.txt', 'a.100d.txt'\); unpack one"):
        read_vectors(tmp_path / "a.zip", ["sea"], 0)
