import pytest

from author_id import Attributor
from author_id.persistence.archive import FORMAT_VERSION
from author_id.server.app import create_app
from author_id.server.limits import Limits
from author_id.server.service import Service
from author_id.server.startup import prepare_model
from tests.server.support import LABELS, TOKEN, serve_in_thread, start_server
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
def token_client(model_path):
    """A client of a server that requires `TOKEN`."""
    model = prepare_model(Attributor.load(model_path).chain_, FORMAT_VERSION, None)
    with serve_in_thread(create_app(Service(model, Limits()), TOKEN, None)) as client:
        yield client
