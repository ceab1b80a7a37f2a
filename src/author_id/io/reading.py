"""Read any input as a documents table: `document`, `text` and the input's other columns."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import replace
from functools import partial
from io import BytesIO
from typing import Any

import pandas as pd

from author_id.errors import UserError, format_names
from author_id.io.entries import BATCH_ROWS, Directory, File, Source
from author_id.io.layouts import splits
from author_id.io.layouts.file_documents import iter_file_documents
from author_id.io.layouts.ground_truth import look_up_labels, read_answers
from author_id.io.layouts.manifests import list_manifest_files
from author_id.io.layouts.splits import Paths, Role, is_unknown_label
from author_id.io.layouts.table_documents import open_table
from author_id.io.options import Columns, InputOptions, LabelMode
from author_id.io.sources import locate_source, unwrap_source
from author_id.io.tables.batches import PlainTextError, concatenate_batches
from author_id.utils.diagnostics import add_notes
from author_id.utils.files import Location


def read_documents(
    path: Paths, options: InputOptions | None = None, labelled: bool = True
) -> pd.DataFrame:
    """Read the documents at `path`; the result has a `label` column only if `labelled`."""
    options = options or InputOptions()
    if not labelled:
        return read_test_documents(path, options, with_labels=False)
    tables, first = {}, None
    for source in _locate_training_sources(path, options):
        # Each table uses the first one's columns if it has them, and is detected otherwise.
        documents = read_source(source, replace(options, trained_on=first), "required")
        columns = get_source_columns(documents)
        # In a table without labels, another column may be detected in their place.
        if first and columns and columns.label in {*first.headers} - {first.label}:
            raise UserError(
                f"{source} lacks the label column {first.label!r} of the first table; add it."
            )
        first = first or columns
        tables[source.display_path] = documents
    return drop_unknown_rows(_merge_documents(tables), options)


def read_test_documents(
    path: Paths, options: InputOptions, is_bundled: bool = False, with_labels: bool = True
) -> pd.DataFrame:
    """Read the test documents at `path`, which is the training input if `is_bundled`.

    The result has a `label` column if `with_labels` and the input has labels.
    """
    tables = {}
    for source in splits.locate_inputs(path, options):
        if not is_bundled:
            part = splits.select_input(source, "test", options)
        elif split := splits.select_split(source, "test", not options.learn_unknown):
            part = unwrap_source(split)
        else:
            for part in splits.list_training_sources(source, options):
                documents = read_source(part, options, "optional")
                if "label" in documents and (is_test := is_unknown_label(documents["label"])).any():
                    documents = documents[is_test].drop(columns="label")
                    tables[str(part)] = documents.reset_index(drop=True)
            continue
        tables[str(part)] = read_source(part, options, "optional" if with_labels else "ignored")
    if not tables:
        raise UserError("The training input contains no texts to predict; name them with --test.")
    return _merge_documents(tables)


def read_source(source: Source, options: InputOptions, label_mode: LabelMode) -> pd.DataFrame:
    """Read all of `source`; `options.with_sources` adds the columns `source` and `sha256`."""
    if options.with_sources and isinstance(source, File) and source.is_pipe:
        source = source.with_content(source.read())
    documents = concatenate_batches(_iter_batches(source, options, label_mode, is_streamed=False))
    if isinstance(source, Directory) and source.ground_truth and label_mode == "optional":
        table = read_answers(source.ground_truth, options)
        documents = documents.assign(label=look_up_labels(table, documents["document"]))
        return add_notes(documents, f"The true labels are from {source.ground_truth}.")
    return documents


def drop_unknown_rows(documents: pd.DataFrame, options: InputOptions) -> pd.DataFrame:
    """Drop the table rows with a label such as `Disputed`, which are the test input."""
    is_unknown = is_unknown_label(documents["label"])
    if options.learn_unknown or not get_source_columns(documents) or not is_unknown.any():
        return documents
    labels = format_names(documents["label"][is_unknown].unique(), 5)
    note = f"The {is_unknown.sum():,} row(s) labelled {labels} {splits.NOT_TRAINED_NOTE}"
    return add_notes(documents[~is_unknown].reset_index(drop=True), note)


def iter_upload(name: str, data: bytes, options: InputOptions) -> Iterator[pd.DataFrame]:
    """Yield unlabelled documents from the `data` of a file called `name`, with no disk access."""
    return iter_documents(File(name, name, len(data), partial(BytesIO, data)), options)


def iter_documents(
    path: Location | File, options: InputOptions | None = None, batch_rows: int = BATCH_ROWS
) -> Iterator[pd.DataFrame]:
    """Yield unlabelled documents in batches of about `batch_rows`; `-` is standard input.

    A batch contains every row of each of its series, and may repeat an earlier batch's notes.
    """
    options = options or InputOptions()
    source = splits.select_input(locate_source(path, options.where_to_get), "test", options)
    if options.group_by:
        documents = read_source(source, options, "ignored")
        sizes = documents.groupby("group_by", sort=False).size()
        batch_numbers = documents["group_by"].map((sizes.cumsum() - sizes) // batch_rows)
        yield from (batch.reset_index(drop=True) for _, batch in documents.groupby(batch_numbers))
        return
    for documents in _iter_batches(source, options, "ignored", is_streamed=True):
        for start in range(0, max(len(documents), 1), batch_rows):
            yield documents.iloc[start : start + batch_rows].reset_index(drop=True)


def has_test_input(train: Any, test: Any, options: Any = None) -> bool:
    """Return whether a run has test input: the sample corpus, `test`, or a part of `train`.

    The arguments may be the parameters of these names; `train` may also be a catalog entry.
    """
    if test is not None or isinstance(train, Mapping):
        return test is not None
    if (train := splits.convert_paths(train)) is None:
        return True
    options = InputOptions.from_parameters(options)
    # The training reader reports an invalid input.
    with suppress(UserError):
        for source in splits.locate_inputs(train, options):
            if splits.select_split(source, "test", not options.learn_unknown):
                return True
            parts = [] if options.learn_unknown else splits.list_training_sources(source, options)
            for part in parts:
                is_pipe = isinstance(part, File) and part.is_pipe
                if not is_pipe and (table := open_table(part, options, "required")):
                    labels = (batch[table.columns.label] for batch in table.batches)
                    if any(is_unknown_label(cells).any() for cells in labels):
                        return True
    return False


def list_source_paths(path: Paths, role: Role, options: InputOptions) -> list[str]:
    """Return the paths that are read for `role`: the inputs, and the files of a manifest."""
    paths = []
    for input_path in map(str, splits.expand_paths(path)):
        source = locate_source(input_path, options.where_to_get)
        # The other tables of a download must not invalidate this one's results.
        split = splits.select_split(source, role, separates_unknown=False)
        tables = split.files if split and not split.is_split else []
        paths.append((len(tables) == 1 and tables[0].location) or input_path)
        files = list_manifest_files(splits.select_input(source, role, options), options)
        paths += dict.fromkeys(file.location for file in files if file.location)
    return paths


def detect_training_columns(path: Paths, options: InputOptions) -> Columns | None:
    """Return the columns that `read_documents` uses, reading only the first rows if possible."""
    source = _locate_training_sources(path, options)[0]
    with suppress(UserError):
        table = open_table(source, options, "required")
        return table.columns if table else None
    # The first rows of a table that is sorted by label may have only one label.
    return get_source_columns(read_source(source, options, "required"))


def get_source_columns(documents: pd.DataFrame) -> Columns | None:
    """Return the columns that `documents` was read from, or None if it came from text files."""
    columns = documents.attrs.get("columns")
    return Columns(**columns) if columns else None


def _locate_training_sources(path: Paths, options: InputOptions) -> list[Source]:
    inputs = splits.locate_inputs(path, options)
    return [source for each in inputs for source in splits.list_training_sources(each, options)]


def _iter_batches(
    source: Source, options: InputOptions, label_mode: LabelMode, is_streamed: bool
) -> Iterator[pd.DataFrame]:
    notes = [*source.notes] if isinstance(source, Directory) else []
    try:
        table = open_table(source, options, label_mode, is_streamed)
    except PlainTextError as error:
        table, source, notes = None, error.file, error.notes
        options = replace(options, encoding="utf-8")
    batches = table.iter_documents() if table else iter_file_documents(source, options, label_mode)
    return (add_notes(batch, *notes) for batch in batches)


def _merge_documents(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Concatenate the documents of each source in `tables`, which is keyed by display path."""
    if len(tables) == 1:
        return next(iter(tables.values()))
    if len({"fold" in table for table in tables.values()}) > 1:
        raise UserError(
            f"Only some of {', '.join(tables)} have a fold column; add it to the others, or set "
            "input.fold=false."
        )
    documents = concatenate_batches(tables.values())
    paths = pd.Series(list(tables), dtype="str").repeat([*map(len, tables.values())])
    paths = paths.reset_index(drop=True)
    # A cumulative export repeats the rows of the previous one.
    keys = [documents[name] for name in ("document", "text", "label") if name in documents]
    is_repeat = paths != paths.groupby(keys).transform("first")
    notes = [
        f"Read {len(tables):,} inputs; skipped {is_repeat.sum():,} row(s) that are in several."
    ]
    documents, paths = documents[~is_repeat], paths[~is_repeat]
    if paths.groupby(documents["document"]).nunique().max() > 1:
        documents["document"] = paths + ":" + documents["document"]
        notes.append("The inputs use the same ids, so each id starts with its input's path.")
    return add_notes(documents.reset_index(drop=True), *notes)
