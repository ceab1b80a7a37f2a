"""Read JSON Lines and the JSON layouts that pandas writes as batches of string columns."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import pandas as pd

from author_id.corpus import limits
from author_id.errors import UserError
from author_id.io.options import InputOptions
from author_id.io.tables.cells import build_table, convert_to_text
from author_id.io.tables.column_names import CONVENTIONAL_NAMES, make_column_names
from author_id.io.tables.grids import count_known_names, iter_row_batches

Record = dict[str, Any]

# Numbers are not parsed, because ids and labels are strings.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)
_NON_WHITESPACE = re.compile(r"\S")


def iter_json_batches(
    lines: Iterator[str], options: InputOptions, display_path: str
) -> Iterator[pd.DataFrame]:
    values = _iter_values(lines, display_path)
    first_values = list(islice(values, 2))
    if len(first_values) == 1 and isinstance(first_values[0], dict):
        known_names = options.get_expected_names(*CONVENTIONAL_NAMES)
        first_values = [_convert_layout(first_values[0], known_names, display_path)]
    records = _iter_records(chain(first_values, values), display_path)
    keys: dict[str, None] = {}
    for batch in iter_row_batches(records):
        keys |= dict.fromkeys(chain.from_iterable(batch))
        if not keys:
            raise UserError(f"{display_path} is empty; add the texts to it.")
        limits.validate_count(len(keys), limits.MAX_COLUMNS, "fields", display_path)
        yield build_table(keys, ([convert_to_text(row.get(key)) for row in batch] for key in keys))


def _iter_records(values: Iterator[Any], display_path: str) -> Iterator[Record]:
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    kinds = set()
    for number, item in enumerate(items, 1):
        kinds.add(isinstance(item, dict))
        if len(kinds) > 1:
            raise UserError(
                f"{display_path} mixes objects and other values, first in row {number:,}; write "
                'each row as an object like {"text": "...", "author": "..."}.'
            )
        yield _convert_to_record(item)


def _convert_layout(document: Record, known_names: set[str], display_path: str) -> list[Any]:
    """Return the rows of a file that consists of the single object `document`."""
    values = list(document.values())
    if all(value in ([], {}) for value in values):
        return []
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        names = list(map(str, document["columns"]))  # orient="split"
        rows = [_convert_to_record(row, names) for row in document["data"]]
        return _add_index(rows, document.get("index") or [])
    if all(isinstance(value, dict) for value in values):
        inner_keys = list(dict.fromkeys(chain.from_iterable(values)))
        if _rank_as_headers(inner_keys, known_names) > _rank_as_headers([*document], known_names):
            return _add_index(values, list(document))  # orient="index"
        rows = [{name: cells.get(key) for name, cells in document.items()} for key in inner_keys]
        return _add_index(rows, inner_keys)  # orient="columns"
    if all(key.isdecimal() for key in document):
        return _add_index(list(map(_convert_to_record, values)), list(document))  # A Series.
    arrays = {name: value for name, value in document.items() if isinstance(value, list) and value}
    tables = [name for name, array in arrays.items() if isinstance(array[0], dict)]
    if isinstance(document.get("text"), str):
        return [document]
    if len(tables) > 1:
        raise UserError(
            f"{display_path} contains several arrays of objects ({', '.join(map(repr, tables))}); "
            "save each in a file of its own."
        )
    if tables:
        return arrays[tables[0]]  # orient="table", or any other wrapper.
    if len(arrays) == len(document) and len(set(map(len, values))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    return [document]


def _rank_as_headers(keys: list[str], known_names: set[str]) -> tuple[int, bool, int]:
    return count_known_names(keys, known_names), not all(map(str.isdecimal, keys)), -len(keys)


def _add_index(rows: list[Record], index: list[Any]) -> list[Record]:
    """Add a pandas `index` as a column, unless it is the default 0, 1, 2 and so on."""
    if len(index) != len(rows) or index == list(map(str, range(len(rows)))):
        return rows
    return [{"index": key, **row} for key, row in zip(index, rows, strict=True)]


def _convert_to_record(item: Any, names: list[str] | None = None) -> Record:
    if isinstance(item, dict):
        return item
    cells = item if isinstance(item, list) else [item]
    return dict(zip(names or make_column_names([""] * len(cells)), cells, strict=False))


def _iter_values(lines: Iterator[str], display_path: str) -> Iterator[Any]:
    """Yield the top-level values, one line at a time unless the first value spans lines."""
    is_first_line = True
    for line_number, line in enumerate(lines, 1):
        position = 0
        while start := _NON_WHITESPACE.search(line, position):
            try:
                value, position = _DECODER.raw_decode(line, start.start())
            except (json.JSONDecodeError, RecursionError) as error:
                if is_first_line:
                    line, is_first_line = line + "".join(lines), False
                    continue
                error_line = line_number + min(getattr(error, "lineno", 1), line.count("\n")) - 1
                raise UserError(
                    f"Line {error_line:,} of {display_path} is not valid JSON; correct it, or "
                    'write one object like {"text": "...", "author": "..."} on each line.'
                ) from None
            is_first_line = False
            yield value
