"""Start real servers on a free loopback port."""

import base64
import re
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import httpx2
import pytest
import uvicorn

from tests.runs.project import start_program

LABELS = {
    "coast": "<img src=x onerror=console.error(1)>",
    "field": "='\"></option><script>console.error(2)</script>",
    "town": "Достоевский",
}
COAST_TEXT = "The sea and the gull, upon the tide; salt rope."
FIELD_TEXT = "The barley and the hedge, whilst the lark was not furrow."
TOKEN = "0123456789abcdef"
TIMEOUT_SECONDS = 60


@dataclass
class Server:
    url: str
    client: httpx2.Client
    process: subprocess.Popen


def create_client(url):
    return httpx2.Client(base_url=url, timeout=TIMEOUT_SECONDS, trust_env=False)


@contextmanager
def start_server(*options, **variables):
    """Run `author-id serve` in a process."""
    with connect_to_process(
        start_program("author-id", "serve", "--port", 0, *options, **variables)
    ) as server:
        yield server


@contextmanager
def connect_to_process(process):
    """Wait until `process` prints its URL, and kill it on exit."""
    with process:
        try:
            first_line = process.stdout.readline()
            match = re.search(r"http://127\.0\.0\.1:\d+", first_line)
            if not match:
                with suppress(subprocess.TimeoutExpired):
                    first_line += process.communicate(timeout=5)[0]
                pytest.fail(f"The server printed something other than its URL: {first_line}")
            with create_client(match[0]) as client:
                yield Server(match[0], client, process)
        finally:
            process.kill()


@contextmanager
def serve_in_thread(app):
    """Run `app` in this process, where a test can patch it, and yield a client."""
    uvicorn_server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=uvicorn_server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            with create_client(url) as client:
                yield client
        finally:
            uvicorn_server.should_exit = True
            thread.join(TIMEOUT_SECONDS)


def encode_file(name, content):
    content = content.encode() if isinstance(content, str) else content
    return {"name": name, "content": base64.b64encode(content).decode()}


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result
