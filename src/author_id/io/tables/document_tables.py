"""Convert a table with detected columns to a documents table."""

from typing import Literal

import pandas as pd

from author_id.corpus import limits
from author_id.corpus.labels import (
    NEGATIVE_LABEL,
    POSITIVE_LABEL,
    binarise_labels,
    reject_multiple_labels,
)
from author_id.corpus.limits import make_length_error
from author_id.errors import UserError
from author_id.io.options import Columns, InputOptions
from author_id.io.tables.batches import clean_cells, merge_overflow_cells
from author_id.io.tables.cells import NON_TEXT_PREFIX
from author_id.io.tables.column_names import (
    CONVENTIONAL_NAMES,
    get_conventional_names,
    normalise_column_name,
)
from author_id.io.tables.columns import find_configured_column
from author_id.utils.diagnostics import get_notes

LabelMode = Literal["required", "optional", "ignored"]

_RESERVED_COLUMNS = ("document", "text", "label", "group", "fold", "file", "series")


def build_documents(
    table: pd.DataFrame,
    columns: Columns,
    options: InputOptions,
    label_mode: LabelMode,
    display_path: str,
    row_offset: int,
) -> pd.DataFrame:
    table = merge_overflow_cells(table, columns.text, display_path)
    notes = get_notes(table)
    table.attrs = {}
    ids = pd.Series(table.index + row_offset + 1).astype("str")
    if columns.id:
        raw_ids = clean_cells(table[columns.id])
        ids = raw_ids.mask(raw_ids == "", "row " + ids)
    output_columns = {
        "document": ids,
        "text": join_text_columns(table, columns.text or [str(columns.file)], display_path),
    }

    if columns.label and label_mode != "ignored":
        output_columns["label"] = convert_labels(
            table[columns.label], options.threshold, display_path
        )
        if options.threshold is None and label_mode == "required":
            reject_multiple_labels(output_columns["label"], display_path)
        if options.threshold is not None:
            notes.append(
                f"The label is {POSITIVE_LABEL!r} where {columns.label!r} reaches "
                f"{options.threshold:,g}, else {NEGATIVE_LABEL!r}."
            )
    if columns.group:
        groups = clean_cells(table[columns.group])
        output_columns["group"] = groups.mask(groups == "", "document " + ids)
    if columns.fold:
        output_columns["fold"] = clean_cells(table[columns.fold])
    if label_mode != "required" and options.group_by:
        header = find_configured_column(table, options, "group_by", display_path)
        series = clean_cells(table[header])
        output_columns["series"] = series.mask(series == "", "document " + ids)
    for name in _select_passthrough_columns(columns, options, label_mode):
        if name in table:
            output_columns[f"{name}_column" if name in _RESERVED_COLUMNS else name] = (
                table[name].str.strip().str.removeprefix(NON_TEXT_PREFIX)
            )
    documents = pd.DataFrame(output_columns)
    documents.attrs = {"notes": notes, "columns": columns.model_dump()}
    return documents


def convert_labels(cells: pd.Series, threshold: float | None, display_path: str) -> pd.Series:
    """Return `cells` as labels; numbers become yes or no if there is a `threshold`."""
    labels = clean_cells(cells)
    if threshold is None or labels.isin([POSITIVE_LABEL, NEGATIVE_LABEL, ""]).all():
        return labels
    return binarise_labels(labels, threshold, f"The column {cells.name!r} of {display_path}")


def join_text_columns(table: pd.DataFrame, names: list[str], display_path: str) -> pd.Series:
    for name in names:
        if (is_not_text := table[name].str.startswith(NON_TEXT_PREFIX)).any():
            raise UserError(
                f"The column {name!r} of {display_path} contains a value that is not text: "
                f"{table[name][is_not_text].iloc[0][1:61]!r}; store each text as one string."
            )
    text = table[names[0]].str.strip()
    for name in names[1:]:
        text = (text + "\n\n" + table[name].str.strip()).str.strip()
    if len(text) and text.str.len().max() > limits.MAX_TEXT_CHARACTERS:
        raise make_length_error(f"A text in {display_path}")
    return text


def _select_passthrough_columns(
    columns: Columns, options: InputOptions, label_mode: LabelMode
) -> list[str]:
    used_columns = {columns.id, columns.label, columns.group, columns.fold, columns.file}
    if len(columns.text) == 1:
        used_columns.update(columns.text)
    # A second `author` or `label` column would leak the label to the features.
    label_names = set(CONVENTIONAL_NAMES["label"][0])
    if label_mode != "required":
        label_names |= get_conventional_names("label") - {
            *map(normalise_column_name, options.get_expected_headers())
        }
    return [
        name
        for name in columns.headers
        if name not in used_columns and normalise_column_name(name) not in label_names
    ]
