"""Convert typed cells to strings, and columns of strings to ids, labels and texts."""

import json
from collections.abc import Iterable
from typing import Any

import pandas as pd

from author_id.corpus import limits
from author_id.corpus.labels import NEGATIVE_LABEL, POSITIVE_LABEL, binarise_labels
from author_id.errors import UserError
from author_id.io.tables.column_names import make_column_names
from author_id.io.tables.formulas import unescape_formulas
from author_id.utils.diagnostics import add_notes

# Starts a cell whose value is not text: a list, an object, binary data or a spreadsheet error.
# Such a cell is an error in a text column only. The character is a Unicode noncharacter.
NON_TEXT_PREFIX = "\uffff"
# Stores the cells past the last header, with their separators. No real header can be blank.
OVERFLOW_COLUMN = ""


def build_table(names: Iterable[str], columns: Iterable[Any]) -> pd.DataFrame:
    cells = (pd.Series(column, dtype="str").fillna("") for column in columns)
    normalised_columns = (column.str.replace(r"\r\n?", "\n", regex=True) for column in cells)
    headers = make_column_names([*map(convert_to_text, names)])
    return pd.DataFrame(dict(zip(headers, normalised_columns, strict=True)))


def convert_to_text(value: Any) -> str:
    if isinstance(value, list) and len(value) < 2:
        return convert_to_text(value[0]) if value else ""
    if value is None:
        return ""
    if not isinstance(value, str):
        prefix = NON_TEXT_PREFIX if isinstance(value, list | dict) else ""
        value = prefix + json.dumps(value, ensure_ascii=False, default=str)
    # Replace lone surrogates, which exporters leave when they truncate a text inside an emoji.
    return value if value.isascii() else value.encode(errors="replace").decode()


def clean_cells(cells: pd.Series) -> pd.Series:
    """Strip whitespace and formula escapes from id or label `cells`."""
    return unescape_formulas(cells.str.strip().str.removeprefix(NON_TEXT_PREFIX))


def convert_labels(cells: pd.Series, threshold: float | None, display_path: str) -> pd.Series:
    """Return `cells` as labels; numbers become yes or no if there is a `threshold`."""
    labels = clean_cells(cells)
    if threshold is None or labels.isin([POSITIVE_LABEL, NEGATIVE_LABEL, ""]).all():
        return labels
    return binarise_labels(labels, threshold, f"The column {cells.name!r} of {display_path}")


def join_text_columns(table: pd.DataFrame, names: list[str], display_path: str) -> pd.Series:
    for name in names:
        if (is_not_text := table[name].str.startswith(NON_TEXT_PREFIX)).any():
            raise UserError(
                f"The column {name!r} of {display_path} contains a value that is not text: "
                f"{table[name][is_not_text].iloc[0][1:61]!r}; store each text as one string."
            )
    text = table[names[0]].str.strip()
    for name in names[1:]:
        text = (text + "\n\n" + table[name].str.strip()).str.strip()
    if len(text) and text.str.len().max() > limits.MAX_TEXT_CHARACTERS:
        raise limits.make_length_error(f"A text in {display_path}")
    return text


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
