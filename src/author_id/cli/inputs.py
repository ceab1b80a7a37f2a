"""Load the model and the input texts of a command."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from author_id.cli.messages import print_notes
from author_id.cli.options import get_input_parameters, merge_options
from author_id.corpus.documents import as_documents
from author_id.errors import UserError
from author_id.persistence.archive import load_model
from author_id.runs.records.data_directory import find_model_location
from author_id.utils.diagnostics import get_notes, take_new_notes

if TYPE_CHECKING:
    import pandas as pd

    from author_id.attribution.model import FittedPipeline


def find_model(
    model: str | None, data_dir: str | None, run: str | None, env: str | None
) -> tuple[str, str | None]:
    """Return the model's location, and its run's id unless `model` names a file."""
    location = find_model_location(model, data_dir, run, env)
    # The version of a dataset is the id of the run that saved it.
    return location, None if model else PurePosixPath(location).parent.name


def load_model_and_texts(
    path: str | None,
    texts: tuple[str, ...],
    *,
    model: str | None,
    data_dir: str | None,
    run: str | None,
    trust: tuple[str, ...],
    env: str | None,
    **settings: Any,
) -> tuple[FittedPipeline, Iterator[pd.DataFrame]]:
    """Return the fitted pipeline, and lazy batches of the documents in `path` or `texts`."""
    if (path is None) == (not texts):
        raise UserError(
            "Give either INPUT (a file, a directory, or - for standard input) or --text."
        )
    input_parameters = get_input_parameters(merge_options(**settings))
    if texts and input_parameters.get("group_by"):
        raise UserError("--group-by needs a table or a directory as INPUT; --text has no columns.")
    pipeline, _ = load_model(find_model_location(model, data_dir, run, env), trust)
    if path is None:
        return pipeline, iter([as_documents(texts)])
    return pipeline, _iter_batches(path, pipeline.input_options | input_parameters)


def _iter_batches(path: str, input_parameters: dict[str, Any]) -> Iterator[pd.DataFrame]:
    """Yield batches of documents, and print their diagnostics to standard error."""
    from author_id.io.options import InputOptions
    from author_id.io.reading import iter_documents

    seen_notes: set[str] = set()
    for batch in iter_documents(path, InputOptions.from_parameters(input_parameters)):
        print_notes(*take_new_notes(get_notes(batch), seen_notes))
        yield batch
