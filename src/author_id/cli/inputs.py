"""Load the model and the input texts of a command."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

import pandas as pd

from author_id.attribution.model import FittedPipeline
from author_id.cli.options import get_input_parameters, merge_options
from author_id.corpus.documents import as_documents
from author_id.errors import UserError
from author_id.io.options import InputOptions
from author_id.persistence.archive import load_model
from author_id.runs.records.data_directory import find_model_location
from author_id.utils.diagnostics import get_notes, take_new_notes
from author_id.utils.messages import print_notes


def load_selected_model(
    trust: tuple[str, ...], **selection: Any
) -> tuple[FittedPipeline, int, str | None]:
    """Return the model that `options.model_selection` names, its format, and its run's id."""
    location = find_model_location(**selection)
    # The version of a dataset is the id of the run that saved it.
    run_id = None if selection["model"] else PurePosixPath(location).parent.name
    pipeline, metadata = load_model(location, trust)
    return pipeline, metadata["format"], run_id


def load_model_and_texts(
    path: str | None,
    texts: tuple[str, ...],
    params: dict[str, Any],
    encoding: str | None,
    group_by: str | None,
    **selection: Any,
) -> tuple[FittedPipeline, Iterator[pd.DataFrame]]:
    """Return the fitted pipeline, and lazy batches of the documents in `path` or `texts`."""
    if (path is None) == (not texts):
        raise UserError(
            "Give either INPUT (a file, a directory, or - for standard input) or --text."
        )
    pipeline, *_ = load_selected_model(**selection)
    input_options = get_input_options(pipeline, params, encoding, group_by)
    if path is None:
        if input_options.group_by:
            raise UserError("--group-by needs a table or a directory; --text has no columns.")
        return pipeline, iter([as_documents(texts)])
    from author_id.io.reading import iter_documents

    seen_notes: set[str] = set()
    batches = iter_documents(path, input_options)
    return pipeline, (print_new_notes(batch, seen_notes) for batch in batches)


def get_input_options(pipeline: FittedPipeline, *arguments: Any) -> InputOptions:
    """Return the model's reading options, updated with the `arguments` of `merge_options`."""
    overrides = get_input_parameters(merge_options(*arguments))
    return InputOptions.from_parameters(pipeline.input_options | overrides)


def print_new_notes(documents: pd.DataFrame, seen_notes: set[str]) -> pd.DataFrame:
    print_notes(*take_new_notes(get_notes(documents), seen_notes))
    return documents
