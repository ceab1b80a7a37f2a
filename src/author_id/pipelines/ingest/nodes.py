"""Nodes that convert the raw inputs to the tables that the other pipelines use."""

from typing import Any

import pandas as pd

from author_id.corpus.labels import match_spellings
from author_id.corpus.validation import validate_unique_ids
from author_id.errors import UserError, format_names
from author_id.io.layouts.ground_truth import look_up_labels
from author_id.io.options import InputOptions
from author_id.io.reading import get_source_columns
from author_id.io.tables.cells import clean_cells
from author_id.io.tables.column_names import is_generated_name
from author_id.utils.diagnostics import add_notes, get_notes


def drop_test_labels(raw_test: pd.DataFrame) -> pd.DataFrame:
    """Return the test documents without their `label` column."""
    validate_unique_ids(raw_test["document"], "test")
    documents = raw_test.drop(columns="label", errors="ignore")
    empty_count = (documents["text"].str.strip() == "").sum()
    note = f"{empty_count:,} test text(s) are empty, so they get the prior and no label."
    return add_notes(documents, note) if empty_count else documents


def collect_ground_truth(
    raw_test: pd.DataFrame,
    raw_ground_truth: pd.DataFrame,
    documents_train: pd.DataFrame,
    options: dict[str, Any] | None,
) -> pd.DataFrame:
    """Return the true test labels, from `raw_ground_truth` if present, or else `raw_test`."""
    labels = sorted(documents_train["label"].unique())
    rows = _collapse_series(raw_test) if "group_by" in raw_test else raw_test
    rows = pd.DataFrame({"document": rows["document"], "label": rows.get("label", "")})
    rows.attrs, has_file = {}, len(raw_ground_truth.columns) > 0
    if has_file:
        columns = get_source_columns(documents_train)
        threshold = InputOptions.from_parameters(options).threshold
        ids = rows["document"]
        rows["label"] = look_up_labels(raw_ground_truth, ids, labels, columns, threshold).array
    raw_labels = rows["label"]
    rows["label"] = pd.array(match_spellings(raw_labels, labels), dtype="str")
    is_matched, is_blank, notes = rows["label"] != "", raw_labels == "", []
    if has_file and not is_matched.any():
        raise UserError(
            f"The answers file has none of the training labels ({format_names(labels, 5)}) but "
            f"{format_names(raw_labels.unique(), 5)}; check that it belongs to this corpus."
        )
    if len(unknown_labels := raw_labels[~is_matched & ~is_blank]):
        notes.append(
            f"{len(unknown_labels):,} test text(s) are not scored, since training has no label "
            f"{format_names(unknown_labels.unique(), 5)}."
        )
    if is_matched.any() and is_blank.any():
        notes.append(f"{is_blank.sum():,} test text(s) have no true label and are not scored.")
    return add_notes(rows[is_matched].reset_index(drop=True), *notes, *get_notes(raw_ground_truth))


def describe_layout(
    documents_train: pd.DataFrame,
    documents_test: pd.DataFrame | None = None,
    sample_submission: pd.DataFrame | None = None,
) -> dict[str, Any]:
    """Return the submission's id header and label order, and the options to read new files."""
    tables = [table for table in (documents_test, documents_train) if table is not None]
    id_headers = [columns.id for columns in map(get_source_columns, tables) if columns]
    label_order, notes = None, [] if sample_submission is None else get_notes(sample_submission)
    if documents_test is not None and sample_submission is not None and sample_submission.shape[1]:
        labels = sorted(documents_train["label"].unique())
        reason = _describe_mismatch(sample_submission, documents_test["document"], labels)
        notes = [f"The sample submission is not used, because {reason}."] if reason else []
        if not reason:
            label_order = match_spellings(sample_submission.columns[1:], labels)
            id_headers.insert(1, sample_submission.columns[0])
    prediction_options = InputOptions(trained_on=get_source_columns(documents_train))
    return {
        "id_header": next(
            (name for name in id_headers if name and not is_generated_name(name)), "id"
        ),
        "label_order": label_order,
        "notes": notes,
        "input": prediction_options.model_dump(exclude_defaults=True),
    }


def _describe_mismatch(sample: pd.DataFrame, ids: pd.Series, labels: list[str]) -> str:
    """Return why the sample submission does not match `ids` and `labels`, or "" if it does."""
    if sorted(match_spellings(sample.columns[1:], labels)) != labels:
        return (
            f"its columns after the id are {format_names(sample.columns[1:], 5) or 'missing'}, "
            f"but the training labels are {format_names(labels, 5)}"
        )
    sample_ids = clean_cells(sample.iloc[:, 0])
    if len(sample_ids) and not sample_ids.isin(ids).any():
        return (
            f"its ids ({format_names(sample_ids, 3)}) match none in the test input "
            f"({format_names(ids, 3)})"
        )
    return ""


def _collapse_series(documents: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each series, with a label only if its documents agree on one."""
    labels = pd.Series(documents.get("label", ""), documents.index, "str").replace("", None)
    series = labels.groupby(documents["group_by"].rename("document"), sort=False)
    return series.first().where(series.nunique() == 1, "").reset_index(name="label")
