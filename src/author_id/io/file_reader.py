"""Read the texts of files, and report those that are damaged, empty or mostly left out."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import pandas as pd

from author_id.corpus import limits
from author_id.errors import UserError, format_names
from author_id.io.entries import File
from author_id.io.extraction import Extraction, iter_extractions, join_extractions
from author_id.io.options import InputOptions
from author_id.text.removals import add_removals
from author_id.utils.diagnostics import add_notes

_BATCH_CHARACTERS = 32_000_000
_MAX_DETAILED_ERRORS, _MAX_NAMED_DOCUMENTS = 5, 20
_REMOVAL_REASON = "notes, headings, navigation, quoted mail or signatures that the markup shows"


def iter_file_batches(
    rows: pd.DataFrame,
    files: Sequence[File],
    options: InputOptions,
    batch_rows: int,
    display_path: str,
    splits_files: bool = True,
) -> Iterator[pd.DataFrame]:
    """Yield `rows` in at least one batch, with the text of each row's entry in `files`.

    With `splits_files`, a file of several documents gives a row for each, and the author that
    it names replaces a blank `label`.
    """
    if options.with_sources:
        rows = rows.assign(source=[file.display_path for file in files])
        rows["sha256"] = [file.compute_sha256() for file in files]
    batch: list[tuple[int, Extraction]] = []
    batch_length = total_length = 0
    errors: dict[str, UserError] = {}
    for index, file in enumerate(files):
        try:
            for extraction in _iter_documents(file, options, splits_files):
                if len(batch) >= batch_rows or batch_length >= _BATCH_CHARACTERS:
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
        word_count = len(text.split()) if full_text else 0
        difference = max(len(full_text.split()) - word_count, 0)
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
