"""Datasets for the outputs of a run: probability tables and the saved model."""

from collections.abc import Collection
from typing import Any

import pandas as pd
from kedro.io.core import Version
from kedro_datasets.pandas import CSVDataset

from author_id.attribution.model import FittedPipeline
from author_id.datasets.bases import PathDataset
from author_id.io.output.writing import write_csv
from author_id.persistence.archive import load_model, save_model
from author_id.utils.files import open_atomic

_BATCH_VALUE_COUNT = 500_000


class ProbabilitiesDataset(CSVDataset):
    """A CSV file whose first column is an id; ids and labels stay strings, in spreadsheets too.

    The arguments and attributes are those of `CSVDataset`.

    Example:
        >>> dataset = ProbabilitiesDataset(filepath="submission.csv")
        >>> dataset.save(pd.DataFrame({"id": ["007"], "Poe": [0.9], "Shelley": [0.1]}))
    """

    DEFAULT_LOAD_ARGS = {  # noqa: RUF012
        "converters": {0: str, "predicted": str},
        "keep_default_na": False,
    }

    def save(self, data: pd.DataFrame) -> None:
        escape = self._save_args.get("escape_formulas", True)
        batch_size = max(_BATCH_VALUE_COUNT // data.shape[1], 1)
        starts = range(0, max(len(data), 1), batch_size)
        batches = (data[start : start + batch_size] for start in starts)
        # Users open this file directly, so a killed run must not leave a partial one.
        with open_atomic(self._fs.unstrip_protocol(self._get_save_path().as_posix())) as stream:
            write_csv(batches, stream, escape)
        self._invalidate_cache()


class SavedModelDataset(PathDataset[FittedPipeline]):
    """Loads and saves a `FittedPipeline` as a model archive.

    `trust` is the name or names to add to the allowlist when loading. See `PathDataset` for the
    other arguments and the attributes.

    Example:
        >>> pipeline = SavedModelDataset(filepath="model.zip").load()
    """

    def __init__(
        self,
        filepath: str,
        trust: str | Collection[str] = (),
        version: Version | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(filepath, version, metadata)
        self._trust = trust

    def load(self) -> FittedPipeline:
        return load_model(self._get_url(self._get_load_path()), self._trust)[0]

    def save(self, data: FittedPipeline) -> None:
        save_model(self._get_url(self._get_save_path()), data)
