"""The table that `author-id predict` and the `predict` pipeline write."""

import pandas as pd

from author_id.attribution.model import FittedPipeline
from author_id.io.output.csv_format import clip_probabilities


def build_prediction_table(
    model: FittedPipeline, documents: pd.DataFrame, open_set: bool, with_reasons: bool = False
) -> pd.DataFrame:
    """Return `id`, `predicted`, `confidence` and `p_<label>` for each document or series.

    `open_set` adds `unknown_probability`, and `with_reasons` adds that and `reason`.
    """
    decisions = model.predict(documents, open_set)
    columns = {
        "id": documents["group_by"].unique()
        if "group_by" in documents
        else documents["document"].array,
        "predicted": pd.array(decisions.get_predicted_labels(model.labels), "str"),
        "confidence": clip_probabilities(decisions.confidences),
    }
    probabilities = pd.DataFrame(
        clip_probabilities(decisions.probabilities),
        columns=[f"p_{label}" for label in model.labels],
    )
    table = pd.concat([pd.DataFrame(columns), probabilities], axis=1)
    if open_set or with_reasons:
        table["unknown_probability"] = clip_probabilities(decisions.unknown_probabilities)
    if with_reasons:
        table["reason"] = decisions.reasons
    return table
