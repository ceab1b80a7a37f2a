"""Read the true labels of the test documents."""

from collections.abc import Sequence

import pandas as pd

from author_id.corpus.labels import match_spellings
from author_id.errors import UserError, format_names
from author_id.io.entries import Directory, File
from author_id.io.options import Columns, InputOptions
from author_id.io.sources import locate_source
from author_id.io.tables.batches import read_table
from author_id.io.tables.cells import clean_cells, convert_labels, merge_overflow_cells
from author_id.io.tables.column_names import (
    CONVENTIONAL_NAMES,
    get_conventional_names,
    normalise_column_name,
    select_headers,
)
from author_id.utils.files import Location


def read_answers(path: Location | File, options: InputOptions) -> pd.DataFrame:
    """Read a table of true labels as strings; of the `options`, only the encoding applies."""
    if isinstance(source := locate_source(path), Directory):
        raise UserError(f"{source} is a directory; set `answers` to a table of ids and labels.")
    return read_table(source, InputOptions(encoding=options.encoding))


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
