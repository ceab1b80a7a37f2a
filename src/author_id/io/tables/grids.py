"""Convert the rows of a sheet or CSV file to DataFrame batches with named columns."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, islice, repeat, tee
from statistics import median, mode

import pandas as pd

from author_id.corpus import limits
from author_id.errors import UserError
from author_id.io.entries import BATCH_ROWS
from author_id.io.options import InputOptions
from author_id.io.tables.cells import OVERFLOW_COLUMN
from author_id.io.tables.column_names import (
    CONVENTIONAL_NAMES,
    make_column_names,
    normalise_column_name,
)
from author_id.io.tables.formulas import unescape_formulas
from author_id.utils.diagnostics import add_notes

Row = list[str]

HEAD_ROWS = 200
MAX_TITLE_ROWS = 30
_MAX_LIST_TITLE_ROWS = 5
_MAX_NAME_LENGTH = 80
_NUMBER_PATTERN = re.compile(r"[-+]?[\d.,]*\d")
_MAX_HEAD_ROWS_WITH_BLANKS = 100_000


def iter_grid_batches(
    rows: Iterator[Row], options: InputOptions, display_path: str, separator: str | None = None
) -> Iterator[pd.DataFrame]:
    """Yield at least one batch. `separator` is None for a sheet, whose cells cannot overflow."""
    rows, lookahead = tee(dropwhile(lambda row: not count_filled_cells(row), rows))
    filled_rows = filter(count_filled_cells, islice(lookahead, _MAX_HEAD_ROWS_WITH_BLANKS))
    head = list(islice(filled_rows, HEAD_ROWS))
    del lookahead, filled_rows  # `tee` would retain every row for them.
    if not head:
        raise UserError(f"{display_path} is empty; add the texts to it.")
    start, has_header = _find_header(head, options)
    body = head[start + has_header :]
    header = head[start] if has_header else []
    width = _infer_table_width(header, body, separator)
    limits.validate_count(width, limits.MAX_COLUMNS, "columns", display_path)
    headers = unescape_formulas(pd.Series(header, dtype="str"))
    names = make_column_names([*headers, *[""] * width][:width])

    notes = [f"{display_path}: skipped {start} row(s) above the table."] if start else []
    if not has_header:
        notes.append(f"{display_path} has no header row (if it has, set input.header=true).")
    rows = islice(dropwhile(lambda row: row is not head[start], rows), has_header, None)
    for batch in iter_row_batches(_select_data_rows(rows, width if separator else 1)):
        if width > 1 and header in batch:
            batch = [row for row in batch if row != header]
            notes.append(f"{display_path}: skipped repeats of the header.")
        yield add_notes(_build_frame(batch, names, separator), *dict.fromkeys(notes))


def iter_row_batches[T](rows: Iterator[T]) -> Iterator[list[T]]:
    """Yield a first batch that is short, or even empty, for callers that only inspect a table."""
    yield list(islice(rows, HEAD_ROWS))
    yield from iter(lambda: list(islice(rows, BATCH_ROWS)), [])


def _select_data_rows(rows: Iterator[Row], width: int) -> Iterator[Row]:
    """Drop blank lines and trailing empty rows; in a single column, a blank line is a row."""
    empty_count = 0
    for row in rows:
        # pandas and `csv` write the empty text of a single column as "".
        if row and (row[0].strip() or any(map(str.strip, row)) or (width == 1 and row == [""])):
            if empty_count:
                yield from repeat([""] * width, empty_count)
                empty_count = 0
            yield row
        elif width == 1 or len(row) >= width:
            empty_count += 1


def _get_used_width(row: Row) -> int:
    return max((index + 1 for index, cell in enumerate(row) if cell.strip()), default=0)


def _infer_table_width(header: Row, body: list[Row], separator: str | None) -> int:
    widths = sorted(map(_get_used_width, body)) or [0]
    if separator is None:
        # Use the upper quartile, so that an isolated cell to the right does not widen the table.
        return max(_get_used_width(header), widths[len(widths) * 3 // 4])
    if not header:
        # Use the lowest decile: wider rows have unquoted separators in their text.
        lengths = sorted(map(len, body))
        return min(lengths[len(lengths) // 10], widths[-1])
    # A populated column counts even if its header is blank.
    return max(_get_used_width(header), min(len(header), widths[len(widths) // 2]))


def _build_frame(rows: list[Row], names: list[str], separator: str | None) -> pd.DataFrame:
    width = len(names)
    is_ragged = {*map(len, rows)} != {width}
    cells = [(row + [""] * width)[:width] for row in rows] if is_ragged else rows
    table = pd.DataFrame(cells, columns=names, dtype="str")
    if separator and is_ragged and any(count_filled_cells(row[width:]) for row in rows):
        overflow = [separator.join(["", *row[width : _get_used_width(row)]]) for row in rows]
        table[OVERFLOW_COLUMN] = pd.Series(overflow, dtype="str")
    return table


def count_known_names(row: Iterable[str], known_names: set[str]) -> int:
    names = {normalise_column_name(cell) for cell in row if len(cell) <= _MAX_NAME_LENGTH}
    return len(names & known_names)


def count_filled_cells(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _find_header(head: Sequence[Row], options: InputOptions) -> tuple[int, bool]:
    """Return the index in `head` (non-blank rows) of the table's start, and if it is a header."""
    if options.header is False:
        return 0, False
    known_names = options.get_expected_names(*CONVENTIONAL_NAMES)
    name_counts = [count_known_names(row, known_names) for row in head[:MAX_TITLE_ROWS]]
    widths = [*map(count_filled_cells, head)]
    best = name_counts.index(max(name_counts))
    is_below_prose = any(
        count_filled_cells(row) > 2 and max(map(len, row)) > 2 * _MAX_NAME_LENGTH
        for row in head[:best]
    )
    # Require two known names, since a data row may contain a single one such as "Text".
    if name_counts[best] >= 2 and not is_below_prose:
        return best, True
    modal_width = mode(widths[1:] or widths)
    is_wide = [width >= min(modal_width, 2) for width in widths[:MAX_TITLE_ROWS]]
    start = is_wide.index(max(is_wide))
    if name_counts[0] and not head[0][0] and widths[0] + 1 == len(head[0]) == modal_width:
        return 0, True  # pandas leaves the header of its index blank.
    if name_counts[0] and not name_counts[start] and len(head[0]) == 1:
        return 0, True  # A single column whose texts contain the separator.
    has_text_name = count_known_names(head[best], {"text", *options.get_expected_names()})
    if modal_width == widths[best] == 1 and best <= _MAX_LIST_TITLE_ROWS and has_text_name:
        return best, True
    is_below_title = best > start and max(widths[start:best]) < widths[best]
    if is_below_title and _is_header(head[best], head[best + 1 :], known_names):
        return best, True
    return start, bool(options.header) or _is_header(head[start], head[start + 1 :], known_names)


def _is_header(row: Row, rows_below: Sequence[Row], known_names: set[str]) -> bool:
    """Return whether `row` differs from `rows_below` in the way that a header does."""
    if max(map(len, row)) > _MAX_NAME_LENGTH:
        return False
    rows_below = [other for other in rows_below if other != row]
    columns = [
        (cell.strip(), [other[index].strip() for other in rows_below if index < len(other)])
        for index, cell in enumerate(row)
        if cell.strip()
    ]
    for cell, cells in columns:
        is_known = normalise_column_name(cell) in known_names and cell not in cells
        is_above_phrases = len(cells) >= 10 and all(" " in other for other in cells)
        if is_known or (is_above_phrases and re.fullmatch(r"[a-z_]+", cell)):
            return True
    if len(columns) < 2 or any(_is_like_column_values(cell, cells) for cell, cells in columns):
        return False
    return any(_is_unlike_column_values(cell, cells) for cell, cells in columns if cells)


def _is_like_column_values(cell: str, cells: list[str]) -> bool:
    shape = re.sub(r"\d+", "0", cell)
    same_shape_count = sum(
        re.sub(r"\d+", "0", other[:_MAX_NAME_LENGTH]) == shape for other in cells
    )
    is_sentence = len(cell.split()) > 4 and cell[-1] in ".!"
    return cell in cells or is_sentence or 2 * same_shape_count > len(cells)


def _is_unlike_column_values(cell: str, cells: list[str]) -> bool:
    is_categorical = 2 * len(set(cells)) <= len(cells)
    is_numeric = all(_NUMBER_PATTERN.fullmatch(other) for other in cells if other)
    return is_categorical or is_numeric or median(map(len, cells)) > 3 * len(cell)
