"""Detect a manifest, a table with a column that names files, and read those files as its texts."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import pandas as pd

from author_id.errors import UserError, format_names
from author_id.io.entries import Directory, File
from author_id.io.extraction import DOCUMENT_SUFFIXES
from author_id.io.layouts.directories import FileReader, is_document_file
from author_id.io.layouts.splits import is_ground_truth
from author_id.io.options import InputOptions
from author_id.io.sources import locate_parent, locate_relative_file
from author_id.io.tables.batches import clean_cells, read_table
from author_id.io.tables.column_names import get_conventional_names, normalise_column_name
from author_id.io.tables.columns import find_configured_column
from author_id.text.running_heads import SENTENCE_ENDS
from author_id.utils.diagnostics import add_notes

_FILE_HEADERS = frozenset({"file", "filename", "filepath", "path", "textfile"})
_DOCUMENT_NAME_PATTERN = (
    rf"(?i)[^\n]{{1,300}}(?:{'|'.join(map(re.escape, [*DOCUMENT_SUFFIXES, '.txt', '.md']))})"
)
# A column with sentences or longer cells is prose, not the titles of files that are missing.
_MAX_TITLE_LENGTH = 60
_BATCH_ROWS = 100


class Manifest:
    """Resolves the cells of `column`, in the table `file`, to the documents in `directory`."""

    def __init__(self, file: File, column: str, directory: Directory, is_configured: bool) -> None:
        self.file, self.column, self._is_configured = file, column, is_configured
        self.held_out_names = {file.name for file in directory.held_out_files}
        # A cell may omit leading directories and the suffix.
        self._files_by_key: dict[str, list[File]] = defaultdict(list)
        for document in filter(is_document_file, [*directory.files, *directory.held_out_files]):
            parts = _normalise_path(document.name).split("/")
            for path in ("/".join(parts[start:]) for start in range(len(parts))):
                for key in {path, posixpath.splitext(path)[0]}:
                    self._files_by_key[key].append(document)

    def count_matches(self, cells: pd.Series) -> int:
        return sum(bool(self._find_files(cell)) for cell in cells)

    def resolve_files(self, table: pd.DataFrame) -> list[File | None]:
        """Return the file that each row of `table` names, or None for a blank cell."""
        matches = {cell: self._find_files(cell) for cell in clean_cells(table[self.column]) if cell}
        if missing_cells := [cell for cell, files in matches.items() if not files]:
            raise UserError(
                f"{self.file.display_path} names {len(missing_cells):,} file(s) that are not in "
                f"or below its directory: {format_names(missing_cells, 3)}; correct the paths, "
                f"set input.file={self.column!r} to allow paths outside it, or set "
                "input.file=false if the table contains the texts."
            )
        for cell, files in matches.items():
            if len(files) > 1:
                raise UserError(
                    f"{cell!r} in {self.file.display_path} could be any of "
                    f"{format_names((file.name for file in files), 3)}; write its path in full."
                )
            # A command may stop reading before it opens this file.
            files[0].record_as_input()
        return [matches[cell][0] if cell else None for cell in clean_cells(table[self.column])]

    def iter_batches(
        self, documents: pd.DataFrame, files: list[File | None], reader: FileReader
    ) -> Iterator[pd.DataFrame]:
        """Yield `documents` in batches, with the contents of `files` as their texts."""
        names = pd.array([file.name if file else "" for file in files], dtype="str")
        documents = documents.assign(file=names)
        for start in range(0, len(documents), _BATCH_ROWS):
            batch = documents.iloc[start : start + _BATCH_ROWS]
            texts = [
                "\n\n".join(text for _, text, _ in reader.iter_texts(file)) if file else ""
                for file in files[start : start + _BATCH_ROWS]
            ]
            batch = batch.assign(text=pd.array(texts, dtype="str"))
            batch = batch[~batch["file"].isin(self.held_out_names)].reset_index(drop=True)
            yield add_notes(batch, *reader.take_notes())
            documents.attrs["notes"] = []

    def _find_files(self, cell: str) -> list[File]:
        key = _normalise_path(cell)
        if self.file.location and posixpath.isabs(key):
            key = posixpath.relpath(key, _normalise_path(posixpath.dirname(self.file.location)))
        files = self._files_by_key.get(key, [])
        # A manifest may come from a download, so it reads outside its directory only on request.
        if not files and self._is_configured:
            return [*filter(None, [locate_relative_file(self.file, cell.replace("\\", "/"))])]
        return [file for file in files if _normalise_path(file.name) == key] or files


def find_manifest(
    table: pd.DataFrame, file: File, options: InputOptions, directory: Directory | None = None
) -> Manifest | None:
    """Return a `Manifest` if `table`, which was read from `file` in `directory`, names files."""
    if options.file is False or table.empty:
        return None
    # The test table may contain its texts, although the training table is a manifest.
    is_configured = options.file and (options.trained_on is None or options.file in table)
    if is_configured and (
        column := find_configured_column(table, options, "file", file.display_path)
    ):
        return Manifest(file, column, directory or locate_parent(file), is_configured=True)
    cells = {str(name): clean_cells(table[name].head(_BATCH_ROWS)) for name in table if name}
    cells = {name: values[values != ""] for name, values in cells.items() if (values != "").any()}
    path_columns = [
        name for name in cells if cells[name].str.fullmatch(_DOCUMENT_NAME_PATTERN).all()
    ]
    trained_text = options.trained_on.text if options.trained_on else []
    text_names = {*get_conventional_names("text"), *map(normalise_column_name, trained_text)}
    if options.text or any(
        normalise_column_name(name) in text_names and name not in path_columns for name in cells
    ):
        return None
    # Listing a directory can be slow, so other columns are tried only if it is already listed.
    candidates = path_columns + [
        name for name in cells if directory or normalise_column_name(name) in _FILE_HEADERS
    ]
    if not candidates:
        return None
    manifest = Manifest(file, "", directory or locate_parent(file), is_configured=False)
    match_counts = {name: manifest.count_matches(cells[name]) for name in candidates}
    manifest.column = max(candidates, key=match_counts.__getitem__)
    if 2 * match_counts[manifest.column] > len(cells[manifest.column]):
        return manifest
    has_prose = any(
        values.str.len().mean() > _MAX_TITLE_LENGTH
        or values.str.endswith(SENTENCE_ENDS).mean() > 0.5
        for name, values in cells.items()
        if name not in path_columns
    )
    # Without prose, the files are the only possible texts, and reading reports the missing ones.
    if path_columns and not has_prose and directory is None:
        manifest.column = path_columns[0]
        return manifest
    return None


def find_directory_manifest(directory: Directory, options: InputOptions) -> Manifest | None:
    """Return the top-level table of `directory` that labels most of its documents, if any."""
    document_count = sum(map(is_document_file, directory.files))
    label_names = {*get_conventional_names("label"), normalise_column_name(options.label or "")}
    manifests: list[Manifest] = []
    for file in directory.files:
        if "/" in file.name or not file.is_table or is_ground_truth(file):
            continue
        # An unrelated table must not prevent the directory from being read.
        with suppress(UserError):
            table = read_table(file, options)
            has_labels = table.shape[1] > 1 and (
                not label_names.isdisjoint(map(normalise_column_name, table.columns))
                or table.columns[0] == "column 1"
            )
            if has_labels and 2 * len(table) > document_count:
                manifests += filter(None, [find_manifest(table, file, options, directory)])
    if len(manifests) > 1:
        names = format_names(manifest.file.name for manifest in manifests)
        raise UserError(
            f"{directory.display_path} contains several manifests ({names}); name the one to use."
        )
    return next(iter(manifests), None)


def _normalise_path(path: str) -> str:
    return posixpath.normpath(unicodedata.normalize("NFC", path).replace("\\", "/"))
