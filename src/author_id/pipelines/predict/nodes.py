from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from author_id.attribution.model import FittedPipeline
from author_id.errors import UserError
from author_id.runs.execution.prediction import iter_prediction_tables


def predict(
    pipeline: FittedPipeline,
    read_documents: Callable[[dict[str, Any]], Iterable[pd.DataFrame]],
    open_set: object,
) -> pd.DataFrame:
    if not isinstance(open_set, bool):
        raise UserError(f"The parameter `open_set` is {open_set!r}; set it to true or false.")
    batches = read_documents(pipeline.input_options)
    return pd.concat(iter_prediction_tables(pipeline, batches, open_set), ignore_index=True)
