"""The report as one HTML page."""

from collections import defaultdict
from typing import Any

import pandas as pd

from author_id.attribution.training import format_skip_note
from author_id.errors import format_names
from author_id.report import plots
from author_id.report.answers import Answer
from author_id.report.rendering import render_template
from author_id.text.removals import get_removals
from author_id.utils.diagnostics import get_notes, take_new_notes

# The datasets whose notes and removals the page lists under each heading.
NOTE_DATASETS = {
    "Training input": ("passages_train", "targets"),
    "Test input": ("passages_test", "answers", "input_comparison"),
}


def collect_metric_notes(metrics: dict[str, Any]) -> list[str]:
    """Return diagnostics on skipped models, and on labels that are never predicted."""
    notes = [format_skip_note(*item) for item in metrics["skipped"].items()]
    if labels := metrics["ensemble"]["cv"]["never_predicted"]:
        notes.append(
            f"The ensemble never predicts {format_names(labels)} in cross-validation; add texts, "
            "or set training.class_prior=uniform."
        )
    return notes


def render_page(preset: str, metrics: dict[str, Any], **tables: pd.DataFrame) -> str:
    """Return the report as HTML; `tables` has `report.*`, `*.tuning` and `NOTE_DATASETS`."""
    seen_notes, preprocessing = set[str](), {}
    for heading, names in NOTE_DATASETS.items():
        notes = [note for name in names if name in tables for note in get_notes(tables[name])]
        # Only the first heading gets the notes on the metrics, because a note is listed once.
        if notes := take_new_notes(notes + collect_metric_notes(metrics), seen_notes):
            preprocessing[heading] = notes, get_removals(tables[names[0]])
    terms = defaultdict(list)
    for term in tables["telling_terms"].to_dict("records"):
        terms[term["label"], term["kind"]].append(term)
    metrics_by_model = metrics["models"] | {"ensemble": metrics["ensemble"]}
    test_texts = tables.get("test_texts", pd.DataFrame(columns=["x"]))
    return render_template(
        "report.html",
        preset=preset,
        ensemble=metrics["ensemble"],
        test_metrics={
            name: splits["test"] for name, splits in metrics_by_model.items() if "test" in splits
        },
        tables=tables,
        plots=plots,
        contributions=tables["contributions"].set_index("model").to_dict("index"),
        member_notes=get_notes(tables["contributions"]),
        searches={
            name.removesuffix(".tuning"): table.to_dict("records")
            for name, table in tables.items()
            if name.endswith(".tuning") and len(table)
        },
        test_texts=test_texts.to_dict("records"),
        test_points=test_texts.dropna(subset="x"),
        build_answer=Answer.from_row,
        terms=terms,
        preprocessing=preprocessing,
    )
