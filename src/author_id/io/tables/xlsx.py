"""Read the rows of an Excel workbook as the strings that its cells display."""

import datetime
import re
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pandas as pd

from author_id.corpus import limits
from author_id.errors import UserError, format_names
from author_id.io.entries import File
from author_id.io.options import InputOptions
from author_id.io.sources import open_zip
from author_id.io.tables.cells import NON_TEXT_PREFIX
from author_id.io.tables.column_names import normalise_column_name
from author_id.io.tables.grids import (
    HEAD_ROWS,
    Row,
    count_filled_cells,
    count_known_names,
    iter_grid_batches,
)
from author_id.utils.diagnostics import add_notes

_ZERO_PADDED = re.compile(r"0+")
_LINE_END = re.compile(r"(?:_x000D_|\r)\n?")


def iter_sheet_batches(file: File, options: InputOptions) -> Iterator[pd.DataFrame]:
    """Yield the sheet that contains the table, with a note that names it."""
    sheets = _load_workbook(file, data_only=False).worksheets
    sheet = _select_sheet(sheets, options, file)
    notes = [f"{file}: read the sheet {sheet.title!r}."] if len(sheets) > 1 else []
    for batch in iter_grid_batches(_iter_rows(sheet, file), options, file.display_path):
        yield add_notes(batch, *notes)


def _load_workbook(file: File, data_only: bool) -> Any:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):
        workbook = openpyxl.load_workbook(open_zip(file).fp, read_only=True, data_only=data_only)
    for sheet in workbook.worksheets:
        # Many programs store incorrect dimensions, which would truncate the rows.
        sheet.reset_dimensions()
    return workbook


def _select_sheet(sheets: list[Any], options: InputOptions, file: File) -> Any:
    if options.sheet is not None:
        sheets_by_name = {str(index + 1): sheet for index, sheet in enumerate(sheets)}
        sheets_by_name |= {normalise_column_name(sheet.title): sheet for sheet in sheets}
        if (sheet := sheets_by_name.get(normalise_column_name(options.sheet))) is None:
            titles = format_names(sheet.title for sheet in sheets)
            raise UserError(f"{file} has no sheet {options.sheet!r}; use one of {titles}.")
        return sheet
    text_names, ranks = options.get_expected_names("text"), {}
    for sheet in (sheet for sheet in sheets if sheet.sheet_state == "visible"):
        if head := list(islice(filter(count_filled_cells, _iter_rows(sheet, file)), HEAD_ROWS)):
            has_header = any(count_known_names(row, text_names) for row in head)
            has_columns = sum(count_filled_cells(row) > 1 for row in head) > 2
            ranks[sheet] = has_header, has_columns
    candidates = [sheet for sheet in ranks if ranks[sheet] == max(ranks.values())] or sheets[:1]
    if len(candidates) != 1:
        titles = format_names(sheet.title for sheet in candidates)
        raise UserError(
            f"{file} has tables on the sheets {titles}; choose one with input.sheet "
            "(for the test input, input.test_sheet)."
        )
    return candidates[0]


def _iter_rows(sheet: Any, file: File) -> Iterator[Row]:
    result_rows, length, path = None, 0, file.display_path
    for index, cells in enumerate(sheet.iter_rows()):
        # openpyxl reads either formulas or their stored results, so a formula needs two readers.
        if result_rows is None and any(cell.data_type == "f" for cell in cells):
            result_sheet = _load_workbook(file, data_only=True)[sheet.title]
            result_rows = islice(result_sheet.iter_rows(), index, None)
        results = cells if result_rows is None else next(result_rows)
        row = [*map(_format_cell, cells, results, strict=True)]
        # A string is stored once, however many cells repeat it, so the file's size is no bound.
        length += sum(map(len, row)) + len(row)
        limits.validate_count(length, limits.MAX_WORKBOOK_CHARACTERS, "characters", path)
        limits.validate_unpacked_size(length, path)
        yield row


def _format_cell(source_cell: Any, cell: Any) -> str:
    """Format `cell`, which is `source_cell` itself or the result of the formula in it."""
    value = cell.value
    if source_cell.data_type == "f" and value is None and cell.data_type == "n":
        return f"{NON_TEXT_PREFIX}{source_cell.value} (a formula with no stored result)"
    if cell.data_type == "e":
        return f"{NON_TEXT_PREFIX}{value}"
    if isinstance(value, str):
        return _LINE_END.sub("\n", value) if "\r" in value or "_" in value else value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and float(value).is_integer():
        digit_count = len(cell.number_format) if _ZERO_PADDED.fullmatch(cell.number_format) else 0
        return str(int(value)).zfill(digit_count)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value)
