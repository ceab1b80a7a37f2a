"""Read a table, or a manifest and its files, as documents."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import pandas as pd

from author_id.errors import UserError
from author_id.io.entries import Directory, File
from author_id.io.extraction import EXTRACTORS
from author_id.io.file_reader import iter_file_batches
from author_id.io.layouts.manifests import Manifest, find_directory_manifest, find_manifest
from author_id.io.options import Columns, InputOptions
from author_id.io.tables.batches import concatenate_batches, drop_blank_rows, iter_table_batches
from author_id.io.tables.columns import describe_columns, find_columns
from author_id.io.tables.document_tables import LabelMode, build_documents
from author_id.utils.diagnostics import add_notes

DETECTION_ROWS = 5_000


@dataclass(frozen=True)
class Table:
    """An open table whose columns are detected; `batches` can be iterated once."""

    source: File | Directory
    batches: Iterator[pd.DataFrame]
    columns: Columns
    manifest: Manifest | None


def open_table(
    source: File | Directory,
    options: InputOptions,
    label_mode: LabelMode,
    batch_rows: int = DETECTION_ROWS,
) -> Table | None:
    """Return the table that `source` is or that labels it, or None if it is only documents.

    Raises:
        PlainTextError: If `source` is a single text whose suffix does not say so.
    """
    manifest, is_training = None, label_mode == "required"
    if isinstance(source, Directory) and not source.is_parquet_dataset:
        if label_mode != "ignored" or options.group_by:
            manifest = find_directory_manifest(source, options)
        if manifest is None:
            return None
        source = manifest.file
    elif isinstance(source, File) and source.suffix in EXTRACTORS:
        return None
    display_path = source.display_path
    may_be_text = not is_training or (isinstance(source, File) and source.suffix in (".txt", ".md"))
    if is_training:
        options = options.model_copy(update={"lines": None})
    # Column detection needs enough rows, even if `batch_rows` is small.
    batches = iter_table_batches(source, options, max(batch_rows, DETECTION_ROWS), may_be_text)
    head = concatenate_batches(list(batches)) if batch_rows == sys.maxsize else next(batches)
    if batch_rows == sys.maxsize and head.empty:
        raise UserError(f"{display_path} has a header but no rows; add the texts to it.")
    if manifest is None and isinstance(source, File):
        manifest = find_manifest(head, source, options)
    if manifest:
        options = options.model_copy(update={"text": [manifest.column]})
    columns = find_columns(drop_blank_rows(head), options, is_training, display_path)
    if manifest:
        id_column = columns.id or (None if options.id is False else manifest.column)
        columns = columns.model_copy(update={"id": id_column, "text": [], "file": manifest.column})
    used_columns = columns.model_copy(update={"label": None} if label_mode == "ignored" else {})
    head = add_notes(head, describe_columns(used_columns, display_path))
    return Table(source, chain([head], batches), columns, manifest)


def iter_table_documents(
    table: Table, options: InputOptions, label_mode: LabelMode, batch_rows: int
) -> Iterator[pd.DataFrame]:
    display_path, row_offset = table.source.display_path, 0
    for batch in table.batches:
        # Without ids, a row is identified by its position, so an empty one must remain.
        if table.columns.id or label_mode == "required":
            batch = drop_blank_rows(batch)
        rows = build_documents(batch, table.columns, options, label_mode, display_path, row_offset)
        row_offset += len(rows)
        if table.manifest is None:
            if options.with_sources:
                sha256 = table.source.compute_sha256() if isinstance(table.source, File) else ""
                rows = rows.assign(source=display_path, sha256=sha256)
            yield rows
            continue
        files = table.manifest.resolve_files(batch)
        rows["file"] = pd.array([file.name if file else "" for file in files], dtype="str")
        held_out_names = [file.name for file in table.manifest.directory.held_out_files]
        for documents in iter_file_batches(rows, files, options, batch_rows, display_path, False):
            is_held_out = documents["file"].isin(held_out_names)
            yield documents[~is_held_out].reset_index(drop=True)
