"""Compare two runs: their parameters, inputs, libraries and out-of-fold log losses."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd

from author_id.errors import UserError
from author_id.report.intervals import Z_SCORE, compute_mean_interval
from author_id.runs.records.schema import RunRecord
from author_id.runs.records.store import RunStore

# These select how a run executes, and do not affect its results.
_IGNORED_PARAMETERS = ("data_dir", "from_run", "recompute")


def find_differences(first: RunRecord, second: RunRecord) -> dict[str, tuple[Any, Any]]:
    """Return both values of each differing setting, with None for one that a run lacks."""
    before, after = dict(_iter_settings(first)), dict(_iter_settings(second))
    return {
        name: (before.get(name), after.get(name))
        for name in before | after
        if before.get(name) != after.get(name)
    }


def compute_paired_change(
    store: RunStore, first: RunRecord, second: RunRecord
) -> tuple[float, float, int]:
    """Return the mean change in log loss, its standard error, and the number of shared texts."""
    before, after = (_load_losses(store, record) for record in (first, second))
    if set(before["label"]) != set(after["label"]):
        raise UserError("the runs have different labels")
    pairs = before.merge(after, on=["id", "text", "label"], suffixes=("", "_after"))
    if pairs["group"].nunique() < 2:
        raise UserError("the runs share too few training texts")
    changes = (pairs["loss_after"] - pairs["loss"]).to_numpy()
    mean, _, high = compute_mean_interval(changes, pairs["group"].to_numpy())
    return mean, (high - mean) / Z_SCORE, len(pairs)


def have_different_folds(store: RunStore, first: RunRecord, second: RunRecord) -> bool:
    """Return whether the runs were cross-validated on other texts, or in other folds."""
    if not all("targets" in record.datasets for record in (first, second)):
        return False
    before, after = (
        set(zip(targets["document"], targets["fold"], strict=True))
        for targets in (_load_table(store, record, "targets") for record in (first, second))
    )
    return before != after


def _iter_settings(record: RunRecord) -> Iterator[tuple[Any, Any]]:
    parameters = {
        name: value for name, value in record.parameters.items() if name not in _IGNORED_PARAMETERS
    }
    yield from pd.json_normalize(parameters).to_dict("records")[0].items()
    for name, hashes in record.inputs.items():
        yield f"input {name}", " ".join(str(each)[:8] for each in hashes.values()) or None
    yield "source code", record.code[:8]
    yield from ((f"library {name}", version) for name, version in record.packages.items())


def _load_losses(store: RunStore, record: RunRecord) -> pd.DataFrame:
    table = _load_table(store, record, "training_predictions")
    label_indices = table.columns.get_indexer(pd.Index("p_" + table["label"].astype(str)))
    probabilities = table.to_numpy()[np.arange(len(table)), label_indices].astype(float)
    # Texts of one group, such as a book, are not independent observations.
    groups = _load_table(store, record, "targets").groupby("document")["group"].first()
    return table[["id", "text", "label"]].assign(
        loss=-np.log(probabilities), group=table["id"].map(groups)
    )


def _load_table(store: RunStore, record: RunRecord, dataset: str) -> pd.DataFrame:
    version = record.datasets.get(dataset)
    content = store.read_file(version.path) if version and version.path else None
    if content is None:
        raise UserError(f"the run {record.id} has no {dataset!r}")
    return pd.read_parquet(BytesIO(content))
