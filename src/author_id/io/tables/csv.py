"""Parse comma-, tab-, semicolon- or pipe-separated text, recovering from stray quotes."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from author_id.corpus import limits
from author_id.corpus.limits import make_length_error
from author_id.errors import UserError
from author_id.io.options import InputOptions
from author_id.io.tables.headers import (
    HEAD_ROWS,
    Row,
    collect_known_names,
    count_filled_cells,
    count_known_names,
)

SEPARATORS = "\t,;|"
_MAX_TITLE_LINES = 30
# Any file parses consistently as one column, so that dialect's regularity is discounted.
_SINGLE_COLUMN_PENALTY = 0.7
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)


@dataclass(frozen=True)
class Dialect:
    separator: str
    width: int
    # The maximum number of conventional or configured column names in a candidate header row.
    known_name_count: int
    starts_with_name: bool
    # The fraction of rows that have `width` cells.
    regularity: float
    # Whether the quoting follows RFC 4180, in which case nothing is repaired.
    is_valid: bool
    skip_initial_space: bool = False
    uses_quoting: bool = True


def sniff_dialect(head: list[str], is_complete: bool, options: InputOptions) -> Dialect:
    """Return the most plausible dialect for the lines `head`, which may be the complete file."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_TEXT_CHARACTERS))
    hint = _EXCEL_HINT.fullmatch(head[0]) if head else None
    separators = options.separator or (hint[1] if hint else SEPARATORS)
    known_names = collect_known_names(options)
    dialects = [
        _evaluate_separator(head[bool(hint) :], is_complete, separator, known_names)
        for separator in separators
    ]
    return max(dialects, key=_rank_dialect)


def read_rows(lines: Iterable[str], dialect: Dialect, display_path: str) -> Iterator[Row]:
    buffer = _LineBuffer(lines)
    if not _EXCEL_HINT.fullmatch(next(iter(buffer), "")):
        buffer.rewind()
    buffer.commit()
    if not dialect.uses_quoting:
        yield from (line[:-1].split(dialect.separator) for line in buffer.iter_remaining())
        return
    is_valid = dialect.is_valid
    while True:
        try:
            for row in _create_reader(
                buffer, dialect.separator, dialect.skip_initial_space, strict=True
            ):
                if not is_valid and _is_each_line_a_row(buffer.row_lines, dialect):
                    raise _make_quote_error(buffer.line_number, display_path)
                if len(row) > dialect.width:
                    reparsed_row = next(
                        _create_reader(buffer.row_lines, dialect.separator, True, strict=False)
                    )
                    # A space before an opening quote makes the parser treat it as literal.
                    row = reparsed_row if len(reparsed_row) == dialect.width else row
                buffer.commit()
                yield row
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise make_length_error(
                    f"The cell on line {buffer.line_number:,} of {display_path}"
                ) from None
            is_valid = False
            yield _recover_row(buffer, dialect, display_path)


class _LineBuffer:
    """Iterates over lines and buffers those of the current row, so it can be parsed again."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)
        self._pending_lines: deque[str] = deque()
        self.row_lines: list[str] = []
        self.line_number = 1

    def __iter__(self) -> Iterator[str]:
        for line in self.iter_remaining():
            self.row_lines.append(line)
            yield line

    def iter_remaining(self) -> Iterator[str]:
        while self._pending_lines:
            yield self._pending_lines.popleft()
        # `yield from` would close the file's lines along with this generator.
        for line in self._lines:  # noqa: UP028
            yield line

    def commit(self) -> None:
        self.line_number += len(self.row_lines)
        self.row_lines.clear()

    def rewind(self) -> None:
        self._pending_lines.extendleft(reversed(self.row_lines))
        self.row_lines.clear()


def _create_reader(
    lines: Iterable[str], separator: str, skip_initial_space: bool, strict: bool
) -> Iterator[Row]:
    return csv.reader(
        lines, delimiter=separator, skipinitialspace=skip_initial_space, strict=strict
    )


def _recover_row(buffer: _LineBuffer, dialect: Dialect, display_path: str) -> Row:
    """Parse a row with invalid quoting; raise `UserError` if it is ambiguous."""
    separator = re.escape(dialect.separator)
    cell_pattern = rf'(?: *"(?:[^"]++|"")*+"[^\S\n{separator}]*|(?!")[^\n{separator}]*)'
    buffer.rewind()
    with suppress(csv.Error):
        row = next(_create_reader(buffer, dialect.separator, skip_initial_space=True, strict=False))
        if re.fullmatch(
            rf"{cell_pattern}(?:{separator}{cell_pattern})*+\n", "".join(buffer.row_lines)
        ):
            buffer.commit()
            return row  # Only spaces after a closing quote were wrong.
    buffer.rewind()
    line = next(iter(buffer))
    row = line[:-1].split(dialect.separator)
    if len(row) != dialect.width:
        raise _make_quote_error(buffer.line_number, display_path)
    buffer.commit()
    # The cells next to the malformed one may be quoted correctly.
    return [cell[1:-1] if _is_quoted(cell) else cell for cell in row]


def _make_quote_error(line_number: int, display_path: str) -> UserError:
    return UserError(
        f"Line {line_number:,} of {display_path} has a quotation mark that is not closed or "
        'not doubled; put the cell in quotes and write each " inside it as "".'
    )


def _is_each_line_a_row(lines: list[str], dialect: Dialect) -> bool:
    """Return whether all `lines` are complete rows, which two stray quotes merged into one cell."""
    is_complete_row = (
        line.count(dialect.separator) == dialect.width - 1 and f"{dialect.separator} " not in line
        for line in lines
    )
    return len(lines) > 2 and dialect.width > 1 and all(is_complete_row)


def _is_quoted(cell: str) -> bool:
    return len(cell) > 1 and cell[0] == cell[-1] == '"' and cell.count('"') == 2


def _has_valid_quoting(head: list[str], is_complete: bool, separator: str) -> bool:
    """Return whether each quote in `head` opens a cell, closes one, or is doubled inside one."""
    boundary = rf"\n{re.escape(separator)}"
    ending = rf'"(?=[{boundary}])' if is_complete else rf'(?:"(?=[{boundary}])|\Z)'
    pattern = rf'(?:[^"]++|(?<![^{boundary}])"(?:[^"]++|"")*+{ending})*+'
    return bool(re.fullmatch(pattern, "".join(head)))


def _evaluate_separator(
    head: list[str], is_complete: bool, separator: str, known_names: set[str]
) -> Dialect:
    is_valid = _has_valid_quoting(head, is_complete, separator)
    line_tails = [line.partition(separator)[2] for line in head[:HEAD_ROWS] if separator in line]
    skip_initial_space = not is_valid and (
        2 * sum(tail.startswith(" ") for tail in line_tails) > len(line_tails)
        or any(f'{separator} "' in line and line.count('"') % 2 == 0 for line in head[:1])
    )
    # Many programs write tab-separated rows with no quoting, and so with one row on each line.
    uses_quoting = is_valid or separator != "\t" or not _has_one_row_per_line(head)
    rows: list[Row] = []
    with suppress(csv.Error):
        unquoted_rows = (line[:-1].split(separator) for line in head)
        reader = (
            _create_reader(head, separator, skip_initial_space, strict=False)
            if uses_quoting
            else unquoted_rows
        )
        rows.extend(islice(filter(count_filled_cells, reader), HEAD_ROWS))
    width, row_count = Counter(map(len, rows or [[]])).most_common(1)[0]
    # A line of prose can contain conventional names too, but is wider than the other rows.
    header_candidates = rows[:1] + [row for row in rows[1:_MAX_TITLE_LINES] if len(row) <= width]
    known_name_count = max(
        (count_known_names(row, known_names) for row in header_candidates), default=0
    )
    starts_with_name = any(count_known_names(row, known_names) for row in rows[:1])
    regularity = row_count / max(len(rows), 1)
    # Under a known single-column header, separators belong to the texts, so no penalty applies.
    if width == 1 and not known_name_count:
        regularity *= _SINGLE_COLUMN_PENALTY
    return Dialect(
        separator,
        width,
        known_name_count,
        starts_with_name,
        regularity,
        is_valid,
        skip_initial_space,
        uses_quoting,
    )


def _rank_dialect(dialect: Dialect) -> tuple[int, bool, float, bool, bool]:
    return (
        dialect.known_name_count if dialect.known_name_count >= 2 else 0,
        dialect.starts_with_name,
        dialect.regularity,
        dialect.is_valid,
        dialect.width > 1,
    )


def _has_one_row_per_line(head: list[str]) -> bool:
    tab_counts = Counter(line.count("\t") for line in head if line.strip())
    tab_count, line_count = max(tab_counts.items(), key=lambda item: item[1], default=(0, 0))
    return tab_count > 0 and line_count > 0.9 * tab_counts.total()
