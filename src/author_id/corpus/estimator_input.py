"""Conversion of the arguments that `Attributor` and `Verifier` receive."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from author_id.corpus.documents import Texts, as_documents, convert_to_pandas
from author_id.errors import UserError

type GroupBy = Iterable[Any] | str | None


def convert_to_builtin(value: Any) -> Any:
    """Replace NumPy values and paths, which neither OmegaConf nor JSON accepts."""
    if isinstance(value, Mapping):
        return {key: convert_to_builtin(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [*map(convert_to_builtin, value)]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def as_grouped_documents(X: Texts, group_by: GroupBy) -> pd.DataFrame:
    """Return `X` as documents, with `group_by` as a column; a blank value stands alone."""
    X = convert_to_pandas(X)
    documents = as_documents(X)
    if group_by is None:
        return documents
    series = convert_to_series(X, group_by, len(documents))
    return documents.assign(group_by=series.mask(series == "", "document " + documents["document"]))


def convert_to_series(X: Any, group_by: Iterable[Any], row_count: int) -> pd.Series:
    """Return `group_by`, or the column of `X` that it names, as strings."""
    if isinstance(group_by, str) and isinstance(X, pd.DataFrame):
        if group_by not in X:
            raise UserError(f"`group_by` is {group_by!r}, but X has no such column.")
        group_by = X[group_by]
    return convert_to_column(group_by, "group_by", row_count).astype("str").fillna("")


def convert_to_column(values: Iterable[Any], argument_name: str, row_count: int) -> pd.Series:
    values = convert_to_pandas(values)
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise UserError(
            f"`{argument_name}` is a single {type(values).__name__}; pass a value for each text."
        )
    array = np.array(values if hasattr(values, "shape") else list(values), dtype=object)
    if array.shape not in ((row_count,), (row_count, 1)):
        raise UserError(
            f"`{argument_name}` has the shape {array.shape}; pass one value for each of "
            f"{row_count} texts."
        )
    return pd.Series(array.ravel(), dtype=object)
