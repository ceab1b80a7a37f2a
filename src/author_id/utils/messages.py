"""Print the messages of a command."""

import click

from author_id.utils.escaping import escape_control_characters
from author_id.utils.redaction import redact_text


def print_line(text: str, is_note: bool = False) -> None:
    """Print `text` without credentials or control characters; a note goes to standard error."""
    click.echo(escape_control_characters(redact_text(text)), err=is_note)


def print_notes(*notes: str) -> None:
    for note in notes:
        print_line(note, is_note=True)
