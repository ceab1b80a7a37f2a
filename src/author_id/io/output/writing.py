"""Write the outputs of a command. A location of None is standard output."""

import hashlib
import json
import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from pathlib import PurePath
from typing import BinaryIO

from author_id.errors import UserError, format_names
from author_id.io.output.formats import OutputFormat, OutputKind, Tables
from author_id.utils.file_record import is_recorded_output, record_output
from author_id.utils.files import open_atomic, validate_output
from author_id.utils.filesystems import get_filesystem, translate_remote_errors
from author_id.utils.redaction import redact_location

# In an output directory, the SHA-256 of each file that `write_directory` wrote, by name.
_CHECKSUMS_NAME = ".checksums.json"


def declare_output(location: str, kind: OutputKind) -> None:
    """Raise a UserError if `location` cannot take an output of `kind`, and else record it."""
    validate_output(location)
    record_output(location)
    OutputFormat.from_location(location, kind)


def write_table(location: str | None, tables: Tables, escape: bool = True) -> None:
    """Write `tables` as one table, in the format of the suffix; see `format_csv` for `escape`."""
    with _open_output(location, "table") as stream:
        OutputFormat.from_location(location).write_tables(tables, stream, escape)


def write_text(location: str | None, text: str, kind: OutputKind) -> None:
    """Write `text`, which is in the default format of `kind`."""
    with _open_output(location, kind) as stream:
        OutputFormat.from_location(location, kind).write_text([text], stream)


def write_directory(directory: str, files: Mapping[str, str]) -> None:
    """Replace the files that the last call wrote to `directory` with `files`, by name.

    Raises:
        UserError: If that would replace or delete a file with any other content.
    """
    filesystem, path = get_filesystem(directory)
    prefix = f"{directory.rstrip('/')}/"
    contents = {name: text.encode() for name, text in files.items()}
    checksums = {name: _compute_checksum(content) for name, content in contents.items()}
    old_checksums = _read_checksums(prefix + _CHECKSUMS_NAME)
    names = sorted({*checksums, *old_checksums})
    for name in names:
        validate_output(prefix + name)
        record_output(prefix + name)
    if foreign_names := [
        name
        for name in names
        if (content := _read_existing_file(prefix + name)) is not None
        and _compute_checksum(content) not in (old_checksums.get(name), checksums.get(name))
    ]:
        raise UserError(
            f"{redact_location(directory)} contains {format_names(foreign_names)}, which this "
            "command did not write or which changed since; move them, or choose another directory."
        )
    # Every file is complete before the first is replaced, and the checksums are replaced last.
    with ExitStack() as stack:
        for name, content in {_CHECKSUMS_NAME: json.dumps(checksums).encode(), **contents}.items():
            stream = stack.enter_context(open_atomic(prefix + name))
            stream.write(content)
            stream.flush()
        for name in old_checksums.keys() - checksums.keys():
            with suppress(FileNotFoundError), translate_remote_errors():
                filesystem.rm_file(f"{path}/{name}")


def _open_output(location: str | None, kind: OutputKind) -> AbstractContextManager[BinaryIO]:
    if location is None:
        return nullcontext(sys.stdout.buffer)
    if not is_recorded_output(location):
        declare_output(location, kind)
    return open_atomic(location)


def _compute_checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _read_checksums(location: str) -> dict[str, str]:
    """Return the entries for files in the same directory; a damaged file has none."""
    with suppress(ValueError, AttributeError):
        entries = json.loads(_read_existing_file(location) or "{}").items()
        return {name: value for name, value in entries if PurePath(name).name == name}
    return {}


def _read_existing_file(location: str) -> bytes | None:
    filesystem, path = get_filesystem(location)
    with translate_remote_errors():
        return filesystem.cat_file(path) if filesystem.isfile(path) else None
