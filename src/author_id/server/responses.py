"""Render prediction tables and explanations as JSON and CSV responses."""

from dataclasses import asdict
from typing import Any

import pandas as pd
from fastapi import Response
from pydantic_core import to_json

from author_id.evidence.explanation import Explanation
from author_id.io.output.csv_format import format_csv
from author_id.report.evaluation import get_table_labels
from author_id.server.service import ExplainedRow
from author_id.utils.diagnostics import get_notes


def convert_to_records(table: pd.DataFrame, with_ids: bool) -> list[dict[str, Any]]:
    """Return each row of a prediction `table`, with its `p_<label>` columns nested."""
    labels = get_table_labels(table)
    # One conversion is several times faster than indexing each column of a one-row table.
    values = table.to_numpy(object, na_value=None).T.tolist()  # type: ignore[arg-type]
    columns = dict(zip(table.columns.tolist(), values, strict=True))
    rows = zip(*[columns.pop(f"p_{label}") for label in labels], strict=True)
    columns["probabilities"] = [dict(zip(labels, row, strict=True)) for row in rows]
    if not with_ids:
        del columns["id"]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def render_predictions_json(table: pd.DataFrame, has_files: bool) -> Response:
    notes = {"notes": get_notes(table)} if has_files else {}
    return _render_json({"predictions": convert_to_records(table, has_files), **notes})


def render_predictions_csv(table: pd.DataFrame) -> Response:
    return Response(format_csv(table), media_type="text/csv")


def render_explanations_json(rows: list[ExplainedRow], has_files: bool) -> Response:
    explanations = [
        convert_to_records(table, has_files)[0] | _convert_evidence(explanation)
        for table, explanation in rows
    ]
    return _render_json({"explanations": explanations})


def _convert_evidence(explanation: Explanation) -> dict[str, Any]:
    passages = [
        {
            "index": segment.index,
            "text": segment.text,
            "words": [
                {"word": segment.text[start:end], "start": start, "score": score}
                for (start, end), score in zip(segment.spans, segment.scores.tolist(), strict=True)
            ],
        }
        for segment in explanation.occluded_segments
    ]
    return {
        "favoured": explanation.top_label,
        "against": explanation.runner_up_label,
        "note": explanation.note,
        "passages": passages,
        "spans": [*map(asdict, explanation.rolling.spans)] if explanation.rolling else [],
    }


def _render_json(content: Any) -> Response:
    # A returned `Response` is not validated again, which would double the time for a large batch.
    return Response(
        to_json(content, fallback=lambda value: value.item()), media_type="application/json"
    )
