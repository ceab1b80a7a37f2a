import gzip
import http.client
import json
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager

import pytest

from author_id import Attributor
from author_id.attribution.model import FittedPipeline
from author_id.server import guard, service
from author_id.server.app import create_app
from author_id.server.limits import Limits
from author_id.server.schemas import ModelDescription
from tests.server.support import (
    COAST_TEXT,
    TIMEOUT_SECONDS,
    TOKEN,
    encode_file,
    serve_in_thread,
    start_server,
    wait_until,
)
from tests.support import generate_corpus, invoke_cli

SHORT_BODY, LONG_BODY = {"texts": [COAST_TEXT]}, {"texts": [COAST_TEXT] * 200}


@pytest.fixture
def serve_app(model_path):
    pipeline = Attributor.load(model_path).chain_
    description = ModelDescription(run=None, labels=[], preset="", scores=None, format=2)

    def serve_with_limits(**options):
        model = pipeline, description
        return serve_in_thread(create_app(service.Service(model, Limits(**options)), None, None))

    return serve_with_limits


@contextmanager
def start_request(client, content_length, partial_body):
    """Send the headers and the start of a body to /predict, and yield the connection."""
    address = client.base_url.host, client.base_url.port
    with closing(http.client.HTTPConnection(*address, timeout=TIMEOUT_SECONDS)) as connection:
        headers = {"Content-Type": "application/json", "Content-Length": str(content_length)}
        headers["Authorization"] = f"Bearer {TOKEN}"
        connection.request("POST", "/predict", partial_body, headers)
        yield connection


def test_declared_size_gets_413_before_the_body_is_sent(server):
    with start_request(server.client, 1_000_001, b"") as connection:
        response = connection.getresponse()
        assert response.status == 413
        assert "limit of 1 MB" in json.load(response)["detail"]


def test_chunked_body_gets_413(server):
    assert server.client.post("/predict", content=iter([b" " * 300_000] * 4)).status_code == 413


@pytest.mark.parametrize(("size", "message"), [(2_000_000, "characters"), (6_000_000, "5 MB")])
def test_upload_that_unpacks_past_the_limit_gets_413(server, size, message):
    file = encode_file("a.txt.gz", gzip.compress(b"sea " * (size // 4)))
    response = server.client.post("/predict", json={"files": [file]})
    assert response.status_code == 413
    assert message in response.json()["detail"]


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]:1", 200), ("a.example", 400), ("localhost.a.example", 400)],
)
def test_host_header_must_name_loopback(server, host, status):
    assert server.client.get("/model", headers={"Host": host}).status_code == status


def test_content_type_of_a_cross_site_form_is_rejected(server):
    headers = {"Content-Type": "text/plain"}
    response = server.client.post("/predict", content=json.dumps(SHORT_BODY), headers=headers)
    assert response.status_code == 422


@pytest.mark.parametrize(
    ("authorization", "status"),
    [(f"Bearer {TOKEN}", 200), ("Bearer 0123", 401), ("Bearer é", 401), ("", 401)],
)
def test_token_protects_everything_about_the_model(token_client, authorization, status):
    client, headers = token_client, {"Authorization": authorization.encode()}
    for path in "/predict", "/explain", "/page/results", "/page/explanation":
        assert client.post(path, json=SHORT_BODY, headers=headers).status_code == status
    assert client.get("/model", headers=headers).status_code == status
    assert client.get("/health", headers=headers).status_code == 200


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--host", "0.0.0.0"], "needs a token"), (["--token", "short"], "at least 16")],
)
def test_unsafe_options_are_rejected_before_binding(options, message, monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("bound a socket"))
    result = invoke_cli("serve", "--model", "model.zip", *options)
    assert result.exit_code == 1
    assert message in result.stderr


def test_used_port_is_reported(server, model_path):
    result = invoke_cli("serve", "--model", model_path, "--port", server.client.base_url.port)
    assert result.exit_code == 1
    assert "choose another --host or --port" in result.stderr


def test_long_requests_fill_their_queue_and_do_not_block_short_ones(serve_app, monkeypatch):
    release, build_table = threading.Event(), service.build_prediction_table

    def build_table_after_release(pipeline, documents, *arguments, **options):
        assert len(documents) == 1 or release.wait(TIMEOUT_SECONDS)
        return build_table(pipeline, documents, *arguments, **options)

    monkeypatch.setattr(service, "build_prediction_table", build_table_after_release)
    with serve_app(max_queue=1) as client, ThreadPoolExecutor(3) as pool:
        futures = [pool.submit(client.post, "/predict", json=LONG_BODY) for _ in range(3)]
        rejected = next(as_completed(futures)).result()
        assert (rejected.status_code, rejected.headers["Retry-After"]) == (503, "1")
        assert client.get("/health").status_code == 200
        assert client.post("/predict", json=SHORT_BODY).status_code == 200
        assert client.post("/explain", json=SHORT_BODY).status_code == 200
        assert sum(future.done() for future in futures) == 1
        release.set()
        assert sorted(future.result().status_code for future in futures) == [200, 200, 503]
        assert client.post("/predict", json=LONG_BODY).status_code == 200


@pytest.mark.parametrize("group_by", [None, "account"])
def test_model_that_is_not_thread_safe_gives_the_same_rows(serve_app, monkeypatch, group_by):
    table = generate_corpus(40).assign(account=[*range(20)] * 2)
    body = {"files": [encode_file("a.csv", table.to_csv(index=False))], "group_by": group_by}
    with serve_app() as client:
        expected = client.post("/predict", json=body).json()
    monkeypatch.setattr(FittedPipeline, "is_thread_safe", False)
    with serve_app() as client:
        actual = client.post("/predict", json=body).json()
    for name in "id", "confidence":
        expected_column = [row[name] for row in expected["predictions"]]
        assert [row[name] for row in actual["predictions"]] == pytest.approx(expected_column)


def test_stalled_bodies_are_bounded_in_bytes_and_time(serve_app, monkeypatch):
    monkeypatch.setattr(Limits, "max_buffered_bytes", 1000)
    with serve_app() as client:
        with start_request(client, 1000, b" " * 990):
            wait_until(lambda: client.post("/predict", json=SHORT_BODY).status_code == 503)
            assert client.get("/health").status_code == 200
        wait_until(lambda: client.post("/predict", json=SHORT_BODY).status_code == 200)
        monkeypatch.setattr(guard, "BODY_TIMEOUT_SECONDS", 0.05)
        with start_request(client, 1000, b" ") as connection:
            assert connection.getresponse().status == 408


def test_internal_error_is_logged_without_the_text(serve_app, monkeypatch, caplog):
    def raise_with_text(pipeline, documents, **options):
        raise KeyError(documents["text"][0])

    monkeypatch.setattr(service, "build_prediction_table", raise_with_text)
    with serve_app() as client:
        response = client.post("/predict", json=SHORT_BODY)
    assert response.status_code == 500
    assert "KeyError" in caplog.text
    assert "gull" not in caplog.text + response.text


def test_sigterm_finishes_a_request_and_abandons_a_client_that_does_not_read(model_path):
    body = json.dumps(LONG_BODY).encode()
    # Its response repeats the id, which is larger than the buffers of the connection.
    table = "id,text\n" + "".join(f"{index}{'x' * 10_000},Sea.\n" for index in range(1000))
    large_body = json.dumps({"files": [encode_file("a.csv", table)]}).encode()
    with (
        start_server(
            "--model", model_path, "--shutdown-seconds", 2, AUTHOR_ID_TOKEN=TOKEN
        ) as server,
        start_request(server.client, len(large_body), large_body) as stalled_connection,
    ):
        assert stalled_connection.getresponse().status == 200
        with start_request(server.client, len(body), body[:100]) as connection:
            # The reply to this later request shows that the server has accepted the first.
            assert server.client.get("/model", params={"text": COAST_TEXT}).status_code == 401
            server.process.send_signal(signal.SIGTERM)
            wait_until(lambda: not is_listening(connection.host, connection.port))
            connection.send(body[100:])
            assert len(json.load(connection.getresponse())["predictions"]) == 200
        (log_line,) = server.process.communicate(timeout=TIMEOUT_SECONDS)[0].splitlines()
        assert "timeout graceful shutdown exceeded" in log_line


def is_listening(host, port):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0
