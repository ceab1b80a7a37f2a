"""Read any input as a documents table: `document`, `text` and the input's other columns."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from io import BytesIO
from itertools import chain

import pandas as pd

from author_id.errors import UserError
from author_id.io.entries import Directory, File
from author_id.io.extraction import DOCUMENT_SUFFIXES
from author_id.io.layouts.directories import (
    FileReader,
    build_file_documents,
)
from author_id.io.layouts.file_documents import (
    add_file_series,
    iter_file_documents,
    make_single_text_error,
)
from author_id.io.layouts.ground_truth import look_up_labels
from author_id.io.layouts.manifests import Manifest, find_directory_manifest, find_manifest
from author_id.io.layouts.splits import Role
from author_id.io.options import Columns, InputOptions
from author_id.io.sources import get_bundled_path, locate_split, unwrap_source
from author_id.io.tables.batches import (
    PlainText,
    concatenate_batches,
    drop_blank_rows,
    iter_table_batches,
    read_table,
)
from author_id.io.tables.columns import describe_columns, find_columns
from author_id.io.tables.document_tables import LabelMode, build_documents
from author_id.utils.diagnostics import add_notes, get_notes
from author_id.utils.files import Location

_COLUMN_DETECTION_ROWS = 5_000
_MANIFEST_DETECTION_ROWS = 100


def read_documents(
    path: Location | File, options: InputOptions | None = None, labelled: bool = True
) -> pd.DataFrame:
    """Read the documents at `path`; the result has a `label` column only if `labelled`."""
    options = options or InputOptions()
    source = locate_split(path, "train" if labelled else "test", options)
    return _read_source(source, options, "required" if labelled else "ignored")


def read_test_documents(
    path: Location | File, options: InputOptions, is_bundled: bool = False, with_labels: bool = True
) -> pd.DataFrame:
    """Read the test documents at `path`, which is the training input if `is_bundled`.

    The result has a `label` column if `with_labels` and the input has labels.
    """
    source = locate_split(path, "test", options, is_bundled)
    return _read_source(source, options, "optional" if with_labels else "ignored")


def iter_upload(name: str, data: bytes, options: InputOptions) -> Iterator[pd.DataFrame]:
    """Yield unlabelled documents from the `data` of a file called `name`, with no disk access."""
    file = File(name, name, len(data), partial(BytesIO, data))
    return _iter_unlabelled(unwrap_source(file), options, _COLUMN_DETECTION_ROWS)


def iter_documents(
    path: Location, options: InputOptions | None = None, batch_rows: int = 10_000
) -> Iterator[pd.DataFrame]:
    """Yield unlabelled documents in batches of up to `batch_rows`; `-` is standard input."""
    options = options or InputOptions()
    yield from _iter_unlabelled(locate_split(path, "test", options), options, batch_rows)


def list_source_paths(path: str, role: Role, options: InputOptions) -> list[str]:
    """Return the paths that are read for `role`: the input, and the files of a manifest."""
    paths = [get_bundled_path(path, role)]
    # The reader reports an invalid input. A pipe, whose size is unknown, can be read only once.
    with suppress(UserError):
        source = locate_split(path, role, options)
        if isinstance(source, File) and source.location:
            head = next(iter_table_batches(source, options, _MANIFEST_DETECTION_ROWS))
            assert not isinstance(head, PlainText)
            if manifest := find_manifest(head, source, options):
                files = manifest.resolve_files(read_table(source, options))
                paths += dict.fromkeys(file.location for file in files if file and file.location)
    return paths


def detect_training_columns(path: Location | File, options: InputOptions) -> Columns | None:
    """Return the columns that `read_documents` uses, reading only the first rows if possible."""
    source = locate_split(path, "train", options)
    if not _is_table(source):
        return None
    with suppress(UserError):
        head = next(iter_table_batches(source, options, _COLUMN_DETECTION_ROWS))
        assert not isinstance(head, PlainText)
        manifest = find_manifest(head, source, options) if isinstance(source, File) else None
        return _find_columns(head, manifest, options, True, source.display_path)
    return get_source_columns(_read_source(source, options, "required"))


def get_source_columns(documents: pd.DataFrame) -> Columns | None:
    """Return the columns that `documents` was read from, or None if it came from text files."""
    columns = documents.attrs.get("columns")
    return Columns(**columns) if columns else None


def _iter_unlabelled(
    source: File | Directory, options: InputOptions, batch_rows: int
) -> Iterator[pd.DataFrame]:
    """Yield batches of about `batch_rows`; a batch contains every row of each of its series."""
    if options.group_by:
        documents = _read_source(source, options, "ignored")
        sizes = documents.groupby("series", sort=False).size()
        batch_numbers = documents["series"].map((sizes.cumsum() - sizes) // batch_rows)
        for number, batch in documents.groupby(batch_numbers):
            batch.attrs["notes"] = [] if number else get_notes(documents)
            yield batch.reset_index(drop=True)
        return
    for documents in _iter_batches(source, options, "ignored", batch_rows):
        for start in range(0, max(len(documents), 1), batch_rows):
            yield documents.iloc[start : start + batch_rows].reset_index(drop=True)
            documents.attrs["notes"] = []


def _is_table(source: File | Directory) -> bool:
    if isinstance(source, Directory):
        return source.is_parquet_dataset
    return source.suffix not in DOCUMENT_SUFFIXES


def _read_source(
    source: File | Directory, options: InputOptions, label_mode: LabelMode
) -> pd.DataFrame:
    documents = concatenate_batches(list(_iter_batches(source, options, label_mode, sys.maxsize)))
    if isinstance(source, Directory) and source.ground_truth and label_mode == "optional":
        table = read_table(source.ground_truth, InputOptions(encoding=options.encoding))
        documents = documents.assign(label=look_up_labels(table, documents["document"]))
        return add_notes(documents, f"The true labels are from {source.ground_truth.display_path}.")
    return documents


def _iter_batches(
    source: File | Directory, options: InputOptions, label_mode: LabelMode, batch_rows: int
) -> Iterator[pd.DataFrame]:
    if _is_table(source):
        batches = _iter_table_documents(source, None, options, label_mode, batch_rows)
    elif (
        isinstance(source, Directory)
        and (label_mode != "ignored" or options.group_by)
        and (manifest := find_directory_manifest(source, options))
    ):
        batches = _iter_table_documents(manifest.file, manifest, options, label_mode, batch_rows)
    else:
        batches = iter_file_documents(source, options, label_mode, batch_rows)
    yield add_notes(next(batches), *(source.notes if isinstance(source, Directory) else ()))
    yield from batches


def _iter_table_documents(
    source: File | Directory,
    manifest: Manifest | None,
    options: InputOptions,
    label_mode: LabelMode,
    batch_rows: int,
) -> Iterator[pd.DataFrame]:
    display_path, is_training = source.display_path, label_mode == "required"
    may_be_text = not is_training or (isinstance(source, File) and source.suffix in (".txt", ".md"))
    if is_training:
        options = options.model_copy(update={"lines": None})
    # Column detection needs enough rows, even if `batch_rows` is small.
    read_rows = max(batch_rows, _COLUMN_DETECTION_ROWS)
    tables = iter_table_batches(source, options, read_rows, allow_plain_text=may_be_text)
    head = next(tables)
    if isinstance(head, PlainText):
        assert isinstance(source, File)
        if is_training:
            raise make_single_text_error(source)
        documents = build_file_documents([(source.name, head.text, "")], options)
        if options.group_by:
            documents = add_file_series(documents, options.group_by)
        yield add_notes(documents.drop(columns="label"), *head.notes)
        return
    remaining_tables = (table for table in tables if not isinstance(table, PlainText))
    if batch_rows == sys.maxsize:
        head = concatenate_batches([head, *remaining_tables])
        if head.empty:
            raise UserError(f"{display_path} has a header but no rows; add the texts to it.")
    if manifest is None and isinstance(source, File):
        manifest = find_manifest(head, source, options)
    columns = _find_columns(head, manifest, options, is_training, display_path)
    used_columns = columns.model_copy(update={"label": None} if label_mode == "ignored" else {})
    head = add_notes(head, describe_columns(used_columns, display_path))
    reader, row_offset = FileReader(options, display_path), 0
    for table in chain([head], remaining_tables):
        # Without ids, a row is identified by its position, so an empty one must remain.
        if columns.id or is_training:
            table = drop_blank_rows(table)
        documents = build_documents(table, columns, options, label_mode, display_path, row_offset)
        row_offset += len(documents)
        if manifest:
            yield from manifest.iter_batches(documents, manifest.resolve_files(table), reader)
        else:
            yield documents


def _find_columns(
    table: pd.DataFrame,
    manifest: Manifest | None,
    options: InputOptions,
    labelled: bool,
    display_path: str,
) -> Columns:
    table = drop_blank_rows(table)
    if manifest is None:
        return find_columns(table, options, labelled, display_path)
    options = options.model_copy(update={"text": [manifest.column]})
    columns = find_columns(table, options, labelled, display_path)
    id_column = columns.id or (None if options.id is False else manifest.column)
    return columns.model_copy(update={"id": id_column, "text": [], "file": manifest.column})
