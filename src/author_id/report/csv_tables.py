"""CSV for tables of measurements, whose zeros must not be clipped as probabilities are."""

import io

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from author_id.io.tables.formulas import escape_formulas


def format_table(table: pd.DataFrame) -> str:
    """Return `table` as CSV, with text quoted and safe to open in a spreadsheet."""
    columns = [
        pa.array(column.to_numpy() if column.dtype.kind in "bfiu" else escape_formulas(column))
        for _, column in table.items()
    ]
    names = escape_formulas(pd.Series(table.columns, dtype="str")).tolist()
    csv.write_csv(pa.Table.from_arrays(columns, names), stream := io.BytesIO())
    return stream.getvalue().decode()
