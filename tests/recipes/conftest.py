import numpy as np
import pytest

from tests.recipes.corpora import CORPORA


@pytest.fixture(scope="session")
def vector_file(tmp_path_factory):
    """A GloVe file with a random vector for each word of the synthetic corpora."""
    texts = " ".join(text for generate in CORPORA.values() for text in generate(0)["text"])
    words = sorted(set(texts.lower().replace(".", " ").split()))
    table = np.random.default_rng(0).normal(size=(len(words), 32)).round(4)
    path = tmp_path_factory.mktemp("vectors") / "glove.txt"
    lines = [" ".join([word, *map(str, row)]) for word, row in zip(words, table, strict=True)]
    path.write_text("\n".join(lines), encoding="utf-8")
    return str(path)


@pytest.fixture(autouse=True)
def use_one_thread(monkeypatch):
    """Small models spend more time synchronising threads than computing."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
