import pytest

from author_id import Attributor
from tests.server.support import LABELS, start_server
from tests.support import generate_corpus


@pytest.fixture(scope="session")
def model_path(tmp_path_factory):
    """A model whose labels contain markup, a formula and non-Latin characters."""
    corpus, path = generate_corpus(240), tmp_path_factory.mktemp("served") / "model.zip"
    Attributor(preset="word_lm").fit(corpus["text"], corpus["author"].map(LABELS)).save(path)
    return path


@pytest.fixture(scope="session")
def server(model_path):
    with start_server("--model", model_path, "--max-request-mb", 1, "--max-texts", 50) as started:
        yield started


@pytest.fixture(scope="session")
def token_server(model_path):
    with start_server("--model", model_path, AUTHOR_ID_TOKEN="0123456789abcdef") as started:
        yield started
