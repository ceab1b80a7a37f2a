"""Read files as documents, and report those that are damaged, empty or mostly left out."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from author_id.corpus import limits
from author_id.errors import UserError, format_names
from author_id.io.entries import Directory, File, Source
from author_id.io.extraction import EXTRACTORS, Extraction, iter_extractions, join_extractions
from author_id.io.layouts.file_labels import infer_file_groups, infer_file_labels
from author_id.io.layouts.splits import reject_nested_splits
from author_id.io.options import InputOptions, LabelMode
from author_id.text.removals import add_removals
from author_id.utils.diagnostics import add_notes

_BATCH_CHARACTERS, _BATCH_DOCUMENTS = 32_000_000, 100_000
_MAX_DETAILED_ERRORS, _MAX_NAMED_DOCUMENTS = 5, 20
_REMOVAL_REASON = "notes, headings, navigation, quoted mail or signatures that the markup shows"


def iter_file_documents(
    source: Source, options: InputOptions, label_mode: LabelMode
) -> Iterator[pd.DataFrame]:
    """Yield the documents of `source`, with labels and groups from the files' paths."""
    files = [source] if isinstance(source, File) else source.documents
    names = [file.name for file in files]
    rows = pd.DataFrame({"document": names, "text": "", "label": ""}, dtype="str")
    if isinstance(source, Directory):
        rows = add_notes(rows, *_validate_documents(source))
        if label_mode != "ignored" and source.has_labels:
            with suppress(*[UserError] if label_mode == "optional" else []):
                rows = _add_labels(rows, source, options, label_mode == "required")
    has_labels = (rows["label"] != "").any()
    for batch in iter_file_batches(rows, files, options, source):
        # One file has labels if it names the authors of its documents, as a mailbox does.
        has_labels |= isinstance(source, File) and (batch["label"] != "").any()
        if label_mode == "required" and isinstance(source, File) and not has_labels:
            raise UserError(
                f"{source} looks like one text, not a table with labels; train on a "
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
    if not options.label_pattern:
        reject_nested_splits(directory)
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


def iter_file_batches(
    rows: pd.DataFrame, files: Sequence[File], options: InputOptions, source: Source
) -> Iterator[pd.DataFrame]:
    """Yield `rows` in at least one batch, with the text of each row's entry in `files`.

    A file of several documents gives a row for each, and the author that it names replaces a blank
    `label`, unless `rows` is a manifest, which has a `file` column.
    """
    display_path, splits_files = source.display_path, "file" not in rows
    if options.with_sources:
        rows = rows.assign(source=[file.display_path for file in files])
        rows["sha256"] = [file.compute_sha256() for file in files]
    batch: list[tuple[int, Extraction]] = []
    batch_length = total_length = 0
    errors: dict[str, UserError] = {}
    for index, file in enumerate(files):
        try:
            for extraction in _iter_documents(file, options, splits_files):
                if len(batch) >= _BATCH_DOCUMENTS or batch_length >= _BATCH_CHARACTERS:
                    # After an error, the remaining files are read only to report theirs.
                    yield from [] if errors else [_build_batch(rows, batch, display_path)]
                    batch, batch_length = [], 0
                batch.append((index, extraction))
                batch_length += len(extraction.text)
                total_length += len(extraction.text)
                limits.validate_unpacked_size(total_length, display_path)
                if len(extraction.text) > limits.MAX_TEXT_CHARACTERS:
                    raise limits.make_length_error(file.display_path)
        except limits.InputTooLargeError:
            raise
        except UserError as error:
            errors[file.name] = error
    if errors:
        summary = f"{len(errors):,} files cannot be read: {format_names(errors, len(errors))}. "
        details = " ".join(map(str, list(errors.values())[:_MAX_DETAILED_ERRORS]))
        raise UserError(summary + details if len(errors) > 1 else details)
    yield _build_batch(rows, batch, display_path)


def _iter_documents(file: File, options: InputOptions, splits_file: bool) -> Iterator[Extraction]:
    extractions = iter_extractions(file, options.encoding)
    for extraction in extractions if splits_file else [join_extractions(extractions)]:
        if splits_file and options.lines and extraction.number is None:
            for number, line in enumerate(map(str.strip, extraction.text.split("\n")), 1):
                if line:
                    yield extraction._replace(text=line, full_text="", number=number)
        else:
            yield extraction


def _build_batch(
    rows: pd.DataFrame, batch: list[tuple[int, Extraction]], display_path: str
) -> pd.DataFrame:
    documents = rows.iloc[[index for index, _ in batch]].reset_index(drop=True)
    extractions = [extraction for _, extraction in batch]
    documents["text"] = pd.array([each.text for each in extractions], dtype="str")
    if any(each.number for each in extractions):
        suffixes = [f"#{each.number}" if each.number else "" for each in extractions]
        authors = [each.author for each in extractions]
        documents["document"] += pd.array(suffixes, dtype="str")
        documents["label"] = documents["label"].mask(documents["label"] == "", authors)
    if encodings := Counter(filter(None, (each.non_utf8_encoding for each in extractions))):
        counts = ", ".join(f"{count:,} as {name}" for name, count in encodings.most_common())
        documents = add_notes(documents, f"Some texts are not UTF-8; decoded {counts}.")
    return _report_losses(documents, extractions, display_path)


def _report_losses(
    documents: pd.DataFrame, extractions: list[Extraction], display_path: str
) -> pd.DataFrame:
    """Record the text that the extractors left out, and name the documents that lost most."""
    kept_word_count = omitted_word_count = 0
    problems, removals = defaultdict(list), []
    for document, (text, full_text, *_) in zip(documents["document"], extractions, strict=True):
        word_count = _count_words(text) if full_text else 0
        difference = max(_count_words(full_text) - word_count, 0)
        kept_word_count += word_count
        omitted_word_count += difference
        omitted_length = len(full_text) - len(text) if difference else 0
        removals.append({_REMOVAL_REASON: omitted_length})
        if not text or text.isspace():
            problems["gave no text"].append(document)
        elif omitted_length > len(text):
            problems["lost most of their text in extraction"].append(document)
    if omitted_word_count:
        note = (
            f"{display_path}: extracted {kept_word_count:,} words, and left out "
            f"{omitted_word_count:,} as {_REMOVAL_REASON}."
        )
        full_texts = [each.full_text for each in extractions]
        documents = add_removals(add_notes(documents, note), full_texts, removals)
    for problem, ids in sorted(problems.items()):
        names = format_names(ids, _MAX_NAMED_DOCUMENTS)
        documents = add_notes(documents, f"Warning: {len(ids):,} document(s) {problem}: {names}.")
    return documents


def _count_words(text: str) -> int:
    # Several times as fast as `str.split`, which creates every word.
    is_word = np.frombuffer(b" " + text.encode(errors="replace"), np.uint8) > ord(" ")
    return int(np.count_nonzero(is_word[1:] > is_word[:-1]))
