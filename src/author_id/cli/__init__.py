"""The `author-id` command."""

import atexit
import gc
import pkgutil
from typing import Any

import click

from author_id.errors import UserError, find_user_error
from author_id.utils.escaping import escape_control_characters, escape_unencodable_output
from author_id.utils.redaction import redact_text

# Imports create about a million long-lived objects, which the garbage collector would rescan.
gc.set_threshold(1_000_000)
atexit.register(gc.freeze)
# A pipe may have a legacy code page. `kedro` imports this module too, for its project commands.
escape_unencodable_output()

# Each is defined under that name in the module of that name.
_COMMAND_NAMES = (
    *("train", "predict", "explain", "verify", "explore", "serve"),
    *("runs", "phrases", "vectors"),
)

# Kedro looks here for commands that the project adds to `kedro`.
cli = click.Group()


class _CommandGroup(click.Group):
    """Imports a command when it is needed, and reports a `UserError` without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMAND_NAMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMAND_NAMES:
            return None
        return pkgutil.resolve_name(f"{__name__}.{cmd_name}:{cmd_name}")

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (UserError, MemoryError) as error:
            message = escape_control_characters(str(find_user_error(error)))
            raise click.ClickException(message) from None
        except click.UsageError as error:
            # Usage errors quote the arguments.
            if (message := redact_text(error.format_message())) != error.format_message():
                raise click.UsageError(message, error.ctx) from None
            raise


@click.group(
    cls=_CommandGroup,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="author-id")
def main() -> None:
    """Who wrote this text?"""
