"""Read a directory or a single document, with labels and groups from the files' paths."""

from collections.abc import Iterator
from contextlib import suppress

import pandas as pd

from author_id.corpus import limits
from author_id.errors import UserError, format_names
from author_id.io.entries import Directory, File
from author_id.io.extraction import EXTRACTORS
from author_id.io.file_reader import iter_file_batches
from author_id.io.layouts.file_labels import infer_file_groups, infer_file_labels
from author_id.io.layouts.table_documents import LabelMode
from author_id.io.options import InputOptions
from author_id.utils.diagnostics import add_notes


def iter_file_documents(
    source: File | Directory, options: InputOptions, label_mode: LabelMode, batch_rows: int
) -> Iterator[pd.DataFrame]:
    files = [source] if isinstance(source, File) else source.documents
    names = [file.name for file in files]
    rows = pd.DataFrame({"document": names, "text": "", "label": ""}, dtype="str")
    if isinstance(source, Directory):
        rows = add_notes(rows, *_validate_documents(source))
        if label_mode != "ignored" and source.has_labels:
            with suppress(*[UserError] if label_mode == "optional" else []):
                rows = _add_labels(rows, source, options, label_mode == "required")
    has_labels = (rows["label"] != "").any()
    for batch in iter_file_batches(rows, files, options, batch_rows, source.display_path):
        # One file has labels if it names the authors of its documents, as a mailbox does.
        has_labels |= isinstance(source, File) and (batch["label"] != "").any()
        if label_mode == "required" and isinstance(source, File) and not has_labels:
            raise UserError(
                f"{source.display_path} looks like one text, not a table with labels; train on a "
                "directory per author, or if it is a table, set input.separator."
            )
        if not options.lines:
            batch["file"] = batch["document"]
        if options.group_by and label_mode != "required":
            batch["group_by"] = _get_series(batch, options.group_by)
        keeps_labels = label_mode == "required" or (has_labels and label_mode == "optional")
        yield batch if keeps_labels else batch.drop(columns="label")


def _validate_documents(directory: Directory) -> list[str]:
    """Return a note that lists the files of `directory` that are not documents."""
    path, files = directory.display_path, directory.documents
    skipped = [file.name for file in directory.files if not file.is_document]
    names = format_names(skipped, 5)
    if not files:
        remedy = "name one table, or save the texts as .txt or .docx"
        raise UserError(f"{path} contains no documents, only {names}; {remedy}.")
    plain_text_bytes = sum(file.size for file in files if file.suffix not in EXTRACTORS)
    limits.validate_unpacked_size(plain_text_bytes, path)
    note = f"{path}: skipped {len(skipped):,} file(s) that are not documents: {names}."
    return [note] if skipped else []


def _add_labels(
    rows: pd.DataFrame, directory: Directory, options: InputOptions, is_training: bool
) -> pd.DataFrame:
    """Add the labels that the documents' paths give, and for training also the groups."""
    path, files = directory.display_path, directory.documents
    labels, origin = infer_file_labels(files, options, path, directory.is_split or not is_training)
    rows = rows.assign(label=pd.array(labels, dtype="str"))
    notes = [f"{path}: {len(files):,} files, with labels from {origin}."]
    if is_training and options.group is not False:
        groups = infer_file_groups([file.name for file in files], labels)
        if works := [*filter(None, groups)]:
            rows["group"] = pd.array(groups, dtype="str")
            notes.append(
                f"{path}: grouped {len(works):,} files into {len(set(works)):,} works by "
                "subdirectory or numbered file name; set input.group=false to disable this."
            )
        if options.group:
            notes.append(
                f"input.group={options.group!r} names a column, so it does not apply to {path}."
            )
    return add_notes(rows, *notes)


def _get_series(documents: pd.DataFrame, group_by: str) -> pd.Series:
    """Return each document's top-level directory, or else its file; or a message's sender."""
    series = documents["document"].str.replace(r"/.*|#\d+$", "", regex=True)
    if group_by.lower() in ("sender", "from", "author"):
        return documents["label"].where(documents["label"] != "", series)
    return series
