"""Find the header among the first rows of a sheet or a delimited file."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import median

from author_id.io.options import InputOptions
from author_id.io.tables.column_names import (
    CONVENTIONAL_NAMES,
    generate_column_name,
    get_conventional_names,
    normalise_column_name,
)

Row = list[str]

HEAD_ROWS = 200
_MAX_TITLE_ROWS = 30
_MAX_SINGLE_COLUMN_TITLE_ROWS = 5
_MAX_NAME_LENGTH = 80
_NUMBER_PATTERN = re.compile(r"[-+]?[\d.,]*\d")


def collect_known_names(options: InputOptions) -> set[str]:
    return {*map(normalise_column_name, options.get_expected_headers())}.union(
        *map(get_conventional_names, CONVENTIONAL_NAMES)
    )


def count_known_names(row: Iterable[str], known_names: set[str]) -> int:
    return len(
        {normalise_column_name(cell) for cell in row if len(cell) <= _MAX_NAME_LENGTH} & known_names
    )


def count_filled_cells(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def find_header(head: Sequence[Row], options: InputOptions) -> tuple[int, bool]:
    """Return the index in `head` (non-blank rows) of the table's start, and if it is a header."""
    if options.header is False:
        return 0, False
    known_names = collect_known_names(options)
    name_counts = [count_known_names(row, known_names) for row in head[:_MAX_TITLE_ROWS]]
    best_index = name_counts.index(max(name_counts))
    # Require two known names, since a data row may contain a single one such as "Text".
    if name_counts[best_index] >= 2 and not any(_is_prose_row(row) for row in head[:best_index]):
        return best_index, True
    modal_width = Counter(map(count_filled_cells, head[1:] or head)).most_common(1)[0][0]
    widths = [count_filled_cells(row) for row in head[:_MAX_TITLE_ROWS]]
    start = next((index for index, width in enumerate(widths) if width >= min(modal_width, 2)), 0)
    if name_counts[0] and not head[0][0] and widths[0] + 1 == len(head[0]) == modal_width:
        return 0, True  # pandas leaves the header of its index blank.
    if name_counts[0] and widths[0] == 1 and not name_counts[start] and len(head[0]) == 1:
        return 0, True  # A single column whose texts contain the separator.
    if (
        modal_width == 1
        and best_index <= _MAX_SINGLE_COLUMN_TITLE_ROWS
        and _is_text_header(head[best_index], options)
    ):
        return best_index, True
    if (
        name_counts[best_index]
        and best_index > start
        and _is_header(head[best_index], head[best_index + 1 :], known_names)
    ):
        rows_above = head[start:best_index]
        if all(
            count_filled_cells(row) < count_filled_cells(head[best_index]) for row in rows_above
        ):
            return best_index, True
    return start, bool(options.header) or _is_header(head[start], head[start + 1 :], known_names)


def make_column_names(header: Row) -> list[str]:
    """Return a unique, non-blank name for each cell of `header`."""
    names: dict[str, None] = {}
    for index, cell in enumerate(header):
        name = " ".join(cell.split()) or generate_column_name(index)
        names[f"{name} ({index + 1})" if name in names else name] = None
    return list(names)


def _is_text_header(row: Row, options: InputOptions) -> bool:
    return count_filled_cells(row) == 1 and bool(
        count_known_names(
            row, {"text", *map(normalise_column_name, options.get_expected_headers())}
        )
    )


def _is_prose_row(row: Row) -> bool:
    return count_filled_cells(row) > 2 and max(map(len, row)) > 2 * _MAX_NAME_LENGTH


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
    if any(
        normalise_column_name(cell) in known_names and cell not in cells for cell, cells in columns
    ):
        return True
    if any(_is_name_above_phrases(cell, cells) for cell, cells in columns):
        return True
    if len(columns) < 2 or any(_is_like_column_values(cell, cells) for cell, cells in columns):
        return False
    return any(_is_unlike_column_values(cell, cells) for cell, cells in columns if cells)


def _is_name_above_phrases(cell: str, cells: list[str]) -> bool:
    is_name = re.fullmatch(r"[a-z_]+", cell)
    return bool(is_name) and len(cells) >= 10 and all(" " in other for other in cells)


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
