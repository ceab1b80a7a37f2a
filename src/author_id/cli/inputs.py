"""Load the model and the input texts of a command."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from author_id.cli.options import merge_options
from author_id.cli.overwrite_guard import reject_overwrite, reject_stdout_to_input
from author_id.errors import UserError
from author_id.persistence.archive import load_model
from author_id.runs.records.data_directory import find_model_location
from author_id.utils.escaping import escape_control_characters

if TYPE_CHECKING:
    import pandas as pd

    from author_id.attribution.model import FittedPipeline


def load_model_and_texts(
    path: str | None,
    texts: tuple[str, ...],
    output: str | None,
    *,
    model: str | None,
    data_dir: str | None,
    run: str | None,
    trust: tuple[str, ...],
    env: str | None = None,
    **settings: Any,
) -> tuple[FittedPipeline, Iterator[pd.DataFrame]]:
    """Return the fitted pipeline, and lazy batches of the documents in `path` or `texts`."""
    if (path is None) == (not texts):
        raise UserError(
            "Give either INPUT (a file, a directory, or - for standard input) or --text."
        )
    location = find_model_location(model, data_dir, run, env)
    reject_overwrite(output, [path, location])
    reject_stdout_to_input([path, location])
    pipeline, _ = load_model(location, trust)
    return pipeline, _iter_batches(path, texts, pipeline.input_options, merge_options(**settings))


def _iter_batches(
    path: str | None,
    texts: tuple[str, ...],
    training_options: dict[str, Any],
    params: dict[str, Any],
) -> Iterator[pd.DataFrame]:
    """Yield batches of documents, and print their diagnostics to standard error."""
    from author_id.corpus.documents import as_documents
    from author_id.io.options import InputOptions
    from author_id.io.reading import iter_documents
    from author_id.utils.diagnostics import get_notes, take_new_notes

    if path is None:
        yield as_documents(texts)
        return
    if invalid_names := set(params) - {"input"}:
        raise UserError(
            f"The saved model fixes `{invalid_names.pop()}`; here --set takes only input.NAME."
        )
    options = InputOptions.from_parameters(training_options | params.get("input", {}))
    seen_notes: set[str] = set()
    for batch in iter_documents(path, options):
        for note in take_new_notes(get_notes(batch), seen_notes):
            click.echo(escape_control_characters(note), err=True)
        yield batch
