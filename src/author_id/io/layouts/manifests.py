"""Detect a manifest, a table with a column that names files, and read those files as its texts."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from io import BytesIO
from typing import cast

import pandas as pd

from author_id.errors import UserError, format_names
from author_id.io.entries import Directory, File, Source
from author_id.io.extraction import DOCUMENT_SUFFIXES, EXTRACTORS
from author_id.io.layouts.splits import is_ground_truth
from author_id.io.options import InputOptions
from author_id.io.sources import locate_sibling
from author_id.io.tables.batches import concatenate_batches, iter_table_batches, read_table
from author_id.io.tables.cells import clean_cells
from author_id.io.tables.column_names import get_conventional_names, normalise_column_name
from author_id.io.tables.columns import find_configured_column
from author_id.text.running_heads import SENTENCE_ENDS

_FILE_HEADERS = frozenset({"file", "filename", "filepath", "path", "textfile"})
# Longer cells with spaces are prose, not the titles of files that are missing.
_MAX_TITLE_LENGTH, _MAX_PATH_LENGTH = 60, 300
_DETECTION_ROWS = 100


class Manifest:
    """Resolves the cells of the table `file` to the documents in its directory, `parent`.

    A table may come from a download, so it reads outside its directory only if `allows_outside`.
    With `has_tables`, a cell may also name a table, an archive or a subdirectory.
    """

    def __init__(
        self, file: File, parent: Source | None, allows_outside: bool, has_tables: bool = False
    ) -> None:
        parent = parent or locate_sibling(file.location, "")
        self.directory = parent if isinstance(parent, Directory) else Directory(str(file), [])
        self.file, self.column = file, ""
        self._allows_outside, self._has_tables = allows_outside, has_tables
        # A cell may omit leading directories and the suffix.
        self._files_by_key: dict[str, list[File]] = defaultdict(list)
        for each in (*self.directory.files, *self.directory.held_out_files):
            if each.is_document or (has_tables and each.is_table_or_archive):
                parts = _normalise_path(each.name).split("/")
                for path in ("/".join(parts[start:]) for start in range(len(parts))):
                    for key in {path, posixpath.splitext(path)[0]}:
                        self._files_by_key[key].append(each)

    def find_sources(self, cell: str) -> Sequence[Source]:
        key = _normalise_path(cell)
        if self.file.location and posixpath.isabs(key):
            key = posixpath.relpath(key, _normalise_path(posixpath.dirname(self.file.location)))
        files = self._files_by_key.get(key, [])
        if exact_files := [file for file in files if _normalise_path(file.name) == key]:
            return exact_files
        if self._has_tables and (subdirectory := self.directory.get_subdirectory(key)).files:
            return [subdirectory]
        if not files and self._allows_outside:
            source = locate_sibling(self.file.location, cell.replace("\\", "/"))
            return [source] if source and (self._has_tables or isinstance(source, File)) else []
        return files

    def resolve_cells(self, cells: Iterable[str]) -> dict[str, Source]:
        """Return the one source that each of `cells` names."""
        matches = {cell: self.find_sources(cell) for cell in cells}
        if missing_cells := [cell for cell, sources in matches.items() if not sources]:
            raise UserError(
                f"{self.file} names {len(missing_cells):,} file(s) that are not in "
                f"or below its directory: {format_names(missing_cells, 3)}; correct the paths, "
                "set input.file to their column to allow paths outside it, or set "
                "input.file=false if the table contains the texts."
            )
        for cell, sources in matches.items():
            if len(sources) > 1:
                paths = (source.name for source in sources if isinstance(source, File))
                raise UserError(
                    f"{cell!r} in {self.file} could be any of "
                    f"{format_names(paths, 3)}; write its path in full."
                )
            # A command may stop reading before it opens this file.
            if isinstance(sources[0], File):
                sources[0].record_as_input()
        return {cell: sources[0] for cell, sources in matches.items()}

    def resolve_files(self, table: pd.DataFrame) -> list[File]:
        """Return the file that each row of `table` names, or an empty one for a blank cell."""
        cells, blank = clean_cells(table[self.column]), File("", self.file.display_path, 0, BytesIO)
        sources = self.resolve_cells(filter(None, cells))
        return [cast("File", sources.get(cell, blank)) for cell in cells]


def is_file_name(cell: str, suffixes: tuple[str, ...] = DOCUMENT_SUFFIXES) -> bool:
    return len(cell) <= _MAX_PATH_LENGTH and "\n" not in cell and cell.lower().endswith(suffixes)


def is_prose(cell: str) -> bool:
    max_length = _MAX_TITLE_LENGTH if " " in cell or not cell.isascii() else _MAX_PATH_LENGTH
    return len(cell) > max_length or "\n" in cell or cell.endswith(SENTENCE_ENDS)


def find_manifest(
    table: pd.DataFrame, file: File, options: InputOptions, directory: Directory | None = None
) -> Manifest | None:
    """Return a `Manifest` if `table`, which was read from `file` in `directory`, names files."""
    if options.file is False or table.empty:
        return None
    # The test table may contain its texts, although the training table is a manifest.
    if options.file and (options.trained_on is None or options.file in table):
        manifest = Manifest(file, directory, allows_outside=True)
        manifest.column = str(find_configured_column(table, options, "file", file.display_path))
        return manifest
    head = table.head(_DETECTION_ROWS)
    cells = {name: [*filter(None, map(str.strip, head[name].tolist()))] for name in head.columns}
    cells = {name: values for name, values in cells.items() if name and values}
    path_columns = [name for name in cells if all(map(is_file_name, cells[name]))]
    trained_text = options.trained_on.text if options.trained_on else []
    text_names = {*get_conventional_names("text"), *map(normalise_column_name, trained_text)}
    if options.text or any(
        normalise_column_name(name) in text_names and name not in path_columns for name in cells
    ):
        return None
    other_columns = (values for name, values in cells.items() if name not in path_columns)
    has_prose = any(2 * sum(map(is_prose, values)) > len(values) for values in other_columns)
    # Listing a directory can be slow, so a table with prose does not try all its columns.
    candidates = path_columns + [
        name
        for name in cells
        if ((directory or not has_prose) and len({*cells[name]}) == len(cells[name]))
        or normalise_column_name(name) in _FILE_HEADERS
    ]
    if not candidates:
        return None
    manifest = Manifest(file, directory, allows_outside=False)
    paths = {name: filter(None, clean_cells(head[name])) for name in candidates}
    counts = {name: sum(map(bool, map(manifest.find_sources, paths[name]))) for name in paths}
    manifest.column = max(candidates, key=counts.__getitem__)
    if 2 * counts[manifest.column] > len(cells[manifest.column]):
        return manifest
    # Without prose, the files are the only possible texts, and reading reports the missing ones.
    manifest.column = next(iter(path_columns), "")
    return manifest if path_columns and not has_prose and directory is None else None


def find_directory_manifest(directory: Directory, options: InputOptions) -> Manifest | None:
    """Return the top-level table of `directory` that labels most of its documents, if any."""
    label_names = {*get_conventional_names("label"), normalise_column_name(options.label or "")}
    manifests: list[Manifest] = []
    for file in directory.files:
        # An unrelated table must not prevent the directory from being read.
        if "/" not in file.name and file.is_table and not is_ground_truth(file):
            with suppress(UserError):
                table = read_table(file, options)
                keys = [*map(normalise_column_name, table.columns)]
                has_labels = len(keys) > 1 and (label_names & {*keys} or keys[0] == "column1")
                if has_labels and 2 * len(table) > len(directory.documents):
                    manifests += filter(None, [find_manifest(table, file, options, directory)])
    if len(manifests) > 1:
        names = format_names(manifest.file.name for manifest in manifests)
        raise UserError(f"{directory} contains several manifests ({names}); name the one to use.")
    return next(iter(manifests), None)


def list_manifest_files(source: Source, options: InputOptions) -> list[File]:
    """Return the files that `source` names if it is a manifest; otherwise read only its head."""
    # The reader reports an invalid table.
    with suppress(UserError):
        if isinstance(source, File) and source.location and source.suffix not in EXTRACTORS:
            batches = iter_table_batches(source, options, allow_plain_text=True)
            if manifest := find_manifest(head := next(batches), source, options):
                return manifest.resolve_files(concatenate_batches([head, *batches]))
    return []


def _normalise_path(path: str) -> str:
    return posixpath.normpath(unicodedata.normalize("NFC", path).replace("\\", "/"))
