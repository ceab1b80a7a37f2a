"""The report as one HTML page."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pandas as pd

from author_id.report import plots
from author_id.report.answers import Answer
from author_id.report.rendering import render_template
from author_id.utils.diagnostics import get_notes

_MAX_CONFUSED_PAIRS = 5


def render_report(
    preset: str,
    metrics: dict[str, Any],
    tables: Mapping[str, pd.DataFrame],
    searches: Mapping[str, pd.DataFrame],
    notes: Mapping[str, list[str]],
    removals: Mapping[str, pd.DataFrame],
) -> str:
    """Return the HTML page for `tables`, by name, and `notes` and `removals`, by heading."""
    confusion, terms = tables["confusion"], defaultdict(list)
    for term in tables["telling_terms"].to_dict("records"):
        terms[term["label"], term["kind"]].append(term)
    errors = confusion[confusion["label"] != confusion["predicted"]]
    metrics_by_model = metrics["models"] | {"ensemble": metrics["ensemble"]}
    test_texts = tables.get("test_texts", pd.DataFrame(columns=["x"]))
    test_points = test_texts.dropna(subset="x")
    return render_template(
        "report.html",
        preset=preset,
        ensemble=metrics["ensemble"],
        test_metrics={
            name: splits["test"] for name, splits in metrics_by_model.items() if "test" in splits
        },
        **{name: tables[name].to_dict("records") for name in ("profile", "labels", "ranking")},
        confident_errors=tables["mistakes"].to_dict("records"),
        contributions=tables["contributions"].set_index("model").to_dict("index"),
        member_notes=get_notes(tables["contributions"]),
        searches={name: table.to_dict("records") for name, table in searches.items()},
        unit=confusion["unit"].iloc[0],
        confusion_matrix=plots.build_confusion_matrix(confusion),
        confused_pairs=errors.nlargest(_MAX_CONFUSED_PAIRS, "count").to_dict("records"),
        calibration_chart=plots.build_calibration_chart(tables["calibration"]),
        length_chart=plots.build_length_chart(tables["accuracy_by_length"]),
        length_unit=tables["accuracy_by_length"]["unit"].iloc[0],
        map_chart=plots.build_map_chart(tables["style_map"], test_points),
        test_texts=test_texts.to_dict("records"),
        build_answer=Answer.from_row,
        test_text_count=test_texts.attrs.get("text_count", 0),
        test_point_count=len(test_points),
        removals=removals,
        texts_per_point=tables["style_map"]["texts"].tolist(),
        terms=terms,
        notes=notes,
    )
