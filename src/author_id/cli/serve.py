from contextlib import suppress
from dataclasses import fields
from typing import Any

import click

from author_id.cli import options
from author_id.server.limits import Limits


def _make_limit_option(name: str, description: str) -> Any:
    return click.option(
        f"--{name.replace('_', '-')}",
        type=options.POSITIVE_INTEGER,
        default=getattr(Limits, name),
        show_default=True,
        metavar="N",
        help=description,
    )


@click.command()
@options.model_selection
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="0 selects a free port.",
)
@click.option(
    "--token",
    envvar="AUTHOR_ID_TOKEN",
    show_envvar=True,
    help="The bearer token that clients must send. Required unless --host is loopback.",
)
@_make_limit_option("max_request_mb", "The maximum size of a request.")
@_make_limit_option("max_texts", "The maximum number of texts in a request.")
@_make_limit_option("max_queue", "The maximum number of requests that wait in each queue.")
@_make_limit_option("shutdown_seconds", "The time that requests in flight get after SIGTERM.")
def serve(host: str, port: int, token: str | None, **selection: Any) -> None:
    """Serve a model over HTTP, with a web page. SIGHUP reloads the model."""
    from author_id.cli.inputs import load_selected_model
    from author_id.server.startup import run_server

    limits = Limits(**{field.name: selection.pop(field.name) for field in fields(Limits)})
    with suppress(KeyboardInterrupt):
        run_server(lambda: load_selected_model(**selection), (host, port), token, limits)
