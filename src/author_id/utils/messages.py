"""Print the messages of a command."""

import click

from author_id.utils.escaping import escape_control_characters
from author_id.utils.redaction import redact_text


def print_notes(*notes: str) -> None:
    """Print each of `notes` to standard error, without credentials or control characters."""
    for note in notes:
        click.echo(escape_control_characters(redact_text(note)), err=True)
