"""Read a Parquet file, or a directory of Parquet parts, as batches of string columns."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from author_id.corpus import limits
from author_id.errors import UserError
from author_id.io.entries import BATCH_ROWS, PARQUET_SUFFIXES, Directory, File, Source
from author_id.io.tables.cells import NON_TEXT_PREFIX, build_table, convert_to_text

# Prefix compression can expand each row to a whole text, so few rows are decoded at a time.
_PREFIX_COMPRESSED_BATCH_ROWS = 16


def iter_parquet_batches(source: Source) -> Iterator[pd.DataFrame]:
    files = source.files if isinstance(source, Directory) else [source]
    files = [file for file in files if file.suffix in PARQUET_SUFFIXES]
    # Parquet needs random access, which a pipe or a gzip stream lacks.
    files = [file if file.size >= 0 else file.with_content(file.read()) for file in files]
    unpacked_bytes = row_count = 0
    for file in files:
        for byte_count, part_row_count in _measure_batches(file):
            unpacked_bytes += byte_count
            row_count += part_row_count
            limits.validate_unpacked_size(unpacked_bytes, source.display_path)
            limits.validate_count(row_count, limits.MAX_LINES, "rows", source.display_path)
    first_columns = None
    for file in files:
        # Spark and pandas store a partition column in directory names such as "author=Poe".
        partitions = [part.partition("=") for part in file.name.split("/")[:-1] if "=" in part]
        for table in _iter_file_batches(file, len(files) == 1):
            table = table.assign(**{name: unquote(value) for name, _, value in partitions})
            first_columns = first_columns or list(table)
            if set(table) != set(first_columns):
                raise UserError(
                    f"{file} and {files[0]} have different columns, so "
                    "they are not parts of one table; name the file to use."
                )
            yield table[first_columns]


def _iter_file_batches(file: File, has_own_index: bool) -> Iterator[pd.DataFrame]:
    with file.open() as stream:
        parquet = pq.ParquetFile(stream)
        names = [name.replace("__index_level_0__", "index") for name in parquet.schema_arrow.names]
        index: pd.Index | None = _get_range_index(parquet) if has_own_index else None
        if not parquet.metadata.num_rows:
            yield build_table(names, ([] for _ in names))
        for batch in parquet.iter_batches(BATCH_ROWS):
            batch.validate(full=True)  # The reader does not check that strings are UTF-8.
            columns = list(map(_convert_arrow_to_text, batch.columns))
            if index is not None:
                ids, index = index[: len(batch)].astype("str").tolist(), index[len(batch) :]
                yield build_table([str(index.name or "index"), *names], [ids, *columns])
            else:
                yield build_table(names, columns)


def _get_range_index(parquet: pq.ParquetFile) -> pd.RangeIndex | None:
    """Return a consecutive pandas index, which is stored as metadata, unless it is the default."""
    # `to_pandas` would restore it, but fails on the metadata of some Arrow-backed columns.
    for entry in (parquet.schema_arrow.pandas_metadata or {}).get("index_columns", []):
        if isinstance(entry, dict) and (entry["name"] or (entry["start"], entry["step"]) != (0, 1)):
            index = pd.RangeIndex(entry["start"], entry["stop"], entry["step"], name=entry["name"])
            # Another program may have filtered the rows and copied the metadata.
            return index if len(index) == parquet.metadata.num_rows else None
    return None


def _measure_batches(file: File) -> Iterator[tuple[int, int]]:
    """Yield byte and row counts that sum to the decoded size, without expanding dictionaries."""
    with file.open() as source:
        metadata = pq.read_metadata(source)
        for group_index in range(metadata.num_row_groups):
            group = metadata.row_group(group_index)
            yield 0, group.num_rows
            for chunk in map(group.column, range(group.num_columns)):
                yield (stored_bytes := max(chunk.total_uncompressed_size, chunk.num_values)), 0
                is_prefix_compressed = "DELTA_BYTE_ARRAY" in chunk.encodings
                if chunk.physical_type != "BYTE_ARRAY" or not (
                    chunk.has_dictionary_page or is_prefix_compressed
                ):
                    continue
                yield -stored_bytes, 0
                paths = [chunk.path_in_schema]
                parquet = pq.ParquetFile(
                    source, metadata=metadata, read_dictionary=[] if is_prefix_compressed else paths
                )
                batch_rows = _PREFIX_COMPRESSED_BATCH_ROWS if is_prefix_compressed else 1 << 20
                for batch in parquet.iter_batches(batch_rows, [group_index], paths):
                    yield sum(map(_measure_array, batch.columns)), 0


def _measure_array(array: pa.Array) -> int:
    if pa.types.is_dictionary(array.type):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if pa.types.is_struct(array.type):
        return sum(map(_measure_array, array.flatten()))
    return _measure_array(array.values) if hasattr(array, "values") else array.nbytes


def _convert_arrow_to_text(column: pa.Array) -> Any:
    if pa.types.is_nested(column.type):
        return [*map(convert_to_text, column.to_pylist())]
    if pa.types.is_floating(column.type):
        return pd.Series(column.tolist(), dtype="float").astype("str").str.removesuffix(".0")
    try:
        return column.cast(pa.large_string()).to_pandas()
    except pa.ArrowException:
        return [f"{NON_TEXT_PREFIX}{column.type} data that is not UTF-8"] * len(column)
