"""Read a directory or a single document, with labels and groups from the files' paths."""

from collections.abc import Iterator

import pandas as pd

from author_id.errors import UserError
from author_id.io.entries import Directory, File
from author_id.io.extraction import MAILBOX_SUFFIX
from author_id.io.layouts.directories import iter_file_batches, select_document_files
from author_id.io.layouts.file_groups import infer_file_groups
from author_id.io.layouts.file_labels import infer_file_labels
from author_id.io.options import InputOptions
from author_id.io.tables.document_tables import LabelMode
from author_id.utils.diagnostics import add_notes


def iter_file_documents(
    source: File | Directory, options: InputOptions, label_mode: LabelMode, batch_rows: int
) -> Iterator[pd.DataFrame]:
    labels, groups = None, {}
    if isinstance(source, File):
        files, notes = [source], list[str]()
        has_labels = source.suffix == MAILBOX_SUFFIX and label_mode != "ignored"
        if label_mode == "required" and not has_labels:
            raise make_single_text_error(source)
    else:
        files, notes = select_document_files(source)
        if label_mode != "ignored" and source.has_labels:
            labels = _infer_labels(source, files, options, label_mode == "required", notes)
        if labels and label_mode == "required" and options.group is not False:
            groups = _infer_groups(source, files, labels, options, notes)
        has_labels = labels is not None
    for batch in iter_file_batches(files, labels, options, batch_rows, source.display_path):
        if options.group_by and label_mode != "required":
            batch = add_file_series(batch, options.group_by)
        if groups:
            batch["group"] = batch["document"].map(groups).fillna("").astype("str")
        yield add_notes(batch if has_labels else batch.drop(columns="label"), *notes)
        notes = []


def add_file_series(documents: pd.DataFrame, group_by: str) -> pd.DataFrame:
    """Add `series`: the top-level directory, or else the file; or the sender in a mailbox."""
    series = documents["document"].str.replace(r"/.*|#\d+$", "", regex=True)
    if group_by.lower() in ("sender", "from"):
        series = documents["label"].where(documents["label"] != "", series)
    return documents.assign(series=series)


def _infer_labels(
    directory: Directory,
    files: list[File],
    options: InputOptions,
    is_training: bool,
    notes: list[str],
) -> list[str] | None:
    try:
        labels, origin = infer_file_labels(
            files, options, directory.display_path, directory.is_split or not is_training
        )
    except UserError:
        if is_training:
            raise
        return None
    notes.append(f"{directory.display_path}: {len(files):,} files, with labels from {origin}.")
    return labels


def _infer_groups(
    directory: Directory,
    files: list[File],
    labels: list[str],
    options: InputOptions,
    notes: list[str],
) -> dict[str, str]:
    names = [file.name for file in files]
    pairs = zip(names, infer_file_groups(names, labels), strict=True)
    groups = {name: group for name, group in pairs if group}
    if groups:
        notes.append(
            f"{directory.display_path}: grouped {len(groups):,} files into "
            f"{len(set(groups.values())):,} works by subdirectory or numbered file name; set "
            "input.group=false to disable this."
        )
    if options.group:
        notes.append(
            f"input.group={options.group!r} names a column, so it does not apply to "
            f"{directory.display_path}."
        )
    return groups


def make_single_text_error(file: File) -> UserError:
    return UserError(
        f"{file.display_path} looks like one text, not a table with labels; train on a "
        "directory per author, or if it is a table, set input.separator."
    )
