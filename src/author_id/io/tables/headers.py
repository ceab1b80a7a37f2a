"""Find the header among the first rows of a sheet or a delimited file."""

import re
from collections.abc import Iterable, Sequence
from statistics import median, mode

from author_id.io.options import InputOptions
from author_id.io.tables.column_names import CONVENTIONAL_NAMES, normalise_column_name

Row = list[str]

HEAD_ROWS = 200
MAX_TITLE_ROWS = 30
_MAX_LIST_TITLE_ROWS = 5
_MAX_NAME_LENGTH = 80
_NUMBER_PATTERN = re.compile(r"[-+]?[\d.,]*\d")


def count_known_names(row: Iterable[str], known_names: set[str]) -> int:
    names = {normalise_column_name(cell) for cell in row if len(cell) <= _MAX_NAME_LENGTH}
    return len(names & known_names)


def count_filled_cells(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def find_header(head: Sequence[Row], options: InputOptions) -> tuple[int, bool]:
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
