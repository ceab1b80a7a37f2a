from typing import Any

import click

from author_id.cli import options
from author_id.utils.escaping import escape_control_characters


@click.command()
@click.argument("path", metavar="INPUT")
@options.env
@options.encoding
@options.params
def phrases(path: str, env: str | None, **settings: Any) -> None:
    """List the French phrases in INPUT that are not in the glossary, in glossary format."""
    from author_id.configuration import Configuration
    from author_id.io.options import InputOptions
    from author_id.io.reading import read_documents
    from author_id.text.foreign import list_foreign_phrases

    configuration = Configuration(env=env, runtime_params=options.merge_options(**settings))
    input_options = InputOptions.from_parameters(configuration["parameters"]["input"])
    documents = read_documents(path, input_options, labelled=False)
    click.echo(
        escape_control_characters(list_foreign_phrases(documents, configuration.load("glossary"))),
        nl=False,
    )
