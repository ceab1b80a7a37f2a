"""Load the model, bind the socket and run uvicorn."""

import gc
import ipaddress
import re
import socket
import sys
from collections.abc import Callable, Collection

import uvicorn

from author_id.attribution.model import FittedPipeline
from author_id.attribution.prediction_table import build_prediction_table
from author_id.corpus.documents import as_documents
from author_id.errors import UserError
from author_id.persistence.archive import load_model, read_format_version
from author_id.server.app import create_app
from author_id.server.limits import Limits
from author_id.server.schemas import ModelDescription

_TOKEN_PATTERN = re.compile(r"[!-~]{16,}")
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
_GC_THRESHOLD = 10_000
# A short request waits this long for the GIL each time that a long request holds it.
_SWITCH_INTERVAL_SECONDS = 0.0005


def run_server(
    model_location: str,
    trust: Collection[str],
    address: tuple[str, int],
    token: str | None,
    limits: Limits,
    report_url: Callable[[str], None],
) -> None:
    """Serve until SIGINT or SIGTERM, and then let the requests in flight finish."""
    with _bind_socket(*address, token) as listener:
        host, port, *_ = listener.getsockname()
        url_host = f"[{host}]" if ":" in host else host
        pipeline, _ = load_model(model_location, trust)
        description = ModelDescription(
            labels=pipeline.labels,
            preset=pipeline.plan.preset,
            scores=pipeline.cv_metrics,
            format=read_format_version(model_location),
        )
        allowed_hosts = [*_LOOPBACK_NAMES, url_host, address[0]] if _is_loopback(host) else None
        app = create_app(pipeline, description, limits, token, allowed_hosts)
        _prepare_process(pipeline)
        # The access log would record a text that a client puts in a query string.
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, server_header=False, ws="none", workers=1
        )
        listener.listen(config.backlog)
        report_url(f"http://{url_host}:{port}")
        uvicorn.Server(config).run([listener])


def _bind_socket(host: str, port: int, token: str | None) -> socket.socket:
    if token is not None and not _TOKEN_PATTERN.fullmatch(token):
        raise UserError(
            "The token must have at least 16 ASCII characters and no spaces; generate one with "
            "`openssl rand -hex 16`."
        )
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if token is None and not _is_loopback(str(address[0])):
            raise UserError(
                f"Other machines can reach --host {host}, so it needs a token; set the environment "
                "variable AUTHOR_ID_TOKEN, or omit --host."
            )
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise UserError(
            f"The server cannot listen on {host}:{port} ({getattr(error, 'strerror', error)}); "
            "choose another --host or --port."
        ) from None
    # Accepted sockets inherit this; without it, each small response waits for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _is_loopback(ip_address: str) -> bool:
    return ipaddress.ip_address(ip_address).is_loopback


def _prepare_process(pipeline: FittedPipeline) -> None:
    # The first prediction compiles the loops and validates the model.
    build_prediction_table(pipeline, as_documents(["A text, to start with."]), open_set=False)
    # The commands defer garbage collection, which suits only a short-lived process.
    gc.freeze()
    gc.set_threshold(_GC_THRESHOLD)
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
