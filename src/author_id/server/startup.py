"""Load the model, bind the socket and run uvicorn."""

import asyncio
import gc
import ipaddress
import re
import signal
import socket
import sys
from collections.abc import Callable, Collection
from functools import partial

import uvicorn

from author_id.attribution.prediction_table import build_prediction_table
from author_id.corpus.documents import as_documents
from author_id.errors import UserError, format_error
from author_id.persistence.archive import load_model, read_format_version
from author_id.server.app import create_app
from author_id.server.limits import Limits
from author_id.server.schemas import ModelDescription
from author_id.server.service import ServedModel, Service

_TOKEN_PATTERN = re.compile(r"[!-~]{16,}")
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
_GC_THRESHOLD = 10_000
# A short request waits this long for the GIL each time that a long request holds it.
_SWITCH_INTERVAL_SECONDS = 0.0005


def run_server(
    find_model: Callable[[], tuple[str, str | None]],
    trust: Collection[str],
    address: tuple[str, int],
    token: str | None,
    limits: Limits,
    report: Callable[[str], None],
) -> None:
    """Serve until SIGINT or SIGTERM, and then let the requests in flight finish.

    `find_model` returns the model's location and run id. It is called again on each SIGHUP.
    """
    load = partial(load_served_model, find_model, trust)
    with _bind_socket(*address, token) as listener:
        host, port, *_ = listener.getsockname()
        url_host = f"[{host}]" if ":" in host else host
        service = Service(load(), limits)
        allowed_hosts = [*_LOOPBACK_NAMES, url_host, address[0]] if _is_loopback(host) else None
        config = uvicorn.Config(
            create_app(service, limits, token, allowed_hosts),
            log_level="warning",
            # The access log would record a text that a client puts in a query string.
            access_log=False,
            server_header=False,
            ws="none",
            workers=1,
            # Without it, a client that has stopped reading keeps the server from exiting.
            timeout_graceful_shutdown=limits.shutdown_seconds,
        )
        _tune_interpreter()

        async def serve() -> None:
            if hasattr(signal, "SIGHUP"):
                # That queue has one thread, so no two reloads or thread-unsafe calls overlap.
                reload = partial(_reload_model, service, load, report)
                loop = asyncio.get_running_loop()
                loop.add_signal_handler(signal.SIGHUP, service.long_queue.submit, reload)
            listener.listen(config.backlog)
            report(f"Serving on http://{url_host}:{port} (press Ctrl+C to stop)")
            await uvicorn.Server(config).serve([listener])

        asyncio.run(serve(), loop_factory=config.get_loop_factory())


def load_served_model(
    find_model: Callable[[], tuple[str, str | None]], trust: Collection[str]
) -> ServedModel:
    """Return the model that `find_model` locates, ready for requests."""
    location, run_id = find_model()
    pipeline, _ = load_model(location, trust)
    # The first prediction compiles the loops and validates the model.
    build_prediction_table(pipeline, as_documents(["A text, to start with."]), open_set=False)
    description = ModelDescription(
        run=run_id,
        labels=pipeline.labels,
        preset=pipeline.plan.preset,
        scores=pipeline.cv_metrics,
        format=read_format_version(location),
    )
    return ServedModel(pipeline, description)


def _reload_model(
    service: Service, load: Callable[[], ServedModel], report: Callable[[str], None]
) -> None:
    try:
        service.model = load()
    except Exception as error:
        report(f"The reload failed, so the previous model is still served: {format_error(error)}.")
    else:
        run_id = service.model.description.run
        report(f"Reloaded the model{f' of the run {run_id}' if run_id else ''}.")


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


def _tune_interpreter() -> None:
    # The commands defer garbage collection, which suits only a short-lived process.
    gc.freeze()
    gc.set_threshold(_GC_THRESHOLD)
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
