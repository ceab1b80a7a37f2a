"""Write the outputs of a command, in the format that each one's name specifies."""

import bz2
import gzip
import json
import lzma
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from compression import zstd
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from hashlib import sha256
from pathlib import PurePosixPath
from typing import Any, BinaryIO, Literal

import pandas as pd
import pyarrow as pa
from pydantic_core import to_json

from author_id.errors import UserError, format_names
from author_id.io.output.csv_format import format_csv
from author_id.utils.escaping import escape_control_characters
from author_id.utils.files import open_atomic, reject_overwrite
from author_id.utils.filesystems import get_filesystem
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
SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
# The suffixes that an output of each kind accepts. The first is the default format.
SUFFIXES: dict[OutputKind, tuple[str, ...]] = {
    "table": (*SEPARATORS, ".jsonl", ".ndjson", ".parquet", ".pq", ".xlsx"),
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
# In an output directory, the SHA-256 of each file that `write_directory` wrote, by name.
_CHECKSUMS_NAME = ".checksums.json"


def parse_suffixes(location: str | None, kind: OutputKind = "table") -> tuple[str, str]:
    """Return the suffixes of the format and the compression; raise UserError if `kind` lacks it."""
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
        return suffix, compression_suffix
    raise UserError(f"{redact_location(location)} cannot be written: {problem}.")


def write_table(location: str | None, tables: Tables, escape: bool = True) -> None:
    """Write `tables`, which have equal columns, as one table; see `format_csv` for `escape`."""
    suffix, _ = parse_suffixes(location)
    with _open_output(location, "table") as stream:
        if suffix in _BINARY_WRITERS:
            _BINARY_WRITERS[suffix](tables, stream)
        elif suffix in SEPARATORS:
            write_csv(tables, stream, escape, SEPARATORS[suffix])
        else:
            for table in tables:
                # `DataFrame.to_json` rounds to 15 decimals.
                rows = pa.Table.from_pandas(table, preserve_index=False).to_pylist()
                _write_chunk(b"".join(to_json(row) + b"\n" for row in rows).decode(), stream)


def write_csv(tables: Tables, stream: BinaryIO, escape: bool, separator: str = ",") -> None:
    for index, table in enumerate(tables):
        _write_chunk(format_csv(table, index == 0, separator, escape), stream)


def write_text(location: str | None, text: str, kind: OutputKind) -> None:
    """Write `text`, which is in the default format of `kind`."""
    with _open_output(location, kind) as stream:
        _write_chunk(text, stream)


def write_directory(directory: str, files: Mapping[str, str]) -> None:
    """Replace the files that the last call wrote to `directory` with `files`, by name.

    Raises:
        UserError: If that would replace or delete a file with any other content.
    """
    filesystem, path = get_filesystem(directory)
    mapper, prefix = filesystem.get_mapper(path), f"{directory.rstrip('/')}/"
    checksums = {name: sha256(text.encode()).hexdigest() for name, text in files.items()}
    try:
        recorded = dict(json.loads(mapper[_CHECKSUMS_NAME]))
    except KeyError, ValueError, TypeError:
        recorded = {}
    # A recorded name must not lead out of the directory.
    names = [name for name in checksums | recorded if name in mapper and ".." not in name]
    for name in names:
        reject_overwrite(prefix + name)
    if foreign_names := [
        name
        for name in names
        if sha256(mapper[name]).hexdigest() not in (recorded.get(name), checksums.get(name))
    ]:
        raise UserError(
            f"{directory} contains {format_names(foreign_names)}, which this command did not write "
            "or which changed since; move them, or choose another directory."
        )
    # Every file is complete before the first is replaced, and the checksums are replaced last.
    with ExitStack() as stack:
        for name, text in {_CHECKSUMS_NAME: json.dumps(checksums), **files}.items():
            stack.enter_context(open_atomic(prefix + name)).write(text.encode())
        for name in set(names) - set(files):
            del mapper[name]


@contextmanager
def _open_output(location: str | None, kind: OutputKind) -> Iterator[BinaryIO]:
    """Yield a stream that compresses if the name says so; None is standard output."""
    if location is None:
        yield sys.stdout.buffer
        return
    compress = _COMPRESSORS.get(parse_suffixes(location, kind)[1], nullcontext)
    with open_atomic(location) as file, compress(file) as stream:
        yield stream
        # Only now has a streaming reader opened every input.
        reject_overwrite(location)


def _write_chunk(text: str, stream: BinaryIO) -> None:
    stream.write((escape_control_characters(text) if stream.isatty() else text).encode())
    stream.flush()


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
