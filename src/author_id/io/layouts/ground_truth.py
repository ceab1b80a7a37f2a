"""Read the true labels of the test documents, and the label order of a sample submission."""

from collections.abc import Sequence

import pandas as pd

from author_id.corpus.labels import match_spellings
from author_id.errors import UserError, format_names
from author_id.io.options import Columns
from author_id.io.tables.cells import clean_cells, convert_labels, merge_overflow_cells
from author_id.io.tables.column_names import (
    CONVENTIONAL_NAMES,
    get_conventional_names,
    normalise_column_name,
    select_headers,
)
from author_id.utils.diagnostics import add_notes


def match_training_labels(ground_truth: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """Return the rows of `ground_truth` whose label is in `labels`, respelled to match."""
    raw_labels = ground_truth["label"]
    spellings = pd.array(match_spellings(raw_labels, labels), dtype="str")
    rows = pd.DataFrame({"document": ground_truth["document"].array, "label": spellings})
    is_matched, is_blank = rows["label"].to_numpy() != "", raw_labels == ""
    notes = []
    if len(unknown_labels := raw_labels[~is_matched & ~is_blank]):
        notes.append(
            f"{len(unknown_labels):,} test text(s) are not scored, since training has no label "
            f"{format_names(unknown_labels.unique(), 5)}."
        )
    if is_matched.any() and is_blank.any():
        notes.append(f"{is_blank.sum():,} test text(s) have no true label and are not scored.")
    return add_notes(rows[is_matched].reset_index(drop=True), *notes)


def look_up_labels(
    table: pd.DataFrame,
    ids: pd.Series,
    labels: Sequence[str] = (),
    columns: Columns | None = None,
    threshold: float | None = None,
) -> pd.Series:
    """Return the label of each of `ids` as `table` spells it, or ""; it need not be in `labels`."""
    table = merge_overflow_cells(table, [], "the answers file")
    header_labels = pd.Series(match_spellings(table.columns, labels), table.columns)
    if len(label_columns := list(table.columns[header_labels != ""])) > 1:
        true_labels = _decode_one_hot(table[label_columns].rename(columns=header_labels.to_dict()))
    else:
        label_columns = [name := _find_label_column(table, labels, columns or Columns())]
        true_labels = convert_labels(table[name], threshold, "the answers file")
    if id_columns := [name for name in table.columns if name not in label_columns]:
        return _align_labels_by_id(table, id_columns, true_labels, ids)
    if len(true_labels) != len(ids):
        raise UserError(
            f"The answers file has no ids, and {len(true_labels):,} rows for {len(ids):,} "
            "test texts; add an id column."
        )
    return true_labels


def describe_sample_mismatch(sample: pd.DataFrame, ids: pd.Series, labels: Sequence[str]) -> str:
    """Return why the sample submission does not match `ids` and `labels`, or "" if it does."""
    if sorted(match_spellings(sample.columns[1:], labels)) != sorted(labels):
        return (
            f"its columns after the id are {format_names(sample.columns[1:], 5) or 'missing'}, "
            f"but the training labels are {format_names(labels, 5)}"
        )
    sample_ids = clean_cells(sample[str(sample.columns[0])])
    if len(sample_ids) and not sample_ids.isin(ids).any():
        return (
            f"its ids ({format_names(sample_ids, 3)}) match none in the test input "
            f"({format_names(ids, 3)})"
        )
    return ""


def _find_label_column(table: pd.DataFrame, labels: Sequence[str], columns: Columns) -> str:
    headers = list(table.columns)
    id_headers = select_headers(headers, [get_conventional_names("id")])
    candidates = [name for name in headers if name not in id_headers] or headers
    name_sets = [{normalise_column_name(columns.label or "")}, *CONVENTIONAL_NAMES["label"]]
    # Labels such as 0 and 1 also occur in numeric ids, so choose the column with most matches.
    return max(
        reversed(select_headers(candidates, name_sets) or candidates),
        key=lambda name: sum(map(bool, match_spellings(clean_cells(table[str(name)]), labels))),
    )


def _decode_one_hot(table: pd.DataFrame) -> pd.Series:
    replacements = {"": "0", "true": "1", "false": "0"}
    cells = table.apply(lambda column: column.str.strip().str.lower()).replace(replacements)
    indicators = cells.apply(pd.to_numeric, errors="coerce")
    if not indicators.isin([0, 1]).all(axis=None) or (indicators.sum(axis=1) > 1).any():
        raise UserError(
            "The answers file has a column per label but not a single 1 in each row; give the "
            "true labels, not a submission."
        )
    return indicators.idxmax(axis=1).where(indicators.sum(axis=1) == 1, "").astype("str")


def _align_labels_by_id(
    table: pd.DataFrame, id_columns: list[str], raw_labels: pd.Series, ids: pd.Series
) -> pd.Series:
    """Return the label for each of `ids`. File ids may omit their directory or suffix."""
    file_names = ids.str.replace(r"^.*/", "", regex=True)
    stems = file_names.str.replace(r"\.[A-Za-z]\w*$", "", regex=True)
    id_variants = [ids, *(variant for variant in (file_names, stems) if variant.is_unique)]
    id_columns = select_headers(id_columns, [get_conventional_names("id")]) or id_columns
    pairs = [(clean_cells(table[name]), variant) for name in id_columns for variant in id_variants]
    keys, test_keys = max(pairs, key=lambda pair: pair[1].isin(pair[0]).sum())
    if not test_keys.isin(keys).any():
        raise UserError(
            f"The ids in the answers file ({format_names(keys, 3)}) match none in the test input "
            f"({format_names(ids, 3)}); use the same ids in both."
        )
    rows = pd.DataFrame({"id": keys, "label": raw_labels})[keys.isin(test_keys)].drop_duplicates()
    if not rows["id"].is_unique:
        conflicting_ids = format_names(rows["id"][rows["id"].duplicated()], 5)
        raise UserError(
            f"The answers file gives different labels for {conflicting_ids}; keep one label per id."
        )
    return test_keys.map(rows.set_index("id")["label"]).fillna("").astype("str")
