"""Convert texts passed in Python or on the command line to a documents table."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from author_id.corpus import limits
from author_id.corpus.limits import make_length_error
from author_id.errors import UserError

Texts = Iterable[str] | pd.DataFrame


def as_documents(X: Texts) -> pd.DataFrame:
    """Return the texts `X` as a documents table, with one-based row numbers as ids."""
    X, extra_columns = convert_to_pandas(X), {}
    if isinstance(X, pd.DataFrame):
        if "text" not in X:
            raise UserError("The table has no `text` column; rename it, or pass the column itself.")
        extra_columns = {name: X[name].astype("str").array for name in X if name != "text"}
        if "group_by" in extra_columns:
            # Only `group_by` may create the column that pools documents.
            extra_columns["group_by_column"] = extra_columns.pop("group_by")
        X = X["text"]
    if isinstance(X, str | bytes | Mapping) or not isinstance(X, Iterable):
        raise UserError(f"X is a single {type(X).__name__}; pass a list of texts, as in [text].")
    texts = [text.strip() if isinstance(text, str) else _convert_missing_value(text) for text in X]
    if max(map(len, texts), default=0) > limits.MAX_TEXT_CHARACTERS:
        raise make_length_error("A text")
    ids = [*map(str, range(1, len(texts) + 1))]
    try:
        return pd.DataFrame({**extra_columns, "document": ids, "text": texts}, dtype="str")
    except UnicodeError as error:
        raise UserError(
            "A text in X contains a lone surrogate; decode it with its correct encoding."
        ) from error


def convert_to_pandas(data: Any) -> Any:
    """Convert a polars or Arrow table or column; return anything else unchanged."""
    return data.to_pandas() if hasattr(type(data), "to_pandas") else data


def _convert_missing_value(value: Any) -> str:
    if not (np.ndim(value) == 0 and pd.isna(value)):
        raise UserError(f"X contains a {type(value).__name__}; pass one string for each text.")
    return ""
