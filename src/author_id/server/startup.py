"""Load the model, bind the socket and run uvicorn."""

import asyncio
import gc
import ipaddress
import re
import signal
import socket
import sys
from collections.abc import Callable

import uvicorn

from author_id.attribution.model import FittedPipeline
from author_id.attribution.prediction_table import build_prediction_table
from author_id.corpus.documents import as_documents
from author_id.errors import UserError, format_error
from author_id.server.app import create_app
from author_id.server.limits import Limits
from author_id.server.schemas import ModelDescription
from author_id.server.service import ServedModel, Service
from author_id.utils.messages import print_notes

_TOKEN_PATTERN = re.compile(r"[!-~]{16,}")
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
_GC_THRESHOLD = 10_000
# A short request waits this long for the GIL each time that a long request holds it.
_SWITCH_INTERVAL_SECONDS = 0.0005
# The highlighted words and the charts have inline styles.
_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_RESPONSE_HEADERS = [
    ("content-security-policy", _CONTENT_SECURITY_POLICY),
    ("x-content-type-options", "nosniff"),
    ("cache-control", "no-store"),
]

# Returns the model, its archive format and the id of its run.
type ModelLoader = Callable[[], tuple[FittedPipeline, int, str | None]]


def run_server(
    load_model: ModelLoader, address: tuple[str, int], token: str | None, limits: Limits
) -> None:
    """Serve until SIGINT or SIGTERM, and call `load_model` again on each SIGHUP."""
    with _bind_socket(*address, token) as listener:
        host, port, *_ = listener.getsockname()
        url_host = f"[{host}]" if ":" in host else host
        service = Service(prepare_model(*load_model()), limits)
        allowed_hosts = [*_LOOPBACK_NAMES, url_host, address[0]] if _is_loopback(host) else None
        config = uvicorn.Config(
            create_app(service, token, allowed_hosts),
            log_level="warning",
            # The access log would record a text that a client puts in a query string.
            access_log=False,
            server_header=False,
            ws="none",
            lifespan="off",
            headers=_RESPONSE_HEADERS,
            # Without it, a client that has stopped reading keeps the server from exiting.
            timeout_graceful_shutdown=limits.shutdown_seconds,
        )
        # The commands defer garbage collection, which suits only a short-lived process.
        gc.freeze()
        gc.set_threshold(_GC_THRESHOLD)
        sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)

        async def serve() -> None:
            if hasattr(signal, "SIGHUP"):
                # That queue has one thread, so no two reloads or thread-unsafe calls overlap.
                submit, loop = service.long_queue.executor.submit, asyncio.get_running_loop()
                loop.add_signal_handler(signal.SIGHUP, submit, _reload_model, service, load_model)
            listener.listen(config.backlog)
            print_notes(f"Serving on http://{url_host}:{port} (press Ctrl+C to stop)")
            await uvicorn.Server(config).serve([listener])

        asyncio.run(serve(), loop_factory=config.get_loop_factory())


def prepare_model(pipeline: FittedPipeline, archive_format: int, run_id: str | None) -> ServedModel:
    """Return `pipeline`, ready for requests, with its description."""
    # The first prediction compiles the loops and validates the model.
    build_prediction_table(pipeline, as_documents(["A text, to start with."]), open_set=False)
    description = ModelDescription(
        run=run_id,
        labels=pipeline.labels,
        preset=pipeline.plan.preset,
        scores=pipeline.cv_metrics,
        format=archive_format,
    )
    return pipeline, description


def _reload_model(service: Service, load_model: ModelLoader) -> None:
    try:
        _, description = service.model = prepare_model(*load_model())
    except Exception as error:
        message = f"The reload failed, so the previous model is still served: {format_error(error)}"
    else:
        message = f"Reloaded the model{f' of the run {description.run}' if description.run else ''}"
    print_notes(f"{message}.")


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
