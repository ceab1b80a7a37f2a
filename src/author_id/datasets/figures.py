"""Datasets for the report's tables, which `kedro viz` previews as charts or tables."""

import base64
from typing import Any

from kedro_datasets._typing import ImagePreview, TablePreview
from kedro_datasets.pandas import ParquetDataset

from author_id.report import exploration_plots, plots

_CHART_BUILDERS = plots.CHART_BUILDERS | exploration_plots.CHART_BUILDERS


class FigureDataset(ParquetDataset):
    """A Parquet table whose preview is the chart in `CHART_BUILDERS` named by the file's stem.

    The arguments and attributes are those of `ParquetDataset`.

    Example:
        >>> chart = FigureDataset(filepath=f"{chart_name}.parquet").preview()
    """

    def preview(self) -> ImagePreview:
        chart = _CHART_BUILDERS[self._filepath.stem](self.load())
        return ImagePreview(base64.b64encode(chart.to_png()).decode())


class ListingDataset(ParquetDataset):
    """A Parquet table whose preview has up to 200 rows, rounded to three decimals.

    The arguments and attributes are those of `ParquetDataset`.

    Example:
        >>> table = ListingDataset(filepath="table.parquet").preview(nrows=10)
    """

    def preview(self, nrows: int = 200) -> TablePreview:
        table: Any = self.load().head(nrows).round(3)
        # JSON has no NaN.
        return TablePreview(table.astype(object).where(table.notna(), "").to_dict("split"))
