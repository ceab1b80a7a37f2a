"""Helpers for cleaners, which transform a table's texts and preserve its rows and columns."""

import pandas as pd

from author_id.utils.diagnostics import add_notes


def replace_texts(
    table: pd.DataFrame, texts: list[str], cleaned: list[str], *notes: str, column: str = "text"
) -> pd.DataFrame:
    """Return a copy of `table` with `notes` added and `cleaned` (from `texts`) in `column`."""
    result = add_notes(table, *notes)
    # `get_texts` reads a missing value as "", which must be written back.
    if cleaned != texts or "" in texts:
        result[column] = pd.array(cleaned, dtype="str")
    elif column != "text":
        result[column] = table["text"].array
    return result
