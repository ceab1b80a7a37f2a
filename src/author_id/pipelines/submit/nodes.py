from typing import Any

import pandas as pd

from author_id.attribution.pooling import Predictions
from author_id.io.output.csv_format import clip_probabilities


def format_submission(predictions: Predictions, layout: dict[str, Any]) -> pd.DataFrame:
    """Return a table with the id column under the user's header, then a column for each label."""
    table = pd.DataFrame(clip_probabilities(predictions.probabilities), columns=predictions.labels)
    table = table[layout["label_order"] or predictions.labels]
    table.insert(0, layout["id_header"], predictions.documents, allow_duplicates=True)
    return table
