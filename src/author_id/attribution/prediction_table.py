"""The table that `author-id predict` and the `predict` pipeline write."""

import numpy as np
import pandas as pd

from author_id.attribution.model import FittedPipeline
from author_id.attribution.open_set import UNKNOWN


def build_prediction_table(
    model: FittedPipeline, documents: pd.DataFrame, open_set: bool
) -> pd.DataFrame:
    """Return `id`, `predicted`, `confidence`, `p_<label>` and maybe `unknown_probability`."""
    decisions = model.predict(documents, open_set)
    columns = {
        "id": documents["document"].array,
        "predicted": np.array([*model.labels, UNKNOWN], object)[decisions.label_indices],
        "confidence": decisions.confidences,
    }
    probabilities = pd.DataFrame(
        decisions.probabilities, columns=[f"p_{label}" for label in model.labels]
    )
    table = pd.concat([pd.DataFrame(columns), probabilities], axis=1)
    if open_set:
        table["unknown_probability"] = decisions.unknown_probabilities
    return table
