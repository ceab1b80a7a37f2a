"""Read a file of any supported format as batches of string columns."""

import json
import re
from collections.abc import Iterable, Iterator
from copy import replace
from itertools import chain

import pandas as pd

from author_id.corpus import limits
from author_id.errors import UserError
from author_id.io.entries import (
    JSON_SUFFIXES,
    PARQUET_SUFFIXES,
    UNSUPPORTED_SUFFIXES,
    Directory,
    File,
    Source,
    TextReader,
    translate_read_errors,
)
from author_id.io.options import InputOptions
from author_id.io.tables.column_names import get_conventional_names, normalise_column_name
from author_id.io.tables.csv import Dialect, read_rows, sniff_dialect
from author_id.io.tables.grids import HEAD_ROWS, Row, iter_grid_batches
from author_id.io.tables.json_tables import iter_json_batches
from author_id.io.tables.xlsx import iter_sheet_batches
from author_id.text.running_heads import SENTENCE_ENDS
from author_id.utils.diagnostics import add_notes, get_notes

_FASTTEXT_LINE = re.compile(r"^__label__|\s__label__\S+$")
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+?),?(?:\s+|$)")
# Surrounds a table that was pasted from Markdown.
_CODE_FENCE = "```"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_HEAD_CHARACTERS = 1_000_000


class PlainTextError(UserError):
    """Raised with a UTF-8 copy of a file that is a single text, since a pipe cannot be reread."""

    def __init__(self, file: File, text: str, notes: list[str]) -> None:
        super().__init__(f"{file} is one text, not a table.")
        self.file, self.notes = replace(file.with_content(text.encode()), original=file), notes


def iter_table_batches(
    file: Source, options: InputOptions, allow_plain_text: bool = False
) -> Iterator[pd.DataFrame]:
    """Yield at least one batch; raise `PlainTextError` if `allow_plain_text` and it is no table."""
    with translate_read_errors(file.display_path):
        if isinstance(file, Directory) or file.suffix in PARQUET_SUFFIXES:
            from author_id.io.tables.parquet import iter_parquet_batches

            yield from iter_parquet_batches(file)
        elif file.suffix in UNSUPPORTED_SUFFIXES:
            raise UserError(
                f"{file} has the unsupported format {file.suffix}; save or unpack it "
                "as plain text, DOCX, CSV, xlsx, JSON Lines or Parquet."
            )
        elif file.suffix in (".xlsx", ".xlsm"):
            yield from iter_sheet_batches(file, options)
        else:
            reader = TextReader(file, options.encoding)
            for batch in _iter_text_batches(reader, options, allow_plain_text):
                yield add_notes(batch, *_describe_encoding(reader))


def read_table(file: Source, options: InputOptions) -> pd.DataFrame:
    return concatenate_batches(iter_table_batches(file, options))


def concatenate_batches(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    if len(batches := list(tables)) == 1:
        return batches[0]
    table = pd.concat(batches, ignore_index=True).fillna("")
    table.attrs = {**batches[0].attrs, "notes": []}
    removals = [row for batch in batches for row in json.loads(batch.attrs.get("removals", "[]"))]
    if removals:
        table.attrs["removals"] = json.dumps(removals)
    return add_notes(table, *dict.fromkeys(chain.from_iterable(map(get_notes, batches))))


def _iter_text_batches(
    reader: TextReader, options: InputOptions, allow_plain_text: bool
) -> Iterator[pd.DataFrame]:
    file, lines = reader.file, reader.iter_lines()
    head = _take_lines(lines, _HEAD_CHARACTERS)
    is_complete = sum(map(len, head)) <= _HEAD_CHARACTERS
    first_line = next(filter(None, map(str.strip, head)), "")
    if head and (hint := _EXCEL_HINT.fullmatch(head[0])):
        head[0], options = "\n", replace(options, separator=options.separator or hint[1])
    lines = chain(head, lines)
    if first_line.startswith(_CODE_FENCE) and file.is_table:
        lines = (line for line in lines if not line.startswith(_CODE_FENCE))
        head = [line for line in head if not line.startswith(_CODE_FENCE)]
    rows: Iterator[Row] | None = None
    if not file.is_table and _FASTTEXT_LINE.search(first_line):
        rows = chain([["label", "text"]], map(_parse_fasttext_line, filter(str.strip, lines)))
    elif not file.is_table and options.lines and allow_plain_text:
        rows = chain([["text"]], ([line] for line in lines))
    if rows:
        return iter_grid_batches(rows, InputOptions(header=True), file.display_path)
    if file.suffix in JSON_SUFFIXES or re.match(r'\[?\s*\{\s*"[^"]*"\s*:', first_line):
        return iter_json_batches(lines, options, file.display_path)
    dialect = sniff_dialect(head, is_complete, options)
    if not allow_plain_text or file.is_table or _is_table(dialect, head, options):
        rows = read_rows(lines, dialect, file.display_path)
        return iter_grid_batches(rows, options, file.display_path, dialect.delimiter)
    # The reader of this text reports one that is over the limit.
    text = "".join(_take_lines(lines, limits.MAX_TEXT_CHARACTERS + 1))
    notes = _describe_encoding(reader)
    # Prose has blank lines, or is wrapped in the middle of sentences.
    is_sentence = [line.strip().endswith(SENTENCE_ENDS) for line in head[:HEAD_ROWS]]
    if options.lines is None and len(head) > 2 and sum(is_sentence) > 0.6 * len(is_sentence):
        remedy = "if each line is a text, set input.lines=true"
        notes.append(f"{file} was read as one text; {remedy}.")
    raise PlainTextError(file, text, notes)


def _describe_encoding(reader: TextReader) -> list[str]:
    note = f"{reader.file} was read as {reader.encoding}."
    return [note] if reader.non_utf8_encoding else []


def _parse_fasttext_line(line: str) -> Row:
    labels = _FASTTEXT_LABEL.findall(line)
    label = json.dumps(labels, ensure_ascii=False) if len(labels) > 1 else "".join(labels)
    return [label, _FASTTEXT_LABEL.sub("", line)]


def _take_lines(lines: Iterator[str], character_budget: int) -> list[str]:
    head = []
    for line in lines:
        head.append(line)
        if (character_budget := character_budget - len(line)) < 0:
            break
    return head


def _is_table(dialect: Dialect, head: list[str], options: InputOptions) -> bool:
    """Return whether a file without a table suffix contains a table rather than plain text."""
    lines = [line for line in head if line.strip()]
    if options.separator or options.header is not None or options.text:
        return True
    if dialect.known_name_count and (dialect.starts_with_name or dialect.regularity > 0.6):
        return True
    if len(lines) < 2:
        return False
    if dialect.width > 1 and dialect.regularity > 0.9 and dialect.starts_with_name:
        return True
    text_names = {"text", *options.get_expected_names()} & get_conventional_names("text")
    if normalise_column_name(lines[0]) in text_names:
        return True
    # Indentation tabs are not separators.
    return dialect.delimiter == "\t" and all("\t" in line.strip() for line in lines[:200])
