"""The `author-id` command."""

import atexit
import gc
import io
import pkgutil
import sys
from typing import Any

import click

from author_id.errors import find_user_error, format_error
from author_id.utils.escaping import escape_control_characters
from author_id.utils.files import record_files
from author_id.utils.redaction import redact_text

# Imports create about a million long-lived objects, which the garbage collector would rescan.
gc.set_threshold(1_000_000)
atexit.register(gc.freeze)
# A pipe may have a legacy code page. `kedro` imports this module too, for its project commands.
if isinstance(sys.stdout, io.TextIOWrapper):
    sys.stdout.reconfigure(errors="backslashreplace")

# Each is defined under that name in the module of that name.
_COMMAND_NAMES = (
    *("train", "predict", "explain", "evaluate", "verify", "explore", "serve"),
    *("runs", "phrases", "vectors"),
)

# Kedro looks here for commands that the project adds to `kedro`.
cli = click.Group()


class _CommandGroup(click.Group):
    """Imports a command when needed, records its files, and reports its errors in one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMAND_NAMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMAND_NAMES:
            return None
        return pkgutil.resolve_name(f"{__name__}.{cmd_name}:{cmd_name}")

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with record_files():
                return super().invoke(ctx)
        except click.UsageError as error:
            # Usage errors quote the arguments.
            if (message := redact_text(error.format_message())) != error.format_message():
                raise click.UsageError(message, error.ctx) from None
            raise
        except BrokenPipeError:
            # click exits without a message when the reader of a pipe has closed it.
            raise
        except Exception as error:
            if user_error := find_user_error(error):
                message = str(user_error)
            elif isinstance(error, OSError):
                message = f"A file operation failed ({format_error(error)})."
            else:
                raise
            raise click.ClickException(escape_control_characters(message)) from None


@click.group(cls=_CommandGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="author-id")
def main() -> None:
    """Who wrote this text?"""
