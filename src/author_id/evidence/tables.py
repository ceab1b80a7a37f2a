"""The rolling attribution of texts as tables. A text that is too short for it has no rows."""

from dataclasses import asdict, fields

import pandas as pd

from author_id.evidence.explanation import Explanation
from author_id.evidence.rolling import AttributedSpan


def build_series_table(explanations: list[Explanation]) -> pd.DataFrame:
    """Return a row for each window, with its position and probabilities."""
    tables = [
        pd.DataFrame({"id": explanation.document, **explanation.rolling.windows})
        for explanation in explanations
        if explanation.rolling
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["id"])


def build_span_table(explanations: list[Explanation]) -> pd.DataFrame:
    """Return a row for each span by one author."""
    rows = [
        {"id": explanation.document, **asdict(span)}
        for explanation in explanations
        if explanation.rolling
        for span in explanation.rolling.spans
    ]
    return pd.DataFrame(rows, columns=["id", *(field.name for field in fields(AttributedSpan))])
