"""Downloads, against an in-process mock of the Hub. No socket is opened."""

import hashlib

import numpy as np
import pandas as pd
import pytest

pytest.importorskip("torch")
pytest.importorskip("transformers")

from huggingface_hub import constants, set_client_factory
from huggingface_hub.utils import httpx
from huggingface_hub.utils._http import default_client_factory
from transformers import modeling_utils

from author_id.errors import UserError
from author_id.models.pretrained.encoder import Encoder
from tests.models.pretrained.tiny_models import write_model

COMMIT = "b" * 40


@pytest.fixture
def conversion_calls(monkeypatch):
    calls = []

    def record_conversion(name, **_):
        calls.append(name)
        return None, None, None

    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    monkeypatch.setattr(modeling_utils, "auto_conversion", record_conversion)
    return calls


@pytest.fixture
def repository(tmp_path, monkeypatch, conversion_calls):
    """Yield the directory whose files the mock serves."""
    directory = tmp_path / "repository"
    write_model(directory, "bert")

    def handle_request(request):
        if request.url.path.startswith("/api/"):
            return httpx.Response(200, json={"id": "example/tiny", "sha": COMMIT})
        path, headers = directory / request.url.path.rpartition("/")[2], {"X-Repo-Commit": COMMIT}
        if not path.is_file():
            return httpx.Response(404, headers=headers | {"X-Error-Code": "EntryNotFound"})
        content = path.read_bytes()
        headers["ETag"] = hashlib.sha256(content).hexdigest()
        return httpx.Response(200, headers=headers, content=content)

    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    set_client_factory(lambda: httpx.Client(transport=httpx.MockTransport(handle_request)))
    yield directory
    set_client_factory(default_client_factory)


def fit_encoder():
    texts = pd.DataFrame({"text": ["the sea and the ship", "the moor and the hound"]})
    return Encoder(english_model="example/tiny", epochs=1).fit(texts, np.arange(2))


def test_downloaded_model_records_revision(repository):
    assert fit_encoder().__getstate__()["revision_"] == COMMIT


def test_repository_without_safetensors_is_not_converted(repository, conversion_calls):
    (repository / "model.safetensors").rename(repository / "pytorch_model.bin")
    with pytest.raises(UserError, match="could not be downloaded as safetensors"):
        fit_encoder()
    assert conversion_calls == []
