"""Series: the documents that share a value of the `group_by` column, and get one answer."""

from collections.abc import Iterator

import numpy as np
import pandas as pd


def get_answer_ids(documents: pd.DataFrame) -> pd.Series:
    """Return the id of the answer that each of `documents` contributes to."""
    return documents["group_by" if "group_by" in documents else "document"]


def get_answer_indices(documents: pd.DataFrame) -> np.ndarray:
    """Return the row of the answer that each of `documents` contributes to; ids may repeat."""
    if "group_by" in documents:
        return pd.factorize(documents["group_by"])[0]
    return np.arange(len(documents))


def split_by_answer(documents: pd.DataFrame, answer_count: int = 1) -> Iterator[pd.DataFrame]:
    """Yield, in order, the documents of each `answer_count` series or single documents."""
    for _, batch in documents.groupby(get_answer_indices(documents) // answer_count):
        yield batch
