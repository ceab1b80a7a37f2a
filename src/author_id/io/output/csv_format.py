"""Format tables as CSV that is safe to open in a spreadsheet."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from author_id.io.tables.formulas import escape_formulas

_MIN_PROBABILITY = 1e-15


def clip_probabilities(values: np.ndarray) -> np.ndarray:
    """Clip `values` to (0, 1) at the 15 digits of a spreadsheet; log loss is infinite at 0."""
    margin = max(_MIN_PROBABILITY, float(np.finfo(values.dtype).epsneg))
    return values.clip(_MIN_PROBABILITY, 1 - margin)


def format_csv(
    frame: pd.DataFrame, header: bool = True, separator: str = ",", escape: bool = True
) -> str:
    """Return `frame` as CSV at full precision.

    If `escape` is true, a cell that a spreadsheet would evaluate gets a leading apostrophe.
    """
    names = pd.Series([str(name) for name in frame.columns], dtype="str")
    lines = [separator.join(_format_text_cells(names, escape).to_pylist())] if header else []
    if len(frame):
        delimiter = pa.scalar(separator, pa.large_string())
        cells = _iter_formatted_columns(frame, delimiter, escape)
        lines += pc.binary_join_element_wise(*cells, delimiter).to_pylist()
    # A row of one empty cell must not look like a blank line.
    return "".join([(line or '""') + "\n" for line in lines])


def _iter_formatted_columns(
    frame: pd.DataFrame, delimiter: pa.Scalar, escape: bool
) -> Iterator[pa.Array]:
    """Yield each column's cells. Adjacent numeric columns of one dtype are joined into one."""
    end = 0
    for dtype, run in groupby(frame.dtypes):
        start, end = end, end + len([*run])
        block = frame.iloc[:, start:end]
        if dtype.kind in "bfiu":
            yield _format_numbers(block, delimiter)
        else:
            for _, column in block.items():
                yield _format_text_cells(column.astype("str").fillna(""), escape)


def _format_numbers(block: pd.DataFrame, delimiter: pa.Scalar) -> pa.Array:
    """Return the joined cells of each row. With many labels, a call per column would dominate."""
    values = block.to_numpy()
    cells = pa.array(values.ravel(), from_pandas=True).cast(pa.large_string()).fill_null("")
    offsets = np.arange(0, values.size + 1, values.shape[1])
    return pc.binary_join(pa.LargeListArray.from_arrays(offsets, cells), delimiter)


def _format_text_cells(cells: pd.Series, escape: bool) -> pa.Array:
    cells = escape_formulas(cells) if escape else cells
    # Where a spreadsheet splits on semicolons or tabs, a formula could start after one.
    needs_quotes = cells.str.contains(r'[",;\t\r\n]')
    if needs_quotes.any():
        cells = cells.mask(needs_quotes, '"' + cells.str.replace('"', '""', regex=False) + '"')
    return pa.array(cells, pa.large_string())
