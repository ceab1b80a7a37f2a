"""Read a file of any supported format as batches of string columns."""

import json
import re
import sys
from collections.abc import Iterator
from itertools import chain

import pandas as pd

from author_id.corpus import limits
from author_id.errors import UserError
from author_id.io.decoding import TextReader
from author_id.io.entries import (
    JSON_SUFFIXES,
    PARQUET_SUFFIXES,
    UNSUPPORTED_SUFFIXES,
    Directory,
    File,
    translate_read_errors,
)
from author_id.io.options import InputOptions
from author_id.io.tables.cells import NON_TEXT_PREFIX
from author_id.io.tables.column_names import get_conventional_names, normalise_column_name
from author_id.io.tables.csv import Dialect, read_rows, sniff_dialect
from author_id.io.tables.formulas import unescape_formulas
from author_id.io.tables.grids import OVERFLOW_COLUMN, iter_grid_batches
from author_id.io.tables.headers import HEAD_ROWS, Row, collect_known_names
from author_id.io.tables.json_tables import iter_json_batches
from author_id.io.tables.xlsx import iter_sheet_batches
from author_id.text.running_heads import SENTENCE_ENDS
from author_id.utils.diagnostics import add_notes, get_notes

_FASTTEXT_LINE = re.compile(r"^__label__|\s__label__\S+$")
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+?),?(?:\s+|$)")
# Surrounds a table that was pasted from Markdown.
_CODE_FENCE = "```"
_HEAD_CHARACTERS = 1_000_000
# Rows as Python lists use several times the memory of the resulting DataFrame.
_MAX_BATCH_ROWS = 100_000


class PlainTextError(UserError):
    """Raised with the content of a file that is a single text, since a pipe cannot be reread."""

    def __init__(self, display_path: str, text: str, notes: list[str]) -> None:
        super().__init__(f"{display_path} is one text, not a table.")
        self.text, self.notes = text, tuple(notes)


def iter_table_batches(
    file: File | Directory,
    options: InputOptions,
    batch_rows: int = sys.maxsize,
    allow_plain_text: bool = False,
) -> Iterator[pd.DataFrame]:
    """Yield at least one batch; raise `PlainTextError` if `allow_plain_text` and it is no table."""
    batch_rows = min(batch_rows, _MAX_BATCH_ROWS)
    with translate_read_errors(file.display_path):
        if isinstance(file, Directory) or file.suffix in PARQUET_SUFFIXES:
            from author_id.io.tables.parquet import iter_parquet_batches

            yield from iter_parquet_batches(file, batch_rows)
        elif file.suffix in UNSUPPORTED_SUFFIXES:
            raise UserError(
                f"{file.display_path} has the unsupported format {file.suffix}; save or unpack it "
                "as plain text, DOCX, CSV, xlsx, JSON Lines or Parquet."
            )
        elif file.suffix in (".xlsx", ".xlsm"):
            yield from iter_sheet_batches(file, options, batch_rows)
        else:
            yield from _iter_text_batches(file, options, batch_rows, allow_plain_text)


def read_table(file: File, options: InputOptions) -> pd.DataFrame:
    return concatenate_batches(list(iter_table_batches(file, options)))


def concatenate_batches(batches: list[pd.DataFrame]) -> pd.DataFrame:
    if len(batches) == 1:
        return batches[0]
    table = pd.concat(batches, ignore_index=True).fillna("")
    table.attrs = {**batches[0].attrs, "notes": []}
    if removals := [
        row for batch in batches for row in json.loads(batch.attrs.get("removals", "[]"))
    ]:
        table.attrs["removals"] = json.dumps(removals)
    return add_notes(table, *chain.from_iterable(map(get_notes, batches)))


def clean_cells(cells: pd.Series) -> pd.Series:
    """Strip whitespace and formula escapes from id or label `cells`."""
    return unescape_formulas(cells.str.strip().str.removeprefix(NON_TEXT_PREFIX))


def drop_blank_rows(table: pd.DataFrame) -> pd.DataFrame:
    is_blank = pd.Series(True, index=table.index)
    for name in table:
        is_blank &= (table[name] == "") | table[name].str.isspace()
        if not is_blank.any():
            return table
    return table[~is_blank].reset_index(drop=True)


def merge_overflow_cells(
    table: pd.DataFrame, text_columns: list[str], display_path: str
) -> pd.DataFrame:
    """Append overflow cells, caused by unquoted separators, to the last column if it is text."""
    if OVERFLOW_COLUMN not in table:
        return table
    overflow, table = table[OVERFLOW_COLUMN], table.drop(columns=OVERFLOW_COLUMN)
    last_column = table.columns[-1]
    if last_column not in text_columns:
        row = table[overflow != ""].iloc[0]
        row_prefix = overflow[overflow != ""].iloc[0][0].join(row)[:60]
        raise UserError(
            f"The row of {display_path} that starts {row_prefix!r} has more cells than the table "
            "has columns; put any cell that contains the separator in quotes."
        )
    table[last_column] += overflow
    merged_count = (overflow != "").sum()
    note = f"{display_path}: rejoined {merged_count:,} text(s) split by unquoted separators."
    return add_notes(table, note)


def _iter_text_batches(
    file: File, options: InputOptions, batch_rows: int, allow_plain_text: bool
) -> Iterator[pd.DataFrame]:
    reader = TextReader(file, options.encoding)
    remaining_lines = reader.iter_lines()
    head = _take_lines(remaining_lines, _HEAD_CHARACTERS)
    is_complete = sum(map(len, head)) <= _HEAD_CHARACTERS
    rows: Iterator[Row]
    lines: Iterator[str] = chain(head, remaining_lines)
    first_line = next((line.strip() for line in head if line.strip()), "")
    if first_line.startswith(_CODE_FENCE) and file.is_table:
        lines = (line for line in lines if not line.startswith(_CODE_FENCE))
        head = [line for line in head if not line.startswith(_CODE_FENCE)]
    has_header = options.model_copy(update={"header": True})
    if not file.is_table and _FASTTEXT_LINE.search(first_line):
        rows = chain([["label", "text"]], map(_parse_fasttext_line, filter(str.strip, lines)))
        batches = iter_grid_batches(rows, has_header, batch_rows, file.display_path, None)
    elif not file.is_table and options.lines and allow_plain_text:
        rows = chain([["text"]], ([line] for line in lines))
        batches = iter_grid_batches(rows, has_header, batch_rows, file.display_path, None)
    elif file.suffix in JSON_SUFFIXES or re.match(r'\[?\s*\{\s*"[^"]*"\s*:', first_line):
        known_names = collect_known_names(options)
        batches = iter_json_batches(lines, known_names, batch_rows, file.display_path)
    else:
        dialect = sniff_dialect(head, is_complete, options)
        if allow_plain_text and not file.is_table and not _is_table(dialect, head, options):
            # The reader of this text reports one that is over the limit.
            text = "".join(_take_lines(lines, limits.MAX_TEXT_CHARACTERS + 1))
            notes = reader.get_notes()
            if options.lines is None and _is_list_of_sentences(head[:HEAD_ROWS]):
                notes.append(
                    f"{file.display_path} was read as one text; if each line is a text, set "
                    "input.lines=true."
                )
            raise PlainTextError(file.display_path, text, notes)
        rows = read_rows(lines, dialect, file.display_path)
        batches = iter_grid_batches(rows, options, batch_rows, file.display_path, dialect.separator)
    encoding_notes: list[str] = []
    for batch in batches:
        # A later chunk may determine the encoding; report it once.
        if not encoding_notes:
            encoding_notes = reader.get_notes()
            batch = add_notes(batch, *encoding_notes)
        yield batch


def _parse_fasttext_line(line: str) -> Row:
    labels = _FASTTEXT_LABEL.findall(line)
    label = json.dumps(labels, ensure_ascii=False) if len(labels) > 1 else "".join(labels)
    return [label, _FASTTEXT_LABEL.sub("", line)]


def _is_list_of_sentences(lines: list[str]) -> bool:
    """Return False for prose, which has blank lines or is wrapped in the middle of sentences."""
    return len(lines) > 2 and sum(
        line.strip().endswith(SENTENCE_ENDS) for line in lines
    ) > 0.6 * len(lines)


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
    if dialect.known_name_count >= 2 and (dialect.starts_with_name or dialect.regularity > 0.6):
        return True
    if len(lines) < 2:
        return False
    if dialect.width > 1 and dialect.regularity > 0.9 and dialect.starts_with_name:
        return True
    expected_headers = {"text", *map(normalise_column_name, options.get_expected_headers())}
    if normalise_column_name(lines[0]) in expected_headers & get_conventional_names("text"):
        return True
    # Indentation tabs are not separators.
    return dialect.separator == "\t" and all("\t" in line.strip() for line in lines[:200])
