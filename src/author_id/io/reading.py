"""Read any input as a documents table: `document`, `text` and the input's other columns."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import replace
from functools import partial
from io import BytesIO
from typing import Any

import pandas as pd

from author_id.errors import UserError, format_names
from author_id.io.entries import Directory, File
from author_id.io.layouts.file_documents import iter_file_documents
from author_id.io.layouts.ground_truth import look_up_labels
from author_id.io.layouts.splits import NOT_TRAINED_NOTE, Role, is_unknown_label, select_split
from author_id.io.layouts.table_documents import LabelMode, iter_table_documents, open_table
from author_id.io.layouts.training_sources import (
    Paths,
    expand_paths,
    list_training_sources,
    locate_inputs,
    merge_documents,
)
from author_id.io.options import Columns, InputOptions
from author_id.io.sources import get_bundled_path, locate_split, select_role
from author_id.io.tables.batches import PlainTextError, concatenate_batches, read_table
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
                f"{source.display_path} lacks the label column {first.label!r} of the "
                "first table; add it."
            )
        first = first or columns
        tables[source.display_path] = documents
    return drop_unknown_rows(merge_documents(tables), options)


def read_test_documents(
    path: Paths, options: InputOptions, is_bundled: bool = False, with_labels: bool = True
) -> pd.DataFrame:
    """Read the test documents at `path`, which is the training input if `is_bundled`.

    The result has a `label` column if `with_labels` and the input has labels.
    """
    tables = {}
    for source in locate_inputs(path, options):
        if not is_bundled or _has_test_split(source, options):
            split = select_role(source, "test", options, is_bundled)
            documents = read_source(split, options, "optional" if with_labels else "ignored")
            tables[split.display_path] = documents
            continue
        for table in list_training_sources(source, options):
            documents = read_source(table, options, "optional")
            if "label" in documents and (is_unknown := is_unknown_label(documents["label"])).any():
                documents = documents[is_unknown].drop(columns="label")
                tables[table.display_path] = documents.reset_index(drop=True)
    if not tables:
        raise UserError("The training input contains no texts to predict; name them with --test.")
    return merge_documents(tables)


def read_source(
    source: File | Directory, options: InputOptions, label_mode: LabelMode
) -> pd.DataFrame:
    """Read all of `source`; `options.with_sources` adds the columns `source` and `sha256`."""
    if options.with_sources and isinstance(source, File) and source.is_pipe:
        source = source.with_content(source.read())
    documents = concatenate_batches(list(_iter_batches(source, options, label_mode, sys.maxsize)))
    if isinstance(source, Directory) and source.ground_truth and label_mode == "optional":
        table = read_table(source.ground_truth, InputOptions(encoding=options.encoding))
        documents = documents.assign(label=look_up_labels(table, documents["document"]))
        return add_notes(documents, f"The true labels are from {source.ground_truth.display_path}.")
    return documents


def drop_unknown_rows(documents: pd.DataFrame, options: InputOptions) -> pd.DataFrame:
    """Drop the table rows with a label such as `Disputed`, which are the test input."""
    is_unknown = is_unknown_label(documents["label"])
    if options.learn_unknown or not get_source_columns(documents) or not is_unknown.any():
        return documents
    labels = format_names(documents["label"][is_unknown].unique(), 5)
    note = f"The {is_unknown.sum():,} row(s) labelled {labels} {NOT_TRAINED_NOTE}"
    return add_notes(documents[~is_unknown].reset_index(drop=True), note)


def iter_upload(name: str, data: bytes, options: InputOptions) -> Iterator[pd.DataFrame]:
    """Yield unlabelled documents from the `data` of a file called `name`, with no disk access."""
    return iter_documents(File(name, name, len(data), partial(BytesIO, data)), options)


def iter_documents(
    path: Location | File, options: InputOptions | None = None, batch_rows: int = 10_000
) -> Iterator[pd.DataFrame]:
    """Yield unlabelled documents in batches of about `batch_rows`; `-` is standard input.

    A batch contains every row of each of its series, and may repeat an earlier batch's notes.
    """
    options = options or InputOptions()
    source = locate_split(path, "test", options)
    if options.group_by:
        documents = read_source(source, options, "ignored")
        sizes = documents.groupby("group_by", sort=False).size()
        batch_numbers = documents["group_by"].map((sizes.cumsum() - sizes) // batch_rows)
        yield from (batch.reset_index(drop=True) for _, batch in documents.groupby(batch_numbers))
        return
    for documents in _iter_batches(source, options, "ignored", batch_rows):
        for start in range(0, max(len(documents), 1), batch_rows):
            yield documents.iloc[start : start + batch_rows].reset_index(drop=True)


def has_test_input(
    train: Paths | None, test: Any, options: InputOptions | Mapping[str, Any] | None = None
) -> bool:
    """Return whether a run has test input: the sample corpus, `test`, or a part of `train`."""
    if train is None or test is not None:
        return True
    options = InputOptions.from_parameters(options)
    # The training reader reports an invalid input.
    with suppress(UserError):
        for source in locate_inputs(train, options):
            if _has_test_split(source, options):
                return True
            for part in [] if options.learn_unknown else list_training_sources(source, options):
                is_pipe = isinstance(part, File) and part.is_pipe
                table = None if is_pipe else open_table(part, options, "required")
                if table and any(
                    is_unknown_label(batch[table.columns.label]).any() for batch in table.batches
                ):
                    return True
    return False


def list_source_paths(path: Paths, role: Role, options: InputOptions) -> list[str]:
    """Return the paths that are read for `role`: the inputs, and the files of a manifest."""
    paths = []
    for input_path in map(str, expand_paths(path)):
        source = locate_split(input_path, role, options)
        paths.append(get_bundled_path(input_path, role))
        # The reader reports an invalid table.
        with suppress(UserError):
            is_on_disk = isinstance(source, File) and source.location
            table = open_table(source, options, "ignored") if is_on_disk else None
            if table and table.manifest:
                files = table.manifest.resolve_files(concatenate_batches(list(table.batches)))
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


def _locate_training_sources(path: Paths, options: InputOptions) -> list[File | Directory]:
    inputs = locate_inputs(path, options)
    return [source for each in inputs for source in list_training_sources(each, options)]


def _has_test_split(source: File | Directory, options: InputOptions) -> bool:
    separates_unknown = not options.learn_unknown
    return isinstance(source, Directory) and bool(select_split(source, "test", separates_unknown))


def _iter_batches(
    source: File | Directory, options: InputOptions, label_mode: LabelMode, batch_rows: int
) -> Iterator[pd.DataFrame]:
    notes = source.notes if isinstance(source, Directory) else ()
    try:
        table = open_table(source, options, label_mode, batch_rows)
    except PlainTextError as error:
        assert isinstance(source, File)
        source = replace(source.with_content(error.text.encode()), original=source)
        table, notes, options = None, error.notes, replace(options, encoding="utf-8")
    if table:
        batches = iter_table_documents(table, options, label_mode, batch_rows)
    else:
        batches = iter_file_documents(source, options, label_mode, batch_rows)
    return (add_notes(batch, *notes) for batch in batches)
