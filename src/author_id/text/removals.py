"""The record of how much text the cleaners removed from each document, and why."""

import json
from collections.abc import Mapping, Sequence

import pandas as pd

_COLUMN_TYPES = {
    "document": "str",
    "reason": "str",
    "removed_characters": "int64",
    "total_characters": "int64",
}


def get_removals(table: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each document of the cleaned `table` and each reason for a removal."""
    rows = json.loads(table.attrs.get("removals", "[]"))
    return pd.DataFrame(rows, columns=list(_COLUMN_TYPES)).astype(_COLUMN_TYPES)


def add_removals(
    table: pd.DataFrame, texts: Sequence[str], removals: Sequence[Mapping[str, int]]
) -> pd.DataFrame:
    """Record `removals`, the characters that each of the original `texts` lost, by reason."""
    ids = table["document"].tolist() if "document" in table else range(1, len(table) + 1)
    rows = [
        [str(document), reason, count, len(text)]
        for document, text, counts in zip(ids, texts, removals, strict=True)
        for reason, count in counts.items()
        if count > 0
    ]
    result = table.copy(deep=False)
    # pandas deep-copies `attrs` in every operation, which takes constant time for a string.
    result.attrs["removals"] = json.dumps(json.loads(table.attrs.get("removals", "[]")) + rows)
    return result
