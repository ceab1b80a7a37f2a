"""Helpers for cleaners, which transform a table's texts and preserve its rows and columns."""

import pandas as pd

from author_id.text.lengths import has_long_documents
from author_id.text.views import get_texts
from author_id.utils.diagnostics import add_notes


def is_document_corpus(table: pd.DataFrame) -> bool:
    """Return whether `table` contains files or long documents rather than short texts."""
    return "file" in table.columns or has_long_documents(get_texts(table, "text"))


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
