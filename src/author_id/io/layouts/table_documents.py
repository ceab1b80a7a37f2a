"""Read a table, or a manifest and its files, as documents."""

from collections.abc import Iterator
from copy import replace
from dataclasses import dataclass
from itertools import chain, islice

import pandas as pd

from author_id.corpus.labels import NEGATIVE_LABEL, POSITIVE_LABEL, reject_multiple_labels
from author_id.errors import UserError
from author_id.io.entries import Directory, File, Source
from author_id.io.extraction import EXTRACTORS
from author_id.io.layouts.file_documents import iter_file_batches
from author_id.io.layouts.manifests import Manifest, find_directory_manifest, find_manifest
from author_id.io.options import Columns, InputOptions, LabelMode
from author_id.io.tables.batches import concatenate_batches, iter_table_batches
from author_id.io.tables.cells import (
    NON_TEXT_PREFIX,
    clean_cells,
    convert_labels,
    join_text_columns,
    merge_overflow_cells,
)
from author_id.io.tables.column_names import get_conventional_names, normalise_column_name
from author_id.io.tables.columns import describe_columns, find_columns, find_configured_column
from author_id.utils.diagnostics import add_notes, get_notes

# The first batch is too short to detect columns by their content.
_DETECTION_BATCHES = 2
_RESERVED_COLUMNS = ("document", "text", "label", "group", "fold", "file", "group_by")


@dataclass
class Table:
    """An open table whose columns are detected; `batches` can be iterated once."""

    source: Source
    options: InputOptions
    label_mode: LabelMode
    batches: Iterator[pd.DataFrame]
    columns: Columns
    manifest: Manifest | None

    def iter_documents(self) -> Iterator[pd.DataFrame]:
        row_count = 0
        for batch in self.batches:
            # Without ids, a row is identified by its position, so an empty one must remain.
            if self.columns.id or self.label_mode == "required":
                batch = _drop_blank_rows(batch)
            rows = self._build_documents(batch, row_count)
            row_count += len(rows)
            if self.manifest:
                files = self.manifest.resolve_files(batch)
                rows["file"] = pd.array([file.name for file in files], dtype="str")
                held_out_names = [file.name for file in self.manifest.directory.held_out_files]
                for documents in iter_file_batches(rows, files, self.options, self.source):
                    yield documents[~documents["file"].isin(held_out_names)].reset_index(drop=True)
            elif self.options.with_sources:
                sha256 = self.source.compute_sha256() if isinstance(self.source, File) else ""
                yield rows.assign(source=str(self.source), sha256=sha256)
            else:
                yield rows

    def _build_documents(self, table: pd.DataFrame, row_offset: int) -> pd.DataFrame:
        columns, options, label_mode = self.columns, self.options, self.label_mode
        path = self.source.display_path
        table = merge_overflow_cells(table, columns.text, path)
        notes, table.attrs = get_notes(table), {}

        def fill_cells(header: str, defaults: pd.Series) -> pd.Series:
            cells = clean_cells(table[header])
            return cells.mask(cells == "", defaults)

        ids = pd.Series(table.index + row_offset + 1).astype("str")
        ids = fill_cells(columns.id, "row " + ids) if columns.id else ids
        texts = join_text_columns(table, columns.text or [str(columns.file)], path)
        output = {"document": ids, "text": texts}
        if columns.label and label_mode != "ignored":
            output["label"] = convert_labels(table[columns.label], options.threshold, path)
            if options.threshold is not None:
                notes.append(
                    f"The label is {POSITIVE_LABEL!r} where {columns.label!r} reaches "
                    f"{options.threshold:,g}, else {NEGATIVE_LABEL!r}."
                )
            elif label_mode == "required":
                reject_multiple_labels(output["label"], path)
        if columns.group:
            output["group"] = fill_cells(columns.group, "document " + ids)
        if columns.fold:
            output["fold"] = clean_cells(table[columns.fold])
        if label_mode != "required" and options.group_by:
            header = find_configured_column(table, options, "group_by", path)
            output["group_by"] = fill_cells(str(header), "document " + ids)

        used_columns = {columns.id, columns.label, columns.group, columns.fold, columns.file}
        used_columns.update(columns.text if len(columns.text) == 1 else [])
        # A second `author` or `label` column would leak the label to the features.
        label_names = {"author", "label"}
        if label_mode != "required":
            label_names |= get_conventional_names("label") - options.get_expected_names()
        for name in table.columns.intersection(columns.headers):
            if name not in used_columns and normalise_column_name(name) not in label_names:
                cells = table[name].str.strip().str.removeprefix(NON_TEXT_PREFIX)
                output[f"{name}_column" if name in _RESERVED_COLUMNS else name] = cells
        documents = pd.DataFrame(output)
        documents.attrs = {"notes": notes, "columns": columns.model_dump()}
        return documents


def open_table(
    source: Source, options: InputOptions, label_mode: LabelMode, is_streamed: bool = True
) -> Table | None:
    """Return the table that `source` is or that labels it, or None if it is only documents.

    The columns are detected in the first rows if `is_streamed`, and otherwise in all rows.

    Raises:
        PlainTextError: If `source` is a single text whose suffix does not say so.
    """
    manifest, is_training = None, label_mode == "required"
    if isinstance(source, Directory) and not source.is_parquet_dataset:
        needs_columns = label_mode != "ignored" or options.group_by
        if not (needs_columns and (manifest := find_directory_manifest(source, options))):
            return None
        source = manifest.file
    elif isinstance(source, File) and source.suffix in EXTRACTORS:
        return None
    may_be_text = not is_training or (isinstance(source, File) and source.suffix in (".txt", ".md"))
    table_options = replace(options, lines=None) if is_training else options
    batches = iter_table_batches(source, table_options, may_be_text)
    head = concatenate_batches(islice(batches, _DETECTION_BATCHES if is_streamed else None))
    if head.empty and not is_streamed:
        raise UserError(f"{source} has a header but no rows; add the texts to it.")
    if manifest is None and isinstance(source, File):
        manifest = find_manifest(head, source, options)
    table_options = replace(options, text=[manifest.column]) if manifest else options
    columns = find_columns(_drop_blank_rows(head), table_options, is_training, str(source))
    if manifest:
        id_column = columns.id or (None if options.id is False else manifest.column)
        columns = replace(columns, id=id_column, text=[], file=manifest.column)
    used_columns = replace(columns, label=None) if label_mode == "ignored" else columns
    head = add_notes(head, describe_columns(used_columns, source.display_path))
    return Table(source, options, label_mode, chain([head], batches), columns, manifest)


def _drop_blank_rows(table: pd.DataFrame) -> pd.DataFrame:
    is_blank = pd.Series(True, index=table.index)
    for name in table:
        is_blank &= (table[name] == "") | table[name].str.isspace()
        if not is_blank.any():
            return table
    return table[~is_blank].reset_index(drop=True)
