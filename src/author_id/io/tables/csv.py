"""Parse comma-, tab-, semicolon- or pipe-separated text, recovering from stray quotes."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from author_id.corpus import limits
from author_id.errors import UserError
from author_id.io.options import InputOptions
from author_id.io.tables.column_names import CONVENTIONAL_NAMES
from author_id.io.tables.grids import (
    HEAD_ROWS,
    MAX_TITLE_ROWS,
    Row,
    count_filled_cells,
    count_known_names,
)

# Any file parses consistently as one column, so that dialect's regularity is discounted.
_SINGLE_COLUMN_PENALTY = 0.7
_QUOTED_CELL = re.compile(r'\A"([^"]*)"\Z')


class Dialect(csv.excel):
    """The reading of the lines `head`, which may be the complete file, with one `separator`."""

    def __init__(self, head: list[str], is_complete: bool, separator: str, names: set[str]) -> None:
        self.delimiter = separator
        # A file whose quoting follows RFC 4180 is not repaired.
        self.is_valid = _has_valid_quoting(head, is_complete, separator)
        tails = [line.partition(separator)[2] for line in head[:HEAD_ROWS] if separator in line]
        self.skipinitialspace = not self.is_valid and (
            2 * sum(tail.startswith(" ") for tail in tails) > len(tails)
            or (f'{separator} "' in head[0] and head[0].count('"') % 2 == 0)
        )
        # Many programs write tab-separated rows with no quoting, and so with one row on each line.
        if not self.is_valid and separator == "\t" and _has_one_row_per_line(head):
            self.quoting = csv.QUOTE_NONE
        rows: list[Row] = []
        with suppress(csv.Error):
            rows.extend(islice(filter(count_filled_cells, csv.reader(head, self)), HEAD_ROWS))
        first_row, *other_rows = rows or [[]]
        self.width, row_count = Counter(map(len, rows or [[]])).most_common(1)[0]
        # A line of prose can contain conventional names too, but is wider than the other rows.
        headers = [row for row in other_rows[: MAX_TITLE_ROWS - 1] if len(row) <= self.width]
        name_counts = [count_known_names(row, names) for row in (first_row, *headers)]
        self.starts_with_name = name_counts[0] > 0
        # The number of known column names in a row that has several.
        self.known_name_count = max(name_counts) if max(name_counts) > 1 else 0
        # The fraction of rows that have `width` cells.
        self.regularity = row_count / max(len(rows), 1)
        # Under a known single-column header, separators belong to the texts, so no penalty applies.
        if self.width == 1 and not any(name_counts):
            self.regularity *= _SINGLE_COLUMN_PENALTY

    def get_rank(self) -> tuple[float, ...]:
        header_rank = self.known_name_count, self.starts_with_name
        return *header_rank, self.regularity, self.is_valid, self.width > 1


def sniff_dialect(head: list[str], is_complete: bool, options: InputOptions) -> Dialect:
    """Return the most plausible dialect for the lines `head`."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_TEXT_CHARACTERS))
    names = options.get_expected_names(*CONVENTIONAL_NAMES)
    dialects = (Dialect(head, is_complete, each, names) for each in options.separator or "\t,;|")
    return max(dialects, key=Dialect.get_rank)


def read_rows(lines: Iterator[str], dialect: Dialect, display_path: str) -> Iterator[Row]:
    """Yield the rows of `lines`; raise `UserError` for one whose quoting is ambiguous."""
    # The lines of the current row are retained, so that it can be parsed again.
    row_lines: list[str] = []
    pending_lines: deque[str] = deque()
    line_number, is_valid = 1, dialect.is_valid

    def read_line() -> str:
        row_lines.append(line := pending_lines.popleft() if pending_lines else next(lines, ""))
        return line

    def restart_row() -> Iterator[str]:
        pending_lines.extendleft(filter(None, reversed(row_lines)))
        row_lines.clear()
        return iter(read_line, "")

    reader = csv.reader(restart_row(), dialect, strict=True)
    while True:
        try:
            if (row := next(reader, None)) is None:
                return
            if not is_valid and _is_each_line_a_row(row_lines, dialect):
                raise _make_quote_error(line_number, display_path)
            if len(row) > dialect.width:
                # A space before an opening quote makes the parser treat it as literal.
                padded_row = next(csv.reader(row_lines, dialect, skipinitialspace=True))
                row = padded_row if len(padded_row) == dialect.width else row
        except csv.Error as error:
            if "field limit" in str(error):
                subject = f"The cell on line {line_number:,} of {display_path}"
                raise limits.make_length_error(subject) from None
            is_valid, reader = False, csv.reader(restart_row(), dialect, strict=True)
            row = next(csv.reader(restart_row(), dialect, skipinitialspace=True))
            if not _has_only_padded_quotes("".join(row_lines), dialect.delimiter):
                # The cells next to the malformed one may be quoted correctly.
                cells = next(restart_row())[:-1].split(dialect.delimiter)
                if len(row := [_QUOTED_CELL.sub(r"\1", cell) for cell in cells]) != dialect.width:
                    raise _make_quote_error(line_number, display_path) from None
        line_number += len(row_lines)
        row_lines.clear()
        yield row


def _make_quote_error(line_number: int, display_path: str) -> UserError:
    return UserError(
        f"Line {line_number:,} of {display_path} has a quotation mark that is not closed or "
        'not doubled; put the cell in quotes and write each " inside it as "".'
    )


def _is_each_line_a_row(lines: list[str], dialect: Dialect) -> bool:
    """Return whether all `lines` are complete rows, which two stray quotes merged into one cell."""
    is_complete_row = (
        line.count(dialect.delimiter) == dialect.width - 1 and f"{dialect.delimiter} " not in line
        for line in lines
    )
    return len(lines) > 2 and dialect.width > 1 and all(is_complete_row)


def _has_only_padded_quotes(row: str, separator: str) -> bool:
    """Return whether the quoting of `row` is valid apart from spaces around its quoted cells."""
    separator = re.escape(separator)
    cell = rf'(?: *"(?:[^"]++|"")*+"[^\S\n{separator}]*|(?!")[^\n{separator}]*)'
    return bool(re.fullmatch(rf"{cell}(?:{separator}{cell})*+\n", row))


def _has_valid_quoting(head: list[str], is_complete: bool, separator: str) -> bool:
    """Return whether each quote in `head` opens a cell, closes one, or is doubled inside one."""
    boundary = rf"\n{re.escape(separator)}"
    ending = rf'"(?=[{boundary}])' if is_complete else rf'(?:"(?=[{boundary}])|\Z)'
    pattern = rf'(?:[^"]++|(?<![^{boundary}])"(?:[^"]++|"")*+{ending})*+'
    return bool(re.fullmatch(pattern, "".join(head)))


def _has_one_row_per_line(head: list[str]) -> bool:
    tab_counts = Counter(line.count("\t") for line in head if line.strip())
    tab_count, line_count = tab_counts.most_common(1)[0]
    return tab_count > 0 and line_count > 0.9 * tab_counts.total()
