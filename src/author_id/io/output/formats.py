"""Stream tables or text to a file in the format that its name specifies."""

import bz2
import gzip
import lzma
from collections.abc import Callable, Iterable
from compression import zstd
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import Any, BinaryIO, Literal, Self

import pandas as pd
import pyarrow as pa
from pydantic_core import to_json

from author_id.errors import UserError
from author_id.io.output.csv_format import format_csv
from author_id.utils.escaping import escape_control_characters
from author_id.utils.redaction import redact_location

type Tables = Iterable[pd.DataFrame]
type OutputKind = Literal["table", "page", "json", "model", "vectors"]

_MAX_XLSX_ROWS = 1_048_576
_COMPRESSORS: dict[str, Callable[[BinaryIO], Any]] = {
    # Without `filename`, gzip would store the name of the temporary file.
    ".gz": lambda stream: gzip.GzipFile(filename="", mode="wb", compresslevel=6, fileobj=stream),
    ".bz2": partial(bz2.open, mode="wb"),
    ".xz": partial(lzma.open, mode="wb"),
    ".zst": partial(zstd.open, mode="wb"),
}
# The suffixes that an output of each kind accepts. The first is the default format.
SUFFIXES: dict[OutputKind, tuple[str, ...]] = {
    "table": (".csv", ".tsv", ".tab", ".jsonl", ".ndjson", ".parquet", ".pq", ".xlsx"),
    "page": (".html", ".htm"),
    "json": (".json",),
    "model": (".zip",),
    "vectors": (".vec", ".bin"),
}
# Any other suffix, such as `.out` or `.2024`, names no format and gets the default one.
_FORMAT_SUFFIXES = frozenset(
    ".7z .arrow .avro .db .doc .docx .dta .feather .h5 .hdf5 .lz4 .md .npy .npz .ods .orc .pdf "  # noqa: SIM905
    ".pickle .pkl .png .rar .rds .sav .sqlite .svg .tar .tgz .xls .xlsb .xlsm .xml .yaml .yml "
    ".html .htm .json .zip".split()
).union(SUFFIXES["table"])


@dataclass(frozen=True)
class OutputFormat:
    """The lower-case suffixes that select a format and, optionally, a compression."""

    suffix: str = ".csv"
    compression_suffix: str = ""

    @classmethod
    def from_location(cls, location: str | None, kind: OutputKind = "table") -> Self:
        """Return the format that `location` names; raise a UserError if `kind` lacks it."""
        path = PurePosixPath(redact_location(location or "").lower())
        compression_suffix = path.suffix if path.suffix in _COMPRESSORS else ""
        suffix = path.with_suffix("").suffix if compression_suffix else path.suffix
        if suffix not in _FORMAT_SUFFIXES:
            suffix = SUFFIXES[kind][0]
        if suffix not in SUFFIXES[kind]:
            problem = f"the format {suffix} is not supported; use {', '.join(SUFFIXES[kind])}"
        elif compression_suffix and (suffix in _BINARY_WRITERS or kind in ("model", "vectors")):
            problem = f"compression is not supported for {suffix}; remove {compression_suffix}"
        else:
            return cls(suffix, compression_suffix)
        raise UserError(f"{redact_location(location)} cannot be written: {problem}.")

    @property
    def is_delimited(self) -> bool:
        """Whether the format is CSV or TSV, in which a cell cannot be marked as text."""
        return self.suffix in (".csv", ".tsv", ".tab")

    def write_tables(self, tables: Tables, stream: BinaryIO, escape: bool = True) -> None:
        """Write `tables`, which have equal columns, as one table; see `format_csv` for `escape`."""
        if self.suffix in _BINARY_WRITERS:
            _BINARY_WRITERS[self.suffix](tables, stream)
            return
        separator = "," if self.suffix == ".csv" else "\t"
        chunks = (
            format_csv(table, index == 0, separator, escape)
            if self.is_delimited
            else _format_json_lines(table)
            for index, table in enumerate(tables)
        )
        self.write_text(chunks, stream)

    def write_text(self, chunks: Iterable[str], stream: BinaryIO) -> None:
        """Write `chunks` as UTF-8, with control characters escaped if `stream` is a terminal."""
        with _COMPRESSORS.get(self.compression_suffix, nullcontext)(stream) as target:
            for chunk in chunks:
                text = escape_control_characters(chunk) if stream.isatty() else chunk
                target.write(text.encode())
                stream.flush()


def _format_json_lines(table: pd.DataFrame) -> str:
    # `DataFrame.to_json` rounds to 15 decimals.
    rows = pa.Table.from_pandas(table, preserve_index=False).to_pylist()
    return b"".join(to_json(row) + b"\n" for row in rows).decode()


def _write_parquet(tables: Tables, stream: BinaryIO) -> None:
    from pyarrow.parquet import ParquetWriter

    batches = (pa.Table.from_pandas(table, preserve_index=False) for table in tables)
    first_batch = next(batches)
    with ParquetWriter(stream, first_batch.schema) as writer:
        writer.write_table(first_batch)
        for batch in batches:
            writer.write_table(batch.cast(first_batch.schema))


def _write_xlsx(tables: Tables, stream: BinaryIO) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    workbook = Workbook(write_only=True)
    sheet, row_count = workbook.create_sheet(), 1

    def make_cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        # XML cannot hold control characters, and openpyxl would store "=1+1" as a formula.
        cell = WriteOnlyCell(sheet, escape_control_characters(value))
        cell.data_type = "s"
        return cell

    try:
        for index, table in enumerate(tables):
            if (row_count := row_count + len(table)) > _MAX_XLSX_ROWS:
                raise UserError(
                    f"An .xlsx sheet holds at most {_MAX_XLSX_ROWS:,} rows; write .csv or .parquet."
                )
            if index == 0:
                sheet.append([*map(make_cell, table.columns)])
            for row in table.itertuples(index=False):
                sheet.append([*map(make_cell, row)])
    finally:
        # An open sheet prints a traceback when it is garbage-collected.
        sheet.close()
    workbook.save(stream)


_BINARY_WRITERS = {".parquet": _write_parquet, ".pq": _write_parquet, ".xlsx": _write_xlsx}
