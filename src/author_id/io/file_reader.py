"""Read the texts of files, and report those that are damaged, empty or mostly left out."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from author_id.corpus import limits
from author_id.errors import UserError, format_names
from author_id.io.decoding import NotTextError, TextReader
from author_id.io.entries import File
from author_id.io.extraction import EXTRACTORS, Extraction, iter_extractions, join_extractions
from author_id.io.options import InputOptions
from author_id.text.removals import add_removals
from author_id.utils.diagnostics import add_notes

_BATCH_CHARACTERS = 32_000_000
_MAX_DETAILED_ERRORS, _MAX_NAMED_DOCUMENTS = 5, 20
_MARKUP_START = re.compile(r"\s*<(?:(!doctype html|html[\s>])|\?xml\s|TEI[\s>])", re.IGNORECASE)
_REMOVAL_REASON = "notes, headings, navigation, quoted mail or signatures that the markup shows"


def iter_file_batches(
    rows: pd.DataFrame,
    files: Sequence[File | None],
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
        rows = rows.assign(
            source=[file.display_path if file else display_path for file in files],
            sha256=[file.compute_sha256() if file else "" for file in files],
        )
    encodings: Counter[str] = Counter()
    batch: list[tuple[int, Extraction]] = []
    batch_length = total_length = 0
    for index, extraction in _iter_documents(files, options, encodings, splits_files):
        if len(extraction.text) > limits.MAX_TEXT_CHARACTERS:
            file = files[index]
            raise limits.make_length_error(file.display_path if file else display_path)
        limits.validate_unpacked_size(
            total_length := total_length + len(extraction.text), display_path
        )
        if len(batch) >= batch_rows or batch_length >= _BATCH_CHARACTERS:
            yield _build_batch(rows, batch, display_path)
            rows.attrs["notes"], batch, batch_length = [], [], 0
        batch.append((index, extraction))
        batch_length += len(extraction.text)
    if encodings:
        counts = ", ".join(f"{count:,} as {name}" for name, count in encodings.most_common())
        note = f"Some files are not UTF-8 and were decoded with other encodings: {counts}."
        rows = add_notes(rows, note)
    yield _build_batch(rows, batch, display_path)


def _iter_documents(
    files: Sequence[File | None], options: InputOptions, encodings: Counter[str], splits_files: bool
) -> Iterator[tuple[int, Extraction]]:
    """Yield each document with its file's index. After an error, only look for other errors."""
    errors: dict[str, UserError] = {}
    for index, file in enumerate(files):
        try:
            extractions = _iter_file(file, options, encodings) if file else iter([Extraction("")])
            for extraction in extractions if splits_files else [join_extractions(extractions)]:
                if not errors:
                    yield index, extraction
        except limits.InputTooLargeError:
            raise
        except UserError as error:
            errors[file.name if file else ""] = error
    if len(errors) > 1:
        details = " ".join(map(str, list(errors.values())[:_MAX_DETAILED_ERRORS]))
        names = format_names(errors, len(errors))
        raise UserError(f"{len(errors):,} files cannot be read: {names}. {details}")
    if errors:
        raise errors.popitem()[1]


def _iter_file(file: File, options: InputOptions, encodings: Counter[str]) -> Iterator[Extraction]:
    if file.suffix in EXTRACTORS:
        extractions = iter_extractions(file, options.encoding)
    else:
        extractions = _iter_plain_text(file, options.encoding, encodings)
    for extraction in extractions:
        if options.lines and extraction.number is None:
            lines = enumerate(map(str.strip, extraction.text.split("\n")), 1)
            yield from (Extraction(line, number=number) for number, line in lines if line)
        else:
            yield extraction


def _iter_plain_text(
    file: File, encoding: str | None, encodings: Counter[str]
) -> Iterator[Extraction]:
    """Yield the text of `file`, which is extracted if it starts like XML or HTML."""
    reader = TextReader(file, encoding)
    try:
        text = reader.read_text()
    except NotTextError:
        text = ""
    if name := reader.non_utf8_encoding:
        encodings[name] += 1
    if match := _MARKUP_START.match(text):
        name = "document.html" if match[1] else "document.xml"
        yield from iter_extractions(replace(file.with_content(text.encode()), name=name), "utf-8")
    else:
        yield Extraction(text)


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
    return _report_losses(documents, extractions, display_path)


def _report_losses(
    documents: pd.DataFrame, extractions: list[Extraction], display_path: str
) -> pd.DataFrame:
    """Record the text that the extractors left out, and name the documents that lost most."""
    kept_word_count = omitted_word_count = 0
    empty_ids, reduced_ids, removals = [], [], []
    for document, (text, full_text, *_) in zip(documents["document"], extractions, strict=True):
        word_count = len(text.split()) if full_text else 0
        difference = max(len(full_text.split()) - word_count, 0)
        kept_word_count += word_count
        omitted_word_count += difference
        omitted_length = len(full_text) - len(text) if difference else 0
        removals.append({_REMOVAL_REASON: omitted_length})
        if not text or text.isspace():
            empty_ids.append(document)
        elif omitted_length > len(text):
            reduced_ids.append(document)
    if omitted_word_count:
        note = (
            f"{display_path}: extracted {kept_word_count:,} words, and left out "
            f"{omitted_word_count:,} as {_REMOVAL_REASON}."
        )
        full_texts = [each.full_text for each in extractions]
        documents = add_removals(add_notes(documents, note), full_texts, removals)
    problems = {"gave no text": empty_ids, "lost most of their text in extraction": reduced_ids}
    warnings = [
        f"Warning: {len(ids):,} document(s) {problem}: {format_names(ids, _MAX_NAMED_DOCUMENTS)}."
        for problem, ids in problems.items()
        if ids
    ]
    return add_notes(documents, *warnings)
