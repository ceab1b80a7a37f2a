"""Resolve several paths, a glob or a directory of tables, and merge their documents."""

import glob
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from author_id.errors import UserError
from author_id.io.entries import Directory, File
from author_id.io.layouts.file_labels import has_author_names
from author_id.io.layouts.manifests import DOCUMENT_SUFFIXES
from author_id.io.layouts.splits import is_ground_truth
from author_id.io.options import InputOptions
from author_id.io.sources import locate_source, select_role, unwrap_source
from author_id.io.tables.batches import concatenate_batches
from author_id.utils.diagnostics import add_notes
from author_id.utils.files import Location

type Paths = Location | File | Sequence[Location]

# How Spark, Dask, pyarrow and dataset hubs name the parts of one Parquet table.
_PARQUET_PART = re.compile(r"/|part|\d-of-\d|\d{5}|^\d+\.|[0-9a-f]{32}")


def expand_paths(paths: Paths) -> list[Location | File]:
    """Return `paths` as a list, with each local glob replaced by its matches, if it has any."""
    expanded: list[Location | File] = []
    for path in [paths] if isinstance(paths, str | os.PathLike | File) else paths:
        is_glob = isinstance(path, str) and not os.path.lexists(path)
        pattern = os.path.expanduser(str(path))  # noqa: PTH111
        expanded += (is_glob and sorted(glob.glob(pattern, recursive=True))) or [path]  # noqa: PTH207
    return list(dict.fromkeys(expanded))


def locate_inputs(paths: Paths, options: InputOptions) -> list[File | Directory]:
    """Locate `paths`. Several documents, or directories of one author each, become a directory."""
    sources = [locate_source(path, options.where_to_get) for path in expand_paths(paths)]
    parts = [source for source in sources if _is_corpus_part(source)]
    if len(parts) < 2:
        return sources
    files = [file for part in parts for file in ([part] if isinstance(part, File) else part.files)]
    root = Path(os.path.commonpath([Path(part.display_path).absolute() for part in parts]))
    files = [
        replace(file, name=Path(file.display_path).absolute().relative_to(root).as_posix())
        for file in files
    ]
    return [Directory(str(root), files), *(each for each in sources if each not in parts)]


def list_training_sources(
    source: File | Directory, options: InputOptions
) -> list[File | Directory]:
    """Return the training part of `source`, or each of its tables if it has no documents."""
    source = select_role(source, "train", options)
    if isinstance(source, File) or len(source.documents) > 1:
        return [source]
    tables = [file for file in source.files if file.is_table_or_archive]
    if (
        len(tables) < 2
        or (source.is_parquet_dataset and any(_PARQUET_PART.search(file.name) for file in tables))
        or any(map(is_ground_truth, tables))
        or source.list_bundled_files("test")
    ):
        return [source]
    return [*map(unwrap_source, tables)]


def merge_documents(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Concatenate the documents of each source in `tables`, which is keyed by display path."""
    if len(tables) == 1:
        return next(iter(tables.values()))
    if len({"fold" in table for table in tables.values()}) > 1:
        raise UserError(
            f"Only some of {', '.join(tables)} have a fold column; add it to the others, or set "
            "input.fold=false."
        )
    documents = concatenate_batches(list(tables.values()))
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


def _is_corpus_part(source: File | Directory) -> bool:
    if isinstance(source, File):
        return source.suffix in DOCUMENT_SUFFIXES
    is_flat = not any("/" in file.name or file.is_table for file in source.files)
    return is_flat and not has_author_names(source.documents)
