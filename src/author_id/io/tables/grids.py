"""Convert the rows of a sheet or CSV file to DataFrame batches with named columns."""

from collections.abc import Iterator
from itertools import batched, chain, dropwhile, islice, repeat, tee

import pandas as pd

from author_id.corpus import limits
from author_id.errors import UserError
from author_id.io.options import InputOptions
from author_id.io.tables.cells import OVERFLOW_COLUMN
from author_id.io.tables.column_names import make_column_names
from author_id.io.tables.formulas import unescape_formulas
from author_id.io.tables.headers import HEAD_ROWS, Row, count_filled_cells, find_header
from author_id.utils.diagnostics import add_notes

_MAX_HEAD_ROWS_WITH_BLANKS = 100_000


def iter_grid_batches(
    rows: Iterator[Row],
    options: InputOptions,
    batch_rows: int,
    display_path: str,
    separator: str | None = None,
) -> Iterator[pd.DataFrame]:
    """Yield at least one batch. `separator` is None for a sheet, whose cells cannot overflow."""
    rows, lookahead = tee(dropwhile(lambda row: not count_filled_cells(row), rows))
    filled_rows = filter(count_filled_cells, islice(lookahead, _MAX_HEAD_ROWS_WITH_BLANKS))
    head = list(islice(filled_rows, HEAD_ROWS))
    del lookahead, filled_rows  # `tee` would retain every row for them.
    if not head:
        raise UserError(f"{display_path} is empty; add the texts to it.")
    start, has_header = find_header(head, options)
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
    batches = batched(_select_data_rows(rows, width if separator else 1), batch_rows, strict=False)
    for batch in chain([next(batches, ())], batches):
        data_rows = [row for row in batch if row != header or width == 1]
        if repeat_count := len(batch) - len(data_rows):
            notes.append(f"{display_path}: skipped {repeat_count:,} repeat(s) of the header.")
        yield add_notes(_build_frame(data_rows, names, separator), *notes)


def _select_data_rows(rows: Iterator[Row], width: int) -> Iterator[Row]:
    """Drop blank lines and trailing empty rows; in a single column, a blank line is a row."""
    empty_count = 0
    for row in rows:
        # pandas and `csv` write the empty text of a single column as "".
        if any(map(str.strip, row)) or (width == 1 and row == [""]):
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
    is_ragged = any(len(row) != width for row in rows)
    cells = [(row + [""] * width)[:width] for row in rows] if is_ragged else rows
    table = pd.DataFrame(cells, columns=names, dtype="str")
    if separator and is_ragged and any(count_filled_cells(row[width:]) for row in rows):
        overflow = [separator.join(["", *row[width : _get_used_width(row)]]) for row in rows]
        table[OVERFLOW_COLUMN] = pd.Series(overflow, dtype="str")
    return table
