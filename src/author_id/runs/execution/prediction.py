"""Predict a stream of documents, on the active Dask cluster or else in this process."""

from collections.abc import Iterable, Iterator

import pandas as pd

from author_id.attribution.model import FittedPipeline, split_batches
from author_id.attribution.prediction_table import build_prediction_table
from author_id.runs.execution.cluster import active_clusters


def iter_prediction_tables(
    pipeline: FittedPipeline, batches: Iterable[pd.DataFrame], open_set: bool
) -> Iterator[pd.DataFrame]:
    """Yield the predictions for `batches` as consecutive tables."""
    # Both paths score the same batches, so their floating-point results are identical.
    parts = (
        part
        for batch in batches
        for part in (split_batches(batch, len(pipeline.labels)) if len(batch) else [batch])
    )
    if active_clusters:
        from author_id.runs.execution.cluster_prediction import predict_on_cluster

        return predict_on_cluster(active_clusters[-1], pipeline, parts, open_set)
    return pipeline.map_batches(
        lambda part: build_prediction_table(pipeline, part, open_set), parts
    )
