"""Read files as documents: a text for each file, or for each message or line that it contains."""

from collections import Counter
from collections.abc import Iterator, Sequence

import pandas as pd

from author_id.corpus import limits
from author_id.errors import UserError, format_names
from author_id.io.decoding import NotTextError, TextReader
from author_id.io.entries import UNSUPPORTED_SUFFIXES, Directory, File
from author_id.io.extraction import (
    EXTRACTORS,
    MAILBOX_SUFFIX,
    extract_text,
    extract_undeclared_markup,
)
from author_id.io.options import InputOptions
from author_id.utils.diagnostics import add_notes

# Media, and the files that accompany saved web pages and XML corpora.
_RESOURCE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".png", ".gif", ".webp", ".svg", ".ico", ".mp3", ".mp4", ".lnk", ".woff2"}
    | {".css", ".js", ".dtd", ".rng", ".xsd", ".xsl", ".xslt"}
)
_BATCH_CHARACTERS = 32_000_000


def is_document_file(file: File) -> bool:
    return not (
        file.is_table_or_archive
        or file.suffix in UNSUPPORTED_SUFFIXES
        or file.suffix in _RESOURCE_SUFFIXES
        or file.is_documentation
    )


def select_document_files(directory: Directory) -> tuple[list[File], list[str]]:
    """Return the documents in `directory`, and a note that lists the skipped files."""
    files: list[File] = []
    skipped_files: list[File] = []
    for file in directory.files:
        (files if is_document_file(file) else skipped_files).append(file)
    skipped_names = format_names((file.name for file in skipped_files), 5)
    if not files:
        raise UserError(
            f"{directory.display_path} contains no documents, only {skipped_names}; name one "
            "table, or save the texts as .txt or .docx."
        )
    plain_text_bytes = sum(file.size for file in files if file.suffix not in EXTRACTORS)
    limits.validate_unpacked_size(plain_text_bytes, directory.display_path)
    note = (
        f"{directory.display_path}: skipped {len(skipped_files):,} file(s) that are not "
        f"documents: {skipped_names}."
    )
    return files, [note] if skipped_files else []


def iter_file_batches(
    files: Sequence[File],
    labels: Sequence[str] | None,
    options: InputOptions,
    batch_rows: int,
    display_path: str,
) -> Iterator[pd.DataFrame]:
    """Yield at least one batch; without `labels`, the label is a message's sender, or blank."""
    reader = FileReader(options, display_path)
    rows: list[tuple[str, str, str]] = []
    batch_length, is_empty = 0, True
    for index, file in enumerate(files):
        for id_suffix, text, sender in reader.iter_texts(file):
            rows.append((file.name + id_suffix, text, labels[index] if labels else sender))
            batch_length += len(text)
            if len(rows) >= batch_rows or batch_length >= _BATCH_CHARACTERS:
                yield add_notes(build_file_documents(rows, options), *reader.take_notes())
                rows, batch_length, is_empty = [], 0, False
    if rows or is_empty:
        yield add_notes(build_file_documents(rows, options), *reader.take_notes())


def build_file_documents(rows: list[tuple[str, str, str]], options: InputOptions) -> pd.DataFrame:
    documents = pd.DataFrame(rows, columns=["document", "text", "label"], dtype="str")
    # The cleaners treat a table with a `file` column as whole documents, which lines are not.
    return documents if options.lines else documents.assign(file=documents["document"])


class FileReader:
    """Reads the documents of one input, within its size limit, and collects notes on them."""

    def __init__(self, options: InputOptions, display_path: str) -> None:
        self._options, self._display_path = options, display_path
        self._total_length = 0
        self._binary_names: list[str] = []
        self._encoding_counts: Counter[str] = Counter()

    def iter_texts(self, file: File) -> Iterator[tuple[str, str, str]]:
        """Yield an id suffix, a text and its sender, which is blank except in a mailbox."""
        for id_suffix, text, sender in self._split_file(file):
            if len(text) > limits.MAX_TEXT_CHARACTERS:
                raise limits.make_length_error(file.display_path + id_suffix)
            self._total_length += len(text)
            limits.validate_unpacked_size(self._total_length, self._display_path)
            yield id_suffix, text, sender

    def take_notes(self) -> list[str]:
        """Return the notes on the files that were read since the last call."""
        notes = []
        if self._encoding_counts:
            counts = ", ".join(
                f"{count:,} as {name}" for name, count in self._encoding_counts.most_common()
            )
            notes.append(
                f"Some files are not UTF-8 and were decoded with other encodings: {counts}."
            )
        if self._binary_names:
            notes.append(
                f"{len(self._binary_names):,} file(s) are not text and are treated as empty: "
                f"{format_names(self._binary_names, 5)}."
            )
        self._binary_names, self._encoding_counts = [], Counter()
        return notes

    def _split_file(self, file: File) -> Iterator[tuple[str, str, str]]:
        encoding = self._options.encoding
        if file.suffix == MAILBOX_SUFFIX:
            from author_id.io.documents.mail import iter_mbox_messages

            for number, (sender, text) in enumerate(iter_mbox_messages(file, encoding), 1):
                yield f"#{number}", text, sender
            return
        text = extract_text(file, encoding) if file.suffix in EXTRACTORS else self._decode(file)
        if not self._options.lines:
            yield "", text, ""
            return
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip():
                yield f"#{number}", line.strip(), ""

    def _decode(self, file: File) -> str:
        reader = TextReader(file, self._options.encoding)
        try:
            text = reader.read_text()
        except NotTextError:
            self._binary_names.append(file.name)
            return ""
        if name := reader.non_utf8_encoding:
            self._encoding_counts[name] += 1
        return extract_undeclared_markup(file, text)
