"""Convert the typed values of JSON, Parquet and workbook cells to strings."""

import json
from collections.abc import Iterable
from typing import Any

import pandas as pd

from author_id.io.tables.headers import make_column_names

# Starts a cell whose value is not text: a list, an object, binary data or a spreadsheet error.
# Such a cell is an error in a text column only. The character is a Unicode noncharacter.
NON_TEXT_PREFIX = "\uffff"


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
