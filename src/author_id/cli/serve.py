from contextlib import suppress
from typing import Any

import click

from author_id.cli import options
from author_id.server.limits import Limits


def _make_limit_option(name: str, description: str) -> Any:
    return click.option(
        f"--{name.replace('_', '-')}",
        type=click.IntRange(min=1),
        default=getattr(Limits, name),
        show_default=True,
        metavar="N",
        help=description,
    )


@click.command()
@options.data_dir
@options.model
@options.run
@options.env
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
@options.trust
def serve(
    data_dir: str | None,
    model: str | None,
    run: str | None,
    env: str | None,
    host: str,
    port: int,
    token: str | None,
    trust: tuple[str, ...],
    **limits: int,
) -> None:
    """Serve a model over HTTP, with a web page."""
    from author_id.runs.records.data_directory import find_model_location

    location = find_model_location(model, data_dir, run, env)

    from author_id.server.startup import run_server

    with suppress(KeyboardInterrupt):
        run_server(location, trust, (host, port), token, Limits(**limits), _print_url)


def _print_url(url: str) -> None:
    click.echo(f"Serving on {url} (press Ctrl+C to stop)", err=True)
